"""The rows of the comparison, their targets, and the tables that show them."""

import statistics
from typing import NamedTuple

from bench.contenders import CONTENDERS
from bench.nats import UnsyncedNats
from bench.plan import BACKLOG, MOVED

NAMES = [contender.name for contender in CONTENDERS]
OURS, *PEER_NAMES = [name for name in NAMES if name != UnsyncedNats.name]
UNSYNCED = [UnsyncedNats.name]
BARE_SYNC, BARE_SQLITE = "bare syncs", "bare SQLite"


class Row(NamedTuple):
    run: str
    figure: str
    title: str
    unit: str
    target: float  # how many times better than the best peer
    rivals: list = PEER_NAMES


ROWS = [
    Row("lone", "rate", "1 producer that waits for each confirm", "", 1.5),
    Row("sixteen", "rate", "16 such producers, 16 consumers", "", 3),
    Row("sixteen", "rate", "the same, against NATS with no sync", "", 1.5, UNSYNCED),
    Row("pipelined", "rate", "pipelined, end to end", "", 7),
    Row("tls", "rate", "pipelined over TLS", "", 5),
    Row("local", "rate", "JMS transactions of 10", "", 2),
    Row("xa", "rate", "XA transactions of 10", "", 1.5),
    Row("transient", "rate", "non-persistent, 128 B", "", 10),
    Row("transient", "rate", "the same, against NATS in memory", "", 5, UNSYNCED),
    Row("topic", "rate", "topic with 20 durable subscribers", "", 3),
    Row("large", "rate", "1 MiB messages", "", 1),
    Row("amqp-waiting", "rate", "AMQP, waiting for each confirm", "", 1),
    Row("amqp-pipelined", "rate", "AMQP, pipelined", "", 1),
    Row("amqp-local", "rate", "AMQP, transactions of 10", "", 1),
    Row("amqp-transient", "rate", "AMQP, non-persistent, 128 B", "", 1),
    Row("latency", "p50_ms", "median latency", ", ms", 1),
    Row("latency", "p99_ms", "p99 latency", ", ms", 2),
    Row("reply", "p50_ms", "request and reply, round trip", ", ms", 2),
    Row("pipelined", "cpu_us", "broker CPU for a pipelined message", ", µs", 5),
    Row("amqp-pipelined", "cpu_us", "broker CPU for a pipelined AMQP message", ", µs", 5),
    Row("move", "seconds", f"move {MOVED:,}", ", s", 20),
    Row("backlog", "seconds", f"restart with {BACKLOG:,} waiting", ", s", 10),
    Row("idle", "mib", "memory when idle", ", MiB", 10),
    Row("backlog", "mib", f"memory with {BACKLOG:,} waiting", ", MiB", 4),
]

# The share of a rate without a broker that Penstock should reach in a run.
SHARES = [("lone", BARE_SYNC, 0.7), ("lone", BARE_SQLITE, 0.75), ("pipelined", BARE_SQLITE, 0.5)]


def medians(samples, run, figure):
    by_name = samples.get(run, {})
    return {name: statistics.median(f[figure]) for name, f in by_name.items() if figure in f}


def lead(samples, row, figure):
    """Returns how many times better Penstock is than the best peer. Only a rate is better high."""
    found = medians(samples, row.run, figure)
    ratios = [found[OURS] / found[name] for name in row.rivals if {name, OURS} <= found.keys()]
    return min((ratio if figure == "rate" else 1 / ratio for ratio in ratios), default=None)


def leads(samples):
    return [(row, ratio) for row in ROWS if (ratio := lead(samples, row, row.figure))]


def rounded(number):
    """Formats a number with three significant digits."""
    return f"{float(f'{number:.3g}'):,.10g}"


def cell(values):
    """Formats the median, and half of the range as a percentage of the median."""
    if not values:
        return ""
    median = statistics.median(values)
    return f"{rounded(median)} ±{(max(values) - min(values)) / 2 / median:.0%}"


def markdown(headings, lines):
    lines = [headings, ["---"] * len(headings), *lines]
    return "".join(f"| {' | '.join(line)} |\n" for line in lines)


def target_cell(text, met):
    return text if met else f"{text}, **missed**"


def share_lines(samples):
    for run, bare, target in SHARES:
        rates = medians(samples, run, "rate")
        if {OURS, bare} <= rates.keys():
            title = next(row.title for row in ROWS if row.run == run)
            share = rates[OURS] / rates[bare]
            figures = [cell(samples[run][bare]["rate"]), f"{share:.0%}"]
            yield [title, bare, *figures, target_cell(f"{target:.0%}", share >= target)]


def tables(samples):
    results, costs = [], []
    for row, ratio in leads(samples):
        shown = {name: samples[row.run].get(name, {}) for name in [OURS, *row.rivals]}
        cells = [cell(shown.get(name, {}).get(row.figure)) for name in NAMES]
        target = target_cell(f"{row.target:g}×", ratio >= row.target)
        results.append([row.title + row.unit, *cells, f"{ratio:.1f}×", target])
        if row.figure == "rate":
            cpu = medians(samples, row.run, "cpu_us")
            client = medians(samples, row.run, "client_cpu_us")[OURS]
            cells = [rounded(cpu[name]) if shown.get(name) else "" for name in NAMES]
            costs.append(
                [row.title, *cells, f"{lead(samples, row, 'cpu_us'):.1f}×", rounded(client)]
            )
    shares = ["work", "without a broker", "a second", "Penstock's share", "target"]
    return "\n".join(
        [
            markdown(["messages a second, unless said", *NAMES, "lead", "target"], results),
            markdown(["µs of CPU for a message", *NAMES, "lead", "Penstock's client"], costs),
            markdown(shares, share_lines(samples)),
        ]
    )
