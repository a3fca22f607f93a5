package penstock;

import static org.junit.jupiter.api.Assertions.assertTrue;

import java.io.BufferedReader;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicInteger;

/** A broker in a process of its own, on a port that it keeps through restarts. */
abstract class Provider {
  static final String USER = "admin";
  static final String PASSWORD = "correct horse";

  /** The name of a test's own activemq.xml, in the broker's home. */
  static final String CONFIGURATION = "activemq.xml";

  /** Below the ephemeral ports, so that no client takes one while its broker is down. */
  private static final AtomicInteger NEXT_PORT =
      new AtomicInteger(20000 + ThreadLocalRandom.current().nextInt(10000));

  final Path home;
  final int port;
  private Process process;

  Provider(Path home) {
    this.home = home;
    this.port = freePort();
  }

  private static int freePort() {
    while (true) {
      try (ServerSocket probe =
               new ServerSocket(NEXT_PORT.getAndIncrement(), 1, InetAddress.getLoopbackAddress())) {
        return probe.getLocalPort();
      } catch (IOException taken) {
        continue;
      }
    }
  }

  abstract ProcessBuilder command();

  /** Is given each line that the starting broker prints, and returns true once it serves. */
  abstract boolean isReadyAfter(String line);

  void start() throws IOException {
    Files.createDirectories(home);
    process = command()
                  .redirectError(ProcessBuilder.Redirect.appendTo(home.resolve("log").toFile()))
                  .start();
    BufferedReader output = process.inputReader();
    for (String line; (line = output.readLine()) != null;) {
      if (isReadyAfter(line)) {
        return;
      }
    }
    throw new IOException("The broker did not start:\n" + log());
  }

  void kill() throws Exception {
    assertTrue(process.isAlive(), log());
    process.destroyForcibly().waitFor();
  }

  void crash() throws Exception {
    kill();
    start();
  }

  /** Stops the broker by SIGTERM, and returns its exit status. */
  int terminate() throws InterruptedException {
    process.toHandle().destroy();
    if (!process.waitFor(JmsTest.PATIENCE_MS, TimeUnit.MILLISECONDS)) {
      process.destroyForcibly();
    }
    return process.waitFor();
  }

  void stop() throws Exception {
    terminate();
  }

  String log() throws IOException {
    return Files.readString(home.resolve("log"));
  }

  String url(String options) {
    return "tcp://127.0.0.1:" + port + (options.isEmpty() ? "" : "?" + options);
  }

  String failoverUrl(String options) {
    return failoverUrl(port, options);
  }

  static String failoverUrl(int port, String options) {
    return "failover:(tcp://127.0.0.1:" + port + ")?maxReconnectDelay=50"
        + (options.isEmpty() ? "" : "&" + options);
  }
}
