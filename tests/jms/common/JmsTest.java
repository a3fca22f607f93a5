package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;
import static org.junit.jupiter.api.Assertions.assertNotNull;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import jakarta.jms.TextMessage;
import jakarta.jms.Topic;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Deque;
import java.util.List;
import java.util.Map;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentLinkedDeque;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.LinkedBlockingQueue;
import java.util.concurrent.TimeUnit;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;
import org.junit.jupiter.api.io.TempDir;

/** Gives each test a broker of its own, and helpers to send and receive with. */
abstract class JmsTest {
  static final long PATIENCE_MS = 30_000;
  static final Queue ORDERS = queue("orders");
  static final Queue DLQ = queue("DLQ");
  static final Topic PRICES = topic("prices");

  /** What a served factory sets: the broker's policy governs redelivery. */
  static final String BROKER_REDELIVERS = "jms.redeliveryPolicy.maximumRedeliveries=0";

  /** The client's own redelivery, without its second of delay. */
  static final String AT_ONCE =
      "jms.redeliveryPolicy.initialRedeliveryDelay=0&jms.redeliveryPolicy.redeliveryDelay=0";

  private static final String LAST = "the last";

  @TempDir Path home;
  Provider broker;
  private final Deque<AutoCloseable> opened = new ConcurrentLinkedDeque<>();

  @BeforeEach
  void startBroker(TestInfo test) throws Exception {
    Settings settings = test.getTestMethod().orElseThrow().getAnnotation(Settings.class);
    broker = provider(settings == null ? new String[0] : settings.value());
    broker.start();
  }

  Provider provider(String... settings) {
    if (Boolean.getBoolean("control")) {
      return new ActiveMq(home);
    }
    return "cluster".equals(System.getenv("PENSTOCK_TEST_STORE")) ? new Cluster(home, settings)
                                                                  : new Penstock(home, settings);
  }

  @AfterEach
  void stopBroker() throws Exception {
    try {
      for (AutoCloseable resource : opened) {
        closeEvenIfBroken(resource);
      }
    } finally {
      broker.stop();
    }
  }

  static void closeEvenIfBroken(AutoCloseable resource) throws Exception {
    try {
      resource.close();
    } catch (JMSException broken) {
      return;
    }
  }

  Penstock penstock() {
    return (Penstock) broker;
  }

  <T extends AutoCloseable> T closeLater(T resource) {
    opened.push(resource);
    return resource;
  }

  static Queue queue(String name) {
    return Client.UNDER_TEST.queue(name);
  }

  static Topic topic(String name) {
    return Client.UNDER_TEST.topic(name);
  }

  static ConnectionFactory factory(String url) {
    return Client.UNDER_TEST.factory(url);
  }

  Connection connectTo(String url) throws JMSException {
    Connection connection = closeLater(factory(url).createConnection());
    connection.start();
    return connection;
  }

  Connection connect(String options) throws JMSException {
    return connectTo(broker.url(options));
  }

  static Session session(Connection connection, int mode) throws JMSException {
    return connection.createSession(mode == SESSION_TRANSACTED, Client.UNDER_TEST.mode(mode));
  }

  /** Opens a session on a new connection. */
  Session session(String options, int mode) throws JMSException {
    return session(connect(options), mode);
  }

  Session session() throws JMSException {
    return session("", AUTO_ACKNOWLEDGE);
  }

  static void send(Session session, Destination destination, String... texts) throws JMSException {
    MessageProducer producer = session.createProducer(destination);
    for (String text : texts) {
      producer.send(session.createTextMessage(text));
    }
    producer.close();
  }

  void send(Destination destination, String... texts) throws JMSException {
    try (Connection connection = connect("")) {
      send(session(connection, AUTO_ACKNOWLEDGE), destination, texts);
    }
  }

  static String[] numbers(int count) {
    return IntStream.range(0, count).mapToObj(String::valueOf).toArray(String[] ::new);
  }

  static TextMessage text(Session session, String text, Map<String, Object> properties)
      throws JMSException {
    TextMessage message = session.createTextMessage(text);
    for (Map.Entry<String, Object> property : properties.entrySet()) {
      message.setObjectProperty(property.getKey(), property.getValue());
    }
    return message;
  }

  static String textOf(Message message) throws JMSException {
    return assertInstanceOf(TextMessage.class, message).getText();
  }

  static List<String> textsOf(List<Message> messages) throws JMSException {
    List<String> texts = new ArrayList<>();
    for (Message message : messages) {
      texts.add(textOf(message));
    }
    return texts;
  }

  static int deliveryCount(Message message) throws JMSException {
    return message.getIntProperty("JMSXDeliveryCount");
  }

  static Message take(MessageConsumer consumer) throws JMSException {
    Message message = consumer.receive(PATIENCE_MS);
    assertNotNull(message, "no message came");
    return message;
  }

  static <T> T take(BlockingQueue<T> queue) throws InterruptedException {
    T item = queue.poll(PATIENCE_MS, TimeUnit.MILLISECONDS);
    assertNotNull(item, "nothing came");
    return item;
  }

  static List<String> take(MessageConsumer consumer, int count) throws JMSException {
    List<String> texts = new ArrayList<>();
    while (texts.size() < count) {
      texts.add(textOf(take(consumer)));
    }
    return texts;
  }

  /** Returns all that is left for the consumer, by sending a marker and receiving up to it. */
  static List<Message> rest(MessageConsumer consumer, Session sender, Destination destination)
      throws JMSException {
    List<Message> messages = new ArrayList<>();
    sender.createProducer(destination)
        .send(sender.createTextMessage(LAST), DeliveryMode.PERSISTENT, 0, 0);
    for (Message message = take(consumer); !LAST.equals(textOf(message));
         message = take(consumer)) {
      messages.add(message);
    }
    return messages;
  }

  List<String> rest(MessageConsumer consumer, Destination destination) throws JMSException {
    return textsOf(rest(consumer, session(), destination));
  }

  static List<Message> drainMessages(Provider provider, Queue queue) throws JMSException {
    try (Connection connection = factory(provider.url("")).createConnection()) {
      Session session = session(connection, AUTO_ACKNOWLEDGE);
      connection.start();
      return rest(session.createConsumer(queue), session, queue);
    }
  }

  /** Empties the queue. */
  List<String> drain(Queue queue) throws JMSException {
    return textsOf(drainMessages(broker, queue));
  }

  /** Returns once the broker has dealt with all that the session's connection has sent. */
  static void roundTrip(Session session) throws JMSException {
    send(session, queue("round.trip"), "");
  }

  static BlockingQueue<JMSException> exceptionsOf(Connection connection) throws JMSException {
    BlockingQueue<JMSException> exceptions = new LinkedBlockingQueue<>();
    connection.setExceptionListener(exceptions::add);
    return exceptions;
  }

  static void assertMentions(String part, Throwable thrown) {
    assertTrue(String.valueOf(thrown.getMessage()).contains(part), thrown.toString());
  }

  static void until(Callable<Boolean> condition) throws Exception {
    long deadline = System.nanoTime() + TimeUnit.MILLISECONDS.toNanos(PATIENCE_MS);
    while (!condition.call()) {
      assertTrue(System.nanoTime() < deadline, "the condition never came true");
      Thread.sleep(5);
    }
  }

  static <T> Future<T> inBackground(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Thread thread = new Thread(task);
    thread.setDaemon(true);
    thread.start();
    return task;
  }
}
