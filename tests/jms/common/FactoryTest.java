package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.io.ByteArrayInputStream;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Properties;
import javax.naming.Context;
import javax.naming.InitialContext;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.junit.jupiter.api.Test;

/** Served connection factories, read by the stock JNDI context. */
@Managed
@OpenWireOnly("Served factories are for ActiveMQ's client.")
class FactoryTest extends JmsTest {
  static Context context(Penstock penstock, String name) throws Exception {
    Properties properties = new Properties();
    String file = penstock.request("GET", "factories/" + name + "/jndi.properties", "").body();
    properties.load(new ByteArrayInputStream(file.getBytes(StandardCharsets.UTF_8)));
    return new InitialContext(properties);
  }

  private Connection connect(Context context, String name) throws Exception {
    Connection connection = closeLater(((ConnectionFactory) context.lookup(name))
                                           .createConnection(Provider.USER, Provider.PASSWORD));
    connection.start();
    return connection;
  }

  @Test
  void servedFactoryReconnectsAndLeavesRedeliveryToTheBroker() throws Exception {
    penstock().configure("orders", "{'max_redeliveries': 1}");
    penstock().call("PUT", "factories/shop", "");
    Context context = context(penstock(), "shop");
    Session session = session(connect(context, "ConnectionFactory"), SESSION_TRANSACTED);

    broker.crash();
    send(session, (Queue) context.lookup("orders"), "poison");
    session.commit();
    MessageConsumer consumer = session.createConsumer(ORDERS);
    for (int attempt = 1; attempt <= 2; attempt++) {
      assertEquals(attempt, deliveryCount(take(consumer)));
      session.rollback();
    }

    assertEquals("poison", textOf(take(session.createConsumer(DLQ))));
  }

  @Test
  void everyAttributeReachesTheClient() throws Exception {
    String id = " a=b&c%20 \\ 注文 \uD83D\uDE80";
    penstock().call("PUT", "factories/jms%2Fshop",
        "{'addresses': ['127.0.0.1:" + broker.port + "'], 'client_id': '" + id.replace("\\", "\\\\")
            + "', 'xa': true, 'prefetch': 5, 'reconnect_attempts': 3, 'max_redeliveries': 2, 'redelivery_delay_ms': 250}");

    Context context = context(penstock(), "jms%2Fshop");

    ActiveMQXAConnectionFactory factory = (ActiveMQXAConnectionFactory) context.lookup("jms/shop");
    assertEquals(5, factory.getPrefetchPolicy().getQueuePrefetch());
    assertEquals(2, factory.getRedeliveryPolicy().getMaximumRedeliveries());
    assertEquals(250, factory.getRedeliveryPolicy().getInitialRedeliveryDelay());
    connect(context, "jms/shop");
    assertEquals(id, penstock().items("connections").at("/0/client_id").asText());
  }

  @Test
  void destinationsAreBoundWhateverTheirNames() throws Exception {
    for (String path : List.of("queues/both", "topics/both", "topics/prices", "queues/shop",
             "queues/a%20%3Db%3A%23%5C%E6%B3%A8", "queues/odd%3Fname")) {
      penstock().call("PUT", path, "");
    }
    penstock().call("PUT", "factories/shop", "");

    Context context = context(penstock(), "shop");

    assertEquals(queue("both"), context.lookup("both"));
    assertEquals(topic("both"), context.lookup("topic/both"));
    assertEquals(PRICES, context.lookup("prices"));
    assertEquals(queue("a =b:#\\注"), context.lookup("a =b:#\\注"));
    assertEquals(queue("shop"), context.lookup("queue/shop"));
    assertInstanceOf(ConnectionFactory.class, context.lookup("shop"));
  }

  @Test
  void definitionsWrittenWhileTheBrokerIsStoppedAreServed() throws Exception {
    broker.stop();
    Path file = Files.writeString(home.resolve("definitions.json"), """
        {
      "destinations" : [ {"name" : "orders"} ], "factories" : [ {"name" : "shop"} ]}""");
    penstock().settings.addAll(List.of("definitions.file=" + file, "destinations.auto_create=false"));

    broker.start();

    Context context = context(penstock(), "shop");
    send(session(connect(context, "shop"), AUTO_ACKNOWLEDGE), (Queue) context.lookup("orders"), "a");
    assertEquals(List.of("a"), drain(ORDERS));
  }
}
