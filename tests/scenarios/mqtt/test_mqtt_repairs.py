"""Every repair works on the backlog of an MQTT session, on a group, and on retained messages."""

import pytest

from support.mqtt_client import PUBACK, PUBREC
from support.rest import subscription, topic
from support.waiting import until

RETAINED = "Penstock.Retained"
GROUP = subscription("jobs.*", "$share/g")
UNSPECIFIED_ERROR = 0x80
WAITING = [("t/a", "1"), ("t/b", "2")]


def backlog(client_id):
    return subscription(f"Penstock.Session.{client_id}", client_id)


def seen(deliveries):
    return [(delivery.topic, delivery.text) for delivery in deliveries]


def await_depth(broker, queue, depth):
    until(lambda: broker.exists(queue) and broker.show(queue).depth == depth)


def resume(broker, client_id="d"):
    return broker.mqtt(client_id, lasting=True)


def retained(broker, pattern="#"):
    return sorted(seen(broker.mqtt().subscribe(pattern).pending()))


@pytest.fixture
def away(broker):
    """A broker with the messages WAITING for the absent device "d"."""
    resume(broker).subscribe("t/+", qos=2, subscription_ids=[7]).disconnect()
    for name, body in WAITING:
        broker.mqtt().publish(name, body, qos=2)
    await_depth(broker, backlog("d"), 2)
    return broker


def test_an_operator_sees_what_waits_and_why(away):
    messages = away.messages(backlog("d"))
    assert [(it.topic, it.body) for it in messages] == [("t.a", "1"), ("t.b", "2")]
    assert "MQTT client is not connected" in away.diagnosis(backlog("d"), "client_away").sentence

    resume(away).take(2)

    await_depth(away, backlog("d"), 0)
    until(lambda: "acknowledged" in [event.event for event in away.trace(messages[0].id)])


def test_a_pause_of_the_backlog_or_of_a_topic_holds_messages_back(away):
    away.pause(backlog("d"))
    away.pause(topic("t.a"), scope="consumers", reason="Bad readings.")
    device = resume(away)
    assert device.pending() == []

    away.resume(backlog("d"))
    assert seen([device.receive()]) == WAITING[1:]
    assert "Bad readings." in away.diagnosis(backlog("d"), "paused").sentence

    away.resume(topic("t.a"))
    assert seen([device.receive()]) == WAITING[:1]


def test_messages_that_are_set_aside_return_as_they_left(away):
    away.create("aside")
    job = away.move(backlog("d"), "aside", auto_pause=True)
    await_depth(away, "aside", 2)
    assert [it.sent_to.name for it in away.messages("aside")] == ["t.a", "t.b"]
    device = resume(away)

    away.undo(job, auto_pause=True)

    deliveries = device.take(2)
    assert seen(deliveries) == WAITING
    assert [(it.qos, it.properties["subscription_ids"]) for it in deliveries] == [(2, [7])] * 2


@pytest.mark.parametrize("target", [backlog("e"), topic("Penstock.Session.e")], ids=["sub", "all"])
def test_another_session_gets_the_topics_but_not_the_subscription_ids(away, target):
    other = resume(away, "e")

    assert away.run_job(backlog("d"), "copy", to=target).done == 2

    deliveries = other.take(2)
    assert seen(deliveries) == WAITING and other.pending() == []
    assert not any("subscription_ids" in it.properties for it in deliveries)


def test_messages_of_a_queue_reach_a_device_directly_or_through_a_topic(away):
    away.send("orders", "3")
    away.move("orders", backlog("d"), auto_pause=True)
    await_depth(away, backlog("d"), 3)
    away.send("Consumer.A.VirtualTopic.x", "4")
    away.move("Consumer.A.VirtualTopic.x", topic("t.a"), auto_pause=True)

    assert seen(resume(away).take(4)) == [*WAITING, ("orders", "3"), ("t/a", "4")]


def test_priorities_edits_and_undone_purges_reach_the_device(away):
    first, second = away.messages(backlog("d"))
    away.edit(backlog("d"), first.id, body="edited")
    away.reprioritize(backlog("d"), 9, filter={"ids": [second.id]})
    away.undo(away.purge(backlog("d")))
    away.crash()

    assert seen(resume(away).take(2)) == [("t/b", "2"), ("t/a", "edited")]


def test_an_export_keeps_the_topics(away):
    lines = away.export(backlog("d"))
    away.purge(backlog("d"))

    away.import_lines("imported", lines)
    away.move("imported", backlog("d"), auto_pause=True)
    await_depth(away, backlog("d"), 2)
    away.create(topic("t.c"))
    away.import_lines(topic("t.c"), lines)

    assert seen(resume(away).take(4)) == [*WAITING, ("t/c", "1"), ("t/c", "2")]


def test_dead_letters_name_their_topic_and_are_retried(away):
    device = resume(away)
    for delivery in device.take(2, acknowledge=False):
        device.answer(PUBREC, delivery.packet_id, UNSPECIFIED_ERROR)
    await_depth(away, "DLQ", 2)
    assert [it.sent_to.name for it in away.messages("DLQ")] == ["t.a", "t.b"]
    away.import_lines("imported", away.export("DLQ"))

    for source in ["DLQ", "imported"]:
        assert away.run_job(source, "retry").done == 2
        assert seen(device.take(2)) == WAITING


def test_what_a_device_has_taken_is_replayed(away):
    away.call("PUT", "policies/Penstock.Session.>", {"retain_ms": 3_600_000})
    away.quiesce()
    device = resume(away)
    device.take(2)
    until(lambda: len(away.retained(backlog("d"))) == 2)

    away.run_job(backlog("d"), "replay")

    assert seen(device.take(2)) == WAITING


def test_a_policy_limits_every_backlog(away):
    limits = {"max_messages": 2, "limit_behavior": "remove_oldest"}
    away.call("PUT", "policies/Penstock.Session.>", limits)
    away.quiesce()

    away.mqtt().publish("t/c", "3")

    until(lambda: away.bodies(backlog("d")) == ["2", "3"])


def test_a_deleted_session_is_restored_with_its_messages(away):
    away.delete(backlog("d"), force="true")
    until(lambda: away.items("trash"))

    away.restore(away.items("trash")[0])

    device = resume(away)
    assert not device.connack.session_present
    assert seen(device.take(2)) == WAITING


def test_a_groups_messages_keep_their_topics_through_moves(broker):
    resume(broker).subscribe("$share/g/jobs/+").disconnect()
    broker.mqtt().publish("jobs/1", "m")
    broker.create("aside")
    other = resume(broker, "e")

    job = broker.move(GROUP, "aside", auto_pause=True)
    await_depth(broker, "aside", 1)
    broker.run_job("aside", "copy", to=backlog("e"))
    broker.undo(job, auto_pause=True)
    await_depth(broker, GROUP, 1)
    broker.undo(broker.purge(GROUP))

    assert seen([other.receive(), resume(broker).receive()]) == [("jobs/1", "m")] * 2


def test_retained_messages_are_purged_moved_deleted_and_brought_back(broker):
    for name, body in WAITING:
        broker.mqtt().publish(name, body, retain=True)
    broker.create("aside")
    broker.diagnosis(RETAINED, "retained")

    purge = broker.purge(RETAINED)
    assert retained(broker) == []
    broker.undo(purge)
    assert retained(broker) == WAITING

    move = broker.move(RETAINED, "aside", auto_pause=True)
    await_depth(broker, "aside", 2)
    assert retained(broker) == []
    broker.undo(move, auto_pause=True)
    until(lambda: retained(broker) == WAITING)
    assert broker.try_move("aside", RETAINED, auto_pause=True).code == "invalid"

    broker.delete(RETAINED, force="true")
    assert retained(broker) == []
    broker.restore(until(lambda: broker.items("trash"))[0])
    assert retained(broker) == WAITING


def test_the_copy_of_an_edited_retained_message_outlasts_it(broker):
    broker.mqtt().publish("t", "old", retain=True)
    broker.edit(RETAINED, broker.messages(RETAINED)[0].id, body="edited")
    device = resume(broker).subscribe("t")
    device.receive(acknowledge=False)
    device.disconnect()

    broker.purge(RETAINED, permanent=True)
    broker.crash()

    assert seen([resume(broker).receive()]) == [("t", "edited")]


def test_a_pause_of_the_retained_messages_is_honoured(broker):
    broker.mqtt().publish("t", "m", retain=True)
    broker.pause(RETAINED)
    device = broker.mqtt().subscribe("t")

    assert device.pending() == []
    assert broker.try_send(topic("u"), "m", properties={"ActiveMQ.Retain": True}).code == "paused"
    broker.resume(RETAINED)
    assert device.receive().retain


@pytest.mark.parametrize("behavior", ["flow_control", "remove_oldest"])
def test_retained_messages_wait_for_room_in_a_limited_backlog(broker, behavior):
    limits = {"max_messages": 2, "limit_behavior": behavior}
    broker.call("PUT", "policies/Penstock.CleanSession.>", limits)
    publisher = broker.mqtt()
    for number in range(6):
        publisher.publish(f"t/{number}", str(number), retain=True)

    device = broker.mqtt("d", receive_maximum=1).subscribe("t/+")

    assert broker.show(topic("Penstock.CleanSession.d")).depth == 2
    assert [it.text for it in device.take(6)] == list("012345")


def test_a_limit_on_retained_messages_holds_up_only_new_topics(broker):
    waiting = broker.mqtt()
    waiting.publish("t/a", "old", retain=True)
    broker.configure(RETAINED, max_messages=1)
    waiting.write(waiting.publish_packet("t/b", "2", qos=1, retain=True, packet_id=9))
    broker.quiesce()

    broker.mqtt().publish("t/a", "1", retain=True)

    assert retained(broker) == WAITING[:1]
    broker.configure(RETAINED, max_messages=2)
    assert waiting.expect(PUBACK).reason == 0
    assert retained(broker) == WAITING


def test_a_move_to_a_topic_reaches_a_session_once_from_any_queue(broker):
    broker.create(subscription("t", "archive"))
    device = resume(broker).subscribe("t")

    for name in "abcdef":
        broker.send(name, name)
        assert broker.move(name, topic("t"), auto_pause=True).done == 1
        assert seen([device.receive()]) == [("t", name)]
    assert device.pending() == []
