"""Moving messages between destinations."""

import datetime

import pytest

from support.rest import destination_ref, subscription, topic
from support.stomp_client import texts
from support.waiting import until

HOUR_MS = 3_600_000
MANY = [str(number) for number in range(100)]


@pytest.fixture(autouse=True)
def _two_queues(broker):
    broker.create("orders")
    broker.create("retry")


@pytest.mark.parametrize("half_paused", ["orders", "retry"])
@pytest.mark.parametrize("scope", ["producers", "consumers"])
def test_move_needs_both_ends_fully_paused(broker, half_paused, scope):
    broker.send("orders", "a", "b")
    broker.pause("orders", "retry")
    broker.resume(half_paused)
    broker.pause(half_paused, scope=scope)

    refusal = broker.try_move("orders", to="retry")

    assert (refusal.status, refusal.code) == (409, "not_paused")
    assert f'"{half_paused}" is {scope}_paused' in refusal.detail
    assert broker.bodies("orders") == ["a", "b"]


def test_operators_pause_outlasts_the_move(broker):
    broker.send("orders", "a")
    broker.pause("orders", "retry")

    job = broker.move("orders", to="retry")

    assert (job.state, job.matched, job.done, job.skipped) == ("done", 1, 1, {})
    assert broker.show("orders").state == broker.show("retry").state == "paused"


def test_subscriptions_own_pause_is_enough(broker):
    source = subscription("news", "slow")
    broker.create(source)
    broker.send(topic("news"), "a")
    broker.pause("retry")
    assert broker.try_move(source, to="retry").code == "not_paused"
    broker.pause(source)

    broker.move(source, to="retry")

    assert broker.bodies("retry") == ["a"]
    assert broker.show(topic("news")).state == "running"


def test_auto_pause_holds_both_ends_until_the_job_ends_even_across_a_crash(broker):
    broker.send("orders", *MANY)
    job = broker.start_slow_move("orders", to="retry", auto_pause=True)

    broker.crash()

    consumer = broker.consumer("retry")
    assert broker.show("orders").state == broker.show("retry").state == "paused"
    assert broker.try_send("retry", "x").code == "paused"
    assert consumer.drain() == []
    broker.cancel(job)
    assert broker.show("orders").state == broker.show("retry").state == "running"
    assert consumer.receive().text == "0"


def test_auto_pause_never_overwrites_the_operators_state(broker):
    broker.send("orders", *MANY)
    broker.pause("orders", scope="consumers", reason="mine")
    before = broker.show("orders").pause
    job = broker.start_slow_move("orders", to="retry", auto_pause=True)
    broker.pause("retry", scope="producers")

    broker.cancel(job)

    assert broker.show("orders").pause == before
    assert broker.show("orders").state == "consumers_paused"
    assert broker.show("retry").state == "producers_paused"


@pytest.mark.parametrize("end", ["orders", "retry"])
def test_resuming_or_deleting_either_end_during_a_move_gets_busy(broker, end):
    broker.send("orders", *MANY)
    broker.pause("orders", "retry")
    broker.start_slow_move("orders", to="retry")

    assert broker.try_call("POST", f"queues/{end}/resume").code == "busy"
    assert broker.try_delete(end, force="true").code == "busy"


@pytest.mark.parametrize(
    ("limit", "numbers"),
    [
        ({"max_messages": 2}, "max_messages = 2 and holds 1, so 2 more"),
        ({"max_bytes": 5}, "max_bytes = 5 and holds 1, so 5 more"),
        ({"max_message_bytes": 2}, "max_message_bytes = 2, and a selected message has 3"),
    ],
)
def test_nothing_moves_if_the_selection_would_pass_a_limit_of_the_target(broker, limit, numbers):
    broker.send("orders", "aa", "bbb")
    broker.send("retry", "x")
    broker.configure("retry", **limit)

    refusal = broker.try_move("orders", to="retry", auto_pause=True)

    assert refusal.code == "target_limit"
    assert numbers in refusal.detail
    assert (broker.bodies("orders"), broker.bodies("retry")) == (["aa", "bbb"], ["x"])
    assert broker.show("orders").state == broker.show("retry").state == "running"


def test_selection_that_just_fits_the_target_moves(broker):
    broker.send("orders", "a", "b", "c")
    broker.configure("retry", max_messages=2)

    assert broker.move("orders", to="retry", auto_pause=True, filter={"limit": 2}).done == 2


def test_move_to_the_source_itself_is_refused(broker):
    broker.create(subscription("news", "a"))

    assert broker.try_move("orders", to="orders", auto_pause=True).code == "invalid"
    assert broker.try_move(subscription("news", "a"), to=topic("news")).code == "invalid"


def test_move_to_a_missing_target_is_refused(broker):
    assert broker.try_move("orders", to="typo", auto_pause=True).code == "not_found"


@pytest.mark.parametrize("active", [False, True])
def test_source_is_one_durable_subscription_active_or_not(broker, active):
    source, other = subscription("news", "source"), subscription("news", "other")
    broker.create(source)
    broker.create(other)
    broker.pause(source)
    if active:
        broker.consumer("/topic/news", durable="source")
    broker.send(topic("news"), "east", properties={"region": "east"})
    broker.send(topic("news"), "west", properties={"region": "west"})

    broker.move(source, to="retry", auto_pause=True, filter={"selector": "region = 'east'"})

    assert (broker.bodies(source), broker.bodies("retry")) == (["west"], ["east"])
    assert broker.bodies(other) == ["east", "west"]


def test_filter_takes_kinds(broker):
    broker.configure("orders", max_redeliveries=0)
    broker.send("DLQ", "normal")
    broker.send("orders", "undeliverable")
    consumer = broker.consumer("orders")
    consumer.nack(consumer.receive())
    consumer.disconnect()
    broker.send("orders", "expired", ttl_ms=1)
    until(lambda: broker.show("DLQ").depth == 3)

    for kind in ["expired", "evicted", "normal", "undeliverable"]:
        broker.move("DLQ", to="retry", auto_pause=True, filter={"kinds": [kind]})

    assert broker.bodies("retry") == ["expired", "normal", "undeliverable"]


def test_target_is_one_durable_subscription(broker):
    target, other = subscription("news", "target"), subscription("news", "other")
    broker.create(target)
    broker.create(other)
    broker.send("orders", "a")

    broker.move("orders", to=target, auto_pause=True)

    assert (broker.bodies(target), broker.bodies(other)) == (["a"], [])


def test_target_topic_gives_a_copy_to_each_subscription_that_wants_it(broker):
    first, second = subscription("news", "first"), subscription("news", "second")
    broker.create(first)
    broker.create(second)
    [sent_id] = broker.send("orders", "a")

    broker.move("orders", to=topic("news"), auto_pause=True)

    ids = [broker.messages(destination)[0].id for destination in (first, second)]
    assert ids[0] == sent_id != ids[1]
    broker.purge(first)
    broker.crash()
    assert broker.bodies(second) == ["a"]


def test_target_topic_also_gives_a_copy_to_the_queues_that_it_feeds(broker):
    virtual, fed = topic("VirtualTopic.X"), ["Consumer.A.VirtualTopic.X", "audit"]
    broker.create(virtual, forward_to=["audit", "orders"])
    broker.create(fed[0])
    broker.create(subscription("VirtualTopic.X", "s"))
    broker.send("orders", "a")

    broker.move("orders", to=virtual, auto_pause=True)

    until(lambda: all(broker.exists(queue) and broker.bodies(queue) == ["a"] for queue in fed))
    assert broker.bodies("orders") == []


def test_message_that_no_durable_subscription_would_keep_stays_as_no_subscriber(broker):
    broker.create(subscription("news", "east"), selector="region = 'east'")
    broker.consumer("/topic/news")
    broker.send("orders", "east", properties={"region": "east"})
    broker.send("orders", "west", properties={"region": "west"})

    job = broker.move("orders", to=topic("news"), auto_pause=True)

    assert (job.matched, job.done, job.skipped) == (2, 1, {"no_subscriber": 1})
    assert broker.bodies("orders") == ["west"]


def test_scheduled_messages_move_and_keep_their_delivery_time(broker):
    broker.send("orders", "later", delay_ms=HOUR_MS)
    [before] = broker.messages("orders")

    broker.move("orders", to="retry", auto_pause=True)

    [after] = broker.messages("retry")
    assert (after.state, after.deliver_at) == ("scheduled", before.deliver_at)


def test_retrying_messages_move_and_become_ready(broker):
    broker.configure("orders", redelivery_delay_ms=HOUR_MS)
    broker.send("orders", "a")
    consumer = broker.consumer("orders")
    consumer.nack(consumer.receive())
    assert broker.show("orders").counts.retrying == 1

    broker.move("orders", to="retry", auto_pause=True)

    broker.crash()
    assert broker.messages("retry")[0].state == "ready"


def test_moved_messages_join_the_tail_of_their_priority_in_their_old_order(broker):
    broker.send("orders", "low 1", priority=1)
    broker.send("orders", "high 1", "high 2", priority=8)
    broker.send("orders", "low 2", priority=1)
    broker.send("retry", "low 0", priority=1)
    broker.send("retry", "high 0", priority=8)

    broker.move("orders", to="retry", auto_pause=True)

    broker.crash()
    expected = ["high 0", "high 1", "high 2", "low 0", "low 1", "low 2"]
    assert texts(broker.consumer("retry").take(6)) == expected


def test_moved_messages_keep_id_body_headers_properties_priority_and_expiry(broker):
    headers = {"correlation_id": "c", "message_id": "m", "type": "t", "reply_to": "back"}
    broker.send("orders", "a", priority=7, ttl_ms=HOUR_MS, properties={"n": 1}, **headers)
    [before] = broker.messages("orders")

    broker.move("orders", to="retry", auto_pause=True)

    broker.crash()
    [after] = broker.messages("retry")
    assert {name for name in after if after[name] != before[name]} <= {"history", "arrived_at"}


def test_moved_messages_start_again_with_a_delivery_count_of_zero(broker):
    broker.send("orders", "a")
    consumer = broker.consumer("orders")
    message = consumer.receive()
    broker.pause("orders", "retry")
    consumer.nack(message)
    assert broker.messages("orders")[0].delivery_count == 1

    broker.move("orders", to="retry")

    assert broker.messages("retry")[0].delivery_count == 0
    broker.resume("retry")
    assert broker.consumer("retry").receive().count == 1


def test_consumers_see_the_previous_destinations_name(broker):
    broker.send("first", "a")
    broker.move("first", to="orders", auto_pause=True)
    broker.move("orders", to="retry", auto_pause=True)

    message = broker.consumer("retry", selector="PenstockOriginalDestination = 'orders'").receive()

    assert message["PenstockOriginalDestination"] == message["WOJMSOriginalDestinaion"] == "orders"


def test_api_shows_the_last_16_hops(broker):
    broker.send("hop-0", "a")
    for hop in range(18):
        broker.create(f"hop-{hop + 1}")
        broker.move(f"hop-{hop}", to=f"hop-{hop + 1}", auto_pause=True)

    broker.crash()

    [message] = broker.messages("hop-18")
    assert [hop["from"] for hop in message.history] == [
        destination_ref(f"hop-{n}") for n in range(2, 18)
    ]


@pytest.mark.slow
def test_message_that_expires_during_the_job_is_skipped_as_expired(broker):
    broker.send("orders", *"abcd")
    broker.send("orders", "short-lived", ttl_ms=2500)
    broker.send("orders", "last")

    job = broker.move("orders", to="retry", auto_pause=True, rate=1)

    assert (job.state, job.matched, job.done, job.skipped) == ("done", 6, 5, {"expired": 1})
    assert broker.bodies("retry") == [*"abcd", "last"]


def test_refused_or_cancelled_move_leaves_unmoved_messages_untouched(broker):
    broker.send("orders", *MANY)
    before = broker.messages("orders")
    broker.try_move("orders", to="retry")

    job = broker.cancel(broker.start_slow_move("orders", to="retry", auto_pause=True))

    broker.crash()
    assert job.state == "cancelled"
    assert broker.bodies("retry") == MANY[: job.done]
    assert broker.messages("orders") == before[job.done :]
    message = broker.consumer("orders").receive()
    assert (message.redelivered, message.count) == (False, 1)


@pytest.mark.only_on("sqlite", "postgresql")
def test_non_persistent_messages_move_and_stay_non_persistent(broker):
    broker.send("orders", "transient", persistent=False)
    broker.send("orders", "persistent")

    assert broker.move("orders", to="retry", auto_pause=True).done == 2

    assert broker.bodies("retry") == ["transient", "persistent"]
    broker.restart()
    assert broker.bodies("retry") == ["persistent"]


def test_history_names_the_job_and_its_time(broker):
    broker.send("orders", "a")

    job = broker.move("orders", to="retry", auto_pause=True)

    [hop] = broker.messages("retry")[0].history
    assert hop.job == job.id
    assert datetime.datetime.fromisoformat(hop.at).utcoffset() == datetime.timedelta(0)


@pytest.mark.parametrize("action", ["move", "copy"])
def test_message_that_has_failed_stays_flagged_as_redelivered(broker, action):
    broker.create("b")
    broker.send("a", "failed", "fresh")
    broker.end_lease("a", broker.receive("a"), outcome="nack")
    holds = {"auto_pause": True} if action == "move" else {}

    broker.run_job("a", action, to={"type": "queue", "name": "b"}, **holds)

    broker.restart()
    assert [message.redelivered for message in broker.consumer("b").take(2)] == [True, False]
