package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.QueueBrowser;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.Enumeration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Future;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Chapter 4.1: queues, their order in priority and time, browsers, and pulling. */
class QueueTest extends JmsTest {
  private static List<String> browse(QueueBrowser browser) throws JMSException {
    List<String> texts = new ArrayList<>();
    for (Enumeration<?> messages = browser.getEnumeration(); messages.hasMoreElements();) {
      texts.add(textOf((Message) messages.nextElement()));
    }
    return texts;
  }

  @Test
  void eachMessageGoesToOneConsumerInOrder() throws Exception {
    MessageConsumer first = session().createConsumer(ORDERS);
    MessageConsumer second = session().createConsumer(ORDERS);

    send(ORDERS, "0", "1", "2", "3");

    assertEquals(
        Set.of(List.of("0", "2"), List.of("1", "3")), Set.of(take(first, 2), take(second, 2)));
  }

  @Test
  void onlyPersistentMessagesSurviveACrash() throws Exception {
    Session session = session();
    session.createProducer(ORDERS).send(
        session.createTextMessage("lost"), DeliveryMode.NON_PERSISTENT, 4, 0);
    send(session, ORDERS, "kept");

    broker.crash();

    assertEquals(List.of("kept"), drain(ORDERS));
  }

  @Test
  void higherPriorityComesFirst() throws Exception {
    Session session = session();
    MessageProducer producer = session.createProducer(ORDERS);
    for (int priority : new int[] {1, 9, 4, 8, 2}) {
      producer.send(session.createTextMessage("" + priority), DeliveryMode.PERSISTENT, priority, 0);
    }

    assertEquals(List.of("9", "8", "4", "2", "1"), drain(ORDERS));
  }

  @Test
  void expiredMessageIsNotDelivered() throws Exception {
    Session session = session();
    Message brief = session.createTextMessage("brief");
    session.createProducer(ORDERS).send(brief, DeliveryMode.PERSISTENT, 4, 1);
    send(ORDERS, "persistent");

    until(() -> System.currentTimeMillis() > brief.getJMSExpiration());

    assertEquals(List.of("persistent"), drain(ORDERS));
  }

  @Test
  @Managed
  void messageThatExpiresInThePrefetchBecomesADeadLetter() throws Exception {
    Session session = session();
    MessageConsumer consumer = session.createConsumer(ORDERS);
    Message brief = session.createTextMessage("brief");
    session.createProducer(ORDERS).send(brief, DeliveryMode.PERSISTENT, 4, 500);

    until(() -> System.currentTimeMillis() > brief.getJMSExpiration());

    assertEquals(List.of(), rest(consumer, ORDERS));
    Message dead = take(session.createConsumer(DLQ));
    assertEquals("expired", dead.getStringProperty("PenstockDeadLetterKind"));
    assertEquals(0, dead.getJMSExpiration());
  }

  private void assertHeldBack(String property, long value, long dueMs) throws Exception {
    Session session = session();
    session.createProducer(ORDERS).send(text(session, "later", Map.of(property, value)));

    broker.crash();

    assertEquals("later", textOf(take(session().createConsumer(ORDERS))));
    assertTrue(System.currentTimeMillis() >= dueMs);
  }

  @Test
  void scheduledDelayHoldsAMessageBackThroughACrash() throws Exception {
    assertHeldBack("AMQ_SCHEDULED_DELAY", 2000, System.currentTimeMillis() + 2000);
  }

  @Test
  void deliveryTimeHoldsAMessageBackThroughACrash() throws Exception {
    long dueMs = System.currentTimeMillis() + 2000;
    assertHeldBack("PenstockDeliveryTime", dueMs, dueMs);
  }

  @Test
  void scheduledMessageIsPassedByLaterOnes() throws Exception {
    Session session = session();
    session.createProducer(ORDERS).send(text(session, "tomorrow",
        Map.of("PenstockDeliveryTime", System.currentTimeMillis() + 86_400_000)));
    send(ORDERS, "now");

    assertEquals(List.of("now"), browse(session.createBrowser(ORDERS)));
    assertEquals(List.of("now"), drain(ORDERS));
  }

  @Test
  void wildcardsAndListsReachSeveralQueues() throws Exception {
    send(queue("orders.east,orders.west,audit"), "a");
    Session session = session();

    assertEquals(List.of("a", "a"), take(session.createConsumer(queue("orders.*")), 2));
    send(queue("log"), "b");
    assertEquals(Set.of("a", "b"), Set.copyOf(take(session.createConsumer(queue("audit,log")), 2)));
  }

  @ParameterizedTest
  @CsvSource({"1, 500", "2, 7", "3, 10", "0, 1", "4, 2", "1, 0"})
  void browserSeesEveryMessageAndTakesNone(int mode, int prefetch) throws Exception {
    String[] texts = numbers(prefetch == 500 ? 1200 : 30);
    Session sender = session("", SESSION_TRANSACTED);
    send(sender, ORDERS, texts);
    sender.commit();

    Session session = session("jms.prefetchPolicy.queueBrowserPrefetch=" + prefetch, mode);

    assertEquals(List.of(texts), browse(session.createBrowser(ORDERS)));
    List<Message> left = drainMessages(broker, ORDERS);
    assertEquals(List.of(texts), textsOf(left));
    assertFalse(left.get(0).getJMSRedelivered());
  }

  @Test
  void browserTakesASelectorAndEndsOnAnEmptyQueue() throws Exception {
    Session session = session();
    assertEquals(List.of(), browse(session.createBrowser(ORDERS)));

    send(ORDERS, "other");
    session.createProducer(ORDERS).send(text(session, "east", Map.of("region", "east")));

    assertEquals(List.of("east"), browse(session.createBrowser(ORDERS, "region = 'east'")));
  }

  @Test
  void withoutPrefetchNothingIsTakenUntilItIsAskedFor() throws Exception {
    MessageConsumer idle =
        session("jms.prefetchPolicy.all=0", AUTO_ACKNOWLEDGE).createConsumer(ORDERS);
    send(ORDERS, "a", "b", "c");

    assertEquals("a", textOf(idle.receive()));

    assertEquals(List.of("b", "c"), drain(ORDERS));
  }

  @Test
  void pullEndsEmptyHandedOrWaitsForAMessage() throws Exception {
    MessageConsumer consumer =
        session("jms.prefetchPolicy.all=0", AUTO_ACKNOWLEDGE).createConsumer(ORDERS);

    assertNull(consumer.receiveNoWait());
    assertNull(consumer.receive(50));
    Future<Message> waiting = inBackground(consumer::receive);
    send(ORDERS, "a");

    assertEquals("a", textOf(waiting.get()));
  }

  @Test
  void pullWithoutWaitingFindsAMessageThatIsOnlyOnDisk() throws Exception {
    send(ORDERS, "a");
    broker.crash();

    MessageConsumer consumer =
        session("jms.prefetchPolicy.all=0", AUTO_ACKNOWLEDGE).createConsumer(ORDERS);

    assertEquals("a", textOf(consumer.receiveNoWait()));
  }

  @Test
  void prefetchBoundsWhatAnIdleConsumerHolds() throws Exception {
    MessageConsumer idle =
        session("jms.prefetchPolicy.all=2", CLIENT_ACKNOWLEDGE).createConsumer(ORDERS);
    send(ORDERS, "a", "b", "c", "d");

    assertEquals(List.of("c", "d"), drain(ORDERS));
    assertEquals(List.of("a", "b"), take(idle, 2));
  }

  @Test
  @Managed
  @OpenWireOnly("Qpid's client throws from receive instead.")
  void deletingAQueueClosesItsConsumerAndSaysWhy() throws Exception {
    Connection connection = connect("");
    BlockingQueue<JMSException> exceptions = exceptionsOf(connection);
    MessageConsumer consumer =
        session(connection, AUTO_ACKNOWLEDGE).createConsumer(queue("orders,audit"));

    penstock().call("DELETE", "queues/orders", "");

    assertMentions("was deleted", take(exceptions));
    assertThrows(JMSException.class, consumer::receiveNoWait);
    assertEquals(0, penstock().figure("audit", "/consumers"));
  }
}
