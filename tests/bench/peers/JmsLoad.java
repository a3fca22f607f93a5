package penstock.bench;

import jakarta.jms.BytesMessage;
import jakarta.jms.Connection;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.UUID;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import javax.transaction.xa.XAResource;
import org.apache.activemq.ActiveMQConnectionFactory;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;

/**
 * A producer and a consumer that each commit every ten messages, with the stock client. It stays up
 * between runs, and so warm. Each line of input is a run: PORT local|xa SECONDS PASSWORD.
 */
final class JmsLoad {
  private static final int BATCH = 10;
  private static final int LEAD_BATCHES = 50;
  private static final int PATIENCE_MS = 60_000;
  private static final byte[] BODY = new byte[1024];

  private interface Work {
    void run() throws Exception;
  }

  private record Party(Connection connection, Session session) {
    static Party open(String url, String password, boolean xa) throws Exception {
      Connection connection =
          (xa ? new ActiveMQXAConnectionFactory(url) : new ActiveMQConnectionFactory(url))
              .createConnection("admin", password);
      connection.start();
      return new Party(connection,
          xa ? ((XAConnection) connection).createXASession()
             : connection.createSession(Session.SESSION_TRANSACTED));
    }

    void transact(boolean xa, Work work) throws Exception {
      if (!xa) {
        work.run();
        session.commit();
        return;
      }
      XAResource resource = ((XASession) session).getXAResource();
      XATransactionId xid = new XATransactionId();
      xid.setFormatId(1);
      xid.setGlobalTransactionId(UUID.randomUUID().toString().getBytes(StandardCharsets.UTF_8));
      xid.setBranchQualifier(new byte[] {1});
      resource.start(xid, XAResource.TMNOFLAGS);
      work.run();
      resource.end(xid, XAResource.TMSUCCESS);
      resource.prepare(xid);
      resource.commit(xid, false);
    }
  }

  private final boolean xa;
  private final Semaphore lead = new Semaphore(LEAD_BATCHES);
  private long sent;
  private long received;
  private boolean ended;

  private JmsLoad(boolean xa) {
    this.xa = xa;
  }

  public static void main(String[] arguments) throws Exception {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split(" ", 4);
      new JmsLoad(words[1].equals("xa"))
          .measure("tcp://127.0.0.1:" + words[0] + "?jms.watchTopicAdvisories=false", words[3],
              Long.parseLong(words[2]));
    }
  }

  private void measure(String url, String password, long seconds) throws Exception {
    Party sender = Party.open(url, password, xa);
    Party receiver = Party.open(url, password, xa);
    MessageProducer producer = sender.session.createProducer(sender.session.createQueue("jms"));
    MessageConsumer consumer = receiver.session.createConsumer(receiver.session.createQueue("jms"));
    long start = System.nanoTime();
    FutureTask<Void> sending = new FutureTask<>(() -> {
      for (boolean last = false; !last;) {
        boolean ends = last = System.nanoTime() - start > seconds * 1_000_000_000L;
        lead.acquire();
        sender.transact(xa, () -> send(sender.session, producer, ends));
      }
      return null;
    });
    Thread thread = new Thread(sending);
    thread.setDaemon(true);
    thread.start();
    while (!ended) {
      receiver.transact(xa, () -> receive(consumer));
      lead.release();
    }
    sending.get();
    System.out.println(received + " " + (System.nanoTime() - start) / 1e9);
    sender.connection.close();
    receiver.connection.close();
  }

  private void send(Session session, MessageProducer producer, boolean last) throws Exception {
    for (int i = 0; i < BATCH; i++) {
      BytesMessage message = session.createBytesMessage();
      message.writeLong(sent++);
      message.writeBoolean(last);
      message.writeBytes(BODY, 0, BODY.length - Long.BYTES - 1);
      producer.send(message);
    }
  }

  private void receive(MessageConsumer consumer) throws Exception {
    for (int i = 0; i < BATCH; i++) {
      BytesMessage message = (BytesMessage) consumer.receive(PATIENCE_MS);
      if (message == null || message.readLong() != received++) {
        throw new IllegalStateException("A message is missing or out of order.");
      }
      ended = message.readBoolean();
    }
  }
}
