package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static jakarta.jms.Session.SESSION_TRANSACTED;
import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.Future;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;

/** A reconnecting client at full speed, with the broker killed again and again. */
@Timeout(600)
class KillTest extends JmsTest {
  private static final int KILLS = 10;

  /** Spreads the kills evenly over the work, by its progress. */
  private void killWhile(AtomicInteger progress, int total, List<Future<Void>> workers)
      throws Exception {
    for (int kill = 1; kill <= KILLS; kill++) {
      int due = total / (KILLS + 1) * kill;
      while (progress.get() < due) {
        int before = progress.get();
        until(() -> progress.get() > before || anyFailed(workers));
      }
      broker.crash();
    }
    for (Future<Void> worker : workers) {
      worker.get();
    }
  }

  private static boolean anyFailed(List<Future<Void>> workers) throws Exception {
    for (Future<Void> worker : workers) {
      if (worker.isDone()) {
        worker.get();
      }
    }
    return false;
  }

  private void assertHoldsEachOnce(Queue queue, int total) throws JMSException {
    assertArrayEquals(IntStream.range(0, total).toArray(),
        drain(queue).stream().mapToInt(Integer::parseInt).sorted().toArray());
  }

  /** Each send also goes to a queue that nobody reads, which shows what was stored. */
  @Test
  void hundredThousandSynchronousSendsThroughTenKillsAreNeitherLostNorDoubled() throws Exception {
    int total = 100_000;
    Connection connection = connectTo(broker.failoverUrl(""));
    AtomicInteger next = new AtomicInteger();
    List<Future<Void>> workers = new ArrayList<>();
    for (int i = 0; i < 8; i++) {
      Session session = session(connection, AUTO_ACKNOWLEDGE);
      MessageProducer producer = session.createProducer(queue("orders,ledger"));
      workers.add(inBackground(() -> {
        for (int number; (number = next.getAndIncrement()) < total;) {
          producer.send(session.createTextMessage("" + number));
        }
        return null;
      }));
    }
    MessageConsumer consumer = session(connection, AUTO_ACKNOWLEDGE).createConsumer(ORDERS);
    workers.add(inBackground(() -> {
      for (Set<String> seen = new HashSet<>(); seen.size() < total;) {
        Message message = take(consumer);
        assertTrue(seen.add(textOf(message)) || message.getJMSRedelivered());
      }
      return null;
    }));

    killWhile(next, total, workers);

    assertHoldsEachOnce(queue("ledger"), total);
  }

  @Test
  void transactionsThroughTenKillsMoveEachMessageOnce() throws Exception {
    int total = 5000;
    Session loader = session("", SESSION_TRANSACTED);
    send(loader, ORDERS, numbers(total));
    send(loader, ORDERS, "end");
    loader.commit();
    Connection connection = connectTo(broker.failoverUrl(AT_ONCE + "&jms.prefetchPolicy.all=10"));
    Session session = session(connection, SESSION_TRANSACTED);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    MessageProducer producer = session.createProducer(queue("ledger"));
    AtomicInteger commits = new AtomicInteger();
    Future<Void> mover = inBackground(() -> {
      for (String text; !(text = textOf(take(consumer))).equals("end");) {
        try {
          producer.send(session.createTextMessage(text));
          session.commit();
          commits.incrementAndGet();
        } catch (JMSException interrupted) {
          session.rollback();
        }
      }
      return null;
    });

    killWhile(commits, total, List.of(mover));

    connection.close();
    assertHoldsEachOnce(queue("ledger"), total);
    assertEquals(List.of("end"), drain(ORDERS));
  }
}
