package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.Destination;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.TemporaryQueue;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.command.ActiveMQTempQueue;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Chapters 6.2.2 and 7.7: temporary destinations, and request and reply. */
class TemporaryTest extends JmsTest {
  @ParameterizedTest
  @CsvSource({"false, false", "false, true", "true, false", "true, true"})
  void replyFindsTheRequester(boolean overTopic, boolean responderComesLater) throws Exception {
    Session early = session();
    Session requester = session();
    Destination replies =
        overTopic ? requester.createTemporaryTopic() : requester.createTemporaryQueue();
    MessageConsumer inbox = requester.createConsumer(replies);
    Message request = requester.createTextMessage("ping");
    request.setJMSReplyTo(replies);
    requester.createProducer(ORDERS).send(request);

    Session responder = responderComesLater ? session() : early;
    Message asked = take(responder.createConsumer(ORDERS));
    Message answer = responder.createTextMessage("pong");
    answer.setJMSCorrelationID(asked.getJMSMessageID());
    responder.createProducer(asked.getJMSReplyTo()).send(answer);

    assertEquals(request.getJMSMessageID(), take(inbox).getJMSCorrelationID());
  }

  @Test
  void onlyItsOwnConnectionConsumesFromIt() throws Exception {
    TemporaryQueue replies = session().createTemporaryQueue();
    Session other = session();

    assertThrows(InvalidDestinationException.class, () -> other.createConsumer(replies));
  }

  @Test
  @OpenWireOnly("It looks inside ActiveMQ's client.")
  void itGoesWhenDeletedOrWithItsConnection() throws Exception {
    Connection owner = connect("");
    Session session = session(owner, AUTO_ACKNOWLEDGE);
    TemporaryQueue deleted = session.createTemporaryQueue();
    TemporaryQueue abandoned = session.createTemporaryQueue();
    ActiveMQConnection watcher = (ActiveMQConnection) connect("");
    session(watcher, AUTO_ACKNOWLEDGE).createProducer(null);
    Session unaware = session("jms.watchTopicAdvisories=false", AUTO_ACKNOWLEDGE);
    send(unaware, deleted, "a");
    until(() -> !watcher.isDeleted((ActiveMQTempQueue) abandoned));

    deleted.delete();
    assertThrows(InvalidDestinationException.class, () -> send(unaware, deleted, "b"));
    owner.close();

    assertThrows(InvalidDestinationException.class, () -> send(unaware, abandoned, "c"));
    until(() -> watcher.isDeleted((ActiveMQTempQueue) abandoned));
  }
}
