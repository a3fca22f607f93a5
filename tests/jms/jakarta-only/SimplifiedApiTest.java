package penstock;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.JMSConsumer;
import jakarta.jms.JMSContext;
import jakarta.jms.Session;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

/** The calls of JMS 2 that the 6.x client implements. */
class SimplifiedApiTest extends JmsTest {
  private JMSContext context(int mode) {
    return closeLater(
        factory(broker.url(AT_ONCE)).createContext(Provider.USER, Provider.PASSWORD, mode));
  }

  @Test
  void contextSendsEveryBodyAndGetBodyReadsIt() throws Exception {
    JMSContext context = context(JMSContext.AUTO_ACKNOWLEDGE);

    context.createProducer()
        .setProperty("region", "east")
        .setPriority(4)
        .setJMSType("order")
        .send(ORDERS, "text")
        .send(ORDERS, new byte[] {1, 2})
        .send(ORDERS, Map.<String, Object>of("n", 1));

    JMSConsumer consumer = context.createConsumer(ORDERS, "region = 'east' AND JMSType = 'order'");
    assertEquals("text", consumer.receive(PATIENCE_MS).getBody(String.class));
    assertArrayEquals(new byte[] {1, 2}, consumer.receive(PATIENCE_MS).getBody(byte[].class));
    assertEquals(Map.of("n", 1), consumer.receive(PATIENCE_MS).getBody(Map.class));
  }

  @Test
  void transactedContextRollsBackAndCommits() throws Exception {
    JMSContext context = context(JMSContext.SESSION_TRANSACTED);

    context.createProducer().send(ORDERS, "undone");
    context.rollback();
    context.createProducer().send(ORDERS, "done");
    context.commit();

    assertEquals(List.of("done"), drain(ORDERS));
  }

  @Test
  void durableConsumerKeepsItsMessages() throws Exception {
    Session session = connect("jms.clientID=app").createSession();
    session.createDurableConsumer(PRICES, "feed").close();

    send(PRICES, "a");

    assertEquals(List.of("a"), rest(session.createDurableConsumer(PRICES, "feed"), PRICES));
  }
}
