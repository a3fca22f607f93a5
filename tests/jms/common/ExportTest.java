package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;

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
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.activemq.command.ActiveMQMessage;
import org.junit.jupiter.api.Test;

/** What is exported, and imported into an empty broker, reaches JMS consumers as it would have. */
@Managed
class ExportTest extends JmsTest {
  private static final byte[] BYTES = {0, -1, 10, 13, -128};

  private List<Message> samples(Session session) throws JMSException {
    Message typed = session.createTextMessage("注文 \uD83D\uDE80 \0 \r\n");
    Map<String, Object> values = Map.of("byte", Byte.MIN_VALUE, "short", Short.MAX_VALUE, "int", 7,
        "long", 7L, "huge", Long.MAX_VALUE, "float", 0.1f, "double", 1.0, "nan", Double.NaN,
        "string", "7", "boolean", true);
    MapMessage map = session.createMapMessage();
    StreamMessage stream = session.createStreamMessage();
    for (Map.Entry<String, Object> value : values.entrySet()) {
      typed.setObjectProperty("a_" + value.getKey(), value.getValue());
      map.setObject(value.getKey(), value.getValue());
      stream.writeObject(value.getValue());
    }
    typed.setObjectProperty("nothing", null);
    typed.setObjectProperty("nested", List.of(1, "two"));
    typed.setFloatProperty("least", Float.NEGATIVE_INFINITY);
    typed.setFloatProperty("most", Float.MAX_VALUE);
    typed.setDoubleProperty("zero", -0.0);
    typed.setStringProperty("JMSXGroupID", "g");
    typed.setJMSCorrelationID("c-1");
    typed.setJMSType("order");
    typed.setJMSReplyTo(session.createTemporaryQueue());
    BytesMessage bytes = session.createBytesMessage();
    bytes.writeBytes(BYTES);
    BytesMessage readable = session.createBytesMessage();
    readable.writeBytes("plain".getBytes(StandardCharsets.UTF_8));
    return List.of(typed, map, stream, bytes, readable, session.createObjectMessage("serialised"),
        session.createTextMessage(), session.createTextMessage(""), session.createMessage());
  }

  private static List<Object> allOf(Message message) throws Exception {
    ActiveMQMessage wire = (ActiveMQMessage) message;
    String body = wire.getContent() == null
        ? null
        : Arrays.toString(Arrays.copyOfRange(wire.getContent().data, wire.getContent().offset,
            wire.getContent().offset + wire.getContent().length));
    Map<String, Object> properties = new HashMap<>();
    for (Enumeration<?> names = message.getPropertyNames(); names.hasMoreElements();) {
      String name = (String) names.nextElement();
      properties.put(name, message.getObjectProperty(name));
    }
    return Arrays.asList(message.getClass(), body, properties, message.getJMSMessageID(),
        message.getJMSTimestamp(), message.getJMSExpiration(), message.getJMSPriority(),
        message.getJMSDeliveryMode(), message.getJMSCorrelationID(), message.getJMSType(),
        String.valueOf(message.getJMSReplyTo()), message.getJMSDestination(),
        message.getJMSRedelivered(), deliveryCount(message));
  }

  private List<List<Object>> receive(Provider from, int count) throws Exception {
    List<List<Object>> received = new ArrayList<>();
    try (Connection connection = connectTo(from.url(""))) {
      MessageConsumer consumer = session(connection, AUTO_ACKNOWLEDGE).createConsumer(ORDERS);
      while (received.size() < count) {
        received.add(allOf(take(consumer)));
      }
    }
    return received;
  }

  @Test
  @OpenWireOnly("Qpid's client takes no lists or maps as values.")
  void exportThenImportIntoAnEmptyBrokerGivesIdenticalMessages() throws Exception {
    Session session = session();
    List<Message> sent = samples(session);
    MessageProducer producer = session.createProducer(queue("first"));
    for (int i = 0; i < sent.size(); i++) {
      producer.send(sent.get(i), i % 2 == 0 ? DeliveryMode.PERSISTENT : DeliveryMode.NON_PERSISTENT,
          i * 7 % 10, i % 3 * 600_000L);
    }
    roundTrip(session);
    penstock().cli("queue", "create", "orders");
    penstock().cli("message", "move", "first", "--to", "orders", "--auto-pause");
    String file = home.resolve("orders.jsonl").toString();
    penstock().cli("message", "export", "orders", "--output", file);
    Penstock empty = new Penstock(Files.createDirectory(home.resolve("empty")));
    empty.start();
    this.<AutoCloseable>closeLater(empty::stop);

    assertEquals("9 imported, 0 skipped.\n", empty.cli("message", "import", "orders", file));

    assertEquals(receive(broker, sent.size()), receive(empty, sent.size()));
  }
}
