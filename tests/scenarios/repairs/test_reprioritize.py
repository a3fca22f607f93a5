"""Changing the priority of waiting messages."""

from support.rest import subscription, topic
from support.stomp_client import texts


def test_reprioritize_needs_no_pause_and_keeps_the_id(broker):
    ids = broker.send("orders", "a", "b")

    job = broker.reprioritize("orders", 9, filter={"ids": [ids[1]]})

    assert (job.state, job.done) == ("done", 1)
    assert [message.id for message in broker.messages("orders")] == ids[::-1]


def test_message_stands_among_its_new_priority_by_its_original_arrival(broker):
    broker.send("orders", "first", priority=9)
    [raised] = broker.send("orders", "second", priority=1)
    broker.send("orders", "third", priority=9)

    broker.reprioritize("orders", 9, filter={"ids": [raised]})

    assert broker.bodies("orders") == ["first", "second", "third"]


def test_consumers_see_the_new_priority_also_after_a_crash(broker):
    broker.send("orders", "a", "b")
    broker.reprioritize("orders", 8, filter={"text": "b"})

    broker.crash()

    delivered = broker.consumer("orders").take(2)
    assert [(message.text, message["priority"]) for message in delivered] == [
        ("b", "8"),
        ("a", "4"),
    ]


def test_message_that_a_selector_turned_down_is_offered_again(broker):
    broker.send("orders", "a")
    consumer = broker.consumer("orders", selector="JMSPriority > 5")
    assert consumer.drain() == []

    broker.reprioritize("orders", 9)

    assert consumer.receive().text == "a"


def test_ready_and_scheduled_change_and_in_flight_held_and_retrying_are_skipped(broker):
    broker.fill_every_state("orders")

    job = broker.reprioritize("orders", 9)

    assert (job.matched, job.done) == (5, 2)
    assert job.skipped == {"in_flight": 1, "held": 1, "retrying": 1}
    messages = broker.messages("orders")
    assert [message.state for message in messages] == [message.body for message in messages]
    assert [message.body for message in messages if message.priority == 9] == ["ready", "scheduled"]


def test_release_works_as_for_a_move(broker):
    broker.send("orders", "a", "b")
    holder = broker.consumer("orders")
    holder.take(2)

    job = broker.reprioritize("orders", 9, release=True, filter={"text": "b"})

    assert (job.done, job.skipped) == (1, {})
    assert "release" in holder.error().text
    assert texts(broker.consumer("orders").take(2)) == ["b", "a"]


def test_reprioritize_changes_one_subscriptions_copy_alone(broker):
    first, second = subscription("news", "first"), subscription("news", "second")
    broker.create(first)
    broker.create(second)
    broker.send(topic("news"), "a")

    broker.reprioritize(first, 0)

    assert [broker.messages(destination)[0].priority for destination in (first, second)] == [0, 4]
