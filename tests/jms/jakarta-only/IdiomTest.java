package penstock;

import jakarta.jms.Destination;
import jakarta.jms.JMSException;
import jakarta.jms.Session;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.TestInfo;

/**
 * A test of what ActiveMQ has beyond JMS. Both brokers get the same activemq.xml: ActiveMQ reads
 * it, and Penstock converts it.
 */
@OpenWireOnly("These use ActiveMQ's own clients, or name the one that they use.")
abstract class IdiomTest extends JmsTest {
  private static final String SPRING = "http://www.springframework.org/schema/beans";
  private static final String CORE = "http://activemq.apache.org/schema/core";
  private static final String TEMPLATE = "<beans xmlns='" + SPRING
      + "' xmlns:xsi='http://www.w3.org/2001/XMLSchema-instance' xsi:schemaLocation='"
      + String.join(" ", SPRING, SPRING + "/spring-beans.xsd", CORE, CORE + "/activemq-core.xsd")
      + "'><broker xmlns='" + CORE + "' dataDirectory='%s' start='false'>%s</broker></beans>";

  @Override
  @BeforeEach
  void startBroker(TestInfo test) throws Exception {
    Configured configured = test.getTestMethod().orElseThrow().getAnnotation(Configured.class);
    Path file = home.resolve(Provider.CONFIGURATION);
    Files.writeString(file, TEMPLATE.formatted(home, configured == null ? "" : configured.value()));
    super.startBroker(test);
    if (configured != null && broker instanceof Penstock penstock) {
      penstock.applyConverted(file);
    }
  }

  static void send(Session session, Destination destination, String text,
      Map<String, Object> properties) throws JMSException {
    session.createProducer(destination).send(text(session, text, properties));
  }
}
