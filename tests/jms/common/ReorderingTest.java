package penstock;

import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.TimeUnit;
import org.apache.activemq.ActiveMQMessageConsumer;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** A client names only the ends of a batch, even if it has consumed its buffer out of order. */
class ReorderingTest extends JmsTest {
  private Session session;
  private MessageConsumer consumer;
  private BlockingQueue<JMSException> exceptions;

  private void open(String options) throws JMSException {
    Connection connection = connect(options);
    exceptions = exceptionsOf(connection);
    session = session(connection, CLIENT_ACKNOWLEDGE);
    consumer = session.createConsumer(ORDERS);
  }

  private int buffered() {
    return ((ActiveMQMessageConsumer) consumer).getMessageSize();
  }

  /** Each digit is a message's priority and text, and a dot takes one message. */
  private void play(String steps) throws Exception {
    for (String step : steps.split("")) {
      if (step.equals(".")) {
        take(consumer);
        continue;
      }
      int before = buffered();
      session.createProducer(ORDERS).send(
          session.createTextMessage(step), DeliveryMode.PERSISTENT, Integer.parseInt(step), 0);
      until(() -> buffered() > before);
    }
  }

  @ParameterizedTest
  @ValueSource(strings = {"4.1589..", "49..18"})
  @Managed
  @OpenWireOnly("Qpid's client acknowledges each message.")
  void batchWhoseEndsEncloseAnUnseenMessageIsRefused(String steps) throws Exception {
    open("jms.messagePrioritySupported=true");
    play(steps);

    take(consumer).acknowledge();
    session.close();

    assertTrue(drain(ORDERS).contains("1"));
    assertMentions("out of order", exceptions.poll(10, TimeUnit.SECONDS));
  }

  @Test
  @OpenWireOnly("Qpid's client acknowledges each message.")
  void batchOfRisingPrioritiesIsSettledForAClientThatKeepsTheirOrder() throws Exception {
    open("");
    play("4159..");

    take(consumer).acknowledge();
    session.close();

    assertEquals(List.of("9"), drain(ORDERS));
  }
}
