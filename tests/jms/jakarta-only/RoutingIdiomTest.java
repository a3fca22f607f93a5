package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.List;
import java.util.Map;
import java.util.concurrent.CopyOnWriteArrayList;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.junit.jupiter.api.Test;

/** Virtual and composite destinations, dead letters, and retroactive consumers. */
class RoutingIdiomTest extends IdiomTest {
  private static final Queue ACTIVEMQ_DLQ = queue("ActiveMQ.DLQ");
  private static final String VIRTUAL =
      "<destinationInterceptors><virtualDestinationInterceptor><virtualDestinations>";
  private static final String END_VIRTUAL =
      "</virtualDestinations></virtualDestinationInterceptor></destinationInterceptors>";
  private static final String POLICIES = "<destinationPolicy><policyMap><policyEntries>";
  private static final String END_POLICIES = "</policyEntries></policyMap></destinationPolicy>";
  private static final String AWARE = VIRTUAL
      + "<virtualTopic name='prices' prefix='Group.*.' selectorAware='true'/>" + END_VIRTUAL;

  private static Destination originalOf(Message message) {
    return ((ActiveMQMessage) message).getOriginalDestination();
  }

  /** Rolls back until the dead letter comes, and returns it. */
  private Message giveUp(int redeliveries, Queue deadLetters, List<Message> seen) throws Exception {
    Session session = session(
        AT_ONCE + "&jms.redeliveryPolicy.maximumRedeliveries=" + redeliveries, SESSION_TRANSACTED);
    session.createConsumer(ORDERS).setMessageListener(message -> {
      seen.add(message);
      try {
        session.rollback();
      } catch (JMSException failure) {
        throw new IllegalStateException(failure);
      }
    });
    send(ORDERS, "poison");
    return take(session().createConsumer(deadLetters));
  }

  @Test
  void clientThatGivesUpMakesADeadLetterAtOnce() throws Exception {
    List<Message> seen = new CopyOnWriteArrayList<>();

    Message dead = giveUp(2, ACTIVEMQ_DLQ, seen);

    assertEquals(3, seen.size());
    assertEquals(ORDERS, originalOf(dead));
    assertNotNull(dead.getStringProperty("dlqDeliveryFailureCause"));
  }

  @Test
  void clientThatMakesNoRedeliveryLeavesThemToTheBroker() throws Exception {
    List<Message> seen = new CopyOnWriteArrayList<>();

    giveUp(0, ACTIVEMQ_DLQ, seen);

    assertEquals(7, seen.size());
  }

  /** ActiveMQ's client starts its own redeliveries anew each time, and so sees more. */
  @Test
  @Configured("<plugins><redeliveryPlugin><redeliveryPolicyMap><redeliveryPolicyMap><defaultEntry>"
      + "<redeliveryPolicy maximumRedeliveries='2' initialRedeliveryDelay='1000'"
      + " redeliveryDelay='1000'/>"
      + "</defaultEntry></redeliveryPolicyMap></redeliveryPolicyMap></redeliveryPlugin></plugins>")
  void
  redeliveryPluginTakesOverWhenADefaultClientGivesUp() throws Exception {
    List<Message> seen = new CopyOnWriteArrayList<>();

    giveUp(6, ACTIVEMQ_DLQ, seen);

    assertTrue(seen.size() >= 9, seen.size() + " deliveries");
  }

  @Test
  @Configured(POLICIES + "<policyEntry queue='>'><deadLetterStrategy>"
      + "<individualDeadLetterStrategy queuePrefix='DLQ.'/>"
      + "</deadLetterStrategy></policyEntry>" + END_POLICIES)
  void
  eachQueueHasItsOwnDeadLetterQueue() throws Exception {
    assertEquals("poison", textOf(giveUp(1, queue("DLQ.orders"), new CopyOnWriteArrayList<>())));
  }

  @Test
  void onlyAPersistentMessageThatExpiresIsADeadLetter() throws Exception {
    Session session = session();
    MessageProducer producer = session.createProducer(ORDERS);
    producer.send(session.createTextMessage("dropped"), DeliveryMode.NON_PERSISTENT, 4, 200);
    Message kept = session.createTextMessage("kept");
    producer.send(kept, DeliveryMode.PERSISTENT, 4, 200);
    until(() -> System.currentTimeMillis() > kept.getJMSExpiration());
    session.createConsumer(ORDERS);

    Message dead = take(session.createConsumer(ACTIVEMQ_DLQ));

    assertEquals("kept", textOf(dead));
    assertEquals(kept.getJMSExpiration(), dead.getLongProperty("originalExpiration"));
  }

  @Test
  void copyOfAVirtualTopicNamesThatTopic() throws Exception {
    MessageConsumer consumer = session().createConsumer(queue("Consumer.A.VirtualTopic.X"));

    send(topic("VirtualTopic.X"), "a");

    assertEquals(topic("VirtualTopic.X"), originalOf(take(consumer)));
  }

  @Test
  void wildcardConsumerOfVirtualTopicsMissesNothingWhileItIsAway() throws Exception {
    Queue wildcard = queue("Consumer.A.VirtualTopic.X.>");
    Session session = session();
    MessageConsumer consumer = session.createConsumer(wildcard);
    send(topic("VirtualTopic.X.y"), "a");
    assertEquals("a", textOf(take(consumer)));
    consumer.close();
    roundTrip(session);

    send(topic("VirtualTopic.X.z"), "b");

    assertEquals("b", textOf(take(session.createConsumer(wildcard))));
  }

  @Test
  @Configured(AWARE)
  void selectorAwareQueueUnderAnotherPrefixTakesOnlyWhatIsSelected() throws Exception {
    Session session = session();
    Queue copies = queue("Group.a.prices");
    MessageConsumer consumer = session.createConsumer(copies, "n > 1");

    send(session, PRICES, "low", Map.of("n", 1));
    send(session, PRICES, "high", Map.of("n", 2));

    assertEquals("high", textOf(take(consumer)));
    consumer.close();
    assertEquals(List.of(), textsOf(rest(session.createConsumer(copies), session, copies)));
  }

  @Test
  @Configured(AWARE)
  void selectorAwareQueueKeepsWhatAnAbsentConsumerSelects() throws Exception {
    Session session = session();
    Queue copies = queue("Group.a.prices");
    session.createConsumer(copies, "n > 1").close();

    send(session, PRICES, "high", Map.of("n", 2));

    assertEquals(List.of("high"), drain(copies));
  }

  @Test
  @Configured(VIRTUAL + "<compositeQueue name='orders'><forwardTo>"
      + "<filteredDestination queue='large' selector='n > 1'/>"
      + "<queue physicalName='audit'/><topic physicalName='prices'/>"
      + "</forwardTo></compositeQueue>" + END_VIRTUAL)
  void
  compositeQueueForwardsToQueuesAndTopics() throws Exception {
    Session session = session();
    MessageConsumer subscriber = session.createConsumer(PRICES);

    send(session, ORDERS, "small", Map.of("n", 1));
    send(session, ORDERS, "large", Map.of("n", 2));

    assertEquals(List.of("small", "large"), take(subscriber, 2));
    assertFalse(session.createBrowser(ORDERS).getEnumeration().hasMoreElements());
    assertEquals(List.of("small", "large"), drain(queue("audit")));
    assertEquals(List.of("large"), drain(queue("large")));
  }

  @Test
  @Configured(VIRTUAL + "<compositeTopic name='prices' forwardOnly='false'>"
      + "<forwardTo><queue physicalName='audit'/></forwardTo></compositeTopic>" + END_VIRTUAL)
  void
  compositeTopicCanKeepItsSubscribers() throws Exception {
    MessageConsumer subscriber = session().createConsumer(PRICES);

    send(PRICES, "a");

    assertEquals("a", textOf(take(subscriber)));
    assertEquals(List.of("a"), drain(queue("audit")));
  }

  @Test
  @Configured(VIRTUAL + "<compositeQueue name='orders'><forwardTo>"
      + "<filteredDestination queue='large' selector='n > 1'/>"
      + "</forwardTo></compositeQueue>" + END_VIRTUAL)
  void
  messageThatNoFilterForwardsStaysInItsQueue() throws Exception {
    Session session = session();

    send(session, ORDERS, "small", Map.of("n", 1));

    assertTrue(session.createBrowser(ORDERS).getEnumeration().hasMoreElements());
  }

  @Test
  @Configured(POLICIES + "<policyEntry topic='>'><subscriptionRecoveryPolicy>"
      + "<fixedCountSubscriptionRecoveryPolicy maximumSize='2'/>"
      + "</subscriptionRecoveryPolicy></policyEntry>" + END_POLICIES)
  void
  retroactiveConsumerGetsTheLatestMessages() throws Exception {
    send(PRICES, "a", "b", "c");

    MessageConsumer late = session().createConsumer(topic("prices?consumer.retroactive=true"));

    assertEquals(List.of("b", "c"), rest(late, PRICES));
  }

  @Test
  void retroactiveConsumerGetsOnlyTheRetainedMessageByDefault() throws Exception {
    Session session = session();
    send(session, PRICES, "retained", Map.of("ActiveMQ.Retain", true));
    send(session, PRICES, "plain");

    MessageConsumer late = session.createConsumer(topic("prices?consumer.retroactive=true"));

    assertEquals(List.of("retained"), rest(late, PRICES));
  }

  @Test
  void destroyDestinationDeletesAQueueThatHasNoConsumer() throws Exception {
    ActiveMQConnection connection = (ActiveMQConnection) connect("");
    ActiveMQQueue orders = new ActiveMQQueue("orders");
    MessageConsumer consumer = session(connection, AUTO_ACKNOWLEDGE).createConsumer(orders);
    assertThrows(JMSException.class, () -> connection.destroyDestination(orders));
    consumer.close();
    send(ORDERS, "a");

    connection.destroyDestination(orders);

    assertEquals(List.of(), drain(ORDERS));
  }

  @Test
  void messageWithoutATimestampGetsItsTimeOfArrival() throws Exception {
    Session session = session();
    MessageProducer producer = session.createProducer(ORDERS);
    producer.setDisableMessageTimestamp(true);
    long before = System.currentTimeMillis();

    producer.send(session.createMessage());

    assertTrue(take(session.createConsumer(ORDERS)).getJMSTimestamp() > before - 1000);
  }
}
