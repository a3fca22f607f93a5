package penstock.bench;

import jakarta.jms.BytesMessage;
import jakarta.jms.CompletionListener;
import jakarta.jms.Connection;
import jakarta.jms.DeliveryMode;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.MessageProducer;
import jakarta.jms.Session;
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.FutureTask;
import java.util.concurrent.Semaphore;
import org.apache.qpid.jms.JmsConnectionFactory;

/**
 * A producer and a consumer on Qpid JMS. It stays up between runs, and so warm. Each line of input
 * is a run: PORT amqp-waiting|amqp-pipelined|amqp-local|amqp-transient SECONDS PASSWORD.
 */
final class AmqpLoad implements CompletionListener {
  private static final int LEAD = 2000;
  private static final int PATIENCE_MS = 60_000;

  private final String row;
  private final int batch;
  private final byte[] padding;
  private final Semaphore lead = new Semaphore(LEAD);
  private final Semaphore confirmed = new Semaphore(0);

  private AmqpLoad(String row) {
    this.row = row;
    batch = row.equals("amqp-local") ? 10 : 1;
    padding = new byte[(row.equals("amqp-transient") ? 128 : 1024) - Integer.BYTES - 1];
  }

  public static void main(String[] arguments) throws Exception {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split(" ", 4);
      JmsConnectionFactory factory = new JmsConnectionFactory(
          "admin", words[3], "amqp://127.0.0.1:" + words[0] + "?amqp.saslMechanisms=PLAIN");
      try (Connection sender = factory.createConnection();
           Connection receiver = factory.createConnection()) {
        new AmqpLoad(words[1]).measure(sender, receiver, Long.parseLong(words[2]));
      }
    }
  }

  private void measure(Connection sender, Connection receiver, long seconds) throws Exception {
    int mode = batch > 1 ? Session.SESSION_TRANSACTED : Session.AUTO_ACKNOWLEDGE;
    Session out = sender.createSession(mode);
    Session in = receiver.createSession(mode);
    MessageProducer producer = out.createProducer(out.createQueue("amqp"));
    MessageConsumer consumer = in.createConsumer(in.createQueue("amqp"));
    producer.setDeliveryMode(
        row.equals("amqp-transient") ? DeliveryMode.NON_PERSISTENT : DeliveryMode.PERSISTENT);
    receiver.start();
    long start = System.nanoTime();
    FutureTask<Void> sending =
        new FutureTask<>(() -> send(out, producer, start + seconds * 1_000_000_000L));
    Thread thread = new Thread(sending);
    thread.setDaemon(true);
    thread.start();
    int count = receive(in, consumer);
    sending.get();
    System.out.println(count + " " + (System.nanoTime() - start) / 1e9);
  }

  private Void send(Session session, MessageProducer producer, long deadline) throws Exception {
    boolean pipelined = row.equals("amqp-pipelined");
    int sent = 0;
    for (boolean last = false; !last;) {
      last = (sent + 1) % batch == 0 && System.nanoTime() > deadline;
      BytesMessage message = session.createBytesMessage();
      message.writeInt(sent++);
      message.writeBoolean(last);
      message.writeBytes(padding);
      lead.acquire();
      if (pipelined) {
        producer.send(message, this);
      } else {
        producer.send(message);
      }
      if (batch > 1 && sent % batch == 0) {
        session.commit();
      }
    }
    confirmed.acquire(pipelined ? sent : 0);
    return null;
  }

  private int receive(Session session, MessageConsumer consumer) throws Exception {
    int received = 0;
    for (boolean last = false; !last; lead.release()) {
      BytesMessage message = (BytesMessage) consumer.receive(PATIENCE_MS);
      if (message == null || message.readInt() != received++) {
        throw new IllegalStateException("A message is missing or out of order.");
      }
      last = message.readBoolean();
      if (batch > 1 && received % batch == 0) {
        session.commit();
      }
    }
    return received;
  }

  @Override
  public void onCompletion(Message message) {
    confirmed.release();
  }

  @Override
  public void onException(Message message, Exception refusal) {
    refusal.printStackTrace();
    System.exit(1);
  }
}
