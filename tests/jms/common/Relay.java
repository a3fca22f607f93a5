package penstock;

import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.concurrent.atomic.AtomicInteger;

/** A link between a client and the broker that a test can break in chosen ways. */
final class Relay implements AutoCloseable {
  private final ServerSocket listener = new ServerSocket(0, 8, InetAddress.getLoopbackAddress());
  private final List<Socket> clients = new CopyOnWriteArrayList<>();
  private final List<Socket> brokers = new CopyOnWriteArrayList<>();
  private final AtomicInteger swallowedBytes = new AtomicInteger();
  private volatile boolean losesRequests;
  private volatile boolean losesAnswers;

  Relay(int brokerPort) throws IOException {
    JmsTest.inBackground(() -> {
      while (true) {
        Socket client = listener.accept();
        Socket broker = connectOrNull(brokerPort, client);
        if (broker != null) {
          clients.add(client);
          brokers.add(broker);
          JmsTest.inBackground(() -> pass(client, broker, true));
          JmsTest.inBackground(() -> pass(broker, client, false));
        }
      }
    });
  }

  private static Socket connectOrNull(int port, Socket client) throws IOException {
    try {
      return new Socket(InetAddress.getLoopbackAddress(), port);
    } catch (IOException down) {
      client.close();
      return null;
    }
  }

  private Void pass(Socket from, Socket to, boolean requests) throws IOException {
    byte[] bytes = new byte[65536];
    to.setTcpNoDelay(true);
    for (int count; (count = from.getInputStream().read(bytes)) > 0;) {
      if (requests ? losesRequests : losesAnswers) {
        swallowedBytes.addAndGet(count);
      } else {
        to.getOutputStream().write(bytes, 0, count);
      }
    }
    to.close();
    return null;
  }

  int port() {
    return listener.getLocalPort();
  }

  void loseRequests() {
    losesRequests = true;
  }

  void loseAnswers() {
    losesAnswers = true;
  }

  boolean hasLostSome() {
    return swallowedBytes.get() > 0;
  }

  /** The client sees its link end, and the broker does not. New links work. */
  void cutClients() throws IOException {
    List<Socket> open = List.copyOf(clients);
    losesRequests = losesAnswers = false;
    for (Socket socket : open) {
      socket.close();
    }
  }

  /** Closes the link at both ends. */
  void cut() throws IOException {
    List<Socket> open = List.copyOf(brokers);
    cutClients();
    for (Socket socket : open) {
      socket.close();
    }
  }

  @Override
  public void close() throws IOException {
    listener.close();
    cut();
  }
}
