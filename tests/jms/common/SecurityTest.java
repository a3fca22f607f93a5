package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import jakarta.jms.Connection;
import jakarta.jms.JMSSecurityException;
import jakarta.jms.Queue;
import jakarta.jms.Session;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import org.junit.jupiter.api.Test;

/** TLS and grants, as the stock client meets them. */
@Managed
class SecurityTest extends JmsTest {
  private static final String WITH_TLS = "listen.messaging_tls=127.0.0.1:0";
  private static final String TRUST =
      "-Djavax.net.ssl.trustStore=trust.p12 -Djavax.net.ssl.trustStorePassword=changeit";

  /** Runs a command, whose line is split at single spaces. */
  private String run(String line, String... more) throws Exception {
    List<String> words = new ArrayList<>(List.of(line.split(" ")));
    words.addAll(List.of(more));
    ProcessBuilder builder =
        new ProcessBuilder(words).directory(home.toFile()).redirectErrorStream(true);
    builder.environment().put(
        "CLASSPATH", System.getProperty("user.dir") + "/" + System.getProperty("java.class.path"));
    Process process = builder.start();
    closeLater(process::destroy);
    return new String(process.getInputStream().readAllBytes(), StandardCharsets.UTF_8);
  }

  private String runApplication(String options, String... login) throws Exception {
    penstock().configure("orders", "");
    penstock().call("PUT", "factories/shop", "{'reconnect_attempts': 1}");
    String file = penstock().request("GET", "factories/shop/jndi.properties", "").body();
    assertTrue(file.contains("failover:(ssl://127.0.0.1:"), file);
    Files.writeString(home.resolve("jndi.properties"), file);
    run("keytool -importcert -noprompt -file data/ca.pem -keystore trust.p12 -storepass changeit");
    return run(
        "java -XX:TieredStopAtLevel=1 " + options + " penstock.TlsApplication jndi.properties",
        login);
  }

  @Test
  @Settings(WITH_TLS)
  void servedFactoryNeedsOnlyATrustStoreInAContainerOrOutOfOne() throws Exception {
    String output = runApplication(TRUST, Provider.USER, Provider.PASSWORD);

    assertTrue(output.contains("received 500000"), output);
  }

  @Test
  @Settings(WITH_TLS)
  void keyStoreLogsInWithoutAPassword() throws Exception {
    String own = " -alias shop -keystore own.p12 -storepass changeit";
    run("keytool -genkeypair -keyalg EC -dname CN=shop" + own);
    run("keytool -exportcert -rfc -file shop.pem" + own);
    penstock().cli("config", "set", "tls.client_ca=" + home.resolve("shop.pem"));
    penstock().cli("user", "create", "shop", "--role=app", "--no-password");

    String output = runApplication(
        TRUST + " -Djavax.net.ssl.keyStore=own.p12 -Djavax.net.ssl.keyStorePassword=changeit");

    assertTrue(output.contains("received 500000"), output);
  }

  @Test
  void refusalIsASecurityExceptionAndSparesTheConnection() throws Exception {
    penstock().call("PUT", "users/shop",
        "{'role': 'app', 'password': 'long enough', 'grants': [{'pattern': 'orders', 'rights': ['send']}]}");
    Connection connection =
        closeLater(factory(broker.url("")).createConnection("shop", "long enough"));
    connection.start();
    Session session = session(connection, AUTO_ACKNOWLEDGE);

    assertThrows(JMSSecurityException.class, () -> session.createConsumer(ORDERS));
    assertThrows(JMSSecurityException.class, () -> session.createConsumer(topic(">")));
    assertThrows(JMSSecurityException.class, () -> session.createBrowser(ORDERS).getEnumeration());
    assertThrows(JMSSecurityException.class, () -> send(session, queue("orders,payroll"), "a"));
    send(session, ORDERS, "b");
    Queue replies = session.createTemporaryQueue();
    send(replies, "c");

    assertEquals("c", textOf(take(session.createConsumer(replies))));
    assertEquals(List.of("b"), drain(ORDERS));
  }
}
