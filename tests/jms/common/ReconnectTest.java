package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static javax.transaction.xa.XAResource.TMNOFLAGS;
import static javax.transaction.xa.XAResource.TMSUCCESS;
import static org.apache.activemq.ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TransactionRolledBackException;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.TimeUnit;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A client on failover: rides through crashes and broken links. */
class ReconnectTest extends JmsTest {
  private static final Queue AUDIT = queue("audit");

  private Connection reconnecting() throws JMSException {
    return connectTo(broker.failoverUrl(AT_ONCE));
  }

  private Connection through(Relay relay, String options) throws JMSException {
    return connectTo(Provider.failoverUrl(relay.port(), options));
  }

  /** Returns once the client is back, and knows it. */
  private static void interrupt(Connection connection, Callable<Void> how) throws Exception {
    CountDownLatch resumed = new CountDownLatch(1);
    Client.UNDER_TEST.whenReconnected(connection, resumed::countDown);
    how.call();
    assertTrue(resumed.await(PATIENCE_MS, TimeUnit.MILLISECONDS));
  }

  private void crashUnder(Connection connection) throws Exception {
    interrupt(connection, () -> {
      broker.crash();
      return null;
    });
  }

  @ParameterizedTest
  @CsvSource({"1, 10", "2, 10", "3, 10", "3, 20", "4, 10", "0, 10", "1, 0"})
  void everyModeRidesThroughACrash(int mode, int prefetch) throws Exception {
    send(ORDERS, numbers(100));
    Connection connection =
        connectTo(broker.failoverUrl(AT_ONCE + "&jms.prefetchPolicy.all=" + prefetch));
    Session session = session(connection, mode);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    Set<String> seen = new HashSet<>();
    Set<String> settled = new HashSet<>();

    for (int taken = 1; settled.size() < 100; taken++) {
      Message message = consumer.receive(PATIENCE_MS);
      // The client sends its last pull again, and may end a later receive with that one's answer.
      if (message == null && prefetch == 0) {
        continue;
      }
      assertTrue(seen.add(textOf(message)) || message.getJMSRedelivered());
      if (taken == 37) {
        crashUnder(connection);
      }
      try {
        message.acknowledge();
        if (mode == SESSION_TRANSACTED) {
          session.commit();
        }
        assertTrue(settled.add(textOf(message)) || mode != SESSION_TRANSACTED);
      } catch (TransactionRolledBackException rolledBack) {
        assertTrue(taken >= 37);
      }
    }
    connection.close();

    assertEquals(List.of(), drain(ORDERS));
  }

  @Test
  void cleanRestartIsSilentAndKeepsSubscriptionsAndTemporaryQueues() throws Exception {
    Connection connection = connectTo(broker.failoverUrl("jms.clientID=app"));
    BlockingQueue<JMSException> exceptions = exceptionsOf(connection);
    Session session = session(connection, AUTO_ACKNOWLEDGE);
    Queue replies = session.createTemporaryQueue();
    MessageConsumer inbox = session.createConsumer(replies);
    MessageConsumer feed = session.createDurableSubscriber(PRICES, "feed");

    broker.stop();
    broker.start();
    send(session, replies, "a");
    send(session, PRICES, "b");

    assertEquals(List.of("a", "b"), List.of(textOf(take(inbox)), textOf(take(feed))));
    assertNull(exceptions.poll());
  }

  @Test
  void redeliveryAfterACrashKeepsItsMessageId() throws Exception {
    send(ORDERS, "a");
    Connection connection = reconnecting();
    MessageConsumer consumer = session(connection, INDIVIDUAL_ACKNOWLEDGE).createConsumer(ORDERS);
    Message first = take(consumer);

    crashUnder(connection);

    Message again = take(consumer);
    assertEquals(first.getJMSMessageID(), again.getJMSMessageID());
    assertTrue(again.getJMSRedelivered());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void sendWhoseAnswerWasLostIsNotDoubled(boolean crash) throws Exception {
    Relay relay = closeLater(new Relay(broker.port));
    Session session = session(through(relay, ""), AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(ORDERS);
    // An AMQP producer's credit may follow its attach, and must not be the answer that is lost.
    producer.send(session.createTextMessage("first"));
    assertEquals(List.of("first"), drain(ORDERS));
    relay.loseAnswers();
    Future<Void> sending = inBackground(() -> {
      producer.send(session.createTextMessage("once"));
      return null;
    });
    until(relay::hasLostSome);
    assertEquals(List.of("once"), drain(ORDERS));

    if (crash) {
      broker.crash();
    }
    relay.cut();
    sending.get();

    assertEquals(List.of(), drain(ORDERS));
  }

  @Test
  @OpenWireOnly("Nothing in an AMQP open tells a returning client from a rival.")
  void clientTakesOverItsOwnHalfOpenConnection() throws Exception {
    Relay relay = closeLater(new Relay(broker.port));
    send(ORDERS, "a");
    Connection connection = through(relay, "jms.clientID=app");
    MessageConsumer consumer = session(connection, CLIENT_ACKNOWLEDGE).createConsumer(ORDERS);
    take(consumer);

    relay.cutClients();

    assertTrue(take(consumer).getJMSRedelivered());
  }

  @Test
  @OpenWireOnly("Qpid's client does not replay a transaction.")
  void transactionThatOnlySendsGoesOnThroughACrash() throws Exception {
    Connection connection = reconnecting();
    Session session = session(connection, SESSION_TRANSACTED);
    MessageProducer producer = session.createProducer(AUDIT);
    producer.send(session.createTextMessage("undone"));
    session.rollback();
    producer.send(session.createTextMessage("a"));

    crashUnder(connection);
    producer.send(session.createTextMessage("b"));
    session.commit();

    assertEquals(List.of("a", "b"), drain(AUDIT));
  }

  @Test
  void transactionThatHadReceivedIsRolledBackWhole() throws Exception {
    send(ORDERS, "in");
    Connection connection = reconnecting();
    Session session = session(connection, SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    take(consumer);
    send(session, AUDIT, "first try");

    crashUnder(connection);
    assertThrows(TransactionRolledBackException.class, session::commit);

    assertEquals("in", textOf(take(consumer)));
    send(session, AUDIT, "second try");
    session.commit();
    connection.close();
    assertEquals(List.of(), drain(ORDERS));
    assertEquals(List.of("second try"), drain(AUDIT));
  }

  @Test
  void branchWhoseAcknowledgementWasLostCannotBePrepared() throws Exception {
    Relay relay = closeLater(new Relay(broker.port));
    send(ORDERS, "in");
    XAConnection connection = closeLater(new ActiveMQXAConnectionFactory(
        Provider.USER, Provider.PASSWORD, Provider.failoverUrl(relay.port(), ""))
                                             .createXAConnection());
    connection.start();
    XASession session = connection.createXASession();
    MessageConsumer consumer = session.createConsumer(ORDERS);
    MessageProducer producer = session.createProducer(AUDIT);
    XAResource resource = session.getXAResource();
    Xid xid = XaTest.xid("cut");
    resource.start(xid, TMNOFLAGS);
    take(consumer);
    producer.send(session.createTextMessage("out"));
    resource.end(xid, TMSUCCESS);

    // The prepare is on its way, so the client's own check for a lost acknowledgement is past.
    relay.loseRequests();
    Future<Integer> vote = inBackground(() -> resource.prepare(xid));
    until(relay::hasLostSome);
    relay.cut();

    assertInstanceOf(
        XAException.class, assertThrows(ExecutionException.class, vote::get).getCause());
    connection.close();
    assertEquals(List.of("in"), drain(ORDERS));
    assertEquals(List.of(), drain(AUDIT));
  }
}
