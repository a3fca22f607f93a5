package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.Topic;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.activemq.command.ActiveMQMessage;
import org.apache.qpid.jms.JmsConnectionFactory;
import org.apache.qpid.jms.message.JmsMessage;
import org.junit.jupiter.api.Test;

/** ActiveMQ's scheduler. */
class SchedulerIdiomTest extends IdiomTest {
  private static final Topic MANAGEMENT = topic("ActiveMQ.Scheduler.Management");
  private static final String DELAY = "AMQ_SCHEDULED_DELAY";
  private static final String PERIOD = "AMQ_SCHEDULED_PERIOD";
  private static final String REPEAT = "AMQ_SCHEDULED_REPEAT";
  private static final String JOB_ID = "scheduledJobId";
  private static final long HOUR_MS = 3_600_000;

  /** The answer has no end, so a plain message to the same queue marks it. */
  private List<Message> browse(Session session) throws Exception {
    Queue answers = session.createTemporaryQueue();
    Message request = text(session, "", Map.of("AMQ_SCHEDULER_ACTION", "BROWSE"));
    request.setJMSReplyTo(answers);
    session.createProducer(MANAGEMENT).send(request);
    return rest(session.createConsumer(answers), session, answers);
  }

  @Test
  void delayedMessageLosesItsDelayAndLivesFromItsDelivery() throws Exception {
    Session session = session();

    session.createProducer(ORDERS).send(
        text(session, "a", Map.of(DELAY, 2000L)), DeliveryMode.PERSISTENT, 4, 1900);

    Message message = take(session.createConsumer(ORDERS));
    assertFalse(message.propertyExists(DELAY));
    assertNotNull(message.getStringProperty(JOB_ID));
    assertEquals(1900, message.getJMSExpiration() - message.getJMSTimestamp());
  }

  @Test
  void eachRepeatHasItsOwnMessageId() throws Exception {
    Session session = session();
    MessageConsumer consumer = session.createConsumer(ORDERS);
    Set<String> ids = new HashSet<>();

    send(session, ORDERS, "a", Map.of(PERIOD, 50L, REPEAT, 2));

    for (int i = 0; i < 3; i++) {
      Message message = take(consumer);
      assertFalse(message.propertyExists(REPEAT));
      ids.add(message.getJMSMessageID());
    }
    until(() -> browse(session).isEmpty());
    assertEquals(3, ids.size());
    assertEquals(List.of(), rest(consumer, ORDERS));
  }

  @Test
  void delayedMessageOfATopicReachesALaterSubscriber() throws Exception {
    Session session = session();

    send(session, PRICES, "a", Map.of(DELAY, 2000L));

    assertEquals("a", textOf(take(session.createConsumer(PRICES))));
  }

  @Test
  void jobsAreBrowsedAndRemoved() throws Exception {
    Session session = session();
    send(session, ORDERS, "delayed", Map.of(DELAY, HOUR_MS));
    send(session, PRICES, "yearly", Map.of("AMQ_SCHEDULED_CRON", "0 0 1 7 *"));
    Map<String, ActiveMQMessage> jobs = new HashMap<>();
    for (Message job : browse(session)) {
      jobs.put(textOf(job), (ActiveMQMessage) job);
    }
    assertEquals(ORDERS, jobs.get("delayed").getOriginalDestination());
    assertEquals(PRICES, jobs.get("yearly").getOriginalDestination());
    assertEquals(HOUR_MS, jobs.get("delayed").getLongProperty(DELAY));

    send(session, MANAGEMENT, "",
        Map.of("AMQ_SCHEDULER_ACTION", "REMOVE", JOB_ID,
            jobs.get("delayed").getStringProperty(JOB_ID)));
    assertEquals(List.of("yearly"), textsOf(browse(session)));
    send(session, MANAGEMENT, "", Map.of("AMQ_SCHEDULER_ACTION", "REMOVEALL"));
    assertEquals(List.of(), browse(session));
  }

  @Test
  void receivedMessageCanBeDelayedAgain() throws Exception {
    Session session = session();

    send(session, ORDERS, "a", Map.of(DELAY, HOUR_MS, JOB_ID, "1"));

    assertEquals(List.of(), drain(ORDERS));
  }

  @Test
  void repeatWithoutAPeriodIsRefused() throws Exception {
    Session session = session();

    assertMentions(PERIOD,
        assertThrows(JMSException.class, () -> send(session, ORDERS, "a", Map.of(REPEAT, 2))));
  }

  @Test
  void amqpAnnotationsRepeatAMessage() throws Exception {
    Connection connection = closeLater(new JmsConnectionFactory(
        Provider.USER, Provider.PASSWORD, "amqp://127.0.0.1:" + broker.port)
                                           .createConnection());
    Session session = session(connection, AUTO_ACKNOWLEDGE);
    connection.start();
    JmsMessage message = (JmsMessage) session.createTextMessage("a");
    message.getFacade().setTracingAnnotation("x-opt-delivery-period", 50L);
    message.getFacade().setTracingAnnotation("x-opt-delivery-repeat", 2);

    session.createProducer(session.createQueue("orders")).send(message);

    assertEquals(
        List.of("a", "a", "a"), take(session.createConsumer(session.createQueue("orders")), 3));
  }

  @Test
  void removeAllWithOneBoundKeepsTheJobsBeyondIt() throws Exception {
    Session session = session();
    send(session, ORDERS, "soon", Map.of(DELAY, HOUR_MS));
    send(session, ORDERS, "late", Map.of(DELAY, 3 * HOUR_MS));
    String end = String.valueOf(System.currentTimeMillis() + 2 * HOUR_MS);

    send(session, MANAGEMENT, "",
        Map.of("AMQ_SCHEDULER_ACTION", "REMOVEALL", "ACTION_END_TIME", end));

    assertEquals(List.of("late"), textsOf(browse(session)));
  }
}
