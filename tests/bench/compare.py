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
from bench.measuring import await_idle, bench, cpu_seconds, fresh, resident_mib
from support.broker import ROOT
from support.peer_brokers import PEERS, ask, await_frame, java
from support.rest import PASSWORD

RUNS = int(os.environ.get("PENSTOCK_BENCH_RUNS", 5))
SECONDS = int(os.environ.get("PENSTOCK_BENCH_SECONDS", 2))
MOVED = 100_000
BACKLOG = 1_000_000
BARE_BATCHES = {"lone": 1, "pipelined": 250}

# samples[row][broker][figure] is a list, with a number from each run.
samples = collections.defaultdict(
    lambda: collections.defaultdict(lambda: collections.defaultdict(list))
)


def note(row, name, **figures):
    print(f"{row:<12}{name:<18}", *(f"{k} {v:,.2f} " for k, v in figures.items()), file=sys.stderr)
    for figure, value in figures.items():
        samples[row][name][figure].append(value)


def children_cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def disk_writes(broker):
    device = broker.home.stat().st_dev
    stat = pathlib.Path(f"/sys/dev/block/{os.major(device)}:{os.minor(device)}/stat")
    return int(stat.read_text().split()[4])


def stomp_load(broker, queue="bench", **fields):
    if fields.get("topic"):
        headers = [*broker.headers, *broker.durable_headers]
        return bench(broker.port, "/topic/news", headers, **fields)
    return bench(broker.port, broker.queue_prefix + queue, broker.headers, **fields)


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
    while len(costs) < 3 or min(costs[-2:]) < 0.95 * min(costs[:-2]):
        costs.append(run_once(broker, load)["cpu_us"])


def take_turns(row, brokers, load, beside=lambda: None):
    for broker in brokers:
        warm_up(broker, load)
    for _ in range(RUNS):
        for broker in brokers:
            note(row, broker.name, **run_once(broker, load))
        beside()


def measure_bare_sqlite(row):
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as home:
        words = [ROOT / "build/bare-sqlite", f"{home}/bare.db", BARE_BATCHES[row], SECONDS]
        note(row, rows.BARE, rate=float(subprocess.check_output(list(map(str, words)))))


def measure_stomp(row, brokers, **fields):
    take_turns(
        row,
        brokers,
        lambda broker: stomp_load(broker, seconds=SECONDS, **fields),
        lambda: row in BARE_BATCHES and measure_bare_sqlite(row),
    )


def measure_lone_sends(row, brokers):
    """Measures without a consumer, which could take a message early and so spare its sync."""
    measure_stomp(row, brokers, consumers=0)
    for broker in brokers:
        writes = min(samples[row][broker.name]["disk_writes"])
        assert writes >= 1, f"{broker.name} confirms with {writes} writes to disk each"


def measure_latency(row, brokers):
    """Leaves out brokers that cannot keep up with the rate, since their backlog only grows."""
    tops = rows.medians(samples, "pipelined", "rate")
    rate = int(max(tops.get(name, 0) for name in rows.PEER_NAMES) / 2)
    able = [broker for broker in brokers if tops[broker.name] > rate]
    measure_stomp(row, able, window=1000, rate=rate)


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
    stomp_load(broker, queue, consumers=0, count=count, **broker.filling)
    await_idle(broker)
    assert broker.depth(queue) == count


def measure_move(row, brokers):
    for broker in brokers:
        fill(broker, "left", MOVED)
    ends = ["left", "right"]
    for _ in range(RUNS):
        for broker in brokers:
            seconds = broker.move(*ends)
            await_idle(broker)
            assert list(map(broker.depth, ends)) == [0, MOVED]
            note(row, broker.name, seconds=seconds)
        ends.reverse()


def restart(row, broker, *wanted):
    """Times the start of a stopped broker, and leaves it running."""
    start = time.perf_counter()
    broker.launch()
    await_frame(broker, *wanted)
    seconds = time.perf_counter() - start
    await_idle(broker)
    note(row, broker.name, seconds=seconds, mib=resident_mib(broker.pid))


def measure_idle(row, brokers):
    for _ in range(RUNS):
        for broker in brokers:
            broker.stop()
            restart(row, broker, b"CONNECTED")


def measure_backlog(row, brokers):
    """Restarts after a clean stop, which favours the peers. bench.scale times a kill."""
    for broker in brokers:
        fill(broker, "deep", BACKLOG)
        subscribe = (
            f"SUBSCRIBE\nid:1\ndestination:{broker.queue_prefix}deep\nack:client-individual\n"
            "prefetch-count:1\nactivemq.prefetchSize:1\n\n\0"
        )
        for _ in range(RUNS):
            broker.stop()
            restart(row, broker, b"MESSAGE", subscribe)
            assert broker.depth("deep") == BACKLOG
        broker.stop()


def stomp(**fields):
    return lambda row, brokers: measure_stomp(row, brokers, **fields)


AMQP_GROUP = {
    f"amqp-{mode}": measure_jms for mode in ["waiting", "pipelined", "local", "transient"]
}

# Each group has brokers with new stores. Traffic comes before the rows that leave messages behind.
GROUPS = [
    {
        "idle": measure_idle,
        "pipelined": stomp(window=1000),
        "latency": measure_latency,
        "sixteen": stomp(producers=16, consumers=16),
        "transient": stomp(window=1000, persistent=False, size=128),
        "topic": stomp(window=100, consumers=20, topic=True),
        "large": stomp(window=4, size=2**20),
        "local": measure_jms,
        "xa": measure_jms,
        "lone": measure_lone_sends,
        "move": measure_move,
    },
    {"backlog": measure_backlog},
    AMQP_GROUP,
]


def main(words):
    chosen = [row for group in GROUPS for row in group if row in words]
    for group in GROUPS:
        able = AMQP_CONTENDERS if group is AMQP_GROUP else CONTENDERS
        kinds = [k for k in able if any(word in k.name for word in words)] or able
        if wanted := [row for row in group if row in chosen or not chosen]:
            with fresh(kinds) as brokers:
                for row in wanted:
                    group[row](row, brokers)
                    (PEERS / "samples.json").write_text(json.dumps(samples))
    print(rows.tables(samples))
    (PEERS / "performance.svg").write_text(chart.svg(rows.leads(samples)))


if __name__ == "__main__":
    main(sys.argv[1:])
