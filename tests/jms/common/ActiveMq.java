package penstock;

import java.io.OutputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.List;
import org.apache.activemq.broker.BrokerFactory;
import org.apache.activemq.broker.BrokerPlugin;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.plugin.StatisticsBrokerPlugin;
import org.apache.activemq.security.AuthenticationUser;
import org.apache.activemq.security.SimpleAuthenticationPlugin;

/** A real ActiveMQ broker: the control, and the other party in two-phase commit. */
final class ActiveMq extends Provider {
  static final String JAVA = Path.of(System.getProperty("java.home"), "bin", "java").toString();
  private static final String READY = "ready";

  ActiveMq(Path home) {
    super(home);
  }

  @Override
  ProcessBuilder command() {
    return new ProcessBuilder(JAVA, "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-Xmx512m",
        "-cp", System.getProperty("java.class.path"), ActiveMq.class.getName(), home.toString(),
        url(""));
  }

  @Override
  boolean isReadyAfter(String line) {
    return line.equals(READY);
  }

  private static BrokerService withPriorities() {
    PolicyEntry policy = new PolicyEntry();
    policy.setPrioritizedMessages(true);
    PolicyMap policies = new PolicyMap();
    policies.setDefaultEntry(policy);
    BrokerService broker = new BrokerService();
    broker.setDestinationPolicy(policies);
    return broker;
  }

  /**
   * ActiveMQ's defaults, except for what Penstock always has: logins, priorities, schedules and
   * statistics. With a configuration in its home, it also speaks STOMP and AMQP.
   */
  public static void main(String[] arguments) throws Exception {
    Path configuration = Path.of(arguments[0], CONFIGURATION);
    boolean isConfigured = Files.exists(configuration);
    BrokerService broker =
        isConfigured ? BrokerFactory.createBroker("xbean:" + configuration) : withPriorities();
    broker.setDataDirectory(arguments[0]);
    broker.setUseJmx(isConfigured);
    broker.setSchedulerSupport(true);
    List<BrokerPlugin> plugins = new ArrayList<>(List.of(
        new SimpleAuthenticationPlugin(List.of(new AuthenticationUser(USER, PASSWORD, "users"))),
        new StatisticsBrokerPlugin()));
    if (broker.getPlugins() != null) {
      plugins.addAll(List.of(broker.getPlugins()));
    }
    broker.setPlugins(plugins.toArray(new BrokerPlugin[0]));
    broker.addConnector(isConfigured
            ? arguments[1].replace("tcp:", "auto:") + "?auto.protocols=default,stomp,amqp"
            : arguments[1]);
    broker.start();
    System.out.println(READY);
    // The broker ends with the suite, even if that is killed.
    System.in.transferTo(OutputStream.nullOutputStream());
    System.exit(0);
  }
}
