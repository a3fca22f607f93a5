"""Virtual topics, forwarding, and the names of dead-letter queues."""

import pytest

from support.rest import grant, subscription, topic
from support.stomp_client import texts

WILDCARD = "Consumer.A.VirtualTopic.X.>"


def test_wildcard_consumer_of_a_virtual_topic_misses_nothing_while_it_is_away(broker):
    consumer = broker.consumer(WILDCARD)
    broker.send(topic("VirtualTopic.X.y"), "live")
    consumer.ack(first := consumer.receive())
    consumer.disconnect()

    broker.send(topic("VirtualTopic.X.z"), "away")
    broker.send(topic("VirtualTopic.Other"), "not its topic")
    broker.restart()

    returned = broker.consumer(WILDCARD)
    assert texts([first, returned.receive(), *returned.drain()]) == ["live", "away"]


def test_wildcard_consumer_gets_one_copy_beside_more_specific_queues_of_its_group(broker):
    broker.create("Consumer.A.VirtualTopic.X.y")
    broker.create("Consumer.A.VirtualTopic.X.*")
    broker.create("Consumer.B.VirtualTopic.X.y")
    consumer = broker.consumer(WILDCARD)

    for name in ["X.y", "X.z", "X.z.deep"]:
        broker.send(topic(f"VirtualTopic.{name}"), name)

    assert sorted(texts(consumer.drain())) == ["X.y", "X.z", "X.z.deep"]
    assert broker.bodies("Consumer.B.VirtualTopic.X.y") == ["X.y"]


def test_narrow_wildcard_does_not_read_the_queue_of_a_wider_one(broker):
    broker.create(WILDCARD)
    narrow = broker.consumer("Consumer.A.VirtualTopic.X.*")

    broker.send(topic("VirtualTopic.X.a.b"), "deep")

    assert (narrow.drain(), broker.bodies(WILDCARD)) == ([], ["deep"])


def test_wildcard_consumer_without_a_grant_on_the_topics_creates_no_queue(broker):
    broker.add_user("shop", "app", grant("Consumer.A.>", "consume"))

    broker.connect_as("shop").subscribe(WILDCARD)

    assert not broker.exists(WILDCARD)


def test_a_policy_gives_topics_another_prefix(broker):
    broker.call("PUT", "policies/orders.%3E", {"virtual_prefix": "Group.*.", "type": "topic"})
    broker.send(topic("orders.east"), "before")
    exact, wildcard = broker.consumer("Group.a.orders.east"), broker.consumer("Group.b.orders.*")
    broker.create("Group.a.prices")

    broker.send(topic("orders.east"), "east")
    broker.send(topic("orders.west"), "west")
    broker.send(topic("prices"), "price")

    assert (texts(exact.take(1)), texts(wildcard.take(2))) == (["east"], ["east", "west"])
    assert (exact.drain(), broker.bodies("Group.a.prices")) == ([], [])


def test_a_queue_under_another_prefix_needs_a_grant_on_its_topic(broker):
    broker.create(topic("payroll"), virtual_prefix="Group.*.")
    broker.add_user("shop", "app", grant("Group.>", "consume"))

    refusal = broker.connect_as("shop").try_subscribe("Group.a.payroll")

    assert "virtual topic" in refusal.text


def test_selector_aware_queue_takes_what_a_consumer_selects_even_while_it_is_away(broker):
    queue = "Consumer.A.VirtualTopic.X"
    broker.create(queue, selector_aware=True)
    broker.send(topic("VirtualTopic.X"), "before any consumer", properties={"colour": "grey"})
    for colour in ["red", "blue"]:
        broker.consumer(queue, selector=f"colour = '{colour}'").disconnect()
    broker.crash()

    for colour in ["red", "green", "blue"]:
        broker.send(topic("VirtualTopic.X"), colour, properties={"colour": colour})

    assert broker.bodies(queue) == ["before any consumer", "red", "blue"]


def test_selector_aware_queue_takes_everything_for_a_consumer_without_a_selector(broker):
    queue = "Consumer.A.VirtualTopic.X"
    broker.create(queue, selector_aware=True)
    broker.consumer(queue, selector="colour = 'red'")
    plain = broker.consumer(queue)

    broker.send(topic("VirtualTopic.X"), "green")

    assert plain.receive().text == "green"


def test_selector_aware_queue_keeps_the_messages_of_a_selector_that_it_has_no_room_for(broker):
    queue = "Consumer.A.VirtualTopic.X"
    broker.create(queue, selector_aware=True)
    staying = broker.connect()
    for number in range(64):
        staying.subscribe(queue, id=str(number), selector=f"colour = '{number}'")
    broker.consumer(queue, selector="colour = 'red'").disconnect()
    broker.crash()
    broker.consumer(queue, selector="colour = '0'")

    broker.send(topic("VirtualTopic.X"), "red", properties={"colour": "red"})

    assert broker.bodies(queue) == ["red"]


@pytest.mark.only_on("sqlite", "postgresql")
def test_remembered_selectors_count_as_memory(broker):
    broker.create("q", selector_aware=True)
    before = broker.call("GET", "broker").memory.used_bytes

    for number in range(20):
        broker.consumer("q", selector=f"colour = '{number}{'x' * 10_000}'").disconnect()

    assert broker.call("GET", "broker").memory.used_bytes - before > 20 * 10_000


def test_copies_from_a_topic_enter_a_paused_queue_and_its_own_producers_wait(broker):
    queue = "Consumer.A.VirtualTopic.X"
    broker.create(queue)
    broker.pause(queue)
    direct = broker.connect()
    receipt = direct.post(queue, "direct")

    broker.connect().send("/topic/VirtualTopic.X", "copy")

    assert broker.bodies(queue) == ["copy"]
    broker.resume(queue)
    direct.await_receipt(receipt)
    assert broker.bodies(queue) == ["copy", "direct"]


@pytest.mark.parametrize("forward_only", [False, True])
def test_a_queue_forwards_to_queues_and_topics(broker, forward_only):
    broker.create(subscription("news", "reader"))
    live = broker.consumer("/topic/news")
    broker.create("in", forward_to=["audit", "topic://news"], forward_only=forward_only)

    broker.connect().send("in", "m")

    assert live.receive().text == "m"
    assert broker.bodies("audit") == broker.bodies(subscription("news", "reader")) == ["m"]
    assert broker.bodies("in") == ([] if forward_only else ["m"])
    assert not broker.exists("topic://news")


def test_a_message_that_no_selector_forwards_stays_in_its_queue(broker):
    east = {"topic": "east", "selector": "region = 'east'"}
    broker.create("in", forward_to=[east], forward_only=True)

    for region in ["east", "west"]:
        broker.send("in", region, properties={"region": region})

    assert broker.bodies("in") == ["west"]


def test_forwards_chain_and_reach_each_queue_once(broker):
    broker.create("b", forward_to=["d"], forward_only=True)
    broker.create(topic("c"), forward_to=["d"])
    broker.create("a", forward_to=["b", "topic://c"], forward_only=True)

    broker.send("a", "m")

    assert [broker.bodies(name) for name in "abd"] == [[], [], ["m"]]


def test_a_large_transaction_is_forwarded_whole(broker):
    broker.create("in", forward_to=["out"], forward_only=True)
    client = broker.connect()
    client.begin("t")
    for number in range(9000):
        client.write("SEND", {"destination": "/queue/in", "transaction": "t"}, b"%d" % number)
    client.commit("t")

    assert (broker.show("in").depth, broker.show("out").depth) == (0, 9000)


def test_an_import_restores_a_queue_without_forwarding_again(broker):
    broker.create("in", forward_to=["out"])
    broker.send("in", "m")

    broker.import_lines("in", broker.export("in"))

    assert (broker.bodies("in"), broker.bodies("out")) == (["m", "m"], ["m"])


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("queues/self", {"forward_to": ["self"]}),
        ("queues/b", {"forward_to": ["a"]}),
        ("queues/Consumer.A.VirtualTopic.X", {"forward_to": ["topic://VirtualTopic.X"]}),
        ("policies/%3E", {"forward_to": ["audit"], "type": "queue"}),
    ],
)
def test_a_loop_of_forwards_is_refused(broker, path, fields):
    broker.create("a", forward_to=["topic://t"])
    broker.create(topic("t"), forward_to=["b"])

    assert "loop" in broker.try_call("PUT", path, fields).detail


def test_a_policy_for_both_kinds_forwards_only_topics(broker):
    broker.call("PUT", "policies/%3E", {"forward_to": ["audit"]})

    broker.send("q", "of a queue")
    broker.send(topic("t"), "of a topic")

    assert broker.bodies("audit") == ["of a topic"]


@pytest.mark.parametrize(
    ("fields", "named"),
    [
        ({"dead_letter_queue": "DLQ.${queue}"}, "${name}"),
        ({"dead_letter_queue": "topic://DLQ"}, "must name a queue"),
        ({"forward_to": ["out.${name}"]}, "variable"),
        ({"forward_to": ["topic://a.*"]}, "wildcard"),
        ({"forward_to": ["topic://ActiveMQ.Advisory.Queue"]}, "reserves"),
        ({"forward_to": ["Penstock.Schedules"]}, "takes no"),
        ({"dead_letter_queue": "Penstock.Schedules"}, "takes no"),
        ({"virtual_prefix": "Group.*"}, "dot"),
    ],
)
def test_a_name_that_would_be_taken_literally_is_refused(broker, fields, named):
    assert named in broker.try_call("PUT", "topics/t", fields).detail


@pytest.mark.parametrize("name", ["orders::east", "orders.#", "activemq.management"])
def test_an_address_of_artemis_is_refused_unless_a_queue_has_that_name(broker, name):
    assert broker.connect().try_subscribe(name)["code"] == "unsupported"

    broker.create(name)

    broker.connect().send(name, "m")


def test_each_destination_can_have_its_own_dead_letter_queue(broker):
    broker.call("PUT", "policies/%3E", {"dead_letter_queue": "DLQ.${name}"})

    broker.dead_letter("east", "e")
    broker.dead_letter("x" * 255, "too long a name")

    assert broker.consumer("DLQ.east").receive().text == "e"
    assert broker.consumer("DLQ").receive().text == "too long a name"


@pytest.mark.parametrize("itself", ["DLQ", "ActiveMQ.DLQ", "queue://DLQ", "${name}"])
def test_a_full_queue_that_is_its_own_dead_letter_queue_evicts_nothing(broker, itself):
    broker.create(
        "DLQ",
        dead_letter_queue=itself,
        dead_letter_evicted=True,
        max_messages=1,
        limit_behavior="remove_oldest",
    )
    broker.send("DLQ", "kept")

    assert "full" in broker.try_send("DLQ", "more").detail


def test_activemq_dlq_is_the_default_dead_letter_queue(broker):
    listener = broker.consumer("ActiveMQ.DLQ")

    broker.dead_letter("orders", "dead", cause="It was bad.")
    broker.connect().send("other,ActiveMQ.DLQ", "sent")

    dead, sent = listener.take(2)
    assert (dead["dlqDeliveryFailureCause"], sent.text) == ("It was bad.", "sent")
    assert broker.bodies("ActiveMQ.DLQ") == ["dead", "sent"]
    assert not broker.exists("ActiveMQ.DLQ")


def test_a_stored_activemq_dlq_keeps_its_name(broker):
    broker.create("ActiveMQ.DLQ")
    broker.dead_letter("orders", "dead")

    broker.connect().send("ActiveMQ.DLQ", "own")

    assert texts(broker.consumer("ActiveMQ.DLQ").drain()) == ["own"]


def test_artemis_properties_group_delay_and_deduplicate(broker):
    client = broker.connect()

    client.send("q", "once", "twice", _AMQ_DUPL_ID="1", _AMQ_GROUP_ID="g")
    client.send("q", "later", _AMQ_SCHED_DELIVERY=4102444800000)

    once, later = broker.messages("q")
    assert (once.body, once.properties.JMSXGroupID, later.state) == ("once", "g", "scheduled")


def test_an_export_keeps_the_original_destination_of_a_copy(broker):
    broker.create("Consumer.A.VirtualTopic.X")
    broker.create("restored")
    broker.send(topic("VirtualTopic.X"), "m")

    broker.import_lines("restored", broker.export("Consumer.A.VirtualTopic.X"))

    assert broker.consumer("restored").receive()["original-destination"] == "/topic/VirtualTopic.X"
