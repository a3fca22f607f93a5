"""Clusters of real broker processes. Each node keeps its ports across restarts."""

import contextlib
import pathlib
import signal

from support.broker import Broker
from support.ports import free_port
from support.postgres import fresh_url, shared_server
from support.waiting import PATIENCE_SECONDS, until

SLOTS = 64
RECORD_SETTINGS = 107
PATIENT = "cluster.lease_ms=12000"


class Node(Broker):
    def __init__(self, home, name, url, *settings, **options):
        self.name = name
        self.link_port = free_port()
        super().__init__(
            home,
            f"store.url={url}",
            f"node.name={name}",
            f"cluster.listen=127.0.0.1:{self.link_port}",
            f"listen.messaging=127.0.0.1:{free_port()}",
            f"listen.http=127.0.0.1:{free_port()}",
            *settings,
            **options,
        )


def is_balanced(node, count):
    """Whether `count` nodes serve, each with a fair share, and every slot has an owner."""
    shares = [n["slots"] for n in node.items("nodes") if n["state"] == "serving"]
    return len(shares) == count and min(shares) >= SLOTS // count // 2 and sum(shares) == SLOTS


class Cluster:
    """Nodes that run while the context is entered. Each that is up must then stop cleanly."""

    def __init__(self, home, *settings, names="abc", url=None):
        self.url = url or fresh_url()
        self.nodes = [Node(pathlib.Path(home) / name, name, self.url, *settings) for name in names]

    def __getitem__(self, index):
        return self.nodes[index]

    def __enter__(self):
        with contextlib.ExitStack() as running:
            for node in self.nodes:
                running.enter_context(node)
            self.await_balance()
            self.running = running.pop_all()
        return self

    def __exit__(self, *_):
        self.running.close()

    def live(self):
        return [node for node in self.nodes if node.process]

    def await_balance(self):
        until(lambda: all(is_balanced(node, len(self.live())) for node in self.live()))

    def named(self, name):
        return next(node for node in self.nodes if node.name == name)

    def owner(self, destination):
        return self.named(self.live()[0].show(destination).node)

    def queue_on(self, node, stem="q", **attributes):
        """Returns the name of a new queue that `node` owns, found by trial and error."""
        for number in range(200):
            name = f"{stem}.{node.name}{number}"
            if node.create(name, **attributes).node == node.name:
                return name
            node.delete(name)
        raise AssertionError(f"node {node.name} serves nothing")


class ClusterAsBroker(Broker):
    """Three nodes that start and stop together, so that any test of a broker tests a cluster."""

    others = ()

    def words(self):
        return [*super().words(), "--set=cluster.listen=127.0.0.1:0", f"--set={PATIENT}"]

    def start(self):
        url = self.store_url()
        # Each start has the settings that the test gives it, and waits for no lease to run out.
        if self.others:
            # One statement at a time, so that none holds a lock while a killed node's commit ends.
            in_schema = f"SET search_path = {url.rpartition('schema=')[2]};"
            epochs = shared_server().sql(f"{in_schema} SELECT epoch FROM leases").split()
            for epoch in epochs:
                shared_server().sql(f"{in_schema} SELECT end_lease({epoch}, -1)")
            shared_server().sql(f"{in_schema} DELETE FROM records WHERE kind = {RECORD_SETTINGS}")
        super().start()
        if not self.others:
            self.others = [
                Node(self.home / name, name, url, PATIENT) for name in ("second", "third")
            ]
        for other in self.others:
            other.start()
        until(self.shares_are_spread)

    def all_logs(self):
        return "".join(node.log() for node in [self, *self.others])

    def shares_are_spread(self):
        lines = self.cli("node", "list", "--csv").splitlines()[1:]
        shares = [int(line.split(",")[3]) for line in lines]
        return min(shares) >= SLOTS // 6 and sum(shares) == SLOTS

    def end(self, signal_number):
        others = [other for other in self.others if other.process]
        if signal_number == signal.SIGKILL:
            for other in others:
                other.send_signal(signal.SIGSTOP)
        try:
            return super().end(signal_number)
        finally:
            for other in others:
                other.send_signal(signal_number)
            for other in others:
                other.process.wait(PATIENCE_SECONDS)
                status = other.end(signal_number)
                assert status == (-signal_number if signal_number == signal.SIGKILL else 0), (
                    other.log()
                )
