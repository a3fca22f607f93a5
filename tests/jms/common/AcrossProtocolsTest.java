package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** Messages between JMS, STOMP and REST, and the operator's story with JMS at both ends. */
@Managed
class AcrossProtocolsTest extends JmsTest {
  static Socket stomp(JmsTest test) throws IOException {
    Socket socket = test.closeLater(new Socket(InetAddress.getLoopbackAddress(), test.broker.port));
    socket.setSoTimeout((int) PATIENCE_MS);
    write(socket,
        "CONNECT\naccept-version:1.2\nlogin:" + Provider.USER + "\npasscode:" + Provider.PASSWORD
            + "\n\n");
    assertTrue(read(socket).startsWith("CONNECTED"));
    return socket;
  }

  static void write(Socket socket, String frame) throws IOException {
    socket.getOutputStream().write((frame + "\0").getBytes(StandardCharsets.UTF_8));
  }

  static String read(Socket socket) throws IOException {
    ByteArrayOutputStream frame = new ByteArrayOutputStream();
    for (int next; (next = socket.getInputStream().read()) > 0;) {
      frame.write(next);
    }
    return frame.toString(StandardCharsets.UTF_8);
  }

  private static void assertHas(String frame, String... lines) {
    assertTrue(frame.lines().toList().containsAll(List.of(lines)), frame);
  }

  @Test
  @OpenWireOnly("Only there is the content type a property.")
  void jmsTextReachesRestAndStomp() throws Exception {
    Session session = session();
    Message sent = text(session, "注文 \uD83D\uDE80",
        Map.of("count", 2, "ratio", 0.1f, "content-type", "text/plain", "JMSXGroupID", "g"));
    sent.setJMSCorrelationID("c-1");
    sent.setJMSType("order");
    sent.setJMSReplyTo(PRICES);
    session.createProducer(ORDERS).send(sent, DeliveryMode.PERSISTENT, 7, 0);

    JsonNode shown = penstock().items("queues/orders/messages").get(0);
    Socket socket = stomp(this);
    write(socket, "SUBSCRIBE\nid:1\ndestination:/queue/orders\n\n");

    assertEquals("注文 \uD83D\uDE80", shown.get("body").asText());
    assertEquals(sent.getJMSMessageID(), shown.get("message_id").asText());
    assertEquals(
        new ObjectMapper().readTree("{\"count\": 2, \"ratio\": 0.1, \"JMSXGroupID\": \"g\"}"),
        shown.get("properties"));
    assertHas(read(socket), "priority:7", "correlation-id:c-1", "type:order",
        "reply-to:/topic/prices", "content-type:text/plain", "count:2", "ratio:0.1",
        "JMSXGroupID:g", "注文 \uD83D\uDE80");
  }

  @Test
  @OpenWireOnly("Only there is the content type a property.")
  void stompRequestIsAnsweredFromJms() throws Exception {
    Session session = session();
    Socket socket = stomp(this);
    write(socket, "SUBSCRIBE\nid:1\ndestination:/temp-queue/who? me \n\n");
    write(socket,
        "SEND\ndestination:/queue/orders\nreply-to:/temp-queue/who? me \ncorrelation-id:c-1\ncontent-type:text/plain\nJMSXGroupSeq:3\ncount:2\n\n注文 \uD83D\uDE80");
    write(socket, "SEND\ndestination:/queue/orders\ncontent-length:3\n\na\0b");
    MessageConsumer consumer = session.createConsumer(ORDERS);

    Message asked = take(consumer);
    send(session, asked.getJMSReplyTo(), "pong");

    assertEquals(List.of("注文 \uD83D\uDE80", "c-1", "text/plain", 3, 2),
        List.of(textOf(asked), asked.getJMSCorrelationID(), asked.getStringProperty("content-type"),
            asked.getIntProperty("JMSXGroupSeq"), asked.getIntProperty("count")));
    Message bytes = take(consumer);
    assertEquals(3, assertInstanceOf(BytesMessage.class, bytes).getBodyLength());
    assertTrue(asked.getJMSMessageID().startsWith("ID:"));
    assertNotEquals(asked.getJMSMessageID(), bytes.getJMSMessageID());
    assertHas(read(socket), "pong");
  }

  @Test
  void stompTextThatIsNotUtf8ArrivesAsBytes() throws Exception {
    stomp(this).getOutputStream().write(
        "SEND\ndestination:/queue/orders\n\ncaf\u00e9\0".getBytes(StandardCharsets.ISO_8859_1));

    assertEquals(4,
        assertInstanceOf(BytesMessage.class, take(session().createConsumer(ORDERS)))
            .getBodyLength());
  }

  @Test
  void restMessagesReachJmsWithTheirTypes() throws Exception {
    penstock().call("POST", "queues/orders/messages",
        "[{'body': 'a\\u0000', 'message_id': 'ID:mine', 'priority': 9, 'properties': {'small': 2, 'big': 5000000000, 'real': 0.5, 'yes': true}}, {'body_base64': 'AP8='}]");
    MessageConsumer consumer = session().createConsumer(ORDERS);

    Message text = take(consumer);

    assertEquals(List.of("a\0", "ID:mine", 9, 2, 5_000_000_000L, 0.5, true),
        List.of(textOf(text), text.getJMSMessageID(), text.getJMSPriority(),
            text.getObjectProperty("small"), text.getObjectProperty("big"),
            text.getObjectProperty("real"), text.getObjectProperty("yes")));
    assertEquals(0x00ff, ((BytesMessage) take(consumer)).readShort());
  }

  @Test
  @OpenWireOnly("Qpid's client takes no lists or maps as values.")
  void mapsAndStreamsAreShownAsJsonAndObjectsAsBytes() throws Exception {
    Session session = session("jms.useCompression=true", AUTO_ACKNOWLEDGE);
    MapMessage map = session.createMapMessage();
    map.setObject("items", List.of("\"注\"", Map.of("n", 1)));
    StreamMessage stream = session.createStreamMessage();
    for (Object value : Arrays.asList(-1L, 0.1f, Double.NaN, 'x', new byte[] {0, -1}, true, null)) {
      stream.writeObject(value);
    }
    for (Message message : List.of(map, stream, session.createObjectMessage("whole"))) {
      session.createProducer(ORDERS).send(message);
    }

    JsonNode shown = penstock().items("queues/orders/messages");
    Socket socket = stomp(this);
    write(socket, "SUBSCRIBE\nid:1\ndestination:/queue/orders\n\n");

    assertEquals(List.of("map", "stream", "object"), shown.findValuesAsText("body_type"));
    assertEquals(List.of("{\"items\":[\"\\\"注\\\"\",{\"n\":1}]}",
                     "[-1,0.1,\"nan\",\"\\u0078\",\"00ff\",true,null]"),
        shown.findValuesAsText("body"));
    assertTrue(shown.at("/2/body_base64").asText().startsWith("rO0AB"));
    assertHas(read(socket), "content-type:application/json", shown.at("/0/body").asText());
  }

  @Test
  void operatorsStory() throws Exception {
    Session session = session(connectTo(broker.failoverUrl("")), AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(ORDERS);
    for (int order = 0; order < 300; order++) {
      producer.send(text(
          session, "order " + order + ".", Map.of("region", order % 3 == 0 ? "west" : "east")));
    }

    assertEquals(300, penstock().figure("orders", "/depth"));
    String urgent =
        penstock().items("queues/orders/messages?text=order%20250.").at("/0/id").asText();
    penstock().configure("east", "{}");
    penstock().call("POST", "queues/orders/pause", "");
    penstock().call("POST", "queues/east/pause", "");
    String job = "jobs/"
        + penstock()
              .call("POST", "queues/orders/move",
                  "{'to': 'east', 'rate': 100, 'filter': {'selector': 'region = `east`'}}")
              .get("id")
              .asText();
    until(() -> penstock().get(job).get("done").asInt() > 0);
    broker.kill();
    assertFalse(broker.log().contains("ended as"));
    broker.start();
    assertEquals(200, penstock().get(job + "?wait=30").get("done").asInt());
    penstock().call("POST", "queues/east/reprioritize?wait=30",
        "{'priority': 9, 'filter': {'ids': ['" + urgent + "']}}");
    penstock().call("POST", "queues/orders/resume", "");
    penstock().call("POST", "queues/east/resume", "");

    List<Message> east = rest(session.createConsumer(queue("east")), session, queue("east"));
    List<String> wanted = new ArrayList<>(List.of("order 250."));
    IntStream.range(0, 300)
        .filter(order -> order % 3 != 0 && order != 250)
        .forEach(order -> wanted.add("order " + order + "."));
    assertEquals(wanted, textsOf(east));
    assertEquals(9, east.get(0).getJMSPriority());
    for (Message message : east) {
      assertEquals("orders", message.getStringProperty("WOJMSOriginalDestinaion"));
    }
    assertEquals(100, drain(ORDERS).size());
  }

  @Test
  void releaseFreesAConsumersMessagesAndItsReconnectIsSilent() throws Exception {
    send(ORDERS, "stuck");
    penstock().configure("repair", "{}");
    Connection connection = connectTo(broker.failoverUrl(""));
    BlockingQueue<JMSException> exceptions = exceptionsOf(connection);
    Session session = session(connection, CLIENT_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    take(consumer);

    penstock().call("POST", "queues/orders/move?wait=30",
        "{'to': 'repair', 'auto_pause': true, 'release': true}");
    penstock().call("POST", "queues/repair/move?wait=30", "{'to': 'orders', 'auto_pause': true}");

    assertEquals("repair", take(consumer).getStringProperty("PenstockOriginalDestination"));
    assertNull(exceptions.poll());
  }
}
