"""Measures Penstock and its peers in one run, and prints the table. `make bench` runs it.

Arguments narrow it, by the names of rows in bench/rows.py or parts of the names of brokers.
All brokers stay up, and take turns at each run, so that a slow minute hits them alike.
"""

import collections
import json
import os
import pathlib
import resource
import subprocess
import sys
import tempfile
import time

from bench import chart, rows
from bench.contenders import AMQP_CONTENDERS, CONTENDERS
from bench.measuring import await_idle, bench, cpu_seconds, fresh, resident_mib, run_generator
from bench.nats import Nats
from bench.plan import BACKLOG, JAVA_WARM_UPS, MOVED, RESTARTS, RUNS, SECONDS, WARM_UPS
from support.broker import ROOT
from support.peer_brokers import PEERS, JavaBroker, ask, await_frame, java
from support.rest import PASSWORD

BARE_BATCHES = {"lone": 1, "pipelined": 250}
BLOCK_BYTES, SYNCED_BLOCKS = 4096, 1024

# samples[row][broker][figure] is a list, with a number from each run.
samples = collections.defaultdict(
    lambda: collections.defaultdict(lambda: collections.defaultdict(list))
)


def note(row, name, **figures):
    print(f"{row:<16}{name:<15}", *(f"{k} {v:,.2f} " for k, v in figures.items()), file=sys.stderr)
    for figure, value in figures.items():
        samples[row][name][figure].append(value)


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def disk_writes(broker):
    device = broker.home.stat().st_dev
    stat = pathlib.Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")
    return int(stat.read_text().split()[4])


def queue_load(broker, queue="bench", **fields):
    if isinstance(broker, Nats):
        return broker.load(queue, **fields)
    if fields.get("topic"):
        headers = [*broker.headers, *broker.durable_headers]
        return bench(broker.port, "/topic/news", headers, **fields)
    port = broker.tls_port if fields.get("tls") else broker.port
    return bench(port, broker.queue_prefix + queue, broker.headers, broker.trust(), **fields)


def run_once(broker, load):
    before = cpu_seconds(broker), children_cpu_seconds(), disk_writes(broker)
    result = load(broker)
    await_idle(broker)
    count = result["messages"]
    client_cpu = result.get("cpu", 0) + children_cpu_seconds() - before[1]
    return {
        "rate": count / result["seconds"],
        "p50_ms": result.get("p50_us", 0) / 1000,
        "p99_ms": result.get("p99_us", 0) / 1000,
        "cpu_us": (cpu_seconds(broker) - before[0]) * 1e6 / count,
        "client_cpu_us": client_cpu * 1e6 / count,
        "disk_writes": (disk_writes(broker) - before[2]) / count,
    }


def warm_up(broker, load):
    """Repeats a run until two in a row have not cut the CPU time per message by 5%."""
    costs = []
    for _ in range(JAVA_WARM_UPS if isinstance(broker, JavaBroker) else WARM_UPS):
        costs.append(run_once(broker, load)["cpu_us"])
        if len(costs) >= 3 and min(costs[-2:]) >= 0.95 * min(costs[:-2]):
            return


def take_turns(row, brokers, load):
    for broker in brokers:
        warm_up(broker, load)
    for _ in range(RUNS):
        for broker in brokers:
            note(row, broker.name, **run_once(broker, load))
        measure_bare(row)


def measure_bare_sqlite(row):
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as home:
        words = [ROOT / "build/bare-sqlite", f"{home}/bare.db", BARE_BATCHES[row], SECONDS]
        note(row, rows.BARE_SQLITE, rate=float(subprocess.check_output(list(map(str, words)))))


def measure_bare_syncs(row):
    """Overwrites and syncs one block after another, so that no sync has metadata to write."""
    with tempfile.TemporaryFile(dir=ROOT / "build", buffering=0) as file:
        block = os.urandom(BLOCK_BYTES)
        for _ in range(SYNCED_BLOCKS):
            file.write(block)
        os.fsync(file.fileno())
        count, start = 0, time.perf_counter()
        while (elapsed := time.perf_counter() - start) < SECONDS:
            os.pwrite(file.fileno(), block, count % SYNCED_BLOCKS * BLOCK_BYTES)
            os.fdatasync(file.fileno())
            count += 1
        note(row, rows.BARE_SYNC, rate=count / elapsed)


def measure_bare(row):
    if row in BARE_BATCHES:
        measure_bare_sqlite(row)
    if row == "lone":
        measure_bare_syncs(row)


def measure_traffic(row, brokers, **fields):
    take_turns(row, brokers, lambda broker: queue_load(broker, seconds=SECONDS, **fields))


def measure_lone_sends(row, brokers):
    """Measures without a consumer, which could take a message early and so spare its sync."""
    measure_traffic(row, brokers, consumers=0)
    for broker in brokers:
        writes = min(samples[row][broker.name]["disk_writes"])
        assert writes >= 1, f"{broker.name} confirms with {writes} writes to disk each"


def measure_replies(row, brokers):
    def load(broker):
        address = f"127.0.0.1:{broker.port}"
        return run_generator("reply-load", address, PASSWORD, broker.queue_prefix, SECONDS)

    take_turns(row, brokers, load)


def measure_latency(row, brokers):
    """Leaves out brokers that cannot keep up with the rate, since their backlog only grows."""
    tops = rows.medians(samples, "pipelined", "rate")
    rate = int(max(tops.get(name, 0) for name in rows.PEER_NAMES) / 2)
    able = [broker for broker in brokers if tops[broker.name] > rate]
    measure_traffic(row, able, window=1000, rate=rate)


def measure_jms(row, brokers):
    amqp = row in AMQP_GROUP

    def load(broker):
        before = cpu_seconds(client)
        count, elapsed = ask(
            client, broker.amqp_port if amqp else broker.openwire_port, row, SECONDS, PASSWORD
        )
        cpu = cpu_seconds(client) - before
        return {"messages": int(count), "seconds": float(elapsed), "cpu": cpu}

    with java(
        "activemq", "AmqpLoad" if amqp else "JmsLoad", options=["-XX:+UseSerialGC"]
    ) as client:
        take_turns(row, [broker for broker in brokers if broker.speaks_openwire], load)


def fill(broker, queue, count):
    if isinstance(broker, Nats):
        broker.fill(queue, count)
    else:
        queue_load(broker, queue, consumers=0, count=count, **broker.filling)
    await_idle(broker)
    assert broker.depth(queue) == count


def measure_move(row, brokers):
    for broker in brokers:
        fill(broker, "left", MOVED)
    ends = ["left", "right"]
    for _ in range(RESTARTS):
        for broker in brokers:
            seconds = broker.move(*ends)
            await_idle(broker)
            assert list(map(broker.depth, ends)) == [0, MOVED]
            note(row, broker.name, seconds=seconds)
        ends.reverse()


def await_delivery(broker, queue):
    if isinstance(broker, Nats):
        broker.await_delivery(queue)
        return
    subscribe = (
        f"SUBSCRIBE\nid:1\ndestination:{broker.queue_prefix}{queue}\nack:client-individual\n"
        "prefetch-count:1\nactivemq.prefetchSize:1\n\n\0"
    )
    await_frame(broker, b"MESSAGE", subscribe)


def restart(row, broker, queue=None):
    """Times a start after a clean stop, to the first delivery if there is a queue."""
    broker.stop()
    start = time.perf_counter()
    broker.launch()
    if queue:
        await_delivery(broker, queue)
    else:
        broker.await_ready()
    seconds = time.perf_counter() - start
    await_idle(broker)
    note(row, broker.name, seconds=seconds, mib=resident_mib(broker.pid))


def measure_idle(row, brokers):
    for _ in range(RESTARTS):
        for broker in brokers:
            restart(row, broker)


def measure_backlog(row, brokers):
    """Restarts after a clean stop, which favours the peers. bench.scale times a kill."""
    for broker in brokers:
        fill(broker, "deep", BACKLOG)
        for _ in range(RESTARTS):
            restart(row, broker, "deep")
            assert broker.depth("deep") == BACKLOG
        broker.stop()


def traffic(**fields):
    return lambda row, brokers: measure_traffic(row, brokers, **fields)


AMQP_GROUP = {
    f"amqp-{mode}": measure_jms for mode in ["waiting", "pipelined", "local", "transient"]
}

# Each group has brokers with new stores. Traffic comes before the rows that leave messages behind.
GROUPS = [
    {
        "idle": measure_idle,
        "pipelined": traffic(window=1000),
        "latency": measure_latency,
        "sixteen": traffic(producers=16, consumers=16),
        "transient": traffic(window=1000, persistent=False, size=128),
        "topic": traffic(window=100, consumers=20, topic=True),
        "large": traffic(window=4, size=2**20),
        "local": measure_jms,
        "xa": measure_jms,
        "reply": measure_replies,
        "lone": measure_lone_sends,
        "move": measure_move,
    },
    {"backlog": measure_backlog},
    {"tls": traffic(window=1000, tls=True)},
    AMQP_GROUP,
]


def takes_part(kind, row):
    return kind.only_rows is None or row in kind.only_rows


def main(words):
    chosen = [row for group in GROUPS for row in group if row in words]
    for group in GROUPS:
        able = AMQP_CONTENDERS if group is AMQP_GROUP else CONTENDERS
        kinds = [k for k in able if any(word in k.name for word in words)] or able
        if wanted := [row for row in group if row in chosen or not chosen]:
            kinds = [kind for kind in kinds if any(takes_part(kind, row) for row in wanted)]
            with fresh(kinds, tls="tls" in group) as brokers:
                for row in wanted:
                    group[row](row, [broker for broker in brokers if takes_part(broker, row)])
                    (PEERS / "samples.json").write_text(json.dumps(samples))
    print(rows.tables(samples))
    (PEERS / "performance.svg").write_text(chart.svg(rows.leads(samples)))


if __name__ == "__main__":
    main(sys.argv[1:])
