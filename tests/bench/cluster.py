"""Prints the figures of PostgreSQL and of a cluster. `make bench` runs it.

Arguments choose parts by name: jdbc, hop, takeover.
"""

import contextlib
import os
import pathlib
import statistics
import sys
import tempfile
import time

from bench import compare
from bench.contenders import Penstock
from bench.measuring import bench, fresh, load, seconds_of, show
from support.cluster import Cluster
from support.peer_brokers import JavaBroker, fixed_port
from support.postgres import Postgres
from support.waiting import until

RUNS = 5
LOADS = {
    "1 producer that waits": {},
    "16 such producers": {"producers": 16, "consumers": 16},
    "pipelined": {"window": 1000},
}


def cpu_seconds(*pids):
    """Returns the CPU time of the processes and of their children, running or ended."""
    total = 0
    for pid in pids:
        with contextlib.suppress(OSError):
            stat = pathlib.Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
            children = pathlib.Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
            total += sum(map(int, stat[11:15])) / os.sysconf("SC_CLK_TCK") + cpu_seconds(*children)
    return total


def run(server, pids, port, queue, fields):
    """Returns messages a second, and the brokers' and the database's µs of CPU per message."""
    before = cpu_seconds(*pids), cpu_seconds(server.process.pid)
    result = bench(port, f"/queue/{queue}", seconds=compare.SECONDS, **fields)
    spent = cpu_seconds(*pids) - before[0], cpu_seconds(server.process.pid) - before[1]
    return result["rate"], *(seconds * 1e6 / result["messages"] for seconds in spent)


def take_turns(label, variants):
    """Runs the variants in turn, and returns their median rates after two rounds to warm up."""
    runs = [[variant() for variant in variants.values()] for _ in range(2 + RUNS)][2:]
    rates = []
    for name, own in zip(variants, zip(*runs, strict=True), strict=True):
        rate, broker_us, database_us = map(statistics.median, zip(*own, strict=True))
        costs = f"CPU: broker {broker_us:.1f} µs, database {database_us:.1f} µs"
        show(f"{label}, {name}", f"{rate:,.0f}/s", costs)
        rates.append(rate)
    return rates


def jdbc(server, _):
    address = f"127.0.0.1:{server.port}/postgres"

    class OnPostgres(Penstock):
        settings = [f"store.url=postgresql://penstock@{address}"]

    class Jdbc(JavaBroker):
        name = "ActiveMQ with JDBC"
        host = "activemq", "JdbcHost"
        options = [*JavaBroker.options, f"-Durl=jdbc:postgresql://{address}?user=penstock"]

    with fresh([OnPostgres, Jdbc]) as brokers:
        for label, fields in LOADS.items():
            variants = {
                b.name: lambda b=b, f=fields: run(server, [b.pid], b.port, "bench", f)
                for b in brokers
            }
            ours, theirs = take_turns(label, variants)
            show(f"{label}, lead", f"{ours / theirs:.1f}×", "aim: 5×", ours >= 5 * theirs)


def hop(server, home):
    with Cluster(home, url=server.url("hop"), names="ab") as cluster:
        queue, pids = cluster.queue_on(cluster[0]), [node.process.pid for node in cluster]
        not_persistent = {"window": 1000, "persistent": False}
        for label, fields in {**LOADS, "non-persistent": not_persistent}.items():
            variants = {
                name: lambda n=node, f=fields: run(server, pids, n.port, queue, f)
                for name, node in [("at the owner", cluster[0]), ("forwarded", cluster[1])]
            }
            take_turns(label, variants)


def takeover(server, home):
    """Times how long a lost node's queue is unavailable to a sender on another node."""
    with Cluster(home, url=server.url("takeover")) as cluster:
        owner, other = cluster[0], cluster[1]
        queue = cluster.queue_on(owner)

        def send_after(disrupt):
            disrupt()
            until(
                lambda: (
                    other.request("POST", f"queues/{queue}/messages", {"body": "x"}).status == 201
                )
            )

        def after_kill():
            seconds = seconds_of(lambda: send_after(owner.kill))
            owner.start()
            return seconds

        def after_drain():
            seconds = seconds_of(lambda: send_after(lambda: other.call("POST", "nodes/a/drain")))
            other.call("POST", "nodes/a/resume")
            return seconds

        for depth in [1000, 100_000, 1_000_000]:
            load(owner, queue, depth - other.show(queue).depth)
            for measure, name, aim in [(after_kill, "kill", 5), (after_drain, "drain", 1)]:
                times = []
                for _ in range(3):
                    times.append(measure())
                    until(lambda: other.show(queue).node == owner.name)
                    time.sleep(0.5)
                worst = max(times)
                show(
                    f"after a {name}, {depth:,} waiting, worst of 3",
                    f"{worst:.2f} s",
                    f"aim: {aim} s",
                    worst < aim,
                )


if __name__ == "__main__":
    for part in [jdbc, hop, takeover]:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with (
                Postgres("listen_addresses=127.0.0.1", port=fixed_port()) as own,
                tempfile.TemporaryDirectory() as folder,
            ):
                part(own, folder)
