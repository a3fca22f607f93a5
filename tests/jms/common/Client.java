package penstock;

import static org.apache.activemq.ActiveMQSession.INDIVIDUAL_ACKNOWLEDGE;

import jakarta.jms.Connection;
import jakarta.jms.ConnectionFactory;
import jakarta.jms.Queue;
import jakarta.jms.Topic;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.Proxy;

/** A JMS client. Qpid's exists only for jakarta.jms, so both are found by name. */
enum Client {
  OPENWIRE("org.apache.activemq.ActiveMQConnectionFactory", "org.apache.activemq.command.ActiveMQ"),
  AMQP("org.apache.qpid.jms.JmsConnectionFactory", "org.apache.qpid.jms.Jms");

  static final Client UNDER_TEST = Boolean.getBoolean("amqp") ? AMQP : OPENWIRE;

  private static final String ACTIVEMQ_OPTIONS =
      "redeliveryPolicy\\.\\w+|useCompression|watchTopicAdvisories"
      + "|optimizeAcknowledge|transactedIndividualAck|producerWindowSize";
  private static final int QPID_INDIVIDUAL_ACKNOWLEDGE = 101;

  private final String factoryClass;
  private final String destinationClasses;

  Client(String factoryClass, String destinationClasses) {
    this.factoryClass = factoryClass;
    this.destinationClasses = destinationClasses;
  }

  /** Takes a URL in ActiveMQ's syntax, whichever the client. */
  ConnectionFactory factory(String url) {
    return (ConnectionFactory) make(factoryClass, Provider.USER, Provider.PASSWORD, translate(url));
  }

  /** Translates one of ActiveMQ's acknowledgement modes for this client. */
  int mode(int mode) {
    return this == AMQP && mode == INDIVIDUAL_ACKNOWLEDGE ? QPID_INDIVIDUAL_ACKNOWLEDGE : mode;
  }

  void whenReconnected(Connection connection, Runnable then) throws ReflectiveOperationException {
    Class<?> type = Class.forName(this == AMQP ? "org.apache.qpid.jms.JmsConnectionListener"
                                               : "org.apache.activemq.transport.TransportListener");
    InvocationHandler handler = (proxy, method, arguments) -> {
      if (method.getName().matches("transportResumed|onConnectionRestored")) {
        then.run();
      }
      return method.getDeclaringClass() == Object.class ? method.invoke(then, arguments) : null;
    };
    connection.getClass()
        .getMethod(this == AMQP ? "addConnectionListener" : "addTransportListener", type)
        .invoke(connection,
            Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler));
  }

  Queue queue(String name) {
    return (Queue) make(destinationClasses + "Queue", name);
  }

  Topic topic(String name) {
    return (Topic) make(destinationClasses + "Topic", name);
  }

  /** Qpid's client never redelivers after a delay or gives up, and does not compress. */
  private String translate(String url) {
    return this == OPENWIRE ? url
                            : url.replace("tcp://", "amqp://")
                                  .replace("?maxReconnectDelay", "?failover.maxReconnectDelay")
                                  .replace("useAsyncSend", "forceAsyncSend")
                                  .replace("alwaysSyncSend", "forceSyncSend")
                                  .replaceAll("jms\\.(" + ACTIVEMQ_OPTIONS + ")=\\w+&?", "")
                                  .replaceAll("[?&]$", "");
  }

  private static Object make(String className, String... arguments) {
    Class<?>[] types = new Class<?>[ arguments.length ];
    java.util.Arrays.fill(types, String.class);
    try {
      return Class.forName(className).getConstructor(types).newInstance((Object[]) arguments);
    } catch (ReflectiveOperationException missing) {
      throw new IllegalStateException(missing);
    }
  }
}
