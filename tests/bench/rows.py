"""The rows of the comparison, their targets, and the tables that show them."""

import statistics
from typing import NamedTuple

from bench.contenders import CONTENDERS

OURS, *PEER_NAMES = [contender.name for contender in CONTENDERS]
BARE = "bare SQLite"


class Row(NamedTuple):
    run: str
    figure: str
    title: str
    unit: str
    target: float  # how many times better than the best peer
    share_of_bare: float = 0


ROWS = [
    Row("lone", "rate", "1 producer that waits for each confirm", "", 1.5, 0.75),
    Row("sixteen", "rate", "16 such producers, 16 consumers", "", 3),
    Row("pipelined", "rate", "pipelined, end to end", "", 5, 0.5),
    Row("local", "rate", "JMS transactions of 10", "", 2),
    Row("xa", "rate", "XA transactions of 10", "", 1),
    Row("transient", "rate", "non-persistent, 128 B", "", 10),
    Row("topic", "rate", "topic with 20 durable subscribers", "", 3),
    Row("large", "rate", "1 MiB messages", "", 1),
    Row("amqp-waiting", "rate", "AMQP, waiting for each confirm", "", 1),
    Row("amqp-pipelined", "rate", "AMQP, pipelined", "", 1),
    Row("amqp-local", "rate", "AMQP, transactions of 10", "", 1),
    Row("amqp-transient", "rate", "AMQP, non-persistent, 128 B", "", 1),
    Row("latency", "p50_ms", "median latency", ", ms", 1),
    Row("latency", "p99_ms", "p99 latency", ", ms", 2),
    Row("pipelined", "cpu_us", "broker CPU for a pipelined message", ", µs", 5),
    Row("move", "seconds", "move 100,000", ", s", 20),
    Row("backlog", "seconds", "restart with 1,000,000 waiting", ", s", 5),
    Row("idle", "mib", "memory when idle", ", MiB", 10),
    Row("backlog", "mib", "memory with 1,000,000 waiting", ", MiB", 4),
]


def medians(samples, run, figure):
    by_name = samples.get(run, {})
    return {name: statistics.median(f[figure]) for name, f in by_name.items() if figure in f}


def lead(samples, run, figure):
    """Returns how many times better Penstock is than the best peer. Only a rate is better high."""
    found = medians(samples, run, figure)
    ratios = [found[OURS] / found[name] for name in PEER_NAMES if {name, OURS} <= found.keys()]
    return min((ratio if figure == "rate" else 1 / ratio for ratio in ratios), default=None)


def leads(samples):
    return [(row, ratio) for row in ROWS if (ratio := lead(samples, row.run, row.figure))]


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


def tables(samples):
    names = [OURS, *PEER_NAMES]
    results, costs, shares = [], [], []
    for row, ratio in leads(samples):
        cells = [cell(samples[row.run].get(name, {}).get(row.figure)) for name in names]
        missed = "" if ratio >= row.target else ", **missed**"
        results.append([row.title + row.unit, *cells, f"{ratio:.1f}×", f"{row.target:g}×{missed}"])
        if row.figure == "rate":
            cpu = medians(samples, row.run, "cpu_us")
            client = medians(samples, row.run, "client_cpu_us")[OURS]
            cells = [rounded(cpu[name]) if name in cpu else "" for name in names]
            costs.append(
                [row.title, *cells, f"{lead(samples, row.run, 'cpu_us'):.1f}×", rounded(client)]
            )
        if row.share_of_bare:
            rates = medians(samples, row.run, "rate")
            share = rates[OURS] / rates[BARE]
            missed = "" if share >= row.share_of_bare else ", **missed**"
            bare = cell(samples[row.run][BARE]["rate"])
            shares.append([row.title, bare, f"{share:.0%}", f"{row.share_of_bare:.0%}{missed}"])
    return "\n".join(
        [
            markdown(["messages a second, unless said", *names, "lead", "target"], results),
            markdown(["µs of CPU for a message", *names, "lead", "Penstock's client"], costs),
            markdown(["messages a second", BARE, "Penstock's share", "target"], shares),
        ]
    )
