package penstock;

import jakarta.jms.ConnectionFactory;
import jakarta.jms.Queue;
import java.io.InputStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Properties;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;
import javax.naming.Context;
import javax.naming.InitialContext;
import org.springframework.jms.connection.UserCredentialsConnectionFactoryAdapter;
import org.springframework.jms.core.JmsTemplate;
import org.springframework.jms.listener.DefaultMessageListenerContainer;
import org.springframework.jms.listener.SessionAwareMessageListener;

/**
 * An application that knows nothing of TLS, for a JVM of its own, since a trust store is a JVM's.
 * Its arguments are a JNDI file, and a user and password unless a certificate stands for them.
 */
final class TlsApplication {
  private TlsApplication() {}

  public static void main(String[] arguments) throws Exception {
    Properties properties = new Properties();
    try (InputStream file = Files.newInputStream(Path.of(arguments[0]))) {
      properties.load(file);
    }
    Context context = new InitialContext(properties);
    UserCredentialsConnectionFactoryAdapter factory = new UserCredentialsConnectionFactoryAdapter();
    factory.setTargetConnectionFactory((ConnectionFactory) context.lookup("shop"));
    if (arguments.length > 1) {
      factory.setUsername(arguments[1]);
      factory.setPassword(arguments[2]);
    }
    new JmsTemplate(factory).convertAndSend((Queue) context.lookup("orders"), "x".repeat(500_000));

    BlockingQueue<String> received = new LinkedBlockingQueue<>();
    SessionAwareMessageListener<?> listener =
        (message, session) -> received.add(JmsTest.textOf(message));
    DefaultMessageListenerContainer container = new DefaultMessageListenerContainer();
    container.setConnectionFactory(factory);
    container.setDestinationName("orders");
    container.setMessageListener(listener);
    container.afterPropertiesSet();
    container.start();
    System.out.println("received " + received.take().length());
    container.shutdown();
  }
}
