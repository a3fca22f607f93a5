package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.advisory.ConsumerEvent;
import org.apache.activemq.advisory.ConsumerEventSource;
import org.apache.activemq.advisory.ConsumerStartedEvent;
import org.apache.activemq.advisory.DestinationSource;
import org.apache.activemq.advisory.ProducerEvent;
import org.apache.activemq.advisory.ProducerEventSource;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.activemq.command.ActiveMQQueue;
import org.apache.activemq.command.ConnectionId;
import org.apache.activemq.command.ConnectionInfo;
import org.apache.activemq.command.RemoveInfo;
import org.junit.jupiter.api.Test;

/** Advisory topics and the statistics plugin. */
class AdvisoryIdiomTest extends IdiomTest {
  private MessageConsumer listen(String name) throws JMSException {
    return session().createConsumer(topic("ActiveMQ.Advisory." + name));
  }

  private static <T> T structureOf(Class<T> type, Message advisory) {
    return assertInstanceOf(type, ((ActiveMQMessage) advisory).getDataStructure());
  }

  private static MessageConsumer ask(Session session, String what, Map<String, Object> properties)
      throws JMSException {
    Queue answers = session.createTemporaryQueue();
    MessageConsumer consumer = session.createConsumer(answers);
    Message request = text(session, "", properties);
    request.setJMSReplyTo(answers);
    request.setJMSCorrelationID("asked");
    session.createProducer(queue("ActiveMQ.Statistics." + what)).send(request);
    return consumer;
  }

  @Test
  void destinationSourceListsDestinationsAndFollowsThem() throws Exception {
    send(ORDERS, "a");
    ActiveMQConnection connection = (ActiveMQConnection) connect("");
    DestinationSource source = connection.getDestinationSource();
    until(() -> source.getQueues().equals(Set.of(ORDERS)));

    Session session = session();
    session.createConsumer(PRICES);
    Queue temporary = session.createTemporaryQueue();
    connection.destroyDestination(new ActiveMQQueue("orders"));

    until(()
              -> source.getQueues().isEmpty() && source.getTopics().equals(Set.of(PRICES))
            && source.getTemporaryQueues().equals(Set.of(temporary)));
  }

  @Test
  void connectionIsReportedWithoutItsPassword() throws Exception {
    MessageConsumer advisories = listen("Connection");
    structureOf(ConnectionInfo.class, take(advisories));

    ActiveMQConnection other = (ActiveMQConnection) connect("jms.clientID=shop");
    ConnectionId id = other.getConnectionInfo().getConnectionId();
    other.close();

    Message opened = take(advisories);
    ConnectionInfo info = structureOf(ConnectionInfo.class, opened);
    assertEquals(List.of(id, "shop", Provider.USER, "Advisory"),
        List.of(
            info.getConnectionId(), info.getClientId(), info.getUserName(), opened.getJMSType()));
    assertTrue(info.getPassword() == null || info.getPassword().isEmpty());
    assertNotNull(opened.getStringProperty("originBrokerName"));
    assertEquals(id, structureOf(RemoveInfo.class, take(advisories)).getObjectId());
  }

  @Test
  void consumerEventSourceCountsConsumers() throws Exception {
    Session session = session();
    session.createConsumer(ORDERS, "n = 1");
    BlockingQueue<ConsumerEvent> events = new LinkedBlockingQueue<>();
    ConsumerEventSource source = new ConsumerEventSource(connect(""), ORDERS);
    source.setConsumerListener(events::add);
    source.start();
    assertEquals("n = 1", ((ConsumerStartedEvent) take(events)).getConsumerInfo().getSelector());

    session.createConsumer(ORDERS).close();

    ConsumerEvent started = take(events);
    ConsumerEvent stopped = take(events);
    assertEquals(List.of(true, 2, false, 1),
        List.of(started.isStarted(), started.getConsumerCount(), stopped.isStarted(),
            stopped.getConsumerCount()));
    assertEquals(started.getConsumerId(), stopped.getConsumerId());
  }

  @Test
  void producerEventSourceCountsProducers() throws Exception {
    Session session = session();
    session.createProducer(ORDERS);
    BlockingQueue<ProducerEvent> events = new LinkedBlockingQueue<>();
    ProducerEventSource source = new ProducerEventSource(connect(""), ORDERS);
    source.setProducerListener(events::add);
    source.start();
    assertEquals(1, take(events).getProducerCount());

    session.createProducer(ORDERS).close();

    ProducerEvent started = take(events);
    ProducerEvent stopped = take(events);
    assertEquals(List.of(true, 2, false, 1),
        List.of(started.isStarted(), started.getProducerCount(), stopped.isStarted(),
            stopped.getProducerCount()));
    assertEquals(started.getProducerId(), stopped.getProducerId());
  }

  @Test
  void expiredMessageIsReportedWithItsHeadersAndNoBody() throws Exception {
    MessageConsumer expired = listen("Expired.Queue.orders");
    MessageConsumer dead = listen("MessageDLQd.Queue.orders");
    Session session = session();
    Message sent = text(session, "secret", Map.of("n", 7));
    session.createProducer(ORDERS).send(sent, DeliveryMode.PERSISTENT, 4, 200);
    until(() -> System.currentTimeMillis() > sent.getJMSExpiration());

    session.createConsumer(ORDERS);

    Message advisory = take(expired);
    TextMessage embedded = structureOf(TextMessage.class, advisory);
    assertEquals(sent.getJMSMessageID(), advisory.getStringProperty("orignalMessageId"));
    assertEquals(List.of(sent.getJMSMessageID(), 7),
        List.of(embedded.getJMSMessageID(), embedded.getIntProperty("n")));
    assertNull(embedded.getText());
    assertEquals(sent.getJMSMessageID(), structureOf(Message.class, take(dead)).getJMSMessageID());
  }

  @Test
  void subscriberOfEveryTopicGetsNoAdvisories() throws Exception {
    MessageConsumer everything = session().createConsumer(topic(">"));

    send(ORDERS, "a");
    send(PRICES, "b");

    assertEquals("b", textOf(take(everything)));
  }

  @Test
  void statisticsOfAQueue() throws Exception {
    send(ORDERS, "a", "b", "c");
    Session session = session("jms.prefetchPolicy.all=0", AUTO_ACKNOWLEDGE);
    take(session.createConsumer(ORDERS));
    roundTrip(session);

    MessageConsumer answers = ask(session(), "Destination.orders",
        Map.of("ActiveMQ.Statistics.Destination.List.End.With.Null", true));

    MapMessage answer = (MapMessage) take(answers);
    Map<String, Object> expected = Map.of("destinationName", "queue://orders", "size", 2L,
        "enqueueCount", 3L, "dequeueCount", 1L, "dispatchCount", 1L, "inflightCount", 0L,
        "expiredCount", 0L, "consumerCount", 1L, "producerCount", 0L, "memoryPercentUsage", 0);
    for (String name : expected.keySet()) {
      assertEquals(expected.get(name), answer.getObject(name), name);
    }
    assertEquals("asked", answer.getJMSCorrelationID());
    assertFalse(((MapMessage) take(answers)).getMapNames().hasMoreElements());
  }

  @Test
  void statisticsCountAProducerUntilItCloses() throws Exception {
    Session session = session();
    var producer = session.createProducer(ORDERS);
    producer.send(session.createTextMessage("a"));
    MapMessage whileOpen = (MapMessage) take(ask(session, "Destination.orders", Map.of()));

    producer.close();

    MapMessage afterwards = (MapMessage) take(ask(session, "Destination.orders", Map.of()));
    assertEquals(List.of(1L, 0L),
        List.of(whileOpen.getLong("producerCount"), afterwards.getLong("producerCount")));
  }

  @Test
  void statisticsOfTheBrokerAndOfItsConsumers() throws Exception {
    send(ORDERS, "a", "b");
    Session session = session();
    assertEquals(2, ((MapMessage) take(ask(session, "Broker", Map.of()))).getLong("size"));
    take(session("", CLIENT_ACKNOWLEDGE).createConsumer(ORDERS), 2);

    MessageConsumer answers = ask(session, "Subscription", Map.of());

    MapMessage answer;
    do {
      answer = (MapMessage) take(answers);
    } while (!answer.getString("destinationName").equals("orders"));
    assertEquals(List.of(1000, 2L),
        List.of(answer.getInt("prefetchSize"), answer.getLong("dispatchedQueueSize")));
  }
}
