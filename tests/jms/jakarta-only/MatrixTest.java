package penstock;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import com.fasterxml.jackson.databind.ObjectMapper;
import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.io.ByteArrayInputStream;
import java.io.ObjectInputStream;
import java.net.Socket;
import java.util.ArrayList;
import java.util.Base64;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.UnaryOperator;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Each body and each type of property, from each protocol to each. */
@Managed
@Tag("amqp")
class MatrixTest extends JmsTest {
  enum Protocol { OPENWIRE, AMQP, STOMP, REST }

  /** STOMP and REST can send only the first two. */
  enum Body { TEXT, BYTES, MAP, STREAM, OBJECT, NONE }

  private static final ObjectMapper JSON = new ObjectMapper();
  private static final String WORDS = "注文 \uD83D\uDE80";
  private static final byte[] OCTETS = {1, 2, 127};
  private static final Map<String, Object> VALUES =
      new TreeMap<>(Map.of("boolean", true, "byte", (byte) -2, "short", (short) -300, "int", -70000,
          "long", Long.MIN_VALUE, "float", 0.1f, "double", 0.25, "string", WORDS));

  private static Map<String, Object> values(UnaryOperator<String> valueOf) {
    Map<String, Object> values = new TreeMap<>();
    VALUES.keySet().forEach(type -> values.put(type, valueOf.apply(type)));
    return values;
  }

  private static Map<String, Object> spelled() {
    return values(type -> VALUES.get(type).toString());
  }

  private Session sessionOf(Protocol protocol) throws Exception {
    Connection connection =
        closeLater(Client.valueOf(protocol.name()).factory(broker.url("")).createConnection());
    connection.start();
    return connection.createSession(false, Session.AUTO_ACKNOWLEDGE);
  }

  private static Message compose(Session session, Body body) throws Exception {
    Message message = switch (body) {
      case TEXT -> session.createTextMessage(WORDS);
      case BYTES -> session.createBytesMessage();
      case MAP -> session.createMapMessage();
      case STREAM -> session.createStreamMessage();
      case OBJECT -> session.createObjectMessage(WORDS);
      case NONE -> session.createMessage();
    };
    if (message instanceof BytesMessage bytes) {
      bytes.writeBytes(OCTETS);
    }
    for (Map.Entry<String, Object> value : VALUES.entrySet()) {
          message.setObjectProperty(value.getKey(), value.getValue());
          if (message instanceof MapMessage map) {
            map.setObject(value.getKey(), value.getValue());
          } else if (message instanceof StreamMessage stream) {
            stream.writeObject(value.getValue());
          }
        }
        return message;
    }

    private void send(Protocol protocol, Body body, String queue) throws Exception {
      if (protocol == Protocol.REST) {
        Map<String, Object> message =
            new TreeMap<>(Map.of("properties", VALUES, "property_types", values(type -> type)));
        message.put(body == Body.TEXT ? "body" : "body_base64", body == Body.TEXT ? WORDS : OCTETS);
        penstock().call("POST", "queues/" + queue + "/messages", JSON.writeValueAsString(message));
      } else if (protocol == Protocol.STOMP) {
        StringBuilder frame =
            new StringBuilder("SEND\nreceipt:1\ndestination:/queue/" + queue + "\n");
        VALUES.forEach((type, value) -> frame.append(type + ":" + value + "\n"));
        Socket socket = AcrossProtocolsTest.stomp(this);
        AcrossProtocolsTest.write(socket,
            frame
                + (body == Body.TEXT ? "\n" + WORDS
                                     : "content-length:3\n\n" + new String(OCTETS, UTF_8)));
        assertTrue(AcrossProtocolsTest.read(socket).contains("RECEIPT"));
      } else {
        Session session = sessionOf(protocol);
        session.createProducer(session.createQueue(queue)).send(compose(session, body));
      }
    }

    private void expectInJms(Protocol protocol, Body body, String queue,
        Map<String, Object> properties) throws Exception {
      Session session = sessionOf(protocol);
      Message message = take(session.createConsumer(session.createQueue(queue)));
      for (Map.Entry<String, Object> value : VALUES.entrySet()) {
        assertEquals(
            properties.get(value.getKey()), message.getObjectProperty(value.getKey()), queue);
        if (body == Body.MAP) {
          assertEquals(value.getValue(), ((MapMessage) message).getObject(value.getKey()), queue);
        } else if (body == Body.STREAM) {
          assertEquals(value.getValue(), ((StreamMessage) message).readObject(), queue);
        }
      }
      switch (body) {
      case TEXT -> assertEquals(WORDS, textOf(message), queue);
      case BYTES -> assertEquals(new String(OCTETS, UTF_8), new String(((BytesMessage) message).getBody(byte[].class), UTF_8), queue);
      case OBJECT -> assertEquals(WORDS, ((ObjectMessage) message).getObject(), queue);
      default -> assertEquals(List.of(false, false), List.of(message instanceof TextMessage, message instanceof BytesMessage), queue);
    }
  }

  /** Outside JMS a map or a stream is JSON, and an object is what Java serialised. */
  private static void expectPlain(Body body, byte[] bytes, String queue) throws Exception {
    switch (body) {
      case TEXT -> assertEquals(WORDS, new String(bytes, UTF_8), queue);
      case BYTES -> assertEquals(new String(OCTETS, UTF_8), new String(bytes, UTF_8), queue);
      case MAP -> assertEquals(JSON.readTree(JSON.writeValueAsBytes(VALUES)), JSON.readTree(bytes), queue);
      case STREAM -> assertEquals(JSON.readTree(JSON.writeValueAsBytes(VALUES.values())), JSON.readTree(bytes), queue);
      case OBJECT -> assertEquals(WORDS, new ObjectInputStream(new ByteArrayInputStream(bytes)).readObject(), queue);
      default -> assertEquals(0, bytes.length, queue);
    }
  }

  private void expectInRest(Body body, String queue, Map<String, Object> properties) throws Exception {
    JsonNode shown = penstock().items("queues/" + queue + "/messages").get(0);
    assertEquals(JSON.readTree(JSON.writeValueAsBytes(properties)), shown.get("properties"), queue);
    expectPlain(body, shown.hasNonNull("body_base64") ? Base64.getDecoder().decode(shown.get("body_base64").asText()) : shown.path("body").asText("").getBytes(UTF_8), queue);
      }

      private void expectInStomp(Body body, String queue) throws Exception {
        Socket socket = AcrossProtocolsTest.stomp(this);
        AcrossProtocolsTest.write(socket, "SUBSCRIBE\nid:1\ndestination:/queue/" + queue + "\n\n");
        List<Byte> head = new ArrayList<>();
        while (head.size() < 2 || head.get(head.size() - 1) != '\n'
            || head.get(head.size() - 2) != '\n') {
          head.add(socket.getInputStream().readNBytes(1)[0]);
        }
        Map<String, String> headers = new TreeMap<>();
        new String(JSON.convertValue(head, byte[].class), UTF_8)
            .lines()
            .map(line -> line.split(":", 2))
            .forEach(parts -> headers.put(parts[0], parts[parts.length - 1]));
        assertEquals(spelled(), values(headers::get), queue);
        expectPlain(body,
            headers.containsKey("content-length")
                ? socket.getInputStream().readNBytes(
                    Integer.parseInt(headers.get("content-length")))
                : AcrossProtocolsTest.read(socket).getBytes(UTF_8),
            queue);
      }

      @ParameterizedTest
      @EnumSource(Protocol.class)
      void everyBodyAndPropertyReachesEveryProtocol(Protocol from) throws Exception {
        boolean isJms = from == Protocol.OPENWIRE || from == Protocol.AMQP;
        Map<String, Object> properties = from == Protocol.STOMP ? spelled() : VALUES;
        for (Body body : isJms ? Body.values() : new Body[] {Body.TEXT, Body.BYTES}) {
          for (Protocol to : Protocol.values()) {
            String queue = from + "." + body + "." + to;
            send(from, body, queue);
            switch (to) {
          case STOMP -> expectInStomp(body, queue);
          case REST -> expectInRest(body, queue, properties);
          default -> expectInJms(to, body, queue, properties);
        }
      }
    }
  }
}
