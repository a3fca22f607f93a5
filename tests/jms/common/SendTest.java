package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertFalse;
import static org.junit.jupiter.api.Assertions.assertInstanceOf;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.ResourceAllocationException;
import jakarta.jms.Session;
import java.util.List;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.Future;
import org.apache.activemq.ActiveMQMessageProducer;
import org.apache.activemq.AsyncCallback;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Synchronous and asynchronous sends, the producer window, and sends that wait. */
class SendTest extends JmsTest {
  @ParameterizedTest
  @ValueSource(strings = {"jms.useAsyncSend=true",
                   "jms.useAsyncSend=true&jms.producerWindowSize=4096", "jms.alwaysSyncSend=true"})
  void
  everyWayOfSendingKeepsOrderAndLosesNothingAtClose(String options) throws Exception {
    try (Connection connection = connect(options)) {
      send(session(connection, AUTO_ACKNOWLEDGE), ORDERS, numbers(500));
    }
    broker.crash();

    assertEquals(List.of(numbers(500)), drain(ORDERS));
  }

  @Test
  @OpenWireOnly("It looks inside ActiveMQ's client.")
  void callbackConfirmsASendThatSurvivesACrash() throws Exception {
    Session session = session();
    CompletableFuture<Void> confirmed = new CompletableFuture<>();

    ((ActiveMQMessageProducer) session.createProducer(ORDERS))
        .send(session.createTextMessage("a"), new AsyncCallback() {
          @Override
          public void onSuccess() {
            confirmed.complete(null);
          }

          @Override
          public void onException(JMSException refusal) {
            confirmed.completeExceptionally(refusal);
          }
        });
    confirmed.get();
    broker.crash();

    assertEquals(List.of("a"), drain(ORDERS));
  }

  @Test
  @Managed
  @OpenWireOnly("It sets an option of ActiveMQ's client.")
  void windowHoldsAProducerAtAPausedQueueWhileItsConnectionGoesOn() throws Exception {
    penstock().configure("orders", "{}");
    penstock().call("POST", "queues/orders/pause", "");
    Connection connection = connect("jms.useAsyncSend=true&jms.producerWindowSize=4096");
    Session held = session(connection, AUTO_ACKNOWLEDGE);
    Future<Void> sending = inBackground(() -> {
      send(held, ORDERS, numbers(50));
      return null;
    });

    until(() -> penstock().items("connections").at("/0/waiting_bytes").asInt() > 0);
    Session other = session(connection, AUTO_ACKNOWLEDGE);
    send(other, queue("audit"), "a");
    assertEquals("a", textOf(take(other.createConsumer(queue("audit")))));
    assertFalse(sending.isDone());
    penstock().call("POST", "queues/orders/resume", "");

    assertEquals(List.of(numbers(50)), take(other.createConsumer(ORDERS), 50));
  }

  @Test
  @Managed
  void sendToAFullQueueWaitsWhileItsConnectionAcknowledges() throws Exception {
    penstock().configure("orders", "{'max_messages': 2}");
    Connection connection = connect("");
    MessageConsumer consumer = session(connection, AUTO_ACKNOWLEDGE).createConsumer(ORDERS);
    Session sender = session(connection, AUTO_ACKNOWLEDGE);

    inBackground(() -> {
      send(sender, ORDERS, numbers(20));
      return null;
    });

    assertEquals(List.of(numbers(20)), take(consumer, 20));
  }

  @Test
  @Managed
  @OpenWireOnly("It sets an option of ActiveMQ's client.")
  void refusedAsynchronousSendReachesTheListenerAndFreesItsWindow() throws Exception {
    penstock().configure("orders", "{'max_message_bytes': 3}");
    Connection connection = connect("jms.useAsyncSend=true&jms.producerWindowSize=1024");
    BlockingQueue<JMSException> exceptions = exceptionsOf(connection);
    Session session = session(connection, AUTO_ACKNOWLEDGE);

    send(session, ORDERS, "too long", "too long", "ok");

    assertInstanceOf(ResourceAllocationException.class, take(exceptions));
    assertEquals("ok", textOf(take(session.createConsumer(ORDERS))));
  }
}
