package penstock.bench;

import java.io.File;
import org.apache.activemq.artemis.api.core.QueueConfiguration;
import org.apache.activemq.artemis.api.core.RoutingType;
import org.apache.activemq.artemis.api.core.management.QueueControl;
import org.apache.activemq.artemis.core.config.impl.ConfigurationImpl;
import org.apache.activemq.artemis.core.io.aio.AIOSequentialFileFactory;
import org.apache.activemq.artemis.core.server.ActiveMQServer;
import org.apache.activemq.artemis.core.server.ActiveMQServers;
import org.apache.activemq.artemis.core.server.JournalType;
import org.apache.activemq.artemis.core.settings.impl.AddressSettings;

/**
 * Artemis, set up as by `artemis create`. Arguments: DIRECTORY STOMP_PORT OPENWIRE_PORT
 * [AMQP_PORT].
 */
final class ArtemisHost extends Host {
  private static final String SOCKET = "?tcpSendBufferSize=1048576;tcpReceiveBufferSize=1048576;";
  private static final String STOMP =
      "protocols=STOMP;anycastPrefix=/queue/;multicastPrefix=/topic/";

  private ActiveMQServer server;

  public static void main(String[] arguments) throws Exception {
    if (!AIOSequentialFileFactory.isSupported()) {
      throw new IllegalStateException("Artemis needs libaio to be at its best; install it.");
    }
    ArtemisHost host = new ArtemisHost();
    host.start(
        arguments[0], arguments[1], arguments[2], arguments.length > 3 ? arguments[3] : null);
    host.serve();
  }

  private void start(String directory, String stompPort, String openWirePort, String amqpPort)
      throws Exception {
    ConfigurationImpl settings = new ConfigurationImpl();
    settings.setBrokerInstance(new File(directory));
    settings.setSecurityEnabled(false);
    settings.setJournalType(JournalType.ASYNCIO);
    settings.setJournalDatasync(true);
    settings.setJournalBufferTimeout_AIO(Integer.getInteger("journal.timeout", 16_000));
    settings.setJournalMaxIO_AIO(4096);
    settings.setJournalDeviceBlockSize(4096);
    settings.setJournalMinFiles(10);
    settings.setJournalPoolFiles(100);
    settings.setPageSyncTimeout(204_000);
    settings.setMaxDiskUsage(100);
    settings.addAddressSetting("#", new AddressSettings().setAutoDeleteQueues(false));
    settings.addAcceptorConfiguration("stomp", "tcp://127.0.0.1:" + stompPort + SOCKET + STOMP);
    if (TLS_PORT != null) {
      settings.addAcceptorConfiguration("tls",
          "tcp://127.0.0.1:" + TLS_PORT + SOCKET + STOMP
              + ";sslEnabled=true;keyStorePath=" + System.getProperty("javax.net.ssl.keyStore")
              + ";keyStorePassword=" + System.getProperty("javax.net.ssl.keyStorePassword"));
    }
    settings.addAcceptorConfiguration("openwire",
        "tcp://127.0.0.1:" + openWirePort + SOCKET + "protocols=OPENWIRE;supportAdvisory=false");
    if (amqpPort != null) {
      settings.addAcceptorConfiguration("amqp",
          "tcp://127.0.0.1:" + amqpPort + SOCKET
              + "protocols=AMQP;useEpoll=true;amqpCredits=1000;amqpLowCredits=300");
    }
    server = ActiveMQServers.newActiveMQServer(settings);
    server.start();
  }

  private QueueControl control(String queue) {
    return server.getManagementService().getQueueControl(queue);
  }

  @Override
  void move(String from, String to) throws Exception {
    server.createQueue(QueueConfiguration.of(to).setRoutingType(RoutingType.ANYCAST), true);
    control(from).moveMessages("", to);
  }

  @Override
  long depth(String queue) {
    return control(queue).getMessageCount();
  }

  @Override
  void stop() throws Exception {
    server.stop();
  }
}
