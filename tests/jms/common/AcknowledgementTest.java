package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.apache.activemq.ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.activemq.ActiveMQMessageConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Chapter 6.2.10: every acknowledgement mode, recover, and what returns when a consumer goes. */
class AcknowledgementTest extends JmsTest {
  @ParameterizedTest
  @CsvSource({"1,", "1, jms.optimizeAcknowledge=true", "2,", "3,", "0,", "4,",
      "0, jms.transactedIndividualAck=true"})
  void
  everyModeSettlesFarMoreThanItsPrefetch(int mode, String options) throws Exception {
    String[] texts = numbers(205);
    send(ORDERS, texts);

    try (Connection connection =
             connect("jms.prefetchPolicy.all=20" + (options == null ? "" : "&" + options))) {
      Session session = session(connection, mode);
      MessageConsumer consumer = session.createConsumer(ORDERS);
      List<Message> messages = new ArrayList<>();
      while (messages.size() < texts.length) {
        messages.add(take(consumer));
      }
      assertEquals(List.of(texts), textsOf(messages));
      for (Message message : messages) {
        message.acknowledge();
      }
      if (mode == SESSION_TRANSACTED) {
        session.commit();
      }
    }
    broker.crash();

    assertEquals(List.of(), drain(ORDERS));
  }

  @Test
  void clientAcknowledgeCoversAllThatTheSessionHasReceived() throws Exception {
    send(ORDERS, "a", "b", "c");
    Session session = session("", CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);

    Message first = take(consumer);
    take(consumer);
    first.acknowledge();
    session.close();

    assertEquals(List.of("c"), drain(ORDERS));
  }

  @Test
  void individualAcknowledgeCoversOnlyItsMessage() throws Exception {
    send(ORDERS, "a", "b", "c");
    Session session = session("", INDIVIDUAL_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);

    take(consumer);
    take(consumer).acknowledge();
    session.close();

    assertEquals(List.of("a", "c"), drain(ORDERS));
  }

  @ParameterizedTest
  @ValueSource(strings = {"consumer", "session", "connection"})
  @OpenWireOnly("It looks inside ActiveMQ's client.")
  void afterACleanCloseOnlyWhatWasSeenIsFlagged(String closed) throws Exception {
    send(ORDERS, "seen", "prefetched");
    Connection connection = connect("");
    Session session = session(connection, CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    take(consumer);
    until(() -> ((ActiveMQMessageConsumer) consumer).getMessageSize() == 1);

    Map.of("consumer", consumer, "session", session, "connection", connection).get(closed).close();

    MessageConsumer next = session().createConsumer(ORDERS);
    assertEquals(List.of(2, 1), List.of(deliveryCount(take(next)), deliveryCount(take(next))));
  }

  @Test
  @Managed
  void lostConnectionFlagsAllAndCountsAFailureOnlyForTheOldest() throws Exception {
    penstock().configure("orders", "{'max_redeliveries': 0}");
    send(ORDERS, "poison", "neighbour");
    Relay relay = closeLater(new Relay(broker.port));
    take(session(connectTo("tcp://127.0.0.1:" + relay.port()), CLIENT_ACKNOWLEDGE)
             .createConsumer(ORDERS));
    until(() -> penstock().figure("orders", "/counts/in_flight") == 2);

    relay.cut();

    Message neighbour = take(session().createConsumer(ORDERS));
    assertEquals("neighbour", textOf(neighbour));
    assertTrue(neighbour.getJMSRedelivered());
    assertEquals(List.of("poison"), drain(DLQ));
  }

  @ParameterizedTest
  @ValueSource(strings = {AT_ONCE, BROKER_REDELIVERS})
  void recoverDeliversAgainWhatWasNotAcknowledged(String options) throws Exception {
    send(ORDERS, "a", "b", "c");
    Session session = session(options, CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    take(consumer).acknowledge();
    take(consumer, 2);

    session.recover();

    Message again = take(consumer);
    assertEquals(List.of("b", true, 2),
        List.of(textOf(again), again.getJMSRedelivered(), deliveryCount(again)));
    take(consumer).acknowledge();
    session.close();
    assertEquals(List.of(), drain(ORDERS));
  }

  @Test
  @Managed
  @OpenWireOnly("Qpid's client releases such a message, and does not pass on the exception.")
  void listenerThatThrowsIsRetriedAndItsExceptionIsTheDeadLettersCause() throws Exception {
    AtomicInteger attempts = new AtomicInteger();
    session(AT_ONCE, AUTO_ACKNOWLEDGE).createConsumer(ORDERS).setMessageListener(message -> {
      attempts.incrementAndGet();
      throw new IllegalArgumentException("no such customer");
    });

    send(ORDERS, "poison");

    Message dead = take(session().createConsumer(DLQ));
    assertTrue(dead.getStringProperty("PenstockDeadLetterCause")
                   .endsWith("IllegalArgumentException: no such customer"));
    assertEquals(7, attempts.get());
  }

  @Test
  @Managed
  void noAcknowledgeSettlesWhenSentYetKeepsToThePrefetch() throws Exception {
    penstock().configure("orders", "{'no_acknowledge': true}");
    send(ORDERS, numbers(10));
    Session session = session("jms.prefetchPolicy.all=4", SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);

    until(() -> penstock().figure("orders", "/depth") == 6);
    assertEquals(0, penstock().figure("orders", "/counts/in_flight"));
    assertEquals(List.of(numbers(9)), take(consumer, 9));
    session.commit();
    take(consumer);
    session.close();

    assertEquals(List.of(), drain(ORDERS));
  }

  @Test
  @OpenWireOnly("It sets an option of ActiveMQ's client.")
  void batchOutOfOrderNeverSettlesWhatWasNotSeen() throws Exception {
    Session session = session("jms.messagePrioritySupported=true", CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    send(ORDERS, "a", "unseen");
    session.createProducer(ORDERS).send(
        session.createTextMessage("urgent"), DeliveryMode.PERSISTENT, 9, 0);
    until(() -> ((ActiveMQMessageConsumer) consumer).getMessageSize() == 3);

    assertEquals("urgent", textOf(take(consumer)));
    take(consumer).acknowledge();
    session.close();

    assertEquals(List.of("unseen"), drain(ORDERS));
  }
}
