"""A queue that the broker fills by itself is there when it is needed, and outlives connections."""

import pytest

from support import openwire as ow
from support.rest import topic
from support.waiting import until

TEMPORARY_QUEUE, TEMPORARY_TOPIC = 102, 103
VIRTUAL_QUEUE = "Consumer.A.VirtualTopic.X"


def await_idle_drop(broker):
    """Returns once everything that was idle at the call has had its time to be dropped."""
    for _ in range(2):
        broker.send(topic("idle"), "a")
        until(lambda: not broker.exists(topic("idle")))


def temporary(name, kind=TEMPORARY_QUEUE):
    return ow.nested(kind, ow.string(name))


def change_temporary(client, destination, removes=False):
    """Only OpenWire lets a client choose the whole name. Gives the refusal, or None."""
    return client.ask(ow.command(8, ow.NULL, destination, bytes([removes]), ow.int64(0), ow.NULL))


@pytest.mark.slow
@pytest.mark.parametrize("restarts", [False, True])
def test_queue_of_a_virtual_topic_is_never_dropped_for_being_idle(start_broker, restarts):
    broker = start_broker("destinations.idle_ms=200")
    broker.consumer(VIRTUAL_QUEUE).disconnect()
    if restarts:
        broker.restart()
    await_idle_drop(broker)

    broker.send(topic("VirtualTopic.X"), "while away")

    assert broker.bodies(VIRTUAL_QUEUE) == ["while away"]


@pytest.mark.slow
def test_queue_that_forward_to_names_is_never_dropped_for_being_idle(start_broker):
    broker = start_broker("destinations.idle_ms=200")
    broker.create(topic("news"), forward_to=["own"])
    broker.call("PUT", "policies/prices.%3E", {"type": "topic", "forward_to": ["by-policy"]})
    broker.consumer("own,by-policy").disconnect()

    await_idle_drop(broker)

    assert broker.exists("own")
    assert broker.exists("by-policy")


@pytest.mark.only_on("sqlite", "postgresql")
def test_each_idle_destination_that_is_dropped_is_logged(start_broker):
    broker = start_broker("destinations.idle_ms=100")

    broker.consumer("a,topic://b").disconnect()

    until(lambda: 'Queue "a" was dropped' in broker.log())
    until(lambda: 'Topic "b" was dropped' in broker.log())


def test_dead_letters_are_kept_though_a_temporary_queue_has_the_name(broker):
    squatter = broker.open_wire().open()
    assert change_temporary(squatter, temporary("DLQ")) is None

    broker.dead_letter("orders", "poison")

    until(lambda: broker.bodies("DLQ") == ["poison"])
    broker.crash()
    assert broker.bodies("DLQ") == ["poison"]


def test_forwarded_messages_are_kept_though_a_temporary_queue_has_the_name(broker):
    squatter = broker.open_wire().open()
    assert change_temporary(squatter, temporary("audit")) is None
    broker.create(topic("news"), forward_to=["audit"])

    broker.send(topic("news"), "a")

    broker.crash()
    until(lambda: broker.exists("audit"))
    assert broker.bodies("audit") == ["a"]


def test_temporary_queue_goes_on_beside_a_permanent_one_of_its_name(broker):
    owner = broker.open_wire().open()
    assert change_temporary(owner, temporary("DLQ")) is None
    broker.dead_letter("orders", "poison")
    until(lambda: broker.bodies("DLQ") == ["poison"])

    broker.connect().send("/remote-temp-queue/DLQ", "reply")

    owner.write(ow.open_consumer(temporary("DLQ")))
    assert b"reply" in owner.read_until(ow.DISPATCH)
    assert change_temporary(owner, temporary("DLQ"), removes=True) is None
    assert broker.connect().try_send("/remote-temp-queue/DLQ", "late")["code"] == "gone"
    assert broker.bodies("DLQ") == ["poison"]


@pytest.mark.parametrize(
    "destination",
    [temporary(VIRTUAL_QUEUE), temporary("VirtualTopic.X", TEMPORARY_TOPIC)],
    ids=["queue", "topic"],
)
def test_temporary_destination_cannot_take_a_name_of_a_virtual_topic(broker, destination):
    assert "virtual topic" in str(change_temporary(broker.open_wire().open(), destination))

    consumer = broker.consumer(VIRTUAL_QUEUE)
    broker.send(topic("VirtualTopic.X"), "a")
    assert consumer.receive().text == "a"
