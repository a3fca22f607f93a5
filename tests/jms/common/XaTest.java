package penstock;

import static jakarta.jms.Session.AUTO_ACKNOWLEDGE;
import static javax.transaction.xa.XAResource.TMFAIL;
import static javax.transaction.xa.XAResource.TMJOIN;
import static javax.transaction.xa.XAResource.TMNOFLAGS;
import static javax.transaction.xa.XAResource.TMRESUME;
import static javax.transaction.xa.XAResource.TMSTARTRSCAN;
import static javax.transaction.xa.XAResource.TMSUCCESS;
import static javax.transaction.xa.XAResource.TMSUSPEND;
import static javax.transaction.xa.XAResource.XA_OK;
import static javax.transaction.xa.XAResource.XA_RDONLY;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;
import static org.junit.jupiter.api.Assertions.assertTrue;

import com.fasterxml.jackson.databind.JsonNode;
import jakarta.jms.JMSException;
import jakarta.jms.MessageConsumer;
import jakarta.jms.Queue;
import jakarta.jms.XAConnection;
import jakarta.jms.XASession;
import java.nio.charset.StandardCharsets;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Future;
import javax.transaction.xa.XAException;
import javax.transaction.xa.XAResource;
import javax.transaction.xa.Xid;
import org.apache.activemq.ActiveMQXAConnectionFactory;
import org.apache.activemq.command.XATransactionId;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.function.Executable;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Chapter 11.4: XA by hand, without a transaction manager. */
@OpenWireOnly("AMQP has no XA.")
class XaTest extends JmsTest {
  private static final Queue AUDIT = queue("audit");
  private static final Xid XID = xid("one");

  static Xid xid(String name) {
    XATransactionId xid = new XATransactionId();
    xid.setFormatId(-7);
    xid.setGlobalTransactionId(name.getBytes(StandardCharsets.UTF_8));
    xid.setBranchQualifier(new byte[] {0, -1});
    return xid;
  }

  private XASession xaSessionAt(String url) throws JMSException {
    XAConnection connection =
        closeLater(new ActiveMQXAConnectionFactory(Provider.USER, Provider.PASSWORD, url)
                       .createXAConnection());
    connection.start();
    return connection.createXASession();
  }

  private XASession xaSession() throws JMSException {
    return xaSessionAt(broker.url(AT_ONCE));
  }

  private XAResource resource() throws JMSException {
    return xaSession().getXAResource();
  }

  /** Takes "in" from the orders, and sends "out" to the audit. */
  private XAResource work(XASession session) throws Exception {
    send(ORDERS, "in");
    XAResource resource = session.getXAResource();
    MessageConsumer consumer = session.createConsumer(ORDERS);
    resource.start(XID, TMNOFLAGS);
    take(consumer);
    send(session, AUDIT, "out");
    consumer.close();
    resource.end(XID, TMSUCCESS);
    return resource;
  }

  private XAResource prepared() throws Exception {
    XAResource resource = work(xaSession());
    assertEquals(XA_OK, resource.prepare(XID));
    return resource;
  }

  private void assertOutcome(boolean committed) throws Exception {
    assertEquals(committed ? List.of() : List.of("in"), drain(ORDERS));
    assertEquals(committed ? List.of("out") : List.of(), drain(AUDIT));
  }

  private static void assertCode(int code, Executable step) {
    assertEquals(code, assertThrows(XAException.class, step).errorCode);
  }

  private List<Xid> inDoubt() throws Exception {
    return List.of(resource().recover(TMSTARTRSCAN));
  }

  @Test
  void onePhaseCommit() throws Exception {
    work(xaSession()).commit(XID, true);

    broker.crash();
    assertOutcome(true);
  }

  @Test
  void twoPhaseCommit() throws Exception {
    XAResource resource = prepared();
    assertEquals(List.of(), drain(AUDIT));

    resource.commit(XID, false);

    broker.crash();
    assertOutcome(true);
    assertEquals(List.of(), inDoubt());
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void rollbackBeforeOrAfterPrepare(boolean afterPrepare) throws Exception {
    (afterPrepare ? prepared() : work(xaSession())).rollback(XID);

    assertEquals(2, deliveryCount(take(session().createConsumer(ORDERS))));
    assertEquals(List.of(), drain(AUDIT));
  }

  @Test
  void scheduleInAPreparedBranchFiresOnceItIsCommittedAfterACrash() throws Exception {
    XASession session = xaSession();
    XAResource resource = session.getXAResource();
    resource.start(XID, TMNOFLAGS);
    session.createProducer(AUDIT).send(
        text(session, "out", Map.of("AMQ_SCHEDULED_PERIOD", 10L, "AMQ_SCHEDULED_REPEAT", 2)));
    resource.end(XID, TMSUCCESS);
    resource.prepare(XID);
    broker.crash();
    assertEquals(List.of(), drain(AUDIT));

    resource().commit(XID, false);

    assertEquals(List.of("out", "out", "out"), take(session().createConsumer(AUDIT), 3));
  }

  @Test
  void branchThatDidNothingIsReadOnly() throws Exception {
    XAResource resource = resource();
    resource.start(XID, TMNOFLAGS);
    resource.end(XID, TMSUCCESS);

    assertEquals(XA_RDONLY, resource.prepare(XID));
    assertEquals(List.of(), inDoubt());
  }

  @Test
  void suspendedBranchStandsApartFromTheOneBetween() throws Exception {
    XASession session = xaSession();
    XAResource resource = session.getXAResource();
    resource.start(XID, TMNOFLAGS);
    send(session, AUDIT, "a");
    resource.end(XID, TMSUSPEND);
    resource.start(xid("between"), TMNOFLAGS);
    send(session, AUDIT, "undone");
    resource.end(xid("between"), TMFAIL);
    resource.rollback(xid("between"));

    resource.start(XID, TMRESUME);
    send(session, AUDIT, "b");
    resource.end(XID, TMSUCCESS);
    resource.commit(XID, true);

    assertEquals(List.of("a", "b"), drain(AUDIT));
  }

  @Test
  void rollbackOfAResumedBranchLosesNothing() throws Exception {
    send(ORDERS, "a");
    XASession session = xaSession();
    XAResource resource = session.getXAResource();
    MessageConsumer consumer = session.createConsumer(ORDERS);
    resource.start(XID, TMNOFLAGS);
    take(consumer);
    resource.end(XID, TMSUSPEND);
    resource.start(XID, TMRESUME);
    resource.end(XID, TMSUCCESS);

    resource.rollback(XID);

    resource.start(xid("next"), TMNOFLAGS);
    assertEquals(List.of("a"), rest(consumer, ORDERS));
    resource.end(xid("next"), TMSUCCESS);
    resource.commit(xid("next"), true);
  }

  @Test
  void anotherConnectionJoinsAndAThirdDecides() throws Exception {
    XAResource first = work(xaSession());
    XASession second = xaSession();
    assertTrue(first.isSameRM(second.getXAResource()));

    second.getXAResource().start(XID, TMJOIN);
    send(second, queue("joined"), "too");
    second.getXAResource().end(XID, TMSUCCESS);
    XAResource third = resource();
    third.prepare(XID);
    third.commit(XID, false);

    assertOutcome(true);
    assertEquals(List.of("too"), drain(queue("joined")));
  }

  @Test
  void losingOneOfItsConnectionsRollsTheWholeBranchBack() throws Exception {
    Relay relay = closeLater(new Relay(broker.port));
    work(xaSessionAt("tcp://127.0.0.1:" + relay.port()));
    XASession second = xaSession();
    XAResource resource = second.getXAResource();
    resource.start(XID, TMJOIN);
    resource.end(XID, TMSUCCESS);

    relay.cut();
    assertEquals("in", textOf(take(session().createConsumer(ORDERS))));
    resource.start(XID, TMJOIN);
    send(second, AUDIT, "late");
    resource.end(XID, TMSUCCESS);

    assertCode(XAException.XA_RBROLLBACK, () -> resource.prepare(XID));
    assertEquals(List.of(), drain(AUDIT));
  }

  @Test
  void branchThatIsNotPreparedGoesWithACrash() throws Exception {
    work(xaSession());

    broker.crash();

    assertEquals(List.of(), inDoubt());
    assertOutcome(false);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void preparedBranchSurvivesKillsAndHoldsItsMessages(boolean commit) throws Exception {
    prepared();

    broker.crash();
    broker.crash();

    assertEquals(List.of(XID), inDoubt());
    assertEquals(List.of(), drain(ORDERS));
    assertEquals(List.of(), drain(AUDIT));
    if (commit) {
      resource().commit(XID, false);
    } else {
      resource().rollback(XID);
    }
    broker.crash();
    assertEquals(List.of(), inDoubt());
    assertOutcome(commit);
  }

  @Test
  void preparedSendReachesADurableSubscriptionAfterAKill() throws Exception {
    session("jms.clientID=app", AUTO_ACKNOWLEDGE).createDurableSubscriber(PRICES, "feed");
    XASession session = xaSession();
    session.getXAResource().start(XID, TMNOFLAGS);
    send(session, PRICES, "a", "b");
    send(session, session.createTemporaryQueue(), "gone by then");
    session.getXAResource().end(XID, TMSUCCESS);
    session.getXAResource().prepare(XID);

    broker.crash();
    resource().commit(XID, false);

    assertEquals(List.of("a", "b"),
        rest(session("jms.clientID=app", AUTO_ACKNOWLEDGE).createDurableSubscriber(PRICES, "feed"),
            PRICES));
  }

  @Test
  void unknownBranchIsXaerNota() throws Exception {
    XAResource resource = resource();

    assertCode(XAException.XAER_NOTA, () -> resource.prepare(XID));
    assertCode(XAException.XAER_NOTA, () -> resource.commit(XID, true));
    assertCode(XAException.XAER_NOTA, () -> resource.commit(XID, false));
    assertCode(XAException.XAER_NOTA, () -> resource.rollback(XID));
  }

  @Test
  void stepOutOfTurnIsXaerProtoAndChangesNothing() throws Exception {
    XAResource resource = work(xaSession());

    assertCode(XAException.XAER_PROTO, () -> resource.commit(XID, false));
    resource.prepare(XID);
    assertCode(XAException.XAER_PROTO, () -> resource.forget(XID));
    assertCode(XAException.XAER_PROTO, () -> resource().commit(XID, true));

    resource.commit(XID, false);
    assertOutcome(true);
  }

  @Test
  @Managed
  void operatorSeesAPreparedBranchAndCannotTouchWhatItHolds() throws Exception {
    prepared();
    broker.crash();

    JsonNode branch = penstock().items("transactions").get(0);

    assertEquals("prepared", branch.get("state").asText());
    assertEquals(
        "{\"format\":-7,\"global\":\"6f6e65\",\"branch\":\"00ff\"}", branch.get("xid").toString());
    assertEquals(List.of("audit", "orders"),
        branch.get("destinations").findValuesAsText("name").stream().sorted().toList());
    assertEquals(1, penstock().figure("orders", "/counts/held"));
    assertEquals(1, penstock().figure("audit", "/uncommitted"));
    assertEquals("busy", penstock().refusal("DELETE", "queues/orders?force=true"));
    assertEquals("busy", penstock().refusal("DELETE", "queues/audit?force=true"));
    assertEquals(
        "wrong_state", penstock().refusal("DELETE", "transactions/" + branch.get("id").asText()));
    assertEquals(1,
        penstock()
            .call("POST", "queues/orders/purge?wait=30", "{'release': true}")
            .at("/skipped/held")
            .asInt());
  }

  @ParameterizedTest
  @CsvSource({"commit, false", "rollback, false", "commit, true", "rollback, true"})
  @Managed
  void forcedBranchGivesItsHeuristicOutcomeUntilItIsForgotten(
      String decision, boolean byCommandLine) throws Exception {
    prepared();
    String id = penstock().items("transactions").at("/0/id").asText();
    int outcome = decision.equals("commit") ? XAException.XA_HEURCOM : XAException.XA_HEURRB;

    if (byCommandLine) {
      penstock().cli("transaction", decision, id);
    } else {
      penstock().call("POST", "transactions/" + id + "/" + decision, "");
    }
    broker.crash();

    assertOutcome(decision.equals("commit"));
    assertTrue(penstock().cli("transaction", "list").contains("forced_" + decision));
    assertEquals(List.of(XID), inDoubt());
    assertCode(outcome, () -> resource().commit(XID, false));
    assertCode(outcome, () -> resource().rollback(XID));
    if (byCommandLine) {
      penstock().cli("transaction", "forget", id);
    } else {
      resource().forget(XID);
    }
    broker.crash();
    assertEquals(List.of(), inDoubt());
  }

  @Test
  @Managed
  void operatorCanOnlyRollBackABranchThatIsNotPrepared() throws Exception {
    XAResource resource = work(xaSession());
    String path = "transactions/" + penstock().items("transactions").at("/0/id").asText();

    assertEquals("wrong_state", penstock().refusal("POST", path + "/commit"));
    assertEquals("aborted", penstock().call("POST", path + "/rollback", "").get("state").asText());

    assertCode(XAException.XA_RBROLLBACK, () -> resource.prepare(XID));
    assertOutcome(false);
  }

  @Test
  @Managed
  void prepareWaitsForASendToAPausedQueue() throws Exception {
    penstock().configure("audit", "{}");
    penstock().call("POST", "queues/audit/pause", "");
    XAResource resource = work(xaSession());
    Future<Integer> vote = inBackground(() -> resource.prepare(XID));

    assertEquals("active", penstock().items("transactions").at("/0/state").asText());
    penstock().call("POST", "queues/audit/resume", "");

    assertEquals(XA_OK, vote.get());
    resource.commit(XID, false);
    assertOutcome(true);
  }

  @Test
  void replayOfOneConnectionsShareIsNotTakenForTheWholeBranch() throws Exception {
    XASession reconnecting = xaSessionAt(broker.failoverUrl(""));
    XAResource resource = reconnecting.getXAResource();
    resource.start(XID, TMNOFLAGS);
    send(reconnecting, AUDIT, "one share");
    resource.end(XID, TMSUCCESS);
    XASession other = xaSession();
    other.getXAResource().start(XID, TMJOIN);
    send(other, AUDIT, "another share");
    other.getXAResource().end(XID, TMSUCCESS);

    broker.crash();

    assertCode(XAException.XA_RBROLLBACK, () -> resource.prepare(XID));
    assertEquals(List.of(), drain(AUDIT));
  }

  @ParameterizedTest
  @ValueSource(strings = {"prepare", "commit", "answer"})
  void reconnectingClientCommitsItsSendsOnce(String crashBefore) throws Exception {
    Relay relay = closeLater(new Relay(broker.port));
    XASession session = xaSessionAt(Provider.failoverUrl(relay.port(), ""));
    XAResource resource = session.getXAResource();
    resource.start(XID, TMNOFLAGS);
    send(session, AUDIT, "out");
    resource.end(XID, TMSUCCESS);

    if (crashBefore.equals("prepare")) {
      broker.crash();
    }
    resource.prepare(XID);
    if (crashBefore.equals("commit")) {
      broker.crash();
    } else if (crashBefore.equals("answer")) {
      relay.loseAnswers();
    }
    Future<Void> commit = inBackground(() -> {
      resource.commit(XID, false);
      return null;
    });
    if (crashBefore.equals("answer")) {
      until(relay::hasLostSome);
      broker.kill();
      relay.cut();
      broker.start();
    }
    commit.get();

    assertEquals(List.of("out"), drain(AUDIT));
    assertEquals(List.of(), inDoubt());
  }
}
