"""The limits on the whole broker's memory, disk and destinations."""

import pytest

from support.rest import subscription, topic
from support.waiting import until

MEBIBYTE = 2**20


def fill(broker, path, messages):
    """Sends until it is refused, and returns the refusal."""
    for _ in range(1000):
        answer = broker.request("POST", f"{path}/messages", messages)
        if answer.status >= 400:
            return answer.json
    raise AssertionError("it took everything")


@pytest.mark.only_on("sqlite", "postgresql")
def test_at_the_memory_limit_a_backlog_waits_while_other_destinations_go_on(start_broker):
    broker = start_broker("limits.memory_bytes=256KiB")

    refusal = fill(broker, "queues/deep", [{"body": "m"}] * 500)

    assert "limits.memory_bytes" in refusal.detail
    broker.send("shallow", "a")
    broker.purge("deep")
    broker.send("deep", "b")


def test_slow_subscriber_cannot_exhaust_memory(start_broker):
    broker = start_broker("limits.memory_bytes=256KiB")
    broker.consumer("/topic/news", prefetch=1)

    refusal = fill(broker, "topics/news", [{"body": "m", "persistent": False}] * 500)

    assert "limits.memory_bytes" in refusal.detail
    assert broker.call("GET", "broker").memory.used_bytes < 10 * MEBIBYTE  # with the cache


def test_at_the_disk_limit_producers_wait_and_consumers_can_still_drain(start_broker):
    broker = start_broker("limits.disk_bytes=4MiB")
    refusal = fill(broker, "queues/q", [{"body": "x" * 100_000}])
    assert (refusal.status, refusal.code) == (507, "disk_full")
    producer = broker.connect()
    waiting = producer.post("later", "m", persistent="true")

    broker.consumer("q", ack="auto").take(broker.show("q").depth or 1)

    producer.await_receipt(waiting)
    assert not broker.call("GET", "broker").disk.full


@pytest.mark.only_on("sqlite")
def test_sends_stop_short_of_a_full_disk(start_broker):
    broker = start_broker("limits.disk_free_bytes=900TiB")

    assert "limits.disk_free_bytes" in broker.try_send("q", "a").detail
    assert broker.create(subscription("news", "s")).depth == 0
    assert broker.exists(topic("news"))


@pytest.mark.only_on("sqlite")
def test_disk_space_returns_after_a_backlog_drains(broker):
    def on_disk():
        return sum(file.stat().st_size for file in broker.data.glob("*.db"))

    for _ in range(12):
        broker.send("q", *["x" * MEBIBYTE] * 8)
    broker.restart()
    assert on_disk() > 96 * MEBIBYTE

    broker.purge("q", permanent=True)

    until(lambda: on_disk() < 48 * MEBIBYTE)


def test_connection_past_the_limit_is_refused_until_another_has_gone(start_broker):
    broker = start_broker("limits.connections=2")
    first, _ = broker.connect(), broker.connect()

    with pytest.raises((AssertionError, EOFError, ConnectionError)):
        broker.connect()

    assert "limits.connections" in broker.log()
    first.disconnect()
    until(lambda: len(broker.items("connections")) == 1)
    broker.connect()
