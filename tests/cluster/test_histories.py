"""Clients keep working while nodes are killed, frozen and cut off, and the database restarts."""

import contextlib
import random
import signal
import time

import pytest

from support.cluster import Node
from support.effort import AT_LENGTH, SEED, effort
from support.mqtt_workload import MqttClients
from support.postgres import kill, proxy_to, standby_of, url_of_both, url_through, wait_for_standby
from support.proxy import Proxy
from support.rest import topic
from support.stalls import killed_before_commit
from support.waiting import until
from support.workload import QUEUES, Clients

pytestmark = pytest.mark.slow
LEASE_SECONDS = 1

# Triggers that record each write by a node whose lease has ended, and each slot with two owners.
FENCING_MONITOR = """
CREATE TABLE penstock.stale_writes (who text);
CREATE FUNCTION penstock.check_lease() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO penstock.stale_writes SELECT current_setting('application_name') WHERE NOT EXISTS
    (SELECT FROM penstock.leases
     WHERE live AND epoch = split_part(current_setting('application_name'), ' ', 3)::bigint);
  RETURN NULL;
END $$;
CREATE TRIGGER monitor AFTER INSERT OR UPDATE OR DELETE ON penstock.entries
  EXECUTE FUNCTION penstock.check_lease();
CREATE FUNCTION penstock.compare() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO penstock.stale_writes SELECT a.name || ' and ' || b.name
    FROM penstock.leases a JOIN penstock.leases b ON a.name < b.name AND a.slots & b.slots <> 0;
  RETURN NULL;
END $$;
CREATE TRIGGER monitor AFTER UPDATE OF slots ON penstock.leases EXECUTE FUNCTION penstock.compare();
"""


class ChaosCluster:
    """Three nodes under load. Each has a proxy to the database, and one for its cluster link."""

    def __init__(self, home, server, url=None, workload=Clients):
        self.server, self.rng = server, random.Random(SEED)
        self.nodes = [self.make_node(home / name, url) for name in "abc"]
        for node in self.nodes:
            node.start()
        self.await_all()
        server.sql(FENCING_MONITOR)
        for queue in QUEUES:
            self.nodes[0].create(queue, max_redeliveries=None)
        # Otherwise a consumer that reconnects to another node could overtake its old connection.
        for queue in ["for-stomp", "for-jms"]:
            self.nodes[0].configure(queue, max_active_consumers=1)
        assert len({self.nodes[0].show(queue).node for queue in QUEUES}) > 1
        self.clients = workload(lambda: self.rng.choice(self.nodes))
        self.clients.await_start()

    def make_node(self, home, url):
        db_proxy, link = proxy_to(self.server), Proxy(lambda: node.link_port)
        node = Node(
            home,
            home.name,
            url or url_through(db_proxy),
            f"cluster.address=127.0.0.1:{link.port}",
            f"cluster.lease_ms={LEASE_SECONDS * 1000}",
            "memory.cache_bytes=16KiB",
        )
        node.db_proxy, node.link = db_proxy, link
        return node

    def named(self, name):
        return next(node for node in self.nodes if node.name == name)

    def are_all_serving(self):
        """Also restarts a node that exited for want of a database, as a supervisor would."""
        for node in self.nodes:
            if node.process.poll() is not None:
                assert "Cannot use the store" in node.log().splitlines()[-1], node.log()[-5000:]
                node.end(signal.SIGKILL)
                node.start()
        with contextlib.suppress(OSError, AssertionError):
            states = [n.state for node in self.nodes for n in node.items("nodes")]
            return states == ["serving"] * 9
        return False

    def await_all(self):
        until(self.are_all_serving)

    def let_fault_last(self):
        """Lets a fault last for less than a lease, or long enough for the node to be replaced."""
        time.sleep(self.rng.choice([0.3, 2, 2]) * LEASE_SECONDS)

    def kill_node(self, node):
        node.kill()
        self.let_fault_last()
        node.start()

    def kill_before_commit(self, node):
        with killed_before_commit(node):
            time.sleep(0.1)
        self.let_fault_last()
        node.start()

    def freeze(self, node):
        node.send_signal(signal.SIGSTOP)
        self.let_fault_last()
        node.send_signal(signal.SIGCONT)

    def cut_from_database(self, node):
        with node.db_proxy.held():
            self.let_fault_last()

    def cut_from_all(self, node):
        with node.link.held():
            self.cut_from_database(node)

    def cut_from_nodes(self, node):
        with node.link.held():
            self.let_fault_last()

    def reset_connections(self, node):
        node.db_proxy.cut()
        node.link.cut()

    def restart_node(self, node):
        node.restart()

    def restart_database(self, _):
        self.server.stop(self.rng.choice([signal.SIGINT, signal.SIGQUIT]))
        self.let_fault_last()
        self.server.start()

    def disruptions(self):
        return [
            self.kill_node,
            self.freeze,
            self.cut_from_database,
            self.cut_from_all,
            self.cut_from_nodes,
            self.reset_connections,
            self.restart_node,
            self.restart_database,
        ]

    def play(self, disrupt, node=None):
        self.clients.history.await_more(self.rng.randrange(50, 400))
        disrupt(node or self.rng.choice(self.nodes))
        self.await_all()

    def stale_writes(self):
        return self.server.sql("SELECT DISTINCT who FROM penstock.stale_writes")

    def faults(self):
        self.clients.finish(self.nodes[0])
        stale_writes = self.stale_writes()
        return self.clients.history.faults() | (
            {"two owners": stale_writes} if stale_writes else {}
        )

    def close(self):
        self.clients.close()
        for node in self.nodes:
            node.__exit__()
            node.db_proxy.close()
            node.link.close()


def test_nothing_confirmed_is_lost_or_stored_twice_and_there_are_never_two_owners(tmp_path, server):
    with contextlib.closing(ChaosCluster(tmp_path, server)) as chaos:
        disruptions = chaos.disruptions() * effort(1, 13)
        for disrupt in chaos.rng.sample(disruptions, len(disruptions)):
            chaos.play(disrupt)

        assert chaos.faults() == {}
        assert chaos.clients.all_have_worked()
        print(
            len(disruptions), "rounds;", len(chaos.clients.history.bodies("confirmed")), "confirmed"
        )


def test_mqtt_keeps_the_promise_of_each_qos(tmp_path, server):
    with contextlib.closing(ChaosCluster(tmp_path, server, workload=MqttClients)) as chaos:
        if AT_LENGTH:
            disruptions = [*chaos.disruptions(), chaos.kill_before_commit] * 8
            for disrupt in chaos.rng.sample(disruptions, len(disruptions)):
                chaos.play(disrupt)
        else:
            topics_owner = chaos.nodes[0].create(topic("any")).node
            chaos.play(chaos.kill_before_commit, chaos.named(topics_owner))

        assert chaos.faults() == {}
        assert chaos.clients.all_have_worked()
        print(len(chaos.clients.history.confirmed), "confirmed")


def rewrite(server, function, old, new):
    text = server.sql(f"SELECT pg_get_functiondef('penstock.{function}'::regproc)")
    assert old in text
    server.sql(text.replace(old, new))


@pytest.mark.parametrize("checks_epoch", [True, False])
def test_a_planted_fault_of_no_epoch_check_is_caught(tmp_path, server, checks_epoch):
    """Disables the ending of a replaced node's connections, to test the epoch check alone."""
    with contextlib.closing(ChaosCluster(tmp_path, server)) as chaos:
        server.sql(
            "ALTER FUNCTION pg_terminate_backend RENAME TO unused;"
            "CREATE FUNCTION pg_catalog.pg_terminate_backend(int) RETURNS bool RETURN true"
        )
        if not checks_epoch:
            rewrite(server, "open_commit", "RAISE SQLSTATE 'PS001'", "NULL")
        for _ in range(effort(2, 10) if checks_epoch else 20):
            chaos.clients.history.await_more(200)
            owner = chaos.nodes[0].show("for-jms").node
            with chaos.named(owner).db_proxy.held():
                until(lambda: server.sql("SELECT 1 FROM penstock.leases WHERE NOT live"))
            until(lambda: chaos.stale_writes() or chaos.are_all_serving())
            if chaos.stale_writes():
                # The store may now be damaged, so a clean stop is not to be expected.
                for node in chaos.nodes:
                    node.end(signal.SIGKILL)
                break

        assert not chaos.stale_writes() if checks_epoch else "writer" in chaos.stale_writes()


def test_a_promoted_synchronous_standby_has_all_that_was_confirmed(tmp_path, server):
    with standby_of(server) as standby:
        wait_for_standby(server)
        with contextlib.closing(
            ChaosCluster(tmp_path, server, url_of_both(server, standby))
        ) as chaos:

            def fail_over(_):
                kill(server)
                standby.sql("SELECT pg_promote()")
                chaos.server = standby

            chaos.play(fail_over)
            chaos.play(chaos.kill_node)

            assert chaos.faults() == {}
            assert chaos.clients.all_have_worked()
