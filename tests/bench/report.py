"""Prints the broker's speed beside the disk's own limit. `make bench` runs it."""

import os
import tempfile
import time

from bench.measuring import BODY_BYTES, RUNS, fresh_broker, load, median_of, resident_mib, show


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


def messages_per_second(broker, count, window, persistence, mode):
    def measure():
        rate = load(broker, "bench", count, window, persistence, mode)
        assert broker.purge("bench").done == (count if mode == "send" else 0)
        return rate

    return median_of(measure)


def main():
    with fresh_broker() as broker:
        print(f"{BODY_BYTES} byte messages over STOMP on loopback; the median of {RUNS} runs.\n")
        broker.call("GET", "broker")
        idle = resident_mib(broker, "VmRSS")
        show("idle memory, resident", f"{idle:.1f} MiB", "aim: under 15 MiB", idle < 15)
        syncs = median_of(lambda: syncs_per_second(broker.home))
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
        show("peak memory in all of this, resident", f"{resident_mib(broker, 'VmHWM'):.1f} MiB")


if __name__ == "__main__":
    main()
