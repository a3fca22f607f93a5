"""What AMQP clients that were written for ActiveMQ, Artemis or RabbitMQ ask for."""

import pytest
from proton import Described, Message, symbol, ulong

from support import amqp
from support.amqp import bodies, decode, described, encode, refused, selector_filter
from support.rest import topic
from support.waiting import until

HOUR_MS = 3_600_000
ORDER = described(amqp.VALUE, Described(symbol("shop:order"), [1]))


def annotated(annotations, body="m", **fields):
    keys = {symbol(key): value for key, value in annotations.items()}
    return Message(body, durable=True, annotations=keys, **fields)


def scheduling(**values):
    return {f"x-opt-delivery-{name}": value for name, value in values.items()}


def test_a_repeated_message_keeps_its_body_and_gets_new_ids(broker):
    client = broker.amqp()
    annotations = scheduling(delay=1, period=10, repeat=2) | {"x-opt-mine": 1}
    client.send("q", annotated(annotations, ORDER.value, id="ID:sent", properties={"n": 1}))

    link = client.receiver("q")
    fired = [each.message for each in client.take(link, 3)]

    assert [message.body for message in fired] == [ORDER.value] * 3
    assert len({message.id for message in fired} - {"ID:sent", None}) == 3
    assert set(fired[0].annotations) == {"x-opt-mine", "x-opt-jms-dest"}
    assert set(fired[0].properties) == {"n", "scheduledJobId"}
    until(lambda: not broker.show("Penstock.Schedules").depth)
    assert client.drain(link) == []


@pytest.mark.parametrize("repeat", [0, 1])
def test_the_life_of_a_delayed_message_starts_at_its_delivery(broker, repeat):
    client = broker.amqp()
    link = client.receiver("q")

    client.send("q", annotated(scheduling(delay=2500, repeat=repeat), ttl=2))

    message = client.receive(link).message
    assert 0 < message.ttl <= 2
    assert "x-opt-delivery-delay" not in message.annotations


def test_only_the_first_of_two_delay_annotations_counts(broker):
    key = symbol("x-opt-delivery-delay")
    pairs = encode(key, 0, key, HOUR_MS)
    annotations = bytes([0, 0x53, amqp.ANNOTATIONS, 0xC1, len(pairs) + 1, 4]) + pairs

    broker.amqp().send("q", annotations + encode(described(amqp.VALUE, "now")))

    assert broker.bodies("q", states="ready") == ["now"]


def test_a_delivery_time_leaves_the_message_as_it_was_sent(broker):
    client = broker.amqp()
    client.send("q", annotated(scheduling(time=1000), id="ID:sent"))

    message = client.receive(client.receiver("q")).message

    assert (message.id, message.annotations) == ("ID:sent", scheduling(time=1000))
    assert not message.properties


@pytest.mark.parametrize("values", [{"cron": 5}, {"repeat": "often"}, {"delay": 1.5}])
def test_a_scheduling_annotation_of_the_wrong_type_is_refused(broker, values):
    refusal = refused(broker.amqp().send, "q", annotated(scheduling(**values)))

    assert next(iter(scheduling(**values))) in refusal.sentence


def test_a_cron_job_is_browsed_and_removed_with_management_messages(broker):
    client = broker.amqp()
    client.send("q", annotated(scheduling(cron="0 0 29 2 *"), "leap"))
    replies = client.receiver(None, dynamic=True)
    scheduler = client.sender("topic://ActiveMQ.Scheduler.Management")

    browse = {"AMQ_SCHEDULER_ACTION": "BROWSE"}
    client.send(scheduler, Message(reply_to=replies.remote_source.address, properties=browse))
    job = client.receive(replies).message
    assert (job.body, job.properties["AMQ_SCHEDULED_CRON"]) == ("leap", "0 0 29 2 *")

    remove = {"AMQ_SCHEDULER_ACTION": "REMOVE", "scheduledJobId": job.properties["scheduledJobId"]}
    client.send(scheduler, Message(properties=remove))
    assert broker.show("Penstock.Schedules").depth == 0


def test_the_statistics_plugin_answers_with_a_map(broker):
    broker.send("q", "a", "b")
    client = broker.amqp()
    replies = client.receiver(None, dynamic=True)

    request = Message(reply_to=replies.remote_source.address, correlation_id="c")
    client.send("ActiveMQ.Statistics.Destination.q", request)

    answer = client.receive(replies).message
    assert (answer.correlation_id, answer.body["size"]) == ("c", 2)


def test_the_statistics_count_open_senders_and_stomp_connections_that_have_sent(broker):
    client = broker.amqp()
    replies = client.receiver(None, dynamic=True)

    def producer_count():
        request = Message(reply_to=replies.remote_source.address)
        client.send("ActiveMQ.Statistics.Destination.q", request)
        return client.receive(replies).body["producerCount"]

    sender = client.sender("q")
    client.send(sender, "a")
    stomp = broker.connect()
    stomp.send("q", "b")
    assert producer_count() == 2

    client.detach(sender)
    client.send(client.sender(None), Message("c", address="q"))
    assert producer_count() == 1

    stomp.disconnect()
    until(lambda: producer_count() == 0)


def test_an_advisory_names_the_class_of_its_structure(broker):
    broker.create("q")
    listener, client = broker.amqp(container="listener"), broker.amqp()
    events = listener.receiver("topic://ActiveMQ.Advisory.*.Queue.q")

    def next_type():
        return listener.receive(events).message.properties["ActiveMqDataStructureType"]

    client.send("q", "a")
    assert next_type() == "ProducerInfo"
    link = client.receiver("q")
    assert next_type() == "ConsumerInfo"
    client.settle(client.receive(link), amqp.Delivery.REJECTED)
    assert next_type() == "ActiveMQTextMessage"
    client.detach(link)
    assert next_type() == "RemoveInfo"


def test_a_sender_link_is_a_producer_in_advisories(broker):
    broker.create("q")
    listener, client = broker.amqp(container="listener"), broker.amqp()
    events = listener.receiver("topic://ActiveMQ.Advisory.Producer.Queue.q")

    first = client.sender("q")
    client.sender("q")
    client.detach(first)
    client.vanish()

    messages = [each.message for each in listener.take(events, 4)]
    assert [message.properties["producerCount"] for message in messages] == [1, 2, 1, 0]
    assert [list(message.body) for message in messages[1:3]] == [["ProducerInfo"], ["RemoveInfo"]]


def test_a_dead_letter_in_activemq_dlq_tells_where_it_failed(broker):
    client = broker.amqp()
    letters = client.receiver("ActiveMQ.DLQ")
    client.send("q", annotated({"x-opt-ORIG-ADDRESS": "stale"}))

    client.settle(client.receive(client.receiver("q")), amqp.Delivery.REJECTED)

    letter = client.receive(letters)
    assert letter.encoded.count(b"x-opt-ORIG-ADDRESS") == 1
    annotations = letter.message.annotations
    assert (annotations["x-opt-ORIG-ADDRESS"], annotations["x-opt-ORIG-QUEUE"]) == ("q", "q")


def test_a_virtual_topics_copy_names_the_topic_outside_its_bare_message(broker):
    client = broker.amqp()
    link = client.receiver("Consumer.A.VirtualTopic.news")
    bare = encode(described(amqp.PROPERTIES, ["ID:1"]), ORDER)

    client.send("topic://VirtualTopic.news", bare)

    copy = client.receive(link)
    assert copy.encoded.endswith(bare)
    assert copy.message.annotations == {"x-opt-ORIG-ADDRESS": "VirtualTopic.news"}


def test_a_described_body_survives_a_relay_through_another_protocol(broker):
    client, relay = broker.amqp(), broker.consumer("in")
    client.send("in", encode(ORDER))
    taken = relay.receive()

    headers = {name: taken[name] for name in ["content-type", "content-length"]}
    relay.send("out", taken.body, headers=headers)

    assert decode(client.receive(client.receiver("out")).encoded)[-1] == ORDER


@pytest.mark.parametrize("body", [b"", b"junk", encode(described(amqp.HEADER, [True]), ORDER)])
def test_bytes_that_only_claim_to_be_body_sections_stay_bytes(broker, body):
    headers = {"content-type": "application/x-amqp-sections", "content-length": len(body)}
    broker.connect().send("q", body, headers=headers)
    client = broker.amqp()

    assert decode(client.receive(client.receiver("q")).encoded)[-1] == described(amqp.DATA, body)


@pytest.mark.parametrize(
    ("address", "queue"),
    [
        ("/queues/a%20b+%3F%", "a b+?%"),
        ("/amq/queue/q", "q"),
        ("queue://q?consumer.prefetchSize=1&producer.windowSize=2", "q"),
        ("queue:///queues/q", "/queues/q"),
        ("why?", "why?"),
    ],
)
def test_a_form_of_address_reaches_its_queue(broker, address, queue):
    client = broker.amqp()

    client.send(address, "by link")
    client.send(client.sender(None), Message("by relay", address=address))

    assert [item.name for item in broker.items("destinations")] == [queue]
    assert bodies(client.take(client.receiver(address), 2)) == ["by link", "by relay"]


def test_other_brokers_ways_to_name_a_topic(broker):
    client = broker.amqp()
    link = client.receiver("topic://news")

    client.send("/exchanges/amq.topic/news", "a")
    client.send(client.sender(None), annotated({"x-opt-routing-type": 0}, "b", address="news"))

    assert bodies(client.take(link, 2)) == ["a", "b"]


def test_a_reply_address_of_rabbitmq_is_a_queue_for_other_protocols(broker):
    broker.amqp().send("q", Message("m", reply_to="/queues/answers"))

    assert broker.consumer("q").receive()["reply-to"] == "/queue/answers"


@pytest.mark.parametrize(
    ("address", "named"),
    [
        ("/exchanges/orders/key", "/exchanges/orders/key"),
        ("/exchange/orders", "/exchange/orders"),
        ("/management", "/management"),
        ("$ACTIVEMQ_ARTEMIS_MIRROR", "$ACTIVEMQ_ARTEMIS_MIRROR"),
        ("q?max-consumers=1", "max-consumers"),
        ("q?consumer.priority=1&consumer.exclusiv=true", "consumer.exclusiv"),
    ],
)
def test_an_address_that_cannot_be_honoured_is_refused_by_name(broker, address, named):
    client = broker.amqp()

    refusals = [
        refused(client.sender, address),
        refused(client.receiver, address),
        refused(client.send, client.sender(None), Message("m", address=address)),
    ]

    assert [(each.code, named in each.sentence) for each in refusals] == [("unsupported", True)] * 3
    assert broker.items("destinations") == []


@pytest.mark.parametrize(
    ("address", "properties"),
    [
        ("q?consumer.exclusive=true", None),
        ("q?consumer.priority=5", None),
        ("q?consumer-priority=5", None),
        ("q", {symbol("priority"): 5}),
        ("q", {symbol("rabbitmq:priority"): 5}),
    ],
)
def test_a_preferred_receiver_gets_every_message(broker, address, properties):
    client = broker.amqp()
    plain = client.ready_receiver("q")
    preferred = client.ready_receiver(address, properties=properties)

    client.send("q", *"abcd")

    assert (bodies(client.take(preferred, 4)), client.drain(plain)) == (list("abcd"), [])


@pytest.mark.parametrize("option", ["consumer.priority=128", "consumer.exclusive=yes"])
def test_an_option_with_a_wrong_value_is_refused(broker, option):
    assert option.partition("=")[0] in refused(broker.amqp().receiver, f"q?{option}").sentence


def test_a_retroactive_receiver_with_a_selector_gets_that_part_of_the_history(broker):
    broker.create(topic("t"), history_messages=10)
    client = broker.amqp()
    client.send("topic://t", *(Message(str(n), properties={"n": n}) for n in range(3)))

    link = client.receiver("topic://t?consumer.retroactive=true&consumer.selector=n+%3E+0")

    assert bodies(client.take(link, 2)) == ["1", "2"]


@pytest.mark.parametrize(
    ("filters", "named"),
    [
        ({symbol("rabbitmq:stream-offset-spec"): "first"}, "rabbitmq:stream-offset-spec"),
        ({symbol("f"): Described(symbol("rabbitmq:stream-filter"), "a")}, "rabbitmq:stream-filter"),
        ({symbol("f"): Described(ulong(0x120), "a = 1")}, "amqp:sql-filter"),
        (selector_filter("\"m.x-opt-ORIG-ADDRESS\" = 'q'"), "m.x-opt-ORIG-ADDRESS"),
    ],
)
def test_a_filter_that_cannot_be_applied_is_refused_by_name(broker, filters, named):
    refusal = refused(broker.amqp().receiver, "q", filters=filters)

    assert (refusal.code, named in refusal.sentence) == ("unsupported", True)


@pytest.mark.parametrize("key", ["x-cc", "x-delay"])
def test_an_annotation_that_cannot_be_honoured_is_refused_by_name(broker, key):
    assert key in refused(broker.amqp().send, "q", annotated({"x-mine": "x", key: 1})).sentence


def test_only_the_default_virtual_host_is_accepted(broker):
    broker.amqp(hostname="vhost:/")

    assert "vhost:tenant" in refused(broker.amqp, hostname="vhost:tenant").sentence


def test_a_dynamic_node_is_described_as_what_it_is(broker):
    source = broker.amqp().receiver(None, dynamic=True).remote_source

    source.properties.next(), source.capabilities.next()
    assert source.properties.get_object() == {"lifetime-policy": described(0x2B, [])}
    assert list(source.capabilities.get_object().elements) == ["temporary-queue"]
