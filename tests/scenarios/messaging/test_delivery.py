"""The order of delivery, acknowledgement, redelivery, delay and expiry."""

import time

import pytest

from support.rest import subscription, topic
from support.stomp_client import texts
from support.waiting import until

HOUR_MS = 3_600_000


def now_ms():
    return int(time.time() * 1000)


def fill(broker, name, count, **fields):
    for start in range(0, count, 10_000):
        broker.send(name, *map(str, range(start, min(start + 10_000, count))), **fields)


def test_higher_priority_first_then_arrival_order(broker):
    producer = broker.connect()
    for body, priority in [("4a", None), ("0", 0), ("9", 9), ("4b", 4), ("5", 5)]:
        producer.send("orders", body, priority=priority)

    assert texts(broker.consumer("orders").take(5)) == ["9", "5", "4a", "4b", "0"]


def test_priority_holds_across_the_whole_queue_at_any_depth(start_broker):
    broker = start_broker("memory.cache_bytes=64KiB")
    fill(broker, "orders", 50_000)

    broker.send("orders", "urgent", priority=9)

    assert texts(broker.consumer("orders", prefetch=2).take(2)) == ["urgent", "0"]


def test_matching_message_is_found_however_many_stand_before_it(start_broker):
    broker = start_broker("memory.cache_bytes=64KiB")
    fill(broker, "orders", 20_000)

    broker.send("orders", "needle", properties={"wanted": True})

    assert broker.consumer("orders", selector="wanted").receive().text == "needle"


def test_message_that_comes_back_takes_its_old_place(broker):
    broker.send("orders", "a", "b", "c")
    consumer = broker.consumer("orders", prefetch=1)

    consumer.nack(consumer.receive())

    assert consumer.receive().text == "a"


def test_depth_is_the_sum_of_the_five_states(broker):
    consumer = broker.fill_every_state("orders")
    consumer.send("orders", "f", transaction="open")

    shown = broker.show("orders")

    assert shown.counts == {"ready": 1, "scheduled": 1, "in_flight": 1, "retrying": 1, "held": 1}
    assert (shown.depth, shown.uncommitted) == (5, 1)
    assert shown.bytes == len("".join(shown.counts))
    assert (shown.consumers, shown.producers) == (1, 1)


def test_non_persistent_message_spills_to_disk_and_is_gone_after_a_restart(start_broker):
    broker = start_broker("memory.cache_bytes=16KiB")
    fill(broker, "orders", 2000, persistent=False)
    broker.send("orders", "persistent")

    assert broker.bodies("orders") == [*map(str, range(2000)), "persistent"]
    assert texts(broker.consumer("orders").take(1000)) == [*map(str, range(1000))]
    broker.crash()
    assert broker.bodies("orders") == ["persistent"]


def test_acknowledging_runs_of_messages_together_leaves_those_between_them(broker):
    broker.send("orders", *"abcdefghij")
    consumer = broker.consumer("orders")
    taken = {message.text: message for message in consumer.take(10)}

    consumer.begin("t")
    consumer.ack(*map(taken.get, "ihabcej"), transaction="t")
    consumer.commit("t")
    broker.crash()

    assert broker.bodies("orders") == [*"dfg"]


def test_auto_acknowledgement_settles_a_message_as_it_is_sent(broker):
    broker.send("orders", "a")

    broker.consumer("orders", ack="auto").receive()

    assert broker.show("orders").depth == 0


def test_no_acknowledge_on_the_destination_settles_whatever_the_consumer_asked(broker):
    broker.create("orders", no_acknowledge=True)
    broker.send("orders", "a")
    consumer = broker.consumer("orders")
    message = consumer.receive()

    assert broker.show("orders").depth == 0
    consumer.ack(message)


@pytest.mark.parametrize(("mode", "left"), [("client", ["c"]), ("client-individual", ["a", "c"])])
def test_client_acknowledgement_is_cumulative_and_individual_is_not(broker, mode, left):
    broker.send("orders", "a", "b", "c")
    consumer = broker.consumer("orders", ack=mode)

    consumer.ack(consumer.take(3)[1])

    broker.crash()
    assert broker.bodies("orders") == left


@pytest.mark.parametrize("header", ["activemq.prefetchSize", "prefetch-count"])
def test_prefetch_bounds_what_a_consumer_holds(broker, header):
    broker.send("orders", "a", "b", "c")
    consumer = broker.consumer("orders", headers={header: 2})

    first, _ = consumer.drain()
    consumer.ack(first)

    assert consumer.receive().text == "c"


def test_bad_selector_is_refused_at_once_with_its_position(broker):
    assert "14" in broker.connect().try_subscribe("orders", selector="region = 'a' 'b'").text
    broker.create("orders")
    refusal = broker.try_call("GET", "queues/orders/messages", selector="region = 'a' 'b'")
    assert (refusal.status, refusal.code, refusal.position) == (400, "bad_selector", 14)


@pytest.mark.parametrize("header", ["AMQ_SCHEDULED_DELAY", "PenstockDeliveryTime"])
def test_delivery_time_holds_a_message_in_scheduled_across_restarts(broker, header):
    since_ms = 0 if header == "AMQ_SCHEDULED_DELAY" else now_ms()
    producer = broker.connect()
    producer.send("orders", "late", headers={header: since_ms + HOUR_MS})
    producer.send("orders", "soon", headers={header: since_ms + 200})

    broker.crash()

    assert broker.consumer("orders").receive().text == "soon"
    assert broker.bodies("orders", states="scheduled") == ["late"]


def test_expired_message_leaves_on_time_from_the_middle_of_a_paused_queue(broker):
    broker.send("orders", "a")
    broker.pause("orders", scope="consumers")
    broker.connect().send("orders", "b", expires=now_ms() + 100)
    broker.send("orders", "c")

    until(lambda: broker.bodies("orders") == ["a", "c"])

    [dead] = broker.messages("DLQ")
    assert (dead.body, dead.kind, dead.expires_at) == ("b", "expired", None)


def test_expired_message_is_never_delivered_and_every_discard_is_counted(broker):
    broker.create("orders", dead_letter_expired=False)
    consumer = broker.consumer("orders")

    consumer.send("orders", "stale", expires=1)

    assert consumer.drain() == []
    totals = broker.show("orders").totals
    assert (totals.expired, totals.discarded, broker.exists("DLQ")) == (1, 1, False)


def test_failed_delivery_returns_flagged_and_its_count_survives_a_restart(broker):
    broker.send("orders", "a")
    consumer = broker.consumer("orders")
    first = consumer.receive()
    consumer.nack(first)
    second = consumer.receive()
    consumer.nack(second)

    broker.crash()

    third = broker.consumer("orders").receive()
    seen = [(message.redelivered, message.count) for message in (first, second, third)]
    assert seen == [(False, 1), (True, 2), (True, 3)]


def test_consumer_may_ask_for_its_own_delay(broker):
    broker.send("orders", "a")
    consumer = broker.consumer("orders", headers={"penstock.redeliveryDelay": HOUR_MS})

    consumer.nack(consumer.receive())

    broker.crash()
    assert broker.show("orders").counts.retrying == 1


def test_prefetched_neighbours_of_a_poison_message_are_never_dead_lettered_for_it(broker):
    broker.create("orders", max_redeliveries=2)
    broker.send("orders", "poison", *"n" * 99)

    for _ in range(3):
        consumer = broker.consumer("orders")
        consumer.take(100)
        consumer.vanish()
        until(lambda: not broker.show("orders").consumers)

    assert broker.bodies("DLQ") == ["poison"]
    left = broker.messages("orders")
    assert [(message.redelivered, message.delivery_count) for message in left] == [(True, 0)] * 99


def test_after_a_crash_what_may_have_been_dispatched_is_flagged_with_no_failure(broker):
    broker.send("orders", "dispatched")
    broker.send("untouched", "waiting")
    broker.consumer("orders").receive()

    broker.crash()

    message = broker.consumer("orders").receive()
    assert (message.redelivered, message.count) == (True, 1)
    assert not broker.consumer("untouched").receive().redelivered


def test_dead_letter_keeps_its_id_and_carries_origin_kind_cause_and_time(start_broker):
    broker = start_broker("destinations.auto_create=false")
    broker.create(topic("news"), max_redeliveries=0, dead_letter_queue="morgue")
    consumer = broker.consumer("/topic/news", durable="mine")
    [sent_id] = broker.send(topic("news"), "a", ttl_ms=HOUR_MS)

    consumer.nack(consumer.receive())

    broker.crash()
    [dead] = broker.messages("morgue")
    assert (dead.id, dead.kind, dead.expires_at) == (sent_id, "undeliverable", None)
    assert dead.origin == subscription("news", "mine")
    assert "NACK" in dead.cause
    assert dead.dead_lettered_at >= dead.sent_at


def test_dead_letters_enter_a_full_paused_queue_and_no_redelivery_limit_applies_there(broker):
    broker.create("DLQ", max_messages=1, max_redeliveries=0)
    broker.pause("DLQ")
    broker.send("orders", "a", "b", ttl_ms=1)
    until(lambda: broker.show("DLQ").depth == 2)
    broker.resume("DLQ")
    consumer = broker.consumer("DLQ", prefetch=1)

    for _ in range(3):
        consumer.nack(consumer.receive())

    assert broker.bodies("DLQ") == ["a", "b"]


def test_message_is_discarded_when_the_dead_letter_queue_is_null(broker):
    broker.create("orders", max_redeliveries=0, dead_letter_queue=None)
    broker.send("orders", "a")
    consumer = broker.consumer("orders")

    consumer.nack(consumer.receive())

    assert (broker.show("orders").depth, broker.show("orders").totals.discarded) == (0, 1)


def test_browsing_reaches_message_5000_and_flags_none(broker):
    fill(broker, "orders", 5000)

    assert broker.bodies("orders")[-1] == "4999"

    assert not broker.consumer("orders", prefetch=1).receive().redelivered


def test_counts_stay_exact_as_messages_expire_while_acknowledged_purged_or_moved(broker):
    def shown(queue):
        state = broker.show(queue)
        assert min(state.counts.values()) >= 0
        assert sum(state.counts.values()) == state.depth == state.bytes
        return state

    def depth():
        return sum(shown(queue).depth for queue in ["acknowledged", "purged", "moved", "target"])

    broker.create("target")
    broker.create("DLQ")
    consumer = broker.consumer("acknowledged")
    messages = [{"body": "m", "ttl_ms": 1 + n * 3} for n in range(200)]
    for queue in ["acknowledged", "purged", "moved"]:
        broker.call("POST", f"queues/{queue}/messages", messages)

    purge = broker.purge("purged", wait=0, rate=200)
    move = broker.move("moved", "target", wait=0, rate=200, auto_pause=True)
    acknowledged = 0
    while depth():
        for message in consumer.drain():
            consumer.ack(message)
            acknowledged += 1

    assert broker.finish(move).state == "done"
    assert acknowledged + broker.finish(purge).done + shown("DLQ").depth == 3 * len(messages)


@pytest.mark.parametrize("selector", ["missing = 1", "word > 0", "NOT missing", "NOT missing = 1"])
def test_selector_on_an_unknown_property_or_across_types_matches_nothing(broker, selector):
    broker.send("orders", "a", properties={"word": "one"})

    assert broker.consumer("orders", selector=selector).drain() == []
