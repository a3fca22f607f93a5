"""One run of one load: the brokers that it starts, and what is measured on them."""

import contextlib
import dataclasses
import pathlib
import re
import tempfile
import time

from bench.cluster import cpu_seconds as family_cpu_seconds
from bench.loads import traffic
from bench.measuring import resident_mib
from support.broker import ROOT, Broker
from support.cluster import Cluster
from support.postgres import Postgres

MIB = 2**20
QUIET_SECONDS = 0.1
MOST_QUIET_CHECKS = 300


@dataclasses.dataclass
class Figures:
    cpu_seconds: float = 0
    units: int = 0  # of work, by which the CPU time is divided
    peak_mib: float = 0
    limit_mib: float = 0
    resident_mib: float = 0  # at the end, of the broker that has the most
    counted_mib: float = 0  # what that broker's metric says then
    longest_turn_ms: float = 0
    remark: str = ""
    fault: str = ""  # what the broker should have done and did not


def metric(text, name):
    return float(re.search(rf"^penstock_{name}(?:{{.*}})? (\S+)$", text, re.MULTILINE)[1])


def read_bytes(broker):
    counters = pathlib.Path(f"/proc/{broker.process.pid}/io").read_text()
    return int(re.search(r"rchar: (\d+)", counters)[1])


class Trial(contextlib.ExitStack):
    """Ends everything that it started when its context is left."""

    def __init__(self, scale, cgroup):
        super().__init__()
        self.cgroup = cgroup
        self.scale = scale
        self.figures = Figures()
        self.brokers = []
        self.servers = []
        self.home = self.enter_context(tempfile.TemporaryDirectory(dir=ROOT / "build"))

    def scaled(self, count):
        return max(1, round(count * self.scale))

    def watch(self, broker):
        self.brokers.append(broker)
        if self.cgroup:
            enter = ["sh", "-c", 'echo $$ >"$0"/cgroup.procs && exec "$@"', self.cgroup]
            words = broker.words
            broker.words = lambda: [*enter, *words()]
        self.callback(lambda: broker.process and broker.kill())
        return broker

    def broker(self, *settings, kind=Broker):
        broker = self.watch(kind(self.home, *settings))
        broker.start()
        return broker

    def postgres(self):
        self.servers.append(self.enter_context(Postgres()))
        return self.servers[-1]

    def cluster(self):
        cluster = Cluster(self.home, url=self.postgres().url())
        for node in cluster.nodes:
            self.watch(node).start()
        cluster.await_balance()
        return cluster

    def restart(self, broker):
        self.record_peaks()
        broker.restart()

    def expect(self, condition, fault):
        if not condition:
            self.figures.fault = fault

    def send_in_transaction(self, client, destination, count):
        """A transaction that is too large for the limit on memory is rightly refused."""
        try:
            traffic.send_in_transaction(client, destination, count)
        except ConnectionError:
            self.figures.remark = "refused"
        except AssertionError as refusal:
            assert "limits.memory_bytes" in str(refusal), refusal
            self.figures.remark = "refused"

    def cpu_by_process(self):
        """Returns the CPU time of each broker, and of each database server with its children."""
        brokers = [broker.process.pid for broker in self.brokers]
        servers = [server.process.pid for server in self.servers]
        return {pid: time.clock_gettime(~pid << 3 | 2) for pid in brokers} | {
            pid: family_cpu_seconds(pid) for pid in servers
        }

    def cpu_since(self, before):
        return sum(now - before.get(pid, 0) for pid, now in self.cpu_by_process().items())

    def await_quiet(self):
        for _ in range(MOST_QUIET_CHECKS):
            before = self.cpu_by_process()
            time.sleep(QUIET_SECONDS)
            if self.cpu_since(before) < QUIET_SECONDS / 5:
                return

    @contextlib.contextmanager
    def measuring(self, units):
        """Counts the CPU time of the work in the context, with whatever of it is deferred."""
        self.await_quiet()
        self.figures.units = units
        before = self.cpu_by_process()
        yield
        self.await_quiet()
        self.figures.cpu_seconds = self.cpu_since(before)

    @contextlib.contextmanager
    def measuring_first(self, what):
        """Reports in the remark the cost of a first step, which the later ones need not repeat."""
        with self.measuring(1):
            yield
        self.figures.remark = f"the first {what} took {self.figures.cpu_seconds * 1000:,.0f} ms"

    def record_peaks(self):
        figures = self.figures
        for broker in self.brokers:
            figures.peak_mib = max(figures.peak_mib, resident_mib(broker.process.pid, "VmHWM"))
            resident = resident_mib(broker.process.pid)
            text = broker.request("GET", "/metrics").raw.decode()
            if resident > figures.resident_mib:
                figures.resident_mib = resident
                figures.counted_mib = metric(text, "memory_used_bytes") / MIB
            figures.limit_mib = metric(text, "memory_limit_bytes") / MIB
            turn_ms = metric(text, "longest_turn_seconds") * 1000
            figures.longest_turn_ms = max(figures.longest_turn_ms, turn_ms)
