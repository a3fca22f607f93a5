package penstock;

import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.CompletionListener;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.atomic.AtomicInteger;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What JMS 2 added and only Qpid's client has, and where that client has ways of its own. */
@Managed
@Tag("amqp")
class AmqpTest extends JmsTest {
  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void sharedSubscriptionSplitsItsMessagesAmongConnections(boolean durable) throws Exception {
    MessageConsumer[] pool = new MessageConsumer[2];
    for (int i = 0; i < pool.length; i++) {
      pool[i] = durable ? session().createSharedDurableConsumer(PRICES, "pool")
                        : session().createSharedConsumer(PRICES, "pool");
      roundTrip(session());
    }

    send(PRICES, "a", "b");

    assertEquals(Set.of("a", "b"), Set.of(textOf(take(pool[0])), textOf(take(pool[1]))));
  }

  @Test
  void prefetchOfAClosedConsumerIsNotFlagged() throws Exception {
    send(ORDERS, "a", "b", "c");
    Session session = session();
    MessageConsumer first = session.createConsumer(ORDERS);
    take(first);
    roundTrip(session);

    first.close();

    Message next = take(session.createConsumer(ORDERS));
    assertEquals(List.of("b", 1), List.of(textOf(next), next.getIntProperty("JMSXDeliveryCount")));
  }

  @Test
  void sharedDurableSubscriptionOutlivesACrashUntilItIsEnded() throws Exception {
    session().createSharedDurableConsumer(PRICES, "pool").close();
    send(PRICES, "kept");
    broker.crash();
    Session session = session();
    MessageConsumer consumer = session.createSharedDurableConsumer(PRICES, "pool");

    assertEquals("kept", textOf(take(consumer)));
    assertThrows(JMSException.class, () -> session().unsubscribe("pool"));
    consumer.close();
    session.unsubscribe("pool");
    send(PRICES, "missed");
    assertEquals(List.of(), rest(session.createSharedDurableConsumer(PRICES, "pool"), PRICES));
  }

  @Test
  void deliveryDelayHoldsAMessageBack() throws Exception {
    Session session = session();
    MessageProducer producer = session.createProducer(ORDERS);
    producer.setDeliveryDelay(600_000);
    producer.send(session.createTextMessage("later"));
    producer.setDeliveryDelay(200);
    producer.send(session.createTextMessage("soon"));

    Message soon = take(session.createConsumer(ORDERS));

    assertEquals(List.of("soon", 200L),
        List.of(textOf(soon), soon.getJMSDeliveryTime() - soon.getJMSTimestamp()));
    assertEquals(1, penstock().figure("orders", "/counts/scheduled"));
  }

  @Test
  void completionListenerHearsOfEachSend() throws Exception {
    penstock().configure("orders", "{'max_message_bytes': 3}");
    BlockingQueue<String> heard = new LinkedBlockingQueue<>();
    CompletionListener listener = new CompletionListener() {
      @Override
      public void onCompletion(Message message) {
        heard.add("confirmed");
      }

      @Override
      public void onException(Message message, Exception refusal) {
        heard.add(refusal.getMessage());
      }
    };
    Session session = session();
    MessageProducer producer = session.createProducer(ORDERS);
    producer.send(session.createTextMessage("ok"), listener);
    producer.send(session.createTextMessage("too long"), listener);

    assertEquals("confirmed", take(heard));
    assertTrue(take(heard).contains("max_message_bytes"));
    broker.crash();
    assertEquals(1, penstock().figure("orders", "/depth"));
  }

  @Test
  void afterACleanCloseOnlyWhatWasSeenIsFlagged() throws Exception {
    send(ORDERS, "seen", "prefetched");
    Session session = session("", Session.CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    take(consumer);
    until(() -> penstock().figure("orders", "/counts/in_flight") == 2);

    consumer.close();
    session.close();

    MessageConsumer next = session().createConsumer(ORDERS);
    for (int i = 0; i < 2; i++) {
      Message message = take(next);
      assertEquals(textOf(message).equals("seen"), message.getJMSRedelivered());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 1000})
  void messageWhoseListenerAlwaysThrowsIsDeadLettered(int prefetch) throws Exception {
    penstock().configure("orders", "{'max_redeliveries': 2}");
    send(ORDERS, "a", "b");
    AtomicInteger attempts = new AtomicInteger();
    Session session = session("jms.prefetchPolicy.all=" + prefetch, Session.AUTO_ACKNOWLEDGE);

    session.createConsumer(ORDERS).setMessageListener(message -> {
      attempts.incrementAndGet();
      throw new IllegalArgumentException("no such customer");
    });

    assertEquals(Set.of("a", "b"), Set.copyOf(take(session().createConsumer(DLQ), 2)));
    assertEquals(2 * 6, attempts.get());
  }

  @Test
  void prefetchThatEachRollbackReleasesNeverFails() throws Exception {
    penstock().configure("orders", "{'max_redeliveries': 9}");
    send(ORDERS, "poison", "prefetched");
    Session session = session("", Session.SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);

    for (int attempt = 0; attempt < 10; attempt++) {
      assertEquals("poison", textOf(take(consumer)));
      until(() -> penstock().figure("orders", "/counts/ready") == 0);
      session.rollback();
    }

    Message next = take(consumer);
    assertEquals(List.of("prefetched", false), List.of(textOf(next), next.getJMSRedelivered()));
  }

  @Test
  void refusedSendFailsTheCommit() throws Exception {
    penstock().configure("orders", "{'max_message_bytes': 3}");
    Session session = session("", Session.SESSION_TRANSACTED);
    send(session, ORDERS, "ok", "too long");

    assertMentions("max_message_bytes", assertThrows(JMSException.class, session::commit));
    assertEquals(0, penstock().figure("orders", "/depth"));
  }

  @Test
  void scramTakesTheRightPasswordAndNoOther() throws Exception {
    ConnectionFactory factory = factory(broker.url("amqp.saslMechanisms=SCRAM-SHA-256"));

    closeLater(factory.createConnection()).start();
    assertThrows(
        JMSSecurityException.class, () -> factory.createConnection(Provider.USER, "wrong").start());
  }
}
