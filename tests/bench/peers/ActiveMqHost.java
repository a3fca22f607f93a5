package penstock.bench;

import javax.management.ObjectName;
import org.apache.activemq.broker.BrokerService;
import org.apache.activemq.broker.jmx.QueueViewMBean;
import org.apache.activemq.broker.region.policy.PolicyEntry;
import org.apache.activemq.broker.region.policy.PolicyMap;
import org.apache.activemq.store.PersistenceAdapter;
import org.apache.activemq.store.kahadb.KahaDBPersistenceAdapter;

/** ActiveMQ 5 or 6. Arguments: DIRECTORY STOMP_PORT OPENWIRE_PORT [AMQP_PORT]. */
class ActiveMqHost extends Host {
  private static final String SOCKET =
      "?transport.tcpNoDelay=true&transport.socketBufferSize=131072"
      + "&transport.ioBufferSize=16384";

  private final BrokerService broker = new BrokerService();

  public static void main(String[] arguments) throws Exception {
    ActiveMqHost host = new ActiveMqHost();
    host.start(
        arguments[0], arguments[1], arguments[2], arguments.length > 3 ? arguments[3] : null);
    host.serve();
  }

  PersistenceAdapter store(String directory) throws Exception {
    KahaDBPersistenceAdapter store = new KahaDBPersistenceAdapter();
    store.setDirectory(new java.io.File(directory, "kahadb"));
    store.setJournalDiskSyncStrategy("always");
    store.setPreallocationStrategy("zeros");
    store.setIndexWriteBatchSize(10_000);
    return store;
  }

  final void start(String directory, String stompPort, String openWirePort, String amqpPort)
      throws Exception {
    PolicyEntry policy = new PolicyEntry();
    policy.setOptimizedDispatch(true);
    policy.setExpireMessagesPeriod(0);
    PolicyMap policies = new PolicyMap();
    policies.setDefaultEntry(policy);

    broker.setDataDirectory(directory);
    broker.setPersistenceAdapter(store(directory));
    broker.setDestinationPolicy(policies);
    broker.setAdvisorySupport(false);
    broker.setUseShutdownHook(false);
    broker.getSystemUsage().getMemoryUsage().setPercentOfJvmHeap(70);
    broker.getManagementContext().setCreateConnector(false);
    broker.addConnector("stomp://127.0.0.1:" + stompPort + SOCKET);
    broker.addConnector("tcp://127.0.0.1:" + openWirePort + SOCKET);
    if (amqpPort != null) {
      broker.addConnector("amqp://127.0.0.1:" + amqpPort + SOCKET + "&transport.transformer=jms");
    }
    if (TLS_PORT != null) {
      broker.addConnector("stomp+ssl://127.0.0.1:" + TLS_PORT + SOCKET);
    }
    broker.start();
  }

  private QueueViewMBean view(String queue) throws Exception {
    ObjectName name = new ObjectName(
        broker.getBrokerObjectName() + ",destinationType=Queue,destinationName=" + queue);
    return (QueueViewMBean) broker.getManagementContext().newProxyInstance(
        name, QueueViewMBean.class, true);
  }

  @Override
  void move(String from, String to) throws Exception {
    view(from).moveMatchingMessagesTo("", to);
  }

  @Override
  long depth(String queue) throws Exception {
    return view(queue).getQueueSize();
  }

  @Override
  void stop() throws Exception {
    broker.stop();
  }
}
