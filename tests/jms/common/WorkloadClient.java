package penstock;

import jakarta.jms.Connection;
import jakarta.jms.JMSException;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.util.concurrent.locks.LockSupport;

/**
 * The JMS client of tests/support/workload.py. It prints what it does and sees, and stops
 * sending at the first line of its input. Its argument is the broker's URL.
 */
final class WorkloadClient {
  private static volatile boolean sending = true;

  private WorkloadClient() {}

  /**
   * The client itself sends again after a lost connection, so the broker has to know the repeat.
   */
  private static void produce(String url) throws JMSException {
    String failover = "failover:(" + url + ")?maxReconnectDelay=50";
    Session session =
        JmsTest.session(JmsTest.factory(failover).createConnection(), Session.AUTO_ACKNOWLEDGE);
    String[] queues = {"for-stomp", "for-rest", "for-jms", "busy"};
    for (int number = 0; sending; number++) {
      String queue = queues[number % queues.length];
      String body = queue + "/jms/" + number;
      System.out.println("offered " + body);
      JmsTest.send(session, JmsTest.queue(queue), body);
      System.out.println("confirmed " + body);
    }
    System.out.println("finished producing");
  }

  private static void consume(String url) throws JMSException {
    try (Connection connection =
             JmsTest.factory(url + "?jms.prefetchPolicy.all=10").createConnection()) {
      Session session = JmsTest.session(connection, Session.SESSION_TRANSACTED);
      MessageConsumer consumer = session.createConsumer(JmsTest.queue("for-jms,busy"));
      connection.start();
      for (Message message; (message = consumer.receive()) != null;) {
        String body = JmsTest.textOf(message);
        System.out.println("delivered " + body + (message.getJMSRedelivered() ? " again" : ""));
        System.out.println("settling " + body);
        session.commit();
        System.out.println("settled " + body);
      }
    }
  }

  private interface Work {
    void run() throws JMSException;
  }

  private static void startTrying(Work work, boolean forEver) {
    new Thread(() -> {
      do {
        try {
          work.run();
        } catch (JMSException lost) {
          System.err.println(lost);
          LockSupport.parkNanos(20_000_000);
        }
      } while (forEver);
    }).start();
  }

  public static void main(String[] arguments) throws Exception {
    startTrying(() -> produce(arguments[0]), false);
    startTrying(() -> consume(arguments[0]), true);
    while (System.in.read() >= 0) {
      sending = false;
    }
    Runtime.getRuntime().halt(0);
  }
}
