package penstock;

import static javax.transaction.xa.XAResource.TMSTARTRSCAN;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.arjuna.ats.arjuna.common.ObjectStoreEnvironmentBean;
import com.arjuna.ats.arjuna.common.arjPropertyManager;
import com.arjuna.ats.arjuna.common.recoveryPropertyManager;
import com.arjuna.ats.arjuna.recovery.RecoveryManager;
import com.arjuna.ats.internal.jta.recovery.arjunacore.XARecoveryModule;
import com.arjuna.ats.jta.common.jtaPropertyManager;
import com.arjuna.ats.jta.recovery.XAResourceRecoveryHelper;
import com.arjuna.common.internal.util.propertyservice.BeanPopulator;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.XAConnection;
import jakarta.jms.XAConnectionFactory;
import jakarta.jms.XASession;
import jakarta.transaction.RollbackException;
import jakarta.transaction.TransactionManager;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.atomic.AtomicBoolean;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.api.parallel.Execution;
import org.junit.jupiter.api.parallel.ExecutionMode;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Two-phase commit across Penstock and ActiveMQ, with Penstock killed at each step. */
@Managed
@Execution(ExecutionMode.SAME_THREAD)
@OpenWireOnly("AMQP has no XA.")
class NarayanaTest extends JmsTest {
  enum Kill {
    NEVER(true),
    BEFORE_PREPARE(false),
    BEFORE_THE_VOTE_ARRIVES(false),
    AFTER_PREPARE(true),
    DURING_COMMIT(true),
    BEFORE_THE_COMMIT_IS_ANSWERED(true);

    final boolean commits;

    Kill(boolean commits) {
      this.commits = commits;
    }
  }

  @TempDir static Path shared;
  private static ActiveMq other;
  private static RecoveryManager recovery;

  private final AtomicBoolean killed = new AtomicBoolean();

  @BeforeAll
  static void startManagerAndOtherProvider() throws Exception {
    for (String store : Arrays.asList(null, "communicationStore", "stateStore")) {
      BeanPopulator.getNamedInstance(ObjectStoreEnvironmentBean.class, store)
          .setObjectStoreDir(shared.resolve("log").toString());
    }
    arjPropertyManager.getCoreEnvironmentBean().setNodeIdentifier("test");
    arjPropertyManager.getCoreEnvironmentBean().setProcessImplementationClassName(
        "com.arjuna.ats.internal.arjuna.utils.UuidProcessId");
    arjPropertyManager.getCoordinatorEnvironmentBean().setTransactionStatusManagerEnable(false);
    recoveryPropertyManager.getRecoveryEnvironmentBean().setRecoveryBackoffPeriod(1);
    recoveryPropertyManager.getRecoveryEnvironmentBean().setRecoveryListener(false);
    recoveryPropertyManager.getRecoveryEnvironmentBean().setRecoveryModuleClassNames(
        List.of("com.arjuna.ats.internal.arjuna.recovery.AtomicActionRecoveryModule",
            XARecoveryModule.class.getName()));
    jtaPropertyManager.getJTAEnvironmentBean().setXaRecoveryNodes(List.of("test"));
    jtaPropertyManager.getJTAEnvironmentBean().setOrphanSafetyInterval(0);
    jtaPropertyManager.getJTAEnvironmentBean().setXaAssumeRecoveryComplete(true);
    jtaPropertyManager.getJTAEnvironmentBean().setXaResourceOrphanFilterClassNames(List.of(
        "com.arjuna.ats.internal.jta.recovery.arjunacore.JTATransactionLogXAResourceOrphanFilter",
        "com.arjuna.ats.internal.jta.recovery.arjunacore.JTANodeNameXAResourceOrphanFilter"));
    recovery = RecoveryManager.manager(RecoveryManager.DIRECT_MANAGEMENT);
    other = new ActiveMq(shared.resolve("activemq"));
    other.start();
  }

  @AfterAll
  static void stopThem() throws Exception {
    recovery.terminate();
    other.stop();
  }

  private XASession open(XAConnectionFactory factory) throws JMSException {
    XAConnection connection =
        closeLater(factory.createXAConnection(Provider.USER, Provider.PASSWORD));
    connection.start();
    return connection.createXASession();
  }

  /** Three served factories for the one broker, and last the other provider's. */
  private List<XAConnectionFactory> factories(boolean joined) throws Exception {
    List<XAConnectionFactory> factories = new ArrayList<>();
    for (String name : List.of("billing", "shipping", "audit")) {
      penstock().call("PUT", "factories/" + name, "{'xa': true, 'reconnect': false}");
      ActiveMQXAConnectionFactory factory =
          (ActiveMQXAConnectionFactory) FactoryTest.context(penstock(), name).lookup(name);
      factory.setRmIdFromConnectionId(!joined);
      factories.add(factory);
    }
    factories.add(new ActiveMQXAConnectionFactory(other.url("")));
    return factories;
  }

  /** Calls through to the resource, and kills the broker once at the chosen step. */
  private final class Saboteur implements XAResource {
    final XAResource resource;
    final Kill kill;
    final boolean isOther;

    Saboteur(XAResource resource, Kill kill, boolean isOther) {
      this.resource = resource;
      this.kill = kill;
      this.isOther = isOther;
    }

    /** Starts to kill if this is the step. The result says whether it was. */
    private CompletableFuture<Boolean> startKillAt(Kill step, boolean due) {
      CompletableFuture<Boolean> done = new CompletableFuture<>();
      if (kill == step && due && killed.compareAndSet(false, true)) {
        inBackground(() -> {
          try {
            broker.kill();
            return done.complete(true);
          } finally {
            done.completeExceptionally(new AssertionError("it had died already"));
          }
        });
      } else {
        done.complete(false);
      }
      return done;
    }

    private void loseAnswerAt(Kill step) throws XAException {
      if (startKillAt(step, !isOther).join()) {
        throw new XAException(XAException.XAER_RMFAIL);
      }
    }

    /** The other provider is enlisted last, so by its turn all of ours have voted. */
    @Override
    public int prepare(Xid xid) throws XAException {
      startKillAt(isOther ? Kill.AFTER_PREPARE : Kill.BEFORE_PREPARE, true).join();
      int vote = resource.prepare(xid);
      loseAnswerAt(Kill.BEFORE_THE_VOTE_ARRIVES);
      return vote;
    }

    @Override
    public void commit(Xid xid, boolean onePhase) throws XAException {
      CompletableFuture<Boolean> killing = startKillAt(Kill.DURING_COMMIT, !isOther);
      try {
        resource.commit(xid, onePhase);
      } finally {
        killing.join();
      }
      loseAnswerAt(Kill.BEFORE_THE_COMMIT_IS_ANSWERED);
    }

    @Override
    public boolean isSameRM(XAResource that) throws XAException {
      return resource.isSameRM(((Saboteur) that).resource);
    }

    @Override
    public void start(Xid xid, int flags) throws XAException {
      resource.start(xid, flags);
    }

    @Override
    public void end(Xid xid, int flags) throws XAException {
      resource.end(xid, flags);
    }

    @Override
    public void rollback(Xid xid) throws XAException {
      resource.rollback(xid);
    }

    @Override
    public void forget(Xid xid) throws XAException {
      resource.forget(xid);
    }

    @Override
    public Xid[] recover(int flags) throws XAException {
      return resource.recover(flags);
    }

    @Override
    public int getTransactionTimeout() throws XAException {
      return resource.getTransactionTimeout();
    }

    @Override
    public boolean setTransactionTimeout(int seconds) throws XAException {
      return resource.setTransactionTimeout(seconds);
    }
  }

  /** Takes an order, and sends a message by each of the other three factories. */
  private boolean transact(List<XAConnectionFactory> factories, Kill kill) throws Exception {
    TransactionManager manager = com.arjuna.ats.jta.TransactionManager.transactionManager();
    manager.begin();
    for (int i = 0; i < factories.size(); i++) {
      XASession session = open(factories.get(i));
      Saboteur saboteur = new Saboteur(session.getXAResource(), kill, i == factories.size() - 1);
      assertTrue(manager.getTransaction().enlistResource(saboteur));
      if (i == 0) {
        MessageConsumer consumer = session.createConsumer(ORDERS);
        take(consumer);
        consumer.close();
      } else {
        send(session, queue("out"), "by " + i);
      }
    }
    try {
      manager.commit();
      return true;
    } catch (RollbackException rolledBack) {
      return false;
    }
  }
  private static int countInDoubt(List<XAResource> resources) throws XAException {
    int count = 0;
    for (XAResource resource : resources) {
      count += resource.recover(TMSTARTRSCAN).length;
    }
    return count;
  }

  /** Gives the number of branches that the resources listed before recovery. */
  private int recover(List<XAConnectionFactory> factories) throws Exception {
    XARecoveryModule module = XARecoveryModule.getRegisteredXARecoveryModule();
    List<XAResourceRecoveryHelper> helpers = new ArrayList<>();
    List<XAResource> resources = new ArrayList<>();
    for (XAConnectionFactory factory : factories) {
      XAResource resource = open(factory).getXAResource();
      resources.add(resource);
      helpers.add(new XAResourceRecoveryHelper() {
        @Override
        public boolean initialise(String parameters) {
          return true;
        }

        @Override
        public XAResource[] getXAResources() {
          return new XAResource[] {resource};
        }
      });
    }
    int listed = countInDoubt(resources);
    helpers.forEach(module::addXAResourceRecoveryHelper);
    try {
      until(() -> {
        recovery.scan();
        return countInDoubt(resources) == 0;
      });
    } finally {
      helpers.forEach(module::removeXAResourceRecoveryHelper);
    }
    return listed;
  }

  private void assertAllOrNothing(Kill kill, boolean joined) throws Exception {
    List<XAConnectionFactory> factories = factories(joined);
    send(ORDERS, "in");

    assertEquals(kill.commits, transact(factories, kill));
    assertEquals(kill != Kill.NEVER, killed.get());
    if (killed.get()) {
      broker.start();
    }
    int listed = recover(factories);

    if (kill == Kill.AFTER_PREPARE) {
      assertEquals(3 * (joined ? 1 : 3), listed, "each factory lists each branch");
    }
    assertEquals(kill.commits ? List.of() : List.of("in"), drain(ORDERS));
    assertEquals(kill.commits ? List.of("by 1", "by 2") : List.of(),
        drain(queue("out")).stream().sorted().toList());
    assertEquals(
        kill.commits ? List.of("by 3") : List.of(), textsOf(drainMessages(other, queue("out"))));
    assertEquals(0, penstock().items("transactions").size());
  }

  @ParameterizedTest
  @EnumSource(Kill.class)
  void threeFactoriesInOneBranchGiveAllOrNothing(Kill kill) throws Exception {
    assertAllOrNothing(kill, true);
  }

  @ParameterizedTest
  @EnumSource(Kill.class)
  void threeFactoriesInThreeBranchesGiveAllOrNothing(Kill kill) throws Exception {
    assertAllOrNothing(kill, false);
  }
}
