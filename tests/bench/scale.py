"""Prints how the broker fares at depth, at one size and at ten times it. `make bench` runs it.

Arguments choose parts by name: backlog, depth, destinations, connections.
"""

import resource
import statistics
import sys
import time

from bench.measuring import fresh_broker, load, median_of, resident_mib, run_job, seconds_of, show
from support import openwire
from support.waiting import until

SMALL_BYTES = 32
SAMPLES = 2000
CACHE_MIB = 12


def file_mib(broker, pattern="penstock.db"):
    return sum(file.stat().st_size for file in broker.data.glob(pattern)) / 2**20


def first_delivery(broker):
    broker.start()
    consumer = broker.consumer("deep", prefetch=1)
    consumer.receive()
    consumer.disconnect()


def round_trip_seconds(client):
    """Times a persistent message on another queue, from its send to its delivery."""
    return seconds_of(lambda: (client.send("beside", "x"), client.receive()))


def p99_ms(times):
    return statistics.quantiles(times, n=100)[98] * 1000


def measure_jobs(broker, count, label):
    broker.create("aside")
    for action, destination, fields in [
        ("move", "deep", {"to": "aside", "auto_pause": True}),
        ("reprioritize", "aside", {"priority": 5}),
    ]:
        start = time.perf_counter()
        assert run_job(broker, destination, action, **fields).done == count
        rate = count / (time.perf_counter() - start)
        show(f"{action}, {label}", f"{rate:,.0f}/s", "aim: 200,000", rate >= 200_000)


def measure_latency_beside_a_move(broker):
    """Moves the backlog back and forth until there are enough samples. It ends in `deep`."""
    client = broker.consumer("beside", ack="auto")
    at_rest = p99_ms([round_trip_seconds(client) for _ in range(SAMPLES)])
    ends, times = ["aside", "deep"], []
    while len(times) < SAMPLES or ends[0] != "deep":
        job = broker.move(ends[0], to=ends[1], auto_pause=True, wait=0)
        while broker.job(job).state == "running":
            times += [round_trip_seconds(client) for _ in range(10)]
        ends.reverse()
    during = p99_ms(times)
    aim = f"{at_rest:.1f} ms at rest; aim: under 10 ms more"
    show("p99 on another queue during a move", f"{during:.1f} ms", aim, during < at_rest + 10)


def measure_browsing(broker, count):
    priority, first = map(int, broker.call("GET", "queues/deep/messages", limit=1).next.split("."))

    def page_ms(offset):
        def browse():
            page = broker.call("GET", "queues/deep/messages", cursor=f"{priority}.{first + offset}")
            assert len(page["items"]) == 100

        return median_of(lambda: seconds_of(browse)) * 1000

    slowest = max(map(page_ms, [0, count // 2, count - 200]))
    show("a page of a browse: first, middle or last", f"{slowest:.1f} ms", "aim: 50", slowest <= 50)


def measure_selector(broker):
    def find():
        broker.send("deep", "wanted", priority=0, properties={"wanted": True})
        consumer.ack(consumer.receive())

    consumer = broker.consumer("deep", selector="wanted")
    first = seconds_of(find)
    later_ms = median_of(lambda: seconds_of(find)) * 1000
    consumer.disconnect()
    show("a selector finds its message behind them all", f"{first:.2f} s")
    show("and then each later one", f"{later_ms:.1f} ms", "aim: no rescan", later_ms < 50)


def backlog(count):
    print(f"\n{count:,} waiting messages of 1 KiB")
    with fresh_broker() as broker:
        load(broker, "deep", count)
        memory = resident_mib(broker.process.pid)
        show("memory, resident", f"{memory:.1f} MiB", "aim: 48 MiB", memory <= 48)
        broker.kill()
        restart = seconds_of(lambda: first_delivery(broker))
        show("from a kill to the first delivery", f"{restart:.2f} s", "aim: 2 s", restart <= 2)
        measure_jobs(broker, count, "1 KiB bodies")
        measure_latency_beside_a_move(broker)
        measure_browsing(broker, count)
        measure_selector(broker)
        show(
            "memory at its peak since the kill",
            f"{resident_mib(broker.process.pid, 'VmHWM'):.1f} MiB",
        )

        full = file_mib(broker)
        run_job(broker, "deep", "purge", permanent=True)
        shrinking = seconds_of(lambda: until(lambda: file_mib(broker) < 16))
        show(
            f"after a purge, from {full:,.0f} MiB to {file_mib(broker):.0f} MiB",
            f"{shrinking:.1f} s",
        )
        show("and the WAL and commit log, kept for reuse", f"{file_mib(broker, '*.db-*'):.0f} MiB")
        show("and memory, resident", f"{resident_mib(broker.process.pid):.1f} MiB")


def depth(count):
    print(f"\n{count:,} waiting messages of {SMALL_BYTES} bytes")
    with fresh_broker() as broker:

        def rate():
            return median_of(lambda: load(broker, "deep", 300_000, consumers=1, size=SMALL_BYTES))

        empty, before = rate(), resident_mib(broker.process.pid)
        load(broker, "deep", count, window=5000, size=SMALL_BYTES)
        entry_bytes = (resident_mib(broker.process.pid) - before - CACHE_MIB) * 2**20 / count
        show(
            "memory for each, beyond the cache",
            f"{entry_bytes:.0f} B",
            "aim: 16",
            entry_bytes <= 16,
        )
        deep = rate()
        aim = f"{deep / empty:.0%} of {empty:,.0f} when empty; aim: 70%"
        show("sent and received", f"{deep:,.0f}/s", aim, deep >= 0.7 * empty)
        # With a backlog before it, the generator's consumer runs a little ahead of its producer.
        totals = broker.show("deep").totals
        measure_jobs(broker, totals.received - totals.acknowledged, "small bodies")


def destinations(count):
    print(f"\n{count:,} destinations")
    with fresh_broker() as broker:
        client = broker.connect()
        for first in range(0, count, 500):
            receipts = [
                client.post(f"queue.{n * 7919 % count}", "x") for n in range(first, first + 500)
            ]
            for receipt in receipts:
                client.await_receipt(receipt)

        def list_ms(sort):
            def ask():
                assert broker.call("GET", "destinations", sort=sort).total == count

            return median_of(lambda: seconds_of(ask)) * 1000

        slowest = max(map(list_ms, ["name", "-depth", "oldest_age_ms"]))
        show("a page of the list, in any order", f"{slowest:.1f} ms", "aim: 50", slowest <= 50)


def connections(count):
    print(f"\n{count:,} idle connections, each with a consumer")
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    for protocol, connect in [
        ("STOMP", lambda broker: broker.consumer("idle")),
        ("OpenWire", lambda broker: broker.open_wire().open().ask(openwire.open_consumer("idle"))),
    ]:
        with fresh_broker() as broker:
            connect(broker)
            before = resident_mib(broker.process.pid)
            for _ in range(count):
                connect(broker)
            each = (resident_mib(broker.process.pid) - before) * 1024 / count
            show(f"memory for each, {protocol}", f"{each:.1f} KiB", "aim: 16", each <= 16)


if __name__ == "__main__":
    sizes = {backlog: 100_000, depth: 1_000_000, destinations: 2000, connections: 1000}
    for part, size in sizes.items():
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part(size)
            part(10 * size)
