"""Prints what the trace, the trash and retention cost. `make bench` runs it.

Arguments choose parts by name: rates, lookups, undo.
"""

import contextlib
import statistics
import sys
import threading

from bench.loads.trial import metric
from bench.measuring import fresh_broker, load, median_of, resident_mib, run_job, seconds_of, show
from support.waiting import until

PIPELINED = 1_000_000
ROUNDS = 5
CHUNK = 10_000
HOUR_MS = 3_600_000


def pipelined(settings, attributes, headers):
    with fresh_broker() as broker:
        broker.call("PATCH", "settings", settings)
        broker.create("q", **attributes)
        load(broker, "q", PIPELINED // 5, consumers=1, headers=headers)
        return load(broker, "q", PIPELINED, consumers=1, headers=headers)


def rates():
    """Takes the cases in turns, since the machine's speed drifts."""
    on, off = {"trace.max_bytes": 2**30}, {"trace.max_bytes": 0}
    ids = ["correlation-id:ID:checkout-7-41235-1767139200000-1:1:1:1:700001"]
    for label, headers, cases in [
        (
            "",
            [],
            [
                ("trace", on, {}, 0.9),
                ("trace and retain_ms", on, {"retain_ms": HOUR_MS}, 0.7),
                ("same, pruning as it goes", on, {"retain_ms": 1000}, 0.7),
            ],
        ),
        (", each with an id of 48 bytes", ids, [("trace", on, {}, 0.9)]),
    ]:
        print(f"\nPipelined messages of 1 KiB{label}")
        runs = [(off, {}), *[case[1:3] for case in cases]]
        rounds = [[pipelined(*run, headers) for run in runs] for _ in range(ROUNDS)]
        plain, *others = map(statistics.median, zip(*rounds, strict=True))
        show("without the trace", f"{plain:,.0f}/s")
        for (name, _, _, aim), rate in zip(cases, others, strict=True):
            share = rate / plain
            show(f"with the {name}", f"{rate:,.0f}/s", f"{share:.0%}; aim: {aim:.0%}", share >= aim)


def order_id(number):
    return b"ID:checkout-7-41235-1767139200000-1:1:1:1:%d" % number


def discard_input(client):
    with contextlib.suppress(OSError):
        while client.socket.recv(2**20):
            continue


def send_orders(broker, numbers):
    """Sends messages that each have an id of their own, to a consumer that keeps up."""
    producer = broker.connect()
    frame = b"SEND\ndestination:/queue/orders\npersistent:true\ncorrelation-id:%s\n\nx\0"
    for first in numbers[::CHUNK]:
        producer.socket.sendall(b"".join(frame % order_id(n) for n in range(first, first + CHUNK)))
        producer.send("beside", "x", persistent="false")
        until(lambda: broker.show("orders").depth <= CHUNK)
    until(lambda: broker.show("orders").depth == 0)


def longest_turn_ms(broker):
    return metric(broker.request("GET", "/metrics").raw.decode(), "longest_turn_seconds") * 1000


def lookups(count):
    print(f"\n{count:,} traced messages")
    with fresh_broker() as broker:
        broker.create("beside", max_messages=1, limit_behavior="remove_oldest")
        consumer = broker.consumer("orders", ack="auto")
        consumer.socket.settimeout(None)
        threading.Thread(target=discard_input, args=[consumer], daemon=True).start()
        send_orders(broker, range(count, count + 100_000))
        before = resident_mib(broker.process.pid)
        send_orders(broker, range(count))
        growth = resident_mib(broker.process.pid) - before
        show("resident memory that they added", f"{growth:.1f} MiB", "aim: 32", growth < 32)
        stored = broker.call("GET", "broker").history.trace.bytes
        show("room in the store, for each", f"{stored / (count + 100_000):.0f} B")
        broker.restart()

        def lookup_ms(wanted, events):
            def look_up():
                assert len(broker.trace(wanted)) == events

            return median_of(lambda: seconds_of(look_up)) * 1000

        ids = [order_id(number).decode() for number in (0, count // 2, count - 1)]
        cases = [*((each, 3) for each in ids), (broker.trace(ids[1])[0].id, 3), ("absent", 0)]
        slowest = max(lookup_ms(*case) for case in cases)
        show("the slowest look-up", f"{slowest:.0f} ms", "aim: 200", slowest <= 200)
        turn = longest_turn_ms(broker)
        show("the longest turn meanwhile", f"{turn:.1f} ms", "aim: 20", turn <= 20)
        show("resident memory after those", f"{resident_mib(broker.process.pid):.1f} MiB")


def undo(count):
    print(f"\n{count:,} waiting messages of 1 KiB")
    with fresh_broker() as broker:
        load(broker, "deep", count)
        broker.create("aside")

        def restore():
            job = broker.restore(broker.items("trash")[0], wait=50)
            assert (job.state, job.done) == ("done", count)

        def take_round(source, target):
            move = {"to": target, "auto_pause": True}
            return [
                seconds_of(lambda: run_job(broker, source, "move", **move)),
                seconds_of(lambda: run_job(broker, target, "purge")),
                seconds_of(restore),
            ]

        ends = ["deep", "aside"]
        rounds = [take_round(*each) for each in (ends, ends[::-1], ends)]
        move, purge, undone = map(statistics.median, zip(*rounds, strict=True))
        show("moving them", f"{move:.2f} s")
        show("purging them into the trash", f"{purge:.2f} s")
        show("undoing that", f"{undone:.2f} s", "aim: as fast as moving", undone <= move)


if __name__ == "__main__":
    parts = sys.argv[1:] or ["rates", "lookups", "undo"]
    if "rates" in parts:
        rates()
    for part, size in {lookups: 1_000_000, undo: 100_000}.items():
        if part.__name__ in parts:
            part(size)
            part(10 * size)
