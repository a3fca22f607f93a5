package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.junit.jupiter.api.Test;

/** ActiveMQ's addresses and options through Qpid JMS. */
class AmqpIdiomTest extends IdiomTest {
  private Session amqp() throws JMSException {
    Connection connection = new JmsConnectionFactory("amqp://127.0.0.1:" + broker.port)
                                .createConnection(Provider.USER, Provider.PASSWORD);
    closeLater(connection).start();
    return session(connection, AUTO_ACKNOWLEDGE);
  }

  private static MessageConsumer consumer(Session session, String address) throws JMSException {
    return session.createConsumer(session.createQueue(address));
  }

  @Test
  void virtualTopicFeedsAnAmqpConsumer() throws Exception {
    Session session = amqp();
    MessageConsumer consumer = consumer(session, "Consumer.A.VirtualTopic.Orders");

    send(session, session.createTopic("VirtualTopic.Orders"), "a");

    assertEquals("a", textOf(take(consumer)));
  }

  @Test
  void optionInTheAddressMakesAConsumerExclusive() throws Exception {
    consumer(amqp(), "orders");
    MessageConsumer exclusive = consumer(amqp(), "orders?consumer.exclusive=true");

    send(ORDERS, numbers(10));

    assertEquals(List.of(numbers(10)), take(exclusive, 10));
  }

  @Test
  void unknownOptionInTheAddressIsRefused() throws Exception {
    Session session = amqp();

    assertMentions(
        "colour", assertThrows(JMSException.class, () -> consumer(session, "orders?colour=red")));
  }

  @Test
  void prefetchedMessagesOfAClosedConsumerReturnUnflagged() throws Exception {
    send(ORDERS, numbers(12));
    Session session = amqp();
    MessageConsumer first = consumer(session, "orders");
    take(first);

    first.close();

    assertFalse(take(consumer(session, "orders")).getJMSRedelivered());
  }
}
