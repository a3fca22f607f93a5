"""The trace, the trash and retention say how large they are, and when they gave way."""

import re

import pytest

from support.rest import grant
from support.waiting import until

BODY = "x" * 100_000


def history(broker):
    return broker.call("GET", "broker").history


def warnings(broker):
    found = broker.call("GET", "broker").warnings
    return {w.subject: w.detail for w in found if w.code == "history_gave_way"}


def fill(broker, count):
    """Puts that many large messages in the trash, and as many in retention."""
    broker.create("orders", retain_ms=3_600_000)
    broker.send("orders", *[BODY] * count)
    broker.purge("orders")
    broker.send("orders", *[BODY] * count)
    until(lambda: broker.consume("orders") == [])


def start_with_a_trace(start_broker):
    """A page of the trace counts once it is full, and a low bound makes the pages small."""
    broker = start_broker("trace.max_bytes=16KiB")
    broker.send("filler", *"x" * 1000)
    return broker


def test_each_part_has_its_size_and_only_for_those_who_see_everything(start_broker):
    broker = start_with_a_trace(start_broker)
    fill(broker, 2)

    parts = until(lambda: (found := history(broker)).trace.bytes and found)

    assert 200_000 <= parts.trash.bytes < 210_000 and 200_000 <= parts.retention.bytes < 210_000
    assert {(part.dropped_bytes, part.gave_way_at) for part in parts.values()} == {(0, None)}
    assert warnings(broker) == {}
    assert history(broker.add_user("vera", "viewer", grant("orders"))) is None


@pytest.mark.parametrize("part", ["trash", "retention"])
def test_part_at_its_bound_warns_with_the_setting(start_broker, part):
    broker = start_broker(f"{part}.max_bytes=1MiB")

    fill(broker, 12)

    usage = until(lambda: (found := history(broker)[part]).gave_way_at and found)
    assert usage.dropped_bytes >= 100_000
    assert list(warnings(broker)) == [part] and f"{part}.max_bytes" in warnings(broker)[part]
    assert warnings(broker)[part] in broker.cli("status")
    told = "older messages gave way" in broker.cli("message", "retained", "orders")
    assert told == (part == "retention")


def test_trace_at_its_bound_is_counted_but_is_no_warning(start_broker):
    broker = start_broker("trace.max_bytes=1KiB")

    until(lambda: broker.send("orders", *"x" * 500) and history(broker).trace.gave_way_at)

    assert history(broker).trace.dropped_bytes > 0
    assert warnings(broker) == {}


@pytest.mark.only_on("sqlite")
def test_giving_way_for_the_disk_is_warned_of_and_in_the_metrics(start_broker):
    broker = start_with_a_trace(start_broker)
    fill(broker, 2)

    broker.cli("config", "set", "limits.disk_free_bytes=1000TiB")

    until(lambda: len(warnings(broker)) == 3 and not any(p.bytes for p in history(broker).values()))
    assert all("free some disk space" in detail for detail in warnings(broker).values())
    metrics = broker.request("GET", "/metrics").raw.decode()
    samples = re.findall(
        r'^penstock_history_(\w+?)(?:_total)?\{part="(\w+)"\} (\d+)', metrics, re.M
    )
    parts = history(broker)
    assert len(samples) == 6
    assert all(parts[part][field] == int(value) for field, part, value in samples)


@pytest.mark.only_on("cluster")
def test_every_node_gives_the_figures_of_the_whole_cluster(start_broker):
    broker = start_broker()
    broker.cli("config", "set", "trash.max_bytes=1MiB")
    nodes = [broker, *broker.others]
    fill(broker, 12)

    def agreed():
        seen = [(history(node).trash, history(node).retention) for node in nodes]
        return seen[0][0].gave_way_at and seen == 3 * seen[:1]

    until(agreed)
    assert [list(warnings(node)) for node in nodes] == 3 * [["trash"]]
