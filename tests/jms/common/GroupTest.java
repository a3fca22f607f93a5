package penstock;

import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.junit.jupiter.api.Test;

/** Message groups, exclusive consumers, and consumers that stand by. */
class GroupTest extends JmsTest {
  /** The first letter of each text is its group. */
  private void sendGrouped(String... texts) throws JMSException {
    Session session = session();
    MessageProducer producer = session.createProducer(ORDERS);
    for (String text : texts) {
      producer.send(text(session, text,
          Map.of("JMSXGroupID", text.substring(0, 1), "JMSXGroupSeq",
              Integer.valueOf(text.substring(1)))));
    }
  }

  private MessageConsumer consumer(String options) throws JMSException {
    return session("", CLIENT_ACKNOWLEDGE).createConsumer(queue("orders" + options));
  }

  @Test
  void groupStaysWithOneConsumerInOrder() throws Exception {
    MessageConsumer first = consumer("");
    MessageConsumer second = consumer("");

    sendGrouped("a1", "b1", "b2", "b3", "a2", "a3");

    assertEquals(Set.of(List.of("a1", "a2", "a3"), List.of("b1", "b2", "b3")),
        Set.of(take(first, 3), take(second, 3)));
  }

  @Test
  @OpenWireOnly("Qpid's client keeps what a closed consumer saw until its session ends.")
  void groupPassesWholeToAnotherWhenItsConsumerCloses() throws Exception {
    MessageConsumer owner =
        session("jms.prefetchPolicy.all=1", CLIENT_ACKNOWLEDGE).createConsumer(ORDERS);
    sendGrouped("a1", "a2", "a3", "a4");
    Message opening = take(owner);
    MessageConsumer successor = consumer("");
    sendGrouped("b1");
    assertEquals("b1", textOf(take(successor)));

    owner.close();

    assertEquals(List.of("a1", "a2", "a3", "a4"), take(successor, 4));
    assertEquals("a", opening.getStringProperty("JMSXGroupID"));
    assertEquals(1, opening.getIntProperty("JMSXGroupSeq"));
    assertTrue(opening.getBooleanProperty("JMSXGroupFirstForConsumer"));
  }

  @Test
  @OpenWireOnly("JMSXGroupFirstForConsumer is ActiveMQ's own.")
  void negativeSequenceClosesAGroup() throws Exception {
    MessageConsumer consumer = session("", CLIENT_ACKNOWLEDGE).createConsumer(ORDERS);

    sendGrouped("a1", "a-1", "a1");

    take(consumer);
    assertFalse(take(consumer).getBooleanProperty("JMSXGroupFirstForConsumer"));
    assertTrue(take(consumer).getBooleanProperty("JMSXGroupFirstForConsumer"));
  }

  @Test
  @Managed
  void nothingOfAGroupPassesItsRetryingMessage() throws Exception {
    penstock().configure("orders", "{'redelivery_delay_ms': 300}");
    sendGrouped("a1", "a2");
    Session session = session(BROKER_REDELIVERS + "&jms.prefetchPolicy.all=0", SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);

    take(consumer);
    session.rollback();

    assertEquals(List.of("a1", "a2"), take(consumer, 2));
  }

  @Test
  @OpenWireOnly("It sets an option of ActiveMQ's client.")
  void exclusiveConsumerGetsAllUntilTheNextTakesOver() throws Exception {
    MessageConsumer plain = consumer("");
    MessageConsumer first = consumer("?consumer.exclusive=true");
    MessageConsumer second = consumer("?consumer.exclusive=true");
    send(ORDERS, "a", "b", "c");

    for (MessageConsumer active : List.of(first, second, plain)) {
      assertEquals(List.of("a", "b", "c"), take(active, 3));
      active.close();
    }
  }

  @Test
  @OpenWireOnly("It sets an option of ActiveMQ's client.")
  void consumerOfHigherPriorityIsServedWhileItHasRoom() throws Exception {
    MessageConsumer usual = consumer("");
    MessageConsumer favoured = consumer("?consumer.priority=5&consumer.prefetchSize=2");

    send(ORDERS, "a", "b", "c");

    assertEquals(List.of("c"), take(usual, 1));
    assertEquals(List.of("a", "b"), take(favoured, 2));
  }

  @Test
  @Managed
  @OpenWireOnly("Qpid's client keeps what a closed consumer saw until its session ends.")
  void consumersPastMaxActiveConsumersStandByAndTakeOverInTurn() throws Exception {
    penstock().configure("orders", "{'max_active_consumers': 1}");
    MessageConsumer first = consumer("");
    MessageConsumer second = consumer("");
    MessageConsumer third = consumer("");
    send(ORDERS, "a", "b");

    assertEquals(List.of("a", "b"), take(first, 2));
    first.close();
    assertEquals(List.of("a", "b"), take(second, 2));
    penstock().configure("orders", "{}");
    send(ORDERS, "c", "d");
    assertEquals(Set.of("c", "d"), Set.of(textOf(take(second)), textOf(take(third))));
  }
}
