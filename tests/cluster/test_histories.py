"""Clients work on, while nodes are killed, frozen and cut off, and the database restarts."""

import contextlib
import random
import signal
import time

import pytest

from support.cluster import Node
from support.effort import SEED, effort
from support.postgres import kill, proxy_to, standby_of, url_of_both, url_through, wait_for_standby
from support.proxy import Proxy
from support.waiting import until
from support.workload import QUEUES, Clients

pytestmark = pytest.mark.slow
LEASE_SECONDS = 1

# A witness of its own: it notes each change of messages by a node whose lease has ended.
WITNESS = """
CREATE TABLE penstock.trespasses (who text);
CREATE FUNCTION penstock.witness() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO penstock.trespasses SELECT current_setting('application_name') WHERE NOT EXISTS
    (SELECT FROM penstock.leases
     WHERE live AND epoch = split_part(current_setting('application_name'), ' ', 3)::bigint);
  RETURN NULL;
END $$;
CREATE TRIGGER witness AFTER INSERT OR UPDATE OR DELETE ON penstock.entries
  EXECUTE FUNCTION penstock.witness();
CREATE FUNCTION penstock.compare() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
  INSERT INTO penstock.trespasses SELECT a.name || ' and ' || b.name
    FROM penstock.leases a JOIN penstock.leases b ON a.name < b.name AND a.slots & b.slots <> 0;
  RETURN NULL;
END $$;
CREATE TRIGGER witness AFTER UPDATE OF slots ON penstock.leases EXECUTE FUNCTION penstock.compare();
"""


class Arena:
    """Three nodes. Each has a cable to the database, and one by which the others reach it."""

    def __init__(self, home, server, url=None):
        self.server, self.dice = server, random.Random(SEED)
        self.nodes = [self.make_node(home / name, url) for name in "abc"]
        for node in self.nodes:
            node.start()
        self.await_all()
        server.sql(WITNESS)
        for queue in QUEUES:
            self.nodes[0].create(queue, max_redeliveries=None)
        # A consumer that comes back by another node could otherwise pass its own earlier self.
        for queue in ["for-stomp", "for-jms"]:
            self.nodes[0].configure(queue, max_active_consumers=1)
        assert len({self.nodes[0].show(queue).node for queue in QUEUES}) > 1
        self.clients = Clients(lambda: self.dice.choice(self.nodes))
        self.clients.await_start()

    def make_node(self, home, url):
        cable, link = proxy_to(self.server), Proxy(lambda: node.link_port)
        node = Node(
            home,
            home.name,
            url or url_through(cable),
            f"cluster.address=127.0.0.1:{link.port}",
            f"cluster.lease_ms={LEASE_SECONDS * 1000}",
            "memory.cache_bytes=16KiB",
        )
        node.cable, node.link = cable, link
        return node

    def are_all_serving(self):
        """As a supervisor would, it starts a node again that found no database to rejoin."""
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

    def last(self):
        """Sometimes a node rides it out, and sometimes it is replaced."""
        time.sleep(self.dice.choice([0.3, 2, 2]) * LEASE_SECONDS)

    def kill_node(self, node):
        node.kill()
        self.last()
        node.start()

    def freeze(self, node):
        node.send_signal(signal.SIGSTOP)
        self.last()
        node.send_signal(signal.SIGCONT)

    def cut_from_database(self, node):
        with node.cable.held():
            self.last()

    def cut_from_all(self, node):
        with node.link.held():
            self.cut_from_database(node)

    def cut_from_nodes(self, node):
        with node.link.held():
            self.last()

    def reset_connections(self, node):
        node.cable.cut()
        node.link.cut()

    def restart_node(self, node):
        node.restart()

    def restart_database(self, _):
        self.server.stop(self.dice.choice([signal.SIGINT, signal.SIGQUIT]))
        self.last()
        self.server.start()

    def play(self, blow, node=None):
        self.clients.history.await_more(self.dice.randrange(50, 400))
        blow(node or self.dice.choice(self.nodes))
        self.await_all()

    def trespasses(self):
        return self.server.sql("SELECT DISTINCT who FROM penstock.trespasses")

    def faults(self):
        self.clients.finish(self.nodes[0])
        trespasses = self.trespasses()
        return self.clients.history.faults() | ({"two owners": trespasses} if trespasses else {})

    def close(self):
        self.clients.close()
        for node in self.nodes:
            node.__exit__()
            node.cable.close()
            node.link.close()


def test_nothing_confirmed_is_lost_or_stored_twice_and_there_are_never_two_owners(tmp_path, server):
    with contextlib.closing(Arena(tmp_path, server)) as arena:
        blows = [
            arena.kill_node,
            arena.freeze,
            arena.cut_from_database,
            arena.cut_from_all,
            arena.cut_from_nodes,
            arena.reset_connections,
            arena.restart_node,
            arena.restart_database,
        ] * effort(1, 13)
        for blow in arena.dice.sample(blows, len(blows)):
            arena.play(blow)

        assert arena.faults() == {}
        assert arena.clients.all_have_worked()
        print(len(blows), "rounds;", len(arena.clients.history.bodies("confirmed")), "confirmed")


def rewrite(server, function, old, new):
    text = server.sql(f"SELECT pg_get_functiondef('penstock.{function}'::regproc)")
    assert old in text
    server.sql(text.replace(old, new))


@pytest.mark.parametrize("checks_epoch", [True, False])
def test_a_planted_fault_of_no_epoch_check_is_caught(tmp_path, server, checks_epoch):
    """A replaced node's connections are ended too. That is taken out, so the check stands alone."""
    with contextlib.closing(Arena(tmp_path, server)) as arena:
        server.sql(
            "ALTER FUNCTION pg_terminate_backend RENAME TO unused;"
            "CREATE FUNCTION pg_catalog.pg_terminate_backend(int) RETURNS bool RETURN true"
        )
        if not checks_epoch:
            rewrite(server, "begin_commit", "AND epoch = my_epoch AND live", "")
        for _ in range(effort(2, 10) if checks_epoch else 20):
            arena.clients.history.await_more(200)
            owner = arena.nodes[0].show("for-jms").node
            with next(node for node in arena.nodes if node.name == owner).cable.held():
                until(lambda: server.sql("SELECT 1 FROM penstock.leases WHERE NOT live"))
            until(lambda: arena.trespasses() or arena.are_all_serving())
            if arena.trespasses():
                # The store may now be damaged, so a clean stop is not to be expected.
                for node in arena.nodes:
                    node.end(signal.SIGKILL)
                break

        assert not arena.trespasses() if checks_epoch else "writer" in arena.trespasses()


def test_a_promoted_synchronous_standby_has_all_that_was_confirmed(tmp_path, server):
    with standby_of(server) as standby:
        wait_for_standby(server)
        with contextlib.closing(Arena(tmp_path, server, url_of_both(server, standby))) as arena:

            def fail_over(_):
                kill(server)
                standby.sql("SELECT pg_promote()")
                arena.server = standby

            arena.play(fail_over)
            arena.play(arena.kill_node)

            assert arena.faults() == {}
            assert arena.clients.all_have_worked()
