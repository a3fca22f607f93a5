package penstock;

import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Chapter 6.2.7: transacted sessions, and who governs redelivery. */
class TransactionTest extends JmsTest {
  private static final Queue AUDIT = queue("audit");

  @Test
  void commitTakesAndSendsAcrossDestinations() throws Exception {
    send(ORDERS, "in");
    Session session = session("", SESSION_TRANSACTED);
    take(session.createConsumer(ORDERS));
    send(session, AUDIT, "out");
    assertEquals(List.of(), drain(AUDIT));

    session.commit();
    broker.crash();

    assertEquals(List.of(), drain(ORDERS));
    assertEquals(List.of("out"), drain(AUDIT));
  }

  @ParameterizedTest
  @ValueSource(strings = {"rollback", "close", "crash"})
  void withoutACommitNothingHappens(String ending) throws Exception {
    send(ORDERS, "in");
    Session session = session("", SESSION_TRANSACTED);
    take(session.createConsumer(ORDERS));
    send(session, AUDIT, "out");

    if (ending.equals("rollback")) {
      session.rollback();
    }
    if (ending.equals("crash")) {
      broker.crash();
    } else {
      session.close();
    }

    assertEquals(List.of("in"), drain(ORDERS));
    assertEquals(List.of(), drain(AUDIT));
  }

  @Test
  void afterACrashWhatMayHaveBeenSeenIsFlagged() throws Exception {
    send(ORDERS, "in");
    take(session("", SESSION_TRANSACTED).createConsumer(ORDERS));

    broker.crash();

    assertTrue(take(session().createConsumer(ORDERS)).getJMSRedelivered());
  }

  @Test
  void rollbackDeliversAgainInOrderAndOnlyOnce() throws Exception {
    send(ORDERS, "a", "b", "c");
    Session session = session(AT_ONCE, SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    take(consumer, 2);

    session.rollback();

    assertEquals(List.of("a", "b", "c"), rest(consumer, ORDERS));
    session.commit();
    session.close();
    assertEquals(List.of(), drain(ORDERS));
  }

  @Test
  void countGoesOnFromConsumerToConsumerAndThroughACrash() throws Exception {
    send(ORDERS, "a");

    for (int attempt = 1; attempt <= 4; attempt++) {
      try (Connection connection = connect("")) {
        Session session = session(connection, SESSION_TRANSACTED);
        assertEquals(attempt, deliveryCount(take(session.createConsumer(ORDERS))));
        session.rollback();
      }
      if (attempt == 2) {
        broker.crash();
      }
    }
  }

  @ParameterizedTest
  @CsvSource({"6, 7," + AT_ONCE, "9, 10," + AT_ONCE, "2, 7," + AT_ONCE, "2, 3," + BROKER_REDELIVERS,
      "9, 10," + BROKER_REDELIVERS})
  @Managed
  void
  messageIsADeadLetterAfterItsAttempts(int limit, int attempts, String options) throws Exception {
    penstock().configure("orders", "{'max_redeliveries': " + limit + "}");
    send(ORDERS, "poison");
    Session session = session(options, SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);

    for (int attempt = 1; attempt <= (Client.UNDER_TEST == Client.AMQP ? limit + 1 : attempts);
         attempt++) {
      assertEquals(attempt, deliveryCount(take(consumer)));
      session.rollback();
    }

    Session reader = session(options, SESSION_TRANSACTED);
    assertEquals("orders",
        take(reader.createConsumer(DLQ)).getStringProperty("PenstockOriginalDestination"));
    assertEquals(0, penstock().figure("orders", "/depth"));
  }

  @Test
  @Managed
  void brokersDelayAppliesOnceTheClientGivesUp() throws Exception {
    penstock().configure("orders", "{'redelivery_delay_ms': 600000}");
    send(ORDERS, "a");
    Session session = session(BROKER_REDELIVERS, SESSION_TRANSACTED);

    take(session.createConsumer(ORDERS));
    session.rollback();

    until(() -> penstock().figure("orders", "/counts/retrying") == 1);
  }

  @Test
  @Managed
  void refusedSendFailsTheCommitAndNothingOfItHappens() throws Exception {
    penstock().configure("audit", "{'max_message_bytes': 3}");
    send(ORDERS, "in");
    Session session = session(AT_ONCE, SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    take(consumer);
    send(session, AUDIT, "ok", "too long");

    assertMentions(
        "max_message_bytes", assertThrows(TransactionRolledBackException.class, session::commit));

    assertEquals(0, penstock().figure("audit", "/depth"));
    assertEquals(List.of("in"), rest(consumer, ORDERS));
    session.createProducer(AUDIT).send(text(session, "", Map.of("PenstockDeliveryTime", "soon")));
    assertMentions("PenstockDeliveryTime",
        assertThrows(TransactionRolledBackException.class, session::commit));
  }
}
