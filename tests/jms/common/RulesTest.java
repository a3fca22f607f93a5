package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.DUPS_OK_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import java.util.concurrent.LinkedBlockingQueue;
import org.junit.jupiter.api.Test;

/** A destination's rules of failure, order and limits, as a JMS application meets them. */
@Managed
class RulesTest extends JmsTest {
  private static final String BROKER_DECIDES = "jms.redeliveryPolicy.maximumRedeliveries=0";

  private void sendUrgent() throws JMSException {
    Session session = session();
    session.createProducer(ORDERS).send(
        session.createTextMessage("urgent"), DeliveryMode.PERSISTENT, 9, 0);
  }

  @Test
  void rolledBackMessageIsNextOnAnOrderedQueueWhoeverRedelivers() throws Exception {
    penstock().configure("orders", "{'ordered': true, 'redelivery_delay_ms': 50}");
    for (String options :
        List.of(BROKER_DECIDES, "jms.redeliveryPolicy.initialRedeliveryDelay=50")) {
      send(ORDERS, "a", "b");
      Session session = session(options, SESSION_TRANSACTED);
      MessageConsumer consumer = session.createConsumer(ORDERS);
      take(consumer);
      sendUrgent();

      session.rollback();

      for (String expected : List.of("a", "urgent", "b")) {
        assertEquals(expected, textOf(take(consumer)));
        session.commit();
      }
      session.close();
    }
  }

  @Test
  void recoveredMessageIsNextOnAnOrderedQueue() throws Exception {
    penstock().configure("orders", "{'ordered': true}");
    send(ORDERS, "a", "b");
    Session session = session(BROKER_DECIDES, CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    take(consumer);
    sendUrgent();

    session.recover();

    for (String expected : List.of("a", "urgent", "b")) {
      Message message = take(consumer);
      assertEquals(expected, textOf(message));
      message.acknowledge();
    }
  }

  @Test
  @OpenWireOnly("Qpid's client releases such a message, as if it had not seen it.")
  void listenerThatThrowsKeepsTheOrderUntilItsMessageIsDeadLettered() throws Exception {
    penstock().configure("orders", "{'ordered': true, 'max_redeliveries': 2}");
    send(ORDERS, "poison", "b");
    BlockingQueue<Message> seen = new LinkedBlockingQueue<>();

    session(BROKER_DECIDES, AUTO_ACKNOWLEDGE).createConsumer(ORDERS).setMessageListener(message -> {
      seen.add(message);
      if (seen.size() <= 3) {
        throw new IllegalArgumentException("no");
      }
    });

    until(() -> seen.size() == 4);
    assertEquals(List.of("poison", "poison", "poison", "b"), textsOf(List.copyOf(seen)));
    assertEquals(List.of("poison"), drain(DLQ));
  }

  @Test
  void dupsOkAcknowledgesInBatchesOfAnySize() throws Exception {
    for (int batch : List.of(1, 10, 37)) {
      send(ORDERS, numbers(4 * batch));
      Session session = session("jms.prefetchPolicy.all=" + 2 * batch, DUPS_OK_ACKNOWLEDGE);

      assertEquals(List.of(numbers(4 * batch)), take(session.createConsumer(ORDERS), 4 * batch));

      session.close();
      until(() -> penstock().figure("orders", "/depth") == 0);
    }
  }

  @Test
  void dupsOkConsumerGetsThroughAnOrderedQueue() throws Exception {
    penstock().configure("orders", "{'ordered': true}");
    send(ORDERS, numbers(15));

    MessageConsumer consumer = session("", DUPS_OK_ACKNOWLEDGE).createConsumer(ORDERS);

    assertEquals(List.of(numbers(15)), take(consumer, 15));
  }

  @Test
  @OpenWireOnly("Credit does not say that the last message was seen.")
  void transactionThatPulledSeveralFromAnOrderedQueueGetsThemBackInOrder() throws Exception {
    penstock().configure("orders", "{'ordered': true}");
    send(ORDERS, "1", "2", "3", "4");
    Session session = session(BROKER_DECIDES + "&jms.prefetchPolicy.all=0", SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    take(consumer, 3);
    sendUrgent();

    session.rollback();

    assertEquals(List.of("1", "2", "3", "urgent", "4"), take(consumer, 5));
  }

  @Test
  void orderedQueueRefusesASecondConsumer() throws Exception {
    penstock().configure("orders", "{'ordered': true}");
    session().createConsumer(ORDERS);

    assertMentions(
        "ordered", assertThrows(JMSException.class, () -> session().createConsumer(ORDERS)));
  }

  @Test
  void fullQueueEvictsWithoutTellingTheProducerOrRejects() throws Exception {
    penstock().configure("orders", "{'max_messages': 2, 'limit_behavior': 'remove_oldest'}");
    send(ORDERS, "a", "b", "c");

    penstock().call("PATCH", "queues/orders", "{'limit_behavior': 'reject_newest'}");

    assertThrows(ResourceAllocationException.class, () -> send(ORDERS, "d"));
    assertEquals(List.of("b", "c"), take(session().createConsumer(ORDERS), 2));
  }

  @Test
  void producerWaitsAtAFullQueueUntilItsOwnConnectionConsumes() throws Exception {
    penstock().configure("orders", "{'max_messages': 1}");
    Connection connection = connect("");
    Session producing = session(connection, AUTO_ACKNOWLEDGE);
    Future<Object> sent = inBackground(() -> {
      send(producing, ORDERS, numbers(20));
      return null;
    });

    MessageConsumer consumer = session(connection, AUTO_ACKNOWLEDGE).createConsumer(ORDERS);

    assertEquals(List.of(numbers(20)), take(consumer, 20));
    sent.get();
  }

  @Test
  void consumerPastTheAckTimeoutLosesItsMessageToAnother() throws Exception {
    penstock().configure("orders", "{'ack_timeout_ms': 200, 'max_redeliveries': null}");
    send(ORDERS, "a");
    take(session("", CLIENT_ACKNOWLEDGE).createConsumer(ORDERS));

    Message again = take(session().createConsumer(ORDERS));

    assertEquals(List.of("a", true), List.of(textOf(again), again.getJMSRedelivered()));
  }
}
