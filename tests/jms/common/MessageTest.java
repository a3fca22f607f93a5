package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNull;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.BytesMessage;
import jakarta.jms.DeliveryMode;
import jakarta.jms.InvalidSelectorException;
import jakarta.jms.JMSException;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageEOFException;
import jakarta.jms.MessageNotWriteableException;
import jakarta.jms.MessageProducer;
import jakarta.jms.ObjectMessage;
import jakarta.jms.Session;
import jakarta.jms.StreamMessage;
import jakarta.jms.TextMessage;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.apache.activemq.command.ActiveMQMessage;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Chapter 3 of the specification: headers, properties, bodies and selectors. */
class MessageTest extends JmsTest {
  private static final Map<String, Object> VALUES = Map.of("yes", true, "tiny", Byte.MIN_VALUE,
      "small", (short) -300, "usual", Integer.MIN_VALUE, "big", Long.MAX_VALUE, "single", 0.1f,
      "precise", -0.1, "words", "注文", "empty", "", "essay", "é".repeat(20_000));

  private Session session;

  @BeforeEach
  void openSession() throws JMSException {
    session = session();
  }

  private <T extends Message> T through(Class<T> type, T message) throws JMSException {
    session.createProducer(ORDERS).send(message);
    try (MessageConsumer consumer = session.createConsumer(ORDERS)) {
      return assertInstanceOf(type, take(consumer));
    }
  }

  @Test
  void headersArriveAsSent() throws Exception {
    Message sent = session.createMessage();
    sent.setJMSCorrelationID("c-1");
    sent.setJMSType("order");
    sent.setJMSReplyTo(PRICES);

    session.createProducer(ORDERS).send(sent, DeliveryMode.NON_PERSISTENT, 7, 600_000);
    Message got = take(session.createConsumer(ORDERS));

    assertTrue(got.getJMSMessageID().startsWith("ID:"));
    assertEquals(sent.getJMSMessageID(), got.getJMSMessageID());
    assertEquals(sent.getJMSTimestamp(), got.getJMSTimestamp());
    assertEquals(sent.getJMSExpiration(), got.getJMSExpiration());
    assertEquals(List.of("c-1", "order", PRICES, ORDERS, DeliveryMode.NON_PERSISTENT, 7, false, 1),
        List.of(got.getJMSCorrelationID(), got.getJMSType(), got.getJMSReplyTo(),
            got.getJMSDestination(), got.getJMSDeliveryMode(), got.getJMSPriority(),
            got.getJMSRedelivered(), deliveryCount(got)));
  }

  @Test
  @OpenWireOnly("It looks inside ActiveMQ's client.")
  void plainMessageHasNoBodyAndNoProperties() throws Exception {
    Message got = through(Message.class, session.createMessage());

    assertEquals(ActiveMQMessage.class, got.getClass());
    assertEquals(Map.of(), ((ActiveMQMessage) got).getProperties());
    assertNull(got.getJMSCorrelationID());
    assertNull(got.getJMSReplyTo());
    assertNull(got.getJMSType());
    assertThrows(MessageNotWriteableException.class, () -> got.setIntProperty("late", 1));
  }

  @Test
  void everyPropertyKeepsItsTypeThroughACrash() throws Exception {
    Message sent = text(session, "", VALUES);
    sent.setStringProperty("nothing", null);
    session.createProducer(ORDERS).send(sent);

    broker.crash();
    Message got = take(session().createConsumer(ORDERS));

    for (String name : VALUES.keySet()) {
      assertEquals(VALUES.get(name), got.getObjectProperty(name), name);
    }
    assertEquals(sent.propertyExists("nothing"), got.propertyExists("nothing"));
    assertNull(got.getStringProperty("nothing"));
  }

  @Test
  void emojiAndNulSurviveInPropertiesAndMaps() throws Exception {
    String awkward = "\uD83D\uDE80 and \0";
    MapMessage sent = session.createMapMessage();
    sent.setStringProperty("note", awkward);
    sent.setString("note", awkward);

    MapMessage got = through(MapMessage.class, through(MapMessage.class, sent));

    assertEquals(awkward, got.getStringProperty("note"));
    assertEquals(awkward, got.getString("note"));
  }

  @Test
  @OpenWireOnly("Qpid's client takes no lists or maps as values.")
  void nestedPropertiesOfActiveMqArrive() throws Exception {
    Map<String, Object> nested =
        Map.of("list", List.of(1, "two", Map.of("three", 3L)), "letter", 'é');

    Message got = through(TextMessage.class, text(session, "", nested));

    assertEquals("[1, two, {three=3}]", got.getObjectProperty("list").toString());
    assertEquals('é', got.getObjectProperty("letter"));
  }

  @Test
  void nullTextEmptyTextAndLargeTextStayApart() throws Exception {
    for (String text : Arrays.asList(null, "", "大きい ".repeat(1_000_000))) {
      assertEquals(text, through(TextMessage.class, session.createTextMessage(text)).getText());
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 1, 8191, 8192, 3_000_000})
  void bytesArriveUnchanged(int length) throws Exception {
    byte[] bytes = new byte[length];
    new Random(length).nextBytes(bytes);
    BytesMessage sent = session.createBytesMessage();
    sent.writeBytes(bytes);

    BytesMessage got = through(BytesMessage.class, sent);

    byte[] read = new byte[(int) got.getBodyLength()];
    got.readBytes(read);
    assertArrayEquals(bytes, read);
  }

  @Test
  void mapKeepsEveryType() throws Exception {
    MapMessage sent = session.createMapMessage();
    for (String name : VALUES.keySet()) {
      sent.setObject(name, VALUES.get(name));
    }
    sent.setChar("letter", '注');
    sent.setBytes("bytes", new byte[] {0, -1});

    MapMessage got = through(MapMessage.class, sent);

    for (String name : VALUES.keySet()) {
      assertEquals(VALUES.get(name), got.getObject(name), name);
    }
    assertEquals('注', got.getChar("letter"));
    assertArrayEquals(new byte[] {0, -1}, got.getBytes("bytes"));
    assertFalse(
        through(MapMessage.class, session.createMapMessage()).getMapNames().hasMoreElements());
  }

  @Test
  void streamKeepsEveryTypeInOrder() throws Exception {
    List<Object> values = new ArrayList<>(VALUES.values());
    values.addAll(Arrays.asList('注', null));
    StreamMessage sent = session.createStreamMessage();
    for (Object value : values) {
      sent.writeObject(value);
    }

    StreamMessage got = through(StreamMessage.class, sent);

    for (Object value : values) {
      assertEquals(value, got.readObject());
    }
    assertThrows(MessageEOFException.class, got::readObject);
  }

  @Test
  void objectArrives() throws Exception {
    assertEquals(
        "whole", through(ObjectMessage.class, session.createObjectMessage("whole")).getObject());
    assertNull(through(ObjectMessage.class, session.createObjectMessage()).getObject());
  }

  @ParameterizedTest
  @CsvSource(delimiter = '|', quoteCharacter = '"', textBlock = """
      region = 'east'                        | a c
      region <> 'east'                       | b
      region IS NULL                         | d
      weight BETWEEN 2 AND 3 AND NOT urgent  | b
      weight * 2 > 5.5 OR region LIKE 'w_s%' | b c d
      region IN ('west', 'north')            | b
      JMSType = 'c' OR JMSCorrelationID = 'a'| a c
      JMSDeliveryMode = 'PERSISTENT'         | a b c d
      """)
  void selectorTakesItsMatchesAndLeavesTheRest(String selector, String matches) throws Exception {
    MessageProducer producer = session.createProducer(ORDERS);
    List<String> others = new ArrayList<>(List.of("a", "b", "c", "d"));
    List<Map<String, Object>> properties = List.of(Map.of("region", "east", "weight", 1),
        Map.of("region", "west", "weight", 2L, "urgent", false),
        Map.of("region", "east", "weight", 3.0f, "urgent", true), Map.of("weight", (byte) 4));
    for (String name : others) {
      Message message = text(session, name, properties.get(others.indexOf(name)));
      message.setJMSType(name);
      message.setJMSCorrelationID(name);
      producer.send(message);
    }
    List<String> wanted = List.of(matches.split(" "));

    try (MessageConsumer consumer = session.createConsumer(ORDERS, selector)) {
      assertEquals(wanted, take(consumer, wanted.size()));
    }
    others.removeAll(wanted);
    assertEquals(others, drain(ORDERS));
  }

  @Test
  void selectorFindsAMessageByItsId() throws Exception {
    send(ORDERS, "other");
    Message sent = session.createTextMessage("wanted");
    session.createProducer(ORDERS).send(sent);

    MessageConsumer consumer =
        session.createConsumer(ORDERS, "JMSMessageID = '" + sent.getJMSMessageID() + "'");

    assertEquals("wanted", textOf(take(consumer)));
  }

  @Test
  void selectorFindsAMatchBehindThousandsOfOthers() throws Exception {
    Session sender = session("", SESSION_TRANSACTED);
    send(sender, ORDERS, numbers(5000));
    sender.createProducer(ORDERS).send(text(sender, "wanted", Map.of("wanted", true)));
    sender.commit();

    Session puller = session("jms.prefetchPolicy.all=0", AUTO_ACKNOWLEDGE);

    assertEquals("wanted", textOf(puller.createConsumer(ORDERS, "wanted").receiveNoWait()));
  }

  @Test
  void badSelectorIsRefused() {
    assertThrows(InvalidSelectorException.class, () -> session.createConsumer(ORDERS, "region = "));
  }

  @Test
  void xpathSelectorIsRefused() {
    assertThrows(
        InvalidSelectorException.class, () -> session.createConsumer(ORDERS, "XPATH '//order'"));
  }
}
