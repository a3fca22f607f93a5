"""The trace, the trash and retention keep to their bounds, and give way before a send is held."""

import pytest

from support.waiting import until

KIBIBYTE = 1024
HOUR_MS = 3_600_000


def usage(broker, part):
    return broker.call("GET", "broker").history[part]


def test_the_trace_forgets_its_oldest_events_at_its_size(start_broker):
    broker = start_broker("trace.max_bytes=16 KiB")
    for number in range(40):
        broker.send("orders", *[""] * 50, correlation_id=f"batch-{number}")

    until(lambda: broker.trace("batch-0") == [])

    assert len(broker.trace("batch-39")) == 50
    until(lambda: usage(broker, "trace").bytes <= 16 * KIBIBYTE)
    assert broker.call("GET", "trace", id="x").since > broker.messages("orders")[0].arrived_at


def test_all_three_end_at_their_age_also_after_a_crash(start_broker):
    broker = start_broker("trace.max_age_ms=1500", "trash.max_age_ms=1500")
    broker.create("orders", retain_ms=1500)
    broker.send("orders", "consumed", "purged", correlation_id="c")
    broker.consume("orders", limit=1)
    broker.purge("orders")

    broker.crash()

    until(lambda: not broker.trace("c") + broker.items("trash") + broker.retained("orders"))
    until(lambda: usage(broker, "trash").bytes == usage(broker, "retention").bytes == 0)


def test_the_oldest_of_the_trash_gives_way_and_the_rest_is_restored(start_broker):
    broker = start_broker("trash.max_bytes=60 KiB")
    ids = broker.send("orders", *["x" * KIBIBYTE] * 100)
    purge = broker.purge("orders")

    until(lambda: usage(broker, "trash").bytes <= 60 * KIBIBYTE)

    (item,) = broker.items("trash")
    assert item.dropped + item.messages == 100 and 40 < item.messages < 60 and item.gave_way_at
    assert "trash.max_bytes" in broker.all_logs()
    assert broker.undo(purge).skipped == {"dropped": item.dropped}
    assert [message.id for message in broker.messages("orders")] == ids[item.dropped :]


def test_what_is_retained_outlasts_its_attribute_but_not_a_shorter_time(broker):
    broker.create("orders", retain_ms=HOUR_MS)
    broker.send("orders", "a")
    broker.consume("orders")

    broker.configure("orders", retain_ms=None)
    broker.restart()
    assert len(broker.retained("orders")) == 1

    broker.configure("orders", retain_ms=1)
    until(lambda: usage(broker, "retention").bytes == 0)


@pytest.mark.only_on("sqlite", "postgresql")
def test_no_send_is_held_for_what_is_only_kept(start_broker):
    broker = start_broker("limits.disk_bytes=16 MiB")
    broker.create("orders", retain_ms=HOUR_MS)
    body = "x" * 64 * KIBIBYTE

    for number in range(40):
        broker.send("orders", *[body] * 16, correlation_id=str(number))
        (broker.consume if number % 2 else broker.purge)("orders")

    until(lambda: usage(broker, "trash").bytes + usage(broker, "retention").bytes < 16 << 20)
    assert broker.retained("orders", max_body_bytes=0)[-1].correlation_id == "39"
    assert broker.call("GET", "queues/orders/retention").dropped
    assert "gives way" in broker.log()


def test_an_auto_created_queue_stays_while_it_retains(start_broker):
    broker = start_broker("destinations.idle_ms=100")
    broker.call("PUT", "policies/kept", {"retain_ms": HOUR_MS})
    for name in ("kept", "plain"):
        broker.send(name, "a")
        broker.consume(name)

    until(lambda: not broker.exists("plain"))

    assert len(broker.retained("kept")) == 1
