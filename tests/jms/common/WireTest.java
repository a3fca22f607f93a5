package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.CLIENT_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.InvalidDestinationException;
import jakarta.jms.JMSException;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import java.net.URI;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import org.apache.activemq.ActiveMQConnection;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQSession;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Negotiation, both encodings, the cache, keep-alives, compression and exceptions. */
@OpenWireOnly("It is about OpenWire's own options.")
class WireTest extends JmsTest {
  private static final String AWKWARD = "nul \0, 注文, emoji \uD83D\uDE80, half a pair \uD83D.";

  @ParameterizedTest
  @ValueSource(
      strings = {"", "wireFormat.tightEncodingEnabled=false", "wireFormat.cacheEnabled=false",
          "wireFormat.tightEncodingEnabled=false&wireFormat.cacheEnabled=false",
          "wireFormat.cacheSize=128", "wireFormat.cacheSize=0",
          "wireFormat.sizePrefixDisabled=true", "wireFormat.stackTraceEnabled=false",
          "wireFormat.maxInactivityDuration=0", "wireFormat.version=2", "wireFormat.version=3",
          "wireFormat.version=5", "wireFormat.version=6", "wireFormat.version=8",
          "wireFormat.version=9", "wireFormat.version=10", "wireFormat.version=11",
          "jms.useCompression=true", "jms.sendAcksAsync=false"})
  void
  everyWireFormatCarriesMessagesTransactionsAndExceptions(String options) throws Exception {
    Session session = session(options, SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    Message sent = text(session, AWKWARD, Map.of("note", "注文"));
    sent.setJMSCorrelationID(AWKWARD);
    sent.setJMSReplyTo(queue("返事"));

    session.createProducer(ORDERS).send(sent);
    session.commit();
    Message got = take(consumer);
    session.commit();

    assertEquals(AWKWARD, textOf(got));
    assertEquals("注文", got.getStringProperty("note"));
    assertEquals(AWKWARD, got.getJMSCorrelationID());
    assertEquals(queue("返事"), got.getJMSReplyTo());
    assertEquals(sent.getJMSMessageID(), got.getJMSMessageID());
    assertThrows(InvalidDestinationException.class, () -> session.unsubscribe("never made"));
    consumer.close();
    assertEquals(List.of(), drain(ORDERS));
  }

  @ParameterizedTest
  @ValueSource(strings = {"", "wireFormat.tightEncodingEnabled=false"})
  void moreDestinationsThanTheCacheHoldsKeepTheirNames(String options) throws Exception {
    Session session = session(options, AUTO_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(topic("many.*"));
    MessageProducer producer = session.createProducer(null);
    producer.setDeliveryMode(DeliveryMode.NON_PERSISTENT);

    for (int i = 0; i < 900; i++) {
      producer.send(topic("many." + i % 300), session.createMessage());
    }

    for (int i = 0; i < 900; i++) {
      assertEquals(topic("many." + i % 300), take(consumer).getJMSDestination());
    }
  }

  @Test
  void keepAlivesHoldAnIdleConnectionOpen() throws Exception {
    Connection connection = connect("wireFormat.maxInactivityDuration=2000");
    BlockingQueue<JMSException> exceptions = exceptionsOf(connection);
    Session session = session(connection, AUTO_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);

    assertNull(consumer.receive(6000));
    send(session, ORDERS, "a");

    assertEquals("a", textOf(take(consumer)));
    assertNull(exceptions.poll());
  }

  @Test
  void silentClientIsFoundDeadAndItsMessageReturns() throws Exception {
    Relay relay = closeLater(new Relay(broker.port));
    send(ORDERS, "a");
    Connection connection = connectTo("tcp://127.0.0.1:" + relay.port()
        + "?jms.closeTimeout=100&wireFormat.maxInactivityDuration=2000&wireFormat.maxInactivityDurationInitalDelay=500");
    take(session(connection, CLIENT_ACKNOWLEDGE).createConsumer(ORDERS));

    relay.loseRequests();

    assertTrue(take(session().createConsumer(ORDERS)).getJMSRedelivered());
  }

  @Test
  void compressedBodiesOfEveryTypeReachAnyConsumer() throws Exception {
    Session session = session("jms.useCompression=true", AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(ORDERS);
    String words = "again and ".repeat(50_000);
    BytesMessage bytes = session.createBytesMessage();
    bytes.writeLong(7);
    MapMessage map = session.createMapMessage();
    map.setString("words", words);
    StreamMessage stream = session.createStreamMessage();
    stream.writeString(words);

    for (Message message : List.of(session.createTextMessage(words), bytes, map, stream,
             session.createObjectMessage(words))) {
      producer.send(message);
    }

    MessageConsumer consumer = session().createConsumer(ORDERS);
    assertEquals(words, textOf(take(consumer)));
    assertEquals(7, ((BytesMessage) take(consumer)).readLong());
    assertEquals(words, ((MapMessage) take(consumer)).getString("words"));
    assertEquals(words, ((StreamMessage) take(consumer)).readString());
    assertEquals(words, ((ObjectMessage) take(consumer)).getObject());
  }

  @Test
  void wrongPasswordIsASecurityException() throws Exception {
    Connection connection = closeLater(factory(broker.url("")).createConnection("admin", "wrong"));

    assertThrows(JMSSecurityException.class, connection::start);
  }

  @Test
  void wrongPasswordEndsReconnectingToo() throws Exception {
    Connection connection =
        closeLater(factory(broker.failoverUrl("")).createConnection("admin", "wrong"));

    assertThrows(JMSSecurityException.class, connection::start);
  }

  @Test
  @Settings("auth.anonymous=true")
  void defaultUrlWithoutALoginWorksWhereThatIsAllowed() throws Exception {
    Connection connection =
        closeLater(new ActiveMQConnectionFactory(broker.url("")).createConnection());

    send(session(connection, AUTO_ACKNOWLEDGE), ORDERS, "a");

    assertEquals(List.of("a"), drain(ORDERS));
  }

  @Test
  @Settings("destinations.auto_create=false")
  void missingDestinationIsAnInvalidDestinationException() throws Exception {
    Session session = session();
    MessageProducer anonymous = session.createProducer(null);

    assertMentions("auto_create",
        assertThrows(InvalidDestinationException.class, () -> session.createProducer(ORDERS)));
    assertThrows(InvalidDestinationException.class, () -> session.createConsumer(ORDERS));
    assertThrows(
        InvalidDestinationException.class, () -> anonymous.send(ORDERS, session.createMessage()));
  }

  @Test
  void overlongNameIsAnInvalidDestinationException() throws Exception {
    Session session = session();

    assertMentions("255",
        assertThrows(InvalidDestinationException.class,
            () -> session.createProducer(queue("n".repeat(256)))));
  }

  @Test
  @Settings("limits.message_bytes=64KiB")
  void oversizedMessageIsRefusedAndTheConnectionGoesOn() throws Exception {
    Session session = session();
    Session compressing = session("jms.useCompression=true", AUTO_ACKNOWLEDGE);

    assertMentions("limits.message_bytes",
        assertThrows(
            ResourceAllocationException.class, () -> send(session, ORDERS, "x".repeat(70_000))));
    assertMentions("expands",
        assertThrows(ResourceAllocationException.class,
            () -> send(compressing, ORDERS, "x".repeat(20_000_000))));
    assertThrows(JMSException.class, () -> send(session, ORDERS, "x".repeat(1_000_000)));
    send(session, ORDERS, "small");

    assertEquals(List.of("small"), drain(ORDERS));
  }

  @Test
  @Managed
  void limitsAreResourceAllocationExceptions() throws Exception {
    penstock().configure(
        "orders", "{'max_messages': 1, 'limit_behavior': 'reject_newest', 'max_consumers': 0}");
    Session session = session();
    send(session, ORDERS, "a");

    assertMentions("max_messages",
        assertThrows(ResourceAllocationException.class, () -> send(session, ORDERS, "b")));
    assertMentions("max_consumers",
        assertThrows(ResourceAllocationException.class, () -> session.createConsumer(ORDERS)));
  }

  @Test
  void unsupportedFeaturesAreRefusedByName() throws Exception {
    ActiveMQConnection connection = (ActiveMQConnection) connect("");
    ActiveMQSession session = (ActiveMQSession) session(connection, AUTO_ACKNOWLEDGE);
    MessageProducer producer = session.createProducer(ORDERS);
    Map<String, Executable> features = Map.of("BlobMessage",
        ()
            -> producer.send(session.createBlobMessage(URI.create("file:/none").toURL())),
        "SlowConsumer",
        ()
            -> session.createConsumer(topic("ActiveMQ.Advisory.SlowConsumer.Queue.orders")),
        "wildcard", () -> session.createBrowser(queue("orders.>")).getEnumeration());

    features.forEach((name, use) -> assertMentions(name, assertThrows(JMSException.class, use)));
    assertEquals(List.of(), drain(ORDERS));
  }
}
