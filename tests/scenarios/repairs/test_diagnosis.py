"""The diagnosis of a destination whose messages are not moving."""

import pytest

from support.rest import subscription, topic
from support.waiting import until


@pytest.fixture
def broker(start_broker):
    return start_broker("attention.after_ms=1")


def attention(broker):
    return [(item.place.name, item.diagnosis.cause) for item in broker.items("attention")]


def unmatched(broker):
    diagnosis = broker.show("orders").diagnosis
    findings = filter(None, [diagnosis, diagnosis.also])
    return [each.messages for each in findings if each.cause == "no_selector_matches"]


def test_empty_queue_needs_no_attention(broker):
    assert broker.create("orders").diagnosis.sentence == "Nothing is waiting."
    assert attention(broker) == []


def test_paused_says_by_whom_and_why(broker):
    broker.send("orders", "a")
    broker.pause("orders", scope="consumers", reason="new release")

    found = broker.diagnosis("orders", "paused")

    assert found.sentence.startswith("admin paused it for consumers ")
    assert found.sentence.endswith(" ago: new release")
    assert (found.remedy, found.place.name, found.also) == ("resume", "orders", None)


def test_pause_of_something_larger_points_there_and_is_listed_once(broker):
    mine = subscription("news", "mine")
    broker.create(mine)
    broker.create("orders")
    broker.pause(topic("news"))
    broker.call("POST", "broker/pause")

    assert broker.diagnosis(mine, "paused").place == topic("news")
    assert "the whole broker" in broker.diagnosis("orders", "paused").sentence
    assert attention(broker) == [("news", "paused")]


def test_no_consumer_needs_attention_only_after_the_stated_time(start_broker):
    broker = start_broker()
    broker.send("orders", "a", "b")

    found = broker.diagnosis("orders", "no_consumer")
    assert (found.messages, found.attention, attention(broker)) == (2, False, [])

    broker.call("PATCH", "settings", {"attention.after_ms": 1})
    until(lambda: attention(broker) == [("orders", "no_consumer")])


def test_no_selector_matches(broker):
    broker.send("orders", "a", "b", properties={"region": "north"})
    broker.consumer("orders", selector="region = 'east'")

    assert broker.diagnosis("orders", "no_selector_matches").messages == 2

    broker.consumer("orders", ack="auto")
    broker.diagnosis("orders", "empty")


def test_what_no_selector_matches_is_named_while_a_consumer_is_busy_with_others(start_broker):
    broker = start_broker()
    broker.send("orders", "a", "b", "c", properties={"region": "west"})
    broker.send("orders", *"defgh", properties={"region": "east"})
    consumer = broker.consumer("orders", selector="region = 'east'", prefetch=1)
    consumer.ack(consumer.receive())
    consumer.receive()

    assert unmatched(broker) == [3]

    broker.consumer("orders", selector="region = 'west'", prefetch=1).receive()
    assert unmatched(broker) == []


def test_the_count_of_unmatched_messages_follows_priorities_and_deletions_at_depth(broker):
    for priority, count in [(7, 70), (4, 4200)]:
        bodies = map(str, range(count))
        broker.send("orders", *bodies, priority=priority, properties={"region": "west"})
    broker.send("orders", *"abc", properties={"region": "east"})
    broker.consumer("orders", selector="region = 'east'", prefetch=1).receive()

    until(lambda: broker.diagnosis("orders", "unacknowledged").also)
    assert unmatched(broker) == [4270]

    broker.run_job("orders", "purge", filter={"selector": "region = 'west'", "limit": 4200})
    assert unmatched(broker) == [70]


def test_consumer_that_does_not_acknowledge_is_named_with_how_long(broker):
    broker.send("orders", "a", "b", "c")
    broker.consumer("orders", prefetch=2).take(2)
    (connection,) = broker.items("connections")

    found = broker.diagnosis("orders", "unacknowledged")

    assert (found.connection, found.peer, found.messages) == (connection.id, connection.peer, 2)
    until(lambda: broker.show("orders").diagnosis.for_ms > found.for_ms)
    assert broker.call("GET", f"connections/{connection.id}").consumers[0].oldest_in_flight_ms > 0
    broker.call("DELETE", f"connections/{found.connection}")
    broker.diagnosis("orders", "no_consumer")


def test_open_transaction(broker):
    broker.send("orders", "a")
    consumer = broker.consumer("orders")
    consumer.begin("t")
    consumer.ack(consumer.receive(), transaction="t")

    assert "without committing" in broker.diagnosis("orders", "open_transaction").sentence


def test_redelivery_delay_says_until_when_and_deliver_ends_it(broker):
    broker.create("orders", redelivery_delay_ms=600_000)
    broker.send("orders", "a")
    consumer = broker.consumer("orders")
    consumer.nack(consumer.receive())

    found = broker.diagnosis("orders", "redelivery_delay")

    assert (found.until, found.attention) == (broker.messages("orders")[0].deliver_at, True)
    assert broker.run_job("orders", found.remedy).done == 1
    assert consumer.receive().count == 2


def test_ordered_queue_is_diagnosed_by_the_delay_of_its_first_message(broker):
    broker.create("orders", ordered=True, redelivery_delay_ms=600_000)
    broker.send("orders", "a", "b")
    consumer = broker.consumer("orders")
    consumer.nack(consumer.receive())

    assert broker.diagnosis("orders", "redelivery_delay").messages == 1


def test_scheduled_messages_are_explained_and_need_no_attention(broker):
    broker.send("orders", "a", delay_ms=600_000)

    assert not broker.diagnosis("orders", "scheduled").attention


def test_prepared_branch_that_is_never_decided_is_named_and_an_operator_can_end_it(broker):
    broker.open_wire().open().prepare_send("orders")
    broker.crash()

    found = broker.diagnosis("orders", "prepared_transaction")
    broker.call("POST", f"transactions/{found.transaction}/commit")

    assert found.messages == 1
    assert broker.diagnosis("orders", "no_consumer").messages == 1


def test_full_also_says_why_nothing_leaves(broker):
    broker.create("orders", max_messages=2)
    broker.send("orders", "a", "b")

    found = broker.diagnosis("orders", "full")

    assert (found.limit, found.limit_value, found.also.cause) == ("max_messages", 2, "no_consumer")


def test_queue_that_evicts_is_never_full(broker):
    broker.create("orders", max_messages=1, limit_behavior="remove_oldest")
    broker.send("orders", "a")

    assert broker.diagnosis("orders", "no_consumer").also is None


@pytest.mark.only_on("sqlite")
def test_disk_low_is_pointed_out_where_a_send_waits_and_a_live_setting_cures_it(broker):
    broker.create("orders")
    broker.create("quiet")
    broker.call("PATCH", "settings", {"limits.disk_bytes": "1 KiB"})
    producer = broker.connect()
    receipt = producer.post("orders", "a")

    until(lambda: attention(broker) == [("orders", "disk_low")])
    assert not broker.diagnosis("quiet", "disk_low").attention

    broker.call("PATCH", "settings", {"limits.disk_bytes": None})
    producer.await_receipt(receipt)


@pytest.mark.only_on("sqlite", "postgresql")
def test_memory_low(broker):
    broker.send("orders", *["m"] * 100)
    broker.call("PATCH", "settings", {"limits.memory_bytes": 1000})
    broker.connect().post("orders", "a")

    assert broker.diagnosis("orders", "memory_low").remedy == "free_memory"


def test_move_that_holds_it_is_named(broker):
    broker.send("orders", *"abcdefgh")
    broker.create("other")
    job = broker.start_slow_move("orders", "other", auto_pause=True)

    assert broker.diagnosis("other", "held_by_move").job == job.id


def test_topic_answers_for_the_subscription_that_is_worst_off(broker):
    for name in ["a", "b"]:
        broker.create(subscription("news", name))
    broker.send(topic("news"), "m")
    broker.pause(subscription("news", "b"))

    assert broker.diagnosis(topic("news"), "paused").place == subscription("news", "b")
    until(lambda: attention(broker) == [("news", "paused"), ("news", "no_consumer")])


def test_attention_puts_the_most_urgent_first_across_pages(broker):
    broker.send("lonely", "a")
    broker.dead_letter("failing", "a")
    broker.create("tight", max_messages=1)
    broker.send("tight", "a")
    broker.create("stopped")
    broker.pause("stopped")

    assert [item.place.name for item in broker.items("attention", limit=1)] == [
        "tight",
        "stopped",
        "lonely",
        "DLQ",
    ]


def test_rates_trend_and_history_follow_the_traffic(broker):
    broker.send("orders", *"abcde")
    assert broker.show("orders").drain_ms is None
    broker.end_lease("orders", broker.receive("orders", limit=2))

    shown = broker.show("orders")

    assert shown.rates["in"] > shown.rates.out > 0
    assert shown.trend[-1] == 3
    for path in ["queues/orders", "broker"]:
        for span, step_ms in [("minutes", 5000), ("hour", 30_000), ("day", 600_000)]:
            history = broker.call("GET", f"{path}/history", span=span)
            assert (history.step_ms, history.depth[-1]) == (step_ms, 3)


def test_time_to_drain_comes_from_the_net_rate(broker):
    broker.send("orders", *"abcd")
    broker.crash()  # which forgets the rate of those sends
    broker.end_lease("orders", broker.receive("orders"))

    shown = broker.show("orders")

    assert shown.drain_ms == pytest.approx(3 / shown.rates.out * 1000, rel=0.3)
