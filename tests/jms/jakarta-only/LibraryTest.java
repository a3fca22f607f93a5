package penstock;

import static org.junit.jupiter.api.Assertions.assertArrayEquals;
import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.BytesMessage;
import jakarta.jms.MapMessage;
import jakarta.jms.Message;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import java.io.BufferedReader;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** libpenstock's stories in tests/client, under ASan, on Penstock and on a real ActiveMQ. */
@Managed
@OpenWireOnly("The library speaks OpenWire.")
class LibraryTest extends JmsTest {
  private static final Path BUILD = Path.of(System.getenv("PENSTOCK_DOCS")).resolveSibling("build");
  private static final String TEXT = "注文 \uD83D\uDE80";
  private static final Map<String, Object> VALUES =
      Map.of("boolean", true, "byte", (byte) -2, "short", (short) -300, "int", -70000, "long",
          Long.MIN_VALUE, "float", 0.1f, "double", 0.1, "string", TEXT);

  private void runStory(String story) throws Exception {
    Path errors = home.resolve("errors");
    ProcessBuilder builder = new ProcessBuilder(BUILD + "/client/sanitized", broker.url(""), story);
    builder.environment().put("LD_LIBRARY_PATH", BUILD + "/sanitized");
    Process program = builder.redirectError(errors.toFile()).start();
    closeLater(program::destroyForcibly);
    BufferedReader requests = program.inputReader();
    for (String request; (request = requests.readLine()) != null;) {
      if (request.equals("crash")) {
        broker.crash();
      } else {
        echo();
      }
      program.getOutputStream().write('\n');
      program.getOutputStream().flush();
    }
    assertEquals(0, program.waitFor(), story + ": " + Files.readString(errors));
  }

  private void echo() throws Exception {
    Session session = session("jms.useCompression=true", Session.AUTO_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(queue("from.c"));
    Message text = take(consumer);
    byte[] bytes = take(consumer).getBody(byte[].class);
    MapMessage map = (MapMessage) take(consumer);

    assertEquals(List.of(TEXT, "c-1", "order", PRICES, 7, 600_000L),
        List.of(textOf(text), text.getJMSCorrelationID(), text.getJMSType(), text.getJMSReplyTo(),
            text.getJMSPriority(), text.getJMSExpiration() - text.getJMSTimestamp()));
    assertArrayEquals(new byte[] {0, 1, -1}, bytes);
    Message textBack = text(session, TEXT, VALUES);
    textBack.setJMSCorrelationID("c-1");
    textBack.setJMSType("order");
    textBack.setJMSReplyTo(PRICES);
    BytesMessage bytesBack = session.createBytesMessage();
    bytesBack.writeBytes(bytes);
    MapMessage mapBack = session.createMapMessage();
    mapBack.setBytes("binary", map.getBytes("binary"));
    for (Map.Entry<String, Object> value : VALUES.entrySet()) {
      assertEquals(value.getValue(), text.getObjectProperty(value.getKey()));
      assertEquals(value.getValue(), map.getObject(value.getKey()));
      mapBack.setObject(value.getKey(), value.getValue());
    }
    for (Message message : List.of(textBack, bytesBack, mapBack)) {
      session.createProducer(queue("to.c")).send(message);
    }
    session.close();
  }

  @ParameterizedTest
  @ValueSource(strings = {"Penstock", "ActiveMQ"})
  void cProgramWorksBesideJms(String product) throws Exception {
    if (product.equals("ActiveMQ")) {
      broker.stop();
      broker = new ActiveMq(home.resolve("activemq"));
      broker.start();
    }
    for (String story :
        "exchange modes transactions topics listeners replies restart xa_before_crash xa_after_crash"
            .split(" ")) {
      runStory(story);
    }
  }
}
