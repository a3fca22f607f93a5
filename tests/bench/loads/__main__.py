"""Runs hard loads at one size and at ten times it. `make bench` runs it.

For each run it prints the CPU time for a unit of work, the peak of resident memory beside the
limit, and the longest turn of the event loop.
"""

import argparse
import collections
import resource
import subprocess
import sys

from bench.loads import growth, limits
from bench.loads.trial import Trial

MOST_GROWTH = 1.2  # of the cost of one unit, at ten times the size
MOST_TURN_MS = 20

Load = collections.namedtuple("Load", "run size size_counts unit")
LOADS = [
    Load(limits.waiting_producers, 30, "producers", "producer"),
    Load(limits.abandoned_sends, 10, "tries", "try"),
    Load(limits.big_messages, 2, "messages", "message"),
    Load(limits.big_waiting_sends, 2, "messages", "message"),
    Load(limits.deep_backlog, 1_000_000, "messages", "message"),
    Load(limits.topic_transaction, 100, "subscriptions", "copy"),
    Load(limits.stuck_subscriber_disk, 40_000, "messages", "message"),
    Load(limits.stuck_subscriber_memory, 40_000, "messages", "message"),
    Load(limits.expiring_backlog, 5000, "messages", "message"),
    Load(limits.evicting_topic, 2000, "messages", "message"),
    Load(limits.few_descriptors, 30, "clients", "client"),
    Load(growth.wildcards, 1000, "patterns", "message"),
    Load(growth.cluster_wildcards, 1000, "patterns", "pattern"),
    Load(growth.read_ahead, 10, "queues", "message"),
    Load(growth.transactions_at_limit, 10, "producers", "message"),
    Load(growth.topic_burst, 500, "subscriptions", "copy"),
    Load(growth.departed_burst, 500, "subscriptions", "copy"),
    Load(growth.cluster_fan_out, 100, "subscriptions", "copy"),
    Load(growth.ranked_consumers, 1000, "consumers", "message"),
    Load(growth.reply_selectors, 5000, "stale replies", "request"),
    Load(growth.scheduled_messages, 1000, "consumers", "message"),
    Load(growth.group_retries, 50_000, "messages", "failure"),
    Load(growth.temporary_queues, 50, "connections", "queue"),
    Load(growth.login_storm, 4, "users", "login"),
    Load(growth.open_snapshot, 5000, "messages", "message"),
    Load(growth.big_transaction, 70_000, "messages", "message"),
]


def measure(load, size, arguments):
    with Trial(arguments.scale, arguments.cgroup) as trial:
        load.run(trial, size)
        trial.record_peaks()
        return trial.figures


def cost_us(figures):
    return figures.cpu_seconds * 1e6 / max(figures.units, 1)


def describe(load, figures, smaller):
    """Returns the columns of a run. `smaller` has the figures at a tenth of its size, if any."""
    ratio = cost_us(figures) / cost_us(smaller) if smaller else 0
    aims = {
        "cost": ratio <= MOST_GROWTH,
        "memory": figures.peak_mib <= figures.limit_mib * 1.25 + 32,
        "turn": figures.longest_turn_ms <= MOST_TURN_MS,
        figures.fault: not figures.fault,
    }
    missed = ", ".join(aim for aim, is_met in aims.items() if not is_met)
    return [
        f"{cost_us(figures):>12,.1f} µs/{load.unit:<9}",
        f"{ratio:>5.1f}×" if smaller else " " * 6,
        f"peak {figures.peak_mib:>5,.0f} of {figures.limit_mib:>5,.0f} MiB",
        f"counted {figures.counted_mib:>4,.0f} of {figures.resident_mib:>4,.0f} MiB",
        f"turn {figures.longest_turn_ms:>7,.1f} ms",
        *filter(None, [figures.remark, missed and f"MISSED: {missed}"]),
    ]


def report(load, arguments):
    """Prints both runs of a load, and returns whether both came to their end."""
    print(f"\n{load.run.__name__}: {load.run.__doc__}", flush=True)
    first, figures = max(1, round(load.size * arguments.scale)), None
    for size in (first, 10 * first):
        label = f"{size:>9,} {load.size_counts:<14}"
        try:
            smaller, figures = figures, measure(load, size, arguments)
        except (AssertionError, EOFError, OSError, subprocess.SubprocessError) as error:
            print(label, f"FAILED: {error!r}", flush=True)
            return False
        print(label, *describe(load, figures, smaller), sep="  ", flush=True)
    return True


def main():
    by_name = {load.run.__name__: load for load in LOADS}
    parser = argparse.ArgumentParser(prog="python3 -m bench.loads", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="LOAD", help=", ".join(by_name))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every size")
    parser.add_argument("--cgroup", metavar="FOLDER", help="runs the brokers in this control group")
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(by_name):
        parser.error(f"there is no load named {min(unknown)}; --help lists them")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    ended = [report(by_name[name], arguments) for name in arguments.names or by_name]
    sys.exit(not all(ended))


if __name__ == "__main__":
    main()
