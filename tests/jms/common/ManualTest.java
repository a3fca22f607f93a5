package penstock;

import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.Test;

/** The program in docs/jms.md. */
@Managed
@OpenWireOnly("The manual's program uses ActiveMQ's client.")
class ManualTest extends JmsTest {
  @Test
  void firstMessageArrives() throws Exception {
    String page = Files.readString(Path.of(System.getenv("PENSTOCK_DOCS"), "jms.md"));
    String program = page.split("```(java)?")[1]
                         .replace("61616", "" + broker.port)
                         .replace("jakarta.jms", Session.class.getPackageName());
    Path source = Files.writeString(home.resolve("First.java"), program);

    Process run = new ProcessBuilder(ActiveMq.JAVA, "-cp", System.getProperty("java.class.path"),
        source.toString(), Provider.PASSWORD)
                      .redirectErrorStream(true)
                      .start();

    assertEquals(List.of("order 1"), run.inputReader().lines().toList());
    assertEquals(0, run.waitFor());
  }
}
