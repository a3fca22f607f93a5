package penstock.bench;

import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.nio.charset.StandardCharsets;

/** A broker in this JVM, which is managed by lines on standard input and stops at their end. */
abstract class Host {
  /** A port for STOMP over TLS, or null. The key is in the JVM's default key store. */
  static final String TLS_PORT = System.getProperty("tls.port");

  abstract void move(String from, String to) throws Exception;

  abstract long depth(String queue) throws Exception;

  abstract void stop() throws Exception;

  /** Answers "depth QUEUE" with a number, and "move FROM TO" once that is done. */
  final void serve() throws Exception {
    BufferedReader in =
        new BufferedReader(new InputStreamReader(System.in, StandardCharsets.UTF_8));
    for (String line = in.readLine(); line != null; line = in.readLine()) {
      String[] words = line.split(" ");
      if (words[0].equals("move")) {
        move(words[1], words[2]);
      }
      System.out.println(depth(words[1]));
    }
    stop();
    System.exit(0);
  }
}
