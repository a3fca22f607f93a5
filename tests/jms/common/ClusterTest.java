package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static javax.transaction.xa.XAResource.TMNOFLAGS;
import static javax.transaction.xa.XAResource.TMSTARTRSCAN;
import static javax.transaction.xa.XAResource.TMSUCCESS;
import static org.junit.jupiter.api.Assertions.assertEquals;

import jakarta.jms.MessageConsumer;
import jakarta.jms.Session;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.util.List;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.junit.jupiter.api.Test;

/** Clients of a cluster that loses a node. */
@Managed
@OpenWireOnly("It is about failover: and XA.")
class ClusterTest extends JmsTest {
  @Override
  Provider provider(String... settings) {
    return new Cluster(home, settings);
  }

  private List<Penstock> others() {
    return ((Cluster) broker).others;
  }

  private XASession xaSessionOn(Provider node) throws Exception {
    XAConnection connection =
        closeLater(new ActiveMQXAConnectionFactory(Provider.USER, Provider.PASSWORD, node.url(""))
                       .createXAConnection());
    connection.start();
    return connection.createXASession();
  }

  @Test
  void aClientThatKnowsOneNodeLearnsTheOthers() throws Exception {
    Penstock known = others().get(0);
    Session session = session(connectTo(known.failoverUrl("")), AUTO_ACKNOWLEDGE);
    MessageConsumer consumer = session.createConsumer(ORDERS);
    send(session, ORDERS, "before");
    assertEquals(List.of("before"), take(consumer, 1));
    roundTrip(session);

    known.kill();
    send(session, ORDERS, "after");

    assertEquals(List.of("after"), take(consumer, 1));
    known.start();
  }

  @Test
  void aBranchOverAllOwnersIsRecoveredAndCommittedThroughAnotherNode() throws Exception {
    Xid xid = XaTest.xid("spanning");
    XASession first = xaSessionOn(others().get(0));
    first.getXAResource().start(xid, TMNOFLAGS);
    for (String name : numbers(12)) {
      send(first, queue(name), name);
    }
    first.getXAResource().end(xid, TMSUCCESS);
    first.getXAResource().prepare(xid);

    others().get(0).kill();
    until(() -> penstock().get("nodes/second").get("state").asText().equals("down"));
    assertEquals(0, penstock().get("broker").get("depth").asInt());
    XAResource second = xaSessionOn(others().get(1)).getXAResource();
    assertEquals(List.of(xid), List.of(second.recover(TMSTARTRSCAN)));
    second.commit(xid, false);

    for (String name : numbers(12)) {
      assertEquals(List.of(name), drain(queue(name)));
    }
    others().get(0).start();
  }
}
