"""Prints the broker's speed and memory beside the disk's own limit. `make bench` runs it.

The data goes under build/, so the disk that is measured is the one with the checkout.
"""

import os
import pathlib
import re
import statistics
import subprocess
import tempfile
import time

from support.broker import ROOT, Broker
from support.rest import PASSWORD

RUNS = 3
BODY_BYTES = 1024
MOVED = 100_000


def median_of(measure):
    """After one run to warm up."""
    return statistics.median([measure() for _ in range(1 + RUNS)][1:])


def syncs_per_second(directory):
    """Overwrites a page and syncs it, which is the least that a commit can do."""
    count = 2000
    with tempfile.TemporaryFile(dir=directory, buffering=0) as file:
        file.write(bytes(4096 * count))
        os.fsync(file.fileno())
        start = time.perf_counter()
        for page in range(count):
            os.pwrite(file.fileno(), b"x" * 4096, page * 4096)
            os.fdatasync(file.fileno())
        return count / (time.perf_counter() - start)


def load(broker, queue, count, window, persistence, mode):
    words = [broker.port, PASSWORD, queue, count, BODY_BYTES, window, persistence, mode]
    return float(subprocess.check_output([ROOT / "build/stomp-load", *map(str, words)]))


def messages_per_second(broker, count, window, persistence, mode):
    def measure():
        rate = load(broker, "bench", count, window, persistence, mode)
        assert broker.purge("bench").done == (count if mode == "send" else 0)
        return rate

    return median_of(measure)


def move_seconds(broker):
    ends = ["left", "right"]
    broker.create("right")
    load(broker, "left", MOVED, 1000, "persistent", "send")

    def measure():
        start = time.perf_counter()
        assert broker.move(ends[0], to=ends[1], auto_pause=True).done == MOVED
        ends.reverse()
        return time.perf_counter() - start

    return median_of(measure)


def resident_mib(broker, field):
    status = pathlib.Path(f"/proc/{broker.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def show(what, figure, aim="", met=True):
    print(f"{what:<46}{figure:>14}   {aim}{'' if met else '  MISSED'}".rstrip(), flush=True)


def main():
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as home, Broker(home) as broker:
        print(f"{BODY_BYTES} byte messages over STOMP on loopback; the median of {RUNS} runs.\n")
        broker.call("GET", "broker")
        idle = resident_mib(broker, "VmRSS")
        show("idle memory, resident", f"{idle:.1f} MiB", "aim: under 15 MiB", idle < 15)
        syncs = median_of(lambda: syncs_per_second(home))
        show("the disk's own syncs", f"{syncs:,.0f}/s")
        for what, count, window, aim in [
            ("one at a time", 4000, 1, 1 / 3),
            ("pipelined", 100_000, 1000, 5),
        ]:
            rate = messages_per_second(broker, count, window, "persistent", "send")
            verdict = f"{rate / syncs:.2f} x syncs; aim: {aim:.2f}"
            show(
                f"persistent sends with receipts, {what}",
                f"{rate:,.0f}/s",
                verdict,
                rate >= aim * syncs,
            )
        for what, count, persistence in [
            ("persistent", 100_000, "persistent"),
            ("non-persistent", 500_000, "transient"),
        ]:
            rate = messages_per_second(broker, count, 1000, persistence, "both")
            show(f"{what}, end to end", f"{rate:,.0f}/s")
        show(f"move of {MOVED:,} messages", f"{move_seconds(broker):.2f} s")
        show("peak memory in all of this, resident", f"{resident_mib(broker, 'VmHWM'):.1f} MiB")


if __name__ == "__main__":
    main()
