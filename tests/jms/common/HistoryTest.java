package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import java.net.URLEncoder;
import java.nio.charset.StandardCharsets;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The trace, restores and replays, as a JMS application meets them. */
@Managed
class HistoryTest extends JmsTest {
  private List<String> trace(Message message) throws Exception {
    String id = URLEncoder.encode(message.getJMSMessageID(), StandardCharsets.UTF_8);
    return penstock().items("trace?id=" + id).findValuesAsText("event");
  }

  private MessageConsumer consumerThatDropsRepeats() throws Exception {
    return session(connectTo(broker.failoverUrl("")), AUTO_ACKNOWLEDGE).createConsumer(ORDERS);
  }

  private void assertTracedByItsId() throws Exception {
    Message message = take(session().createConsumer(ORDERS));
    until(() -> trace(message).equals(List.of("sent", "delivered", "acknowledged")));
  }

  @Test
  void theProducersIdFindsTheMessage() throws Exception {
    send(ORDERS, "from JMS");
    assertTracedByItsId();
  }

  @Test
  @OpenWireOnly("An AMQP consumer gets no id if the producer gave none.")
  void theIdThatTheBrokerAssignedFindsTheMessage() throws Exception {
    penstock().call("POST", "queues/orders/messages", "{\"body\": \"from REST\"}");
    assertTracedByItsId();
  }

  @Test
  void theConsumerThatHadAMessageGetsItsReplays() throws Exception {
    penstock().configure("orders", "{\"retain_ms\": 60000}");
    send(ORDERS, "payment");
    MessageConsumer consumer = consumerThatDropsRepeats();
    Message first = take(consumer);
    assertFalse(first.propertyExists("PenstockReplayed"));

    for (int replays = 0; replays < 2; replays++) {
      until(() -> penstock().figure("orders", "/depth") == 0);
      penstock().call("POST", "queues/orders/replay?wait=20", "{\"filter\": {\"limit\": 1}}");

      Message again = take(consumer);
      assertEquals(first.getJMSMessageID(), again.getJMSMessageID());
      assertEquals("payment", textOf(again));
      assertTrue(again.getBooleanProperty("PenstockReplayed"));
    }
  }

  @Test
  void restoredMessagesReachAConsumerThatHasTakenLaterOnes() throws Exception {
    send(ORDERS, numbers(3000));
    String job = penstock()
                     .call("POST", "queues/orders/purge?wait=20", "{\"filter\": {\"limit\": 2}}")
                     .get("id")
                     .asText();
    MessageConsumer consumer = consumerThatDropsRepeats();
    take(consumer, 2998);

    penstock().call("POST", "jobs/" + job + "/undo?wait=20", "{}");

    assertEquals(List.of(numbers(2)), take(consumer, 2));
  }
}
