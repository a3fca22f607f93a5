package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import jakarta.jms.Connection;
import jakarta.jms.InvalidClientIDException;
import jakarta.jms.MessageConsumer;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import org.apache.activemq.ActiveMQConnection;
import org.junit.jupiter.api.Test;
import org.messaginghub.pooled.jms.JmsPoolConnectionFactory;

/** Chapter 6.1.2: client ids, and pools that share one. */
class ClientIdTest extends JmsTest {
  private JmsPoolConnectionFactory pool(int connections) {
    JmsPoolConnectionFactory pool = new JmsPoolConnectionFactory();
    pool.setConnectionFactory(factory(broker.url("jms.clientID=billing-1")));
    pool.setMaxConnections(connections);
    closeLater(pool::stop);
    return pool;
  }

  @Test
  void idBelongsToOneConnectionUntilThatCloses() throws Exception {
    Connection holder = connect("jms.clientID=app");
    Connection second = closeLater(factory(broker.url("")).createConnection());

    assertMentions(
        "127.0.0.1", assertThrows(InvalidClientIDException.class, () -> second.setClientID("app")));
    holder.close();

    send(session("jms.clientID=app", AUTO_ACKNOWLEDGE), ORDERS, "a");
    assertEquals(List.of("a"), drain(ORDERS));
  }

  @Test
  void poolOfOneConnectionKeepsItsFixedId() throws Exception {
    JmsPoolConnectionFactory pool = pool(1);

    for (String text : numbers(5)) {
      try (Connection connection = pool.createConnection()) {
        assertEquals("billing-1", connection.getClientID());
        send(session(connection, AUTO_ACKNOWLEDGE), ORDERS, text);
      }
    }

    assertEquals(List.of(numbers(5)), drain(ORDERS));
  }

  @Test
  @Settings("clients.shared_ids=other, billing-*")
  void poolSharesAnIdAndItsDurableSubscription() throws Exception {
    JmsPoolConnectionFactory pool = pool(3);
    List<MessageConsumer> consumers = new ArrayList<>();
    for (int i = 0; i < 3; i++) {
      Connection connection = closeLater(pool.createConnection());
      connection.start();
      consumers.add(session(connection, AUTO_ACKNOWLEDGE).createDurableSubscriber(PRICES, "feed"));
    }

    send(PRICES, "a", "b", "c");

    Set<String> got = new HashSet<>();
    for (MessageConsumer consumer : consumers) {
      got.add(textOf(take(consumer)));
    }
    assertEquals(Set.of("a", "b", "c"), got);
    assertEquals(1, penstock().items("topics/prices/subscriptions").size());
    connect("jms.clientID=billing");
    assertThrows(InvalidClientIDException.class, () -> connect("jms.clientID=billing"));
  }

  @Test
  @OpenWireOnly("It looks inside ActiveMQ's client.")
  void connectionCanBeCleanedAndUsedAgainAsAContainerDoes() throws Exception {
    ActiveMQConnection connection = (ActiveMQConnection) connect("jms.clientID=first");
    session(connection, AUTO_ACKNOWLEDGE).createConsumer(ORDERS);

    connection.doCleanup(true);
    connection.setClientID("second");
    send(session(connection, AUTO_ACKNOWLEDGE), ORDERS, "a");

    connect("jms.clientID=first");
    assertEquals(List.of("a"), drain(ORDERS));
  }
}
