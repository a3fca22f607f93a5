package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Chapters 4.2 and 8.3: topics, durable subscriptions and noLocal. */
class TopicTest extends JmsTest {
  private Connection client(String id) throws JMSException {
    return connect("jms.clientID=" + id);
  }

  private void subscribe(String selector) throws JMSException {
    try (Connection connection = client("app")) {
      session(connection, AUTO_ACKNOWLEDGE)
          .createDurableSubscriber(PRICES, "feed", selector, false);
    }
  }

  @Test
  void everySubscriberGetsWhatIsSentWhileItIsThere() throws Exception {
    send(PRICES, "before");
    MessageConsumer first = session().createConsumer(PRICES);
    MessageConsumer second = session().createConsumer(topic("prices,news"));

    send(PRICES, "a", "b");

    assertEquals(List.of("a", "b"), take(first, 2));
    assertEquals(List.of("a", "b"), take(second, 2));
  }

  @Test
  void durableSubscriptionKeepsMessagesThroughAbsenceAndACrash() throws Exception {
    subscribe(null);
    send(PRICES, "a", "b");

    broker.crash();

    assertEquals(List.of("a", "b"),
        rest(session(client("app"), AUTO_ACKNOWLEDGE).createDurableSubscriber(PRICES, "feed"),
            PRICES));
  }

  @Test
  void unsubscribeDiscardsItsMessages() throws Exception {
    subscribe(null);
    send(PRICES, "a");
    Session session = session(client("app"), AUTO_ACKNOWLEDGE);

    session.unsubscribe("feed");

    assertThrows(InvalidDestinationException.class, () -> session.unsubscribe("feed"));
    assertEquals(List.of(), rest(session.createDurableSubscriber(PRICES, "feed"), PRICES));
  }

  @Test
  void activeSubscriptionAdmitsNoSecondConsumerAndNoUnsubscribe() throws Exception {
    Session session = session(client("app"), AUTO_ACKNOWLEDGE);
    MessageConsumer consumer = session.createDurableSubscriber(PRICES, "feed");

    assertThrows(JMSException.class, () -> session.createDurableSubscriber(PRICES, "feed"));
    assertThrows(JMSException.class, () -> session.unsubscribe("feed"));
    send(PRICES, "a");
    assertEquals(List.of("a"), rest(consumer, PRICES));
  }

  @ParameterizedTest
  @CsvSource({"prices, JMSPriority < 9, false", "news,, false", "prices,, true"})
  void anotherTopicSelectorOrNoLocalStartsTheSubscriptionAnew(
      String name, String selector, boolean noLocal) throws Exception {
    subscribe(null);
    send(PRICES, "old");

    MessageConsumer consumer = session(client("app"), AUTO_ACKNOWLEDGE)
                                   .createDurableSubscriber(topic(name), "feed", selector, noLocal);

    assertEquals(List.of(), rest(consumer, topic(name)));
  }

  @Test
  void noLocalLeavesOutTheOwnConnection() throws Exception {
    Connection connection = connect("");
    MessageConsumer consumer =
        session(connection, AUTO_ACKNOWLEDGE).createConsumer(PRICES, null, true);

    send(session(connection, AUTO_ACKNOWLEDGE), PRICES, "own");
    send(PRICES, "other");

    assertEquals(List.of("other"), rest(consumer, PRICES));
  }

  @Test
  void durableNoLocalLeavesOutTheClientIdOnAnyConnection() throws Exception {
    session(client("app"), AUTO_ACKNOWLEDGE).createDurableSubscriber(PRICES, "feed", null, true);
    broker.crash();
    try (Connection later = client("app")) {
      send(session(later, AUTO_ACKNOWLEDGE), PRICES, "own");
    }
    send(PRICES, "other");

    MessageConsumer consumer = session(client("app"), AUTO_ACKNOWLEDGE)
                                   .createDurableSubscriber(PRICES, "feed", null, true);

    assertEquals(List.of("other"), rest(consumer, PRICES));
  }

  @Test
  void virtualTopicFeedsItsConsumersQueues() throws Exception {
    MessageConsumer consumer =
        session().createConsumer(queue("Consumer.billing.VirtualTopic.orders"));

    send(topic("VirtualTopic.orders"), "a");

    assertEquals("a", textOf(take(consumer)));
  }
}
