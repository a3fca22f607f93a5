"""A release is free, unless one AMQP link keeps releasing the same message."""

import pytest
from proton import Delivery

from support.waiting import until

ROUNDS = 8


def failures(broker):
    return [message.delivery_count for message in broker.messages("q")]


def release(client, *received, outcome=Delivery.RELEASED):
    for each in received:
        client.settle(each, outcome)


@pytest.mark.parametrize("outcome", [Delivery.RELEASED, Delivery.MODIFIED])
def test_message_that_a_link_keeps_releasing_is_dead_lettered(broker, outcome):
    broker.create("q", max_redeliveries=2)
    broker.send("q", "poison")
    client = broker.amqp()
    link = client.receiver("q")

    for count in [0, 0, 0, 0, 1, 2]:
        assert (received := client.receive(link)).count == count
        release(client, received, outcome=outcome)

    (dead,) = until(lambda: broker.exists("DLQ") and broker.messages("DLQ"))
    assert (dead.body, dead.cause) == ("poison", "The consumer released it again and again.")


@pytest.mark.slow
def test_message_that_a_link_keeps_releasing_is_slowed_and_shown(broker):
    broker.create("q", max_redeliveries=None)
    broker.send("q", "poison")
    client = broker.amqp()
    link = client.receiver("q")

    for _ in range(ROUNDS):
        release(client, client.receive(link))

    assert (failures(broker), broker.show("q").counts.retrying) == ([ROUNDS - 3], 1)


@pytest.mark.only_on("sqlite", "postgresql")
def test_acknowledging_other_messages_does_not_hide_one_that_is_always_released(broker):
    broker.create("q", max_redeliveries=0)
    broker.send("q", "poison")
    client = broker.amqp()
    link = client.receiver("q")

    for _ in range(4):
        broker.send("q", "good")
        poison, good = client.take(link, 2)
        client.settle(good)
        release(client, poison)

    assert broker.bodies("DLQ") == ["poison"]
    assert broker.log().count("releases again and again") == 1


def test_release_before_each_of_many_links_closes_is_free(broker):
    broker.send("q", "a")
    client = broker.amqp()

    for _ in range(ROUNDS):
        link = client.receiver("q", credit=1)
        release(client, client.receive(link))
        client.detach(link)

    assert failures(broker) == [0]


@pytest.mark.parametrize("outcome", [Delivery.ACCEPTED, Delivery.REJECTED])
def test_releasing_the_rest_of_each_prefetch_is_free(broker, outcome):
    broker.send("q", *"a" * (ROUNDS + 1))
    client = broker.amqp()
    link = client.receiver("q", credit=0)

    for _ in range(ROUNDS):
        first, *rest = client.drain(link)
        client.settle(first, outcome)
        release(client, *rest)

    assert failures(broker) == [0]
