"""MQTT's clients exchange messages with those of every other protocol, through all of routing."""

import pytest
from proton import Message

from support import openwire
from support.amqp import selector_filter
from support.rest import PASSWORD, subscription, topic
from support.stomp_client import texts
from support.waiting import until

RETAIN = {"ActiveMQ.Retain": "true"}
RETROACTIVE = {"activemq.retroactive": "true"}


def seen(deliveries):
    return [(delivery.topic, delivery.text) for delivery in deliveries]


def wire_topic(name):
    return openwire.nested(101, openwire.string(name))


def test_a_publish_reaches_every_protocol_with_its_properties(broker):
    durable = subscription("plant.1.temp", "rest")
    broker.create(durable)
    broker.create("Consumer.A.VirtualTopic.t")
    broker.configure(topic("plant.1.temp"), forward_to=["topic://VirtualTopic.t"])
    stomp = broker.consumer("/topic/plant.>", selector="unit = 'C'")
    amqp = broker.amqp()
    link = amqp.ready_receiver("topic://plant.*.temp", filters=selector_filter("unit = 'C'"))
    device = broker.mqtt()

    device.publish("plant/1/temp", "70", user=[("unit", "F")])
    device.publish(
        "plant/1/temp",
        "21",
        user=[("unit", "C")],
        correlation_data="c-1",
        response_topic="plant/1/reply",
        content_type="text/plain",
    )

    frame = stomp.receive()
    assert (frame.text, frame["destination"]) == ("21", "/topic/plant.1.temp")
    assert (frame["correlation-id"], frame["reply-to"]) == ("c-1", "/topic/plant.1.reply")
    message = amqp.receive(link).message
    assert (bytes(message.body), message.properties["unit"]) == (b"21", "C")
    assert (message.correlation_id, message.content_type) == ("c-1", "text/plain")
    assert [m.properties.unit for m in broker.messages(durable)] == ["F", "C"]
    assert broker.bodies("Consumer.A.VirtualTopic.t") == ["70", "21"]
    device.publish("$queue/wire", "70")
    assert broker.open_wire().open().consume("wire").receive().content == b"70"


def test_every_protocol_reaches_a_device(broker):
    device = broker.mqtt("d", lasting=True).subscribe("cmd/+", qos=2)
    broker.create("in", forward_to=["topic://cmd.forwarded"], forward_only=True)
    wire = broker.open_wire().open()
    sends = {
        "stomp": lambda: broker.connect().send("/topic/cmd.stomp", "m", persistent="true", n="1"),
        "amqp": lambda: broker.amqp().send(
            "topic://cmd.amqp", Message("m", durable=True, properties={"n": 1})
        ),
        "rest": lambda: broker.send(topic("cmd.rest"), "m", properties={"n": 1}),
        "forwarded": lambda: broker.send("in", "m", properties={"n": 1}),
        "wire": lambda: wire.ask(
            openwire.message(
                24,
                b"m",
                destination=wire_topic("cmd.wire"),
                properties=openwire.primitive_map({b"n": b"1"}),
            )
        ),
    }

    for name, send in sends.items():
        send()
        delivery = device.receive()
        assert (delivery.topic, delivery.text, delivery.qos) == (f"cmd/{name}", "m", 2)
        assert ("n", "1") in delivery.properties["user"]
    broker.send(topic("cmd.rest"), "m", persistent=False)
    assert device.receive().qos == 0


def test_quality_of_service_decides_persistence(broker):
    kept = subscription("t", "s")
    broker.create(kept)
    for qos in range(3):
        (device := broker.mqtt()).publish("t", "m", qos=qos)
        device.sync()

    assert [message.persistent for message in broker.messages(kept)] == [False, True, True]


def test_names_survive_the_way_there_and_back(broker):
    names = {
        "a.b/c": "a/b.c",
        "a/*/>": "a.+.#",
        "a,b": "a%2Cb",
        "a%2Cb": "a%252Cb",
        "/a//b/": ".a..b.",
        "a::b": "a::b",
        "queue://a": "queue:..a",
        " a b ": " a b ",
        "温度/1": "温度.1",
    }
    stomp = broker.consumer("/topic/>")
    device = broker.mqtt().subscribe("#")

    for name, mapped in names.items():
        device.publish(name, "there")
        assert stomp.receive()["destination"] == f"/topic/{mapped}"
        broker.send(topic(mapped), "back")
        stomp.receive()
        assert seen(device.take(2)) == [(name, "there"), (name, "back")]


def test_replies_go_both_ways(broker):
    device = broker.mqtt().subscribe("ask/device", "answers/d")
    stomp = broker.consumer("/temp-queue/mine")
    stomp.subscribe("/topic/ask.service")
    amqp = broker.amqp()
    dynamic = amqp.receiver(None, dynamic=True)

    stomp.send("/topic/ask.device", "?", headers={"reply-to": "/temp-queue/mine"})
    amqp.send("topic://ask.device", Message("?", reply_to=dynamic.remote_source.address))
    broker.send(topic("ask.device"), "?", reply_to="answers")
    for request in device.take(3):
        device.publish(request.properties["response_topic"], "!", correlation_data="7")
    assert stomp.receive()["correlation-id"] == amqp.receive(dynamic).message.correlation_id == "7"
    assert broker.bodies("answers") == ["!"]

    device.publish("ask/service", "?", response_topic="answers/d", correlation_data=b"\0\xff")
    request = stomp.receive()
    stomp.send(request["reply-to"], "!", headers={"correlation-id": request["correlation-id"]})
    assert device.receive().properties["correlation_data"] == b"\0\xff"


@pytest.mark.parametrize("count", [3, 3000])
def test_a_transaction_reaches_sessions_and_retains_only_at_its_commit(broker, count):
    device = broker.mqtt("d", lasting=True).subscribe("t")
    bodies = [str(number) for number in range(count)]
    client = broker.connect()
    for name in ["undone", "done"]:
        client.begin(name)
        client.send("/topic/t", *bodies, headers=RETAIN, transaction=name, persistent="true")
    client.abort("undone")
    assert device.pending() == broker.mqtt().subscribe("t").pending() == []

    client.commit("done")
    device.receive(acknowledge=False)
    broker.quiesce()
    broker.crash()

    assert [it.text for it in broker.mqtt("d", lasting=True).take(count)] == bodies
    assert broker.bodies("Penstock.Retained") == bodies[-1:]


def test_a_prepared_branch_reaches_sessions_and_retains_after_a_crash(broker):
    broker.mqtt("d", lasting=True).subscribe("t").disconnect()
    wire, xid = broker.open_wire().open(), openwire.xid_of("x")
    begin, end, prepare = (openwire.command(7, openwire.NULL, xid, bytes([n])) for n in (0, 7, 1))
    retain = openwire.primitive_map({b"ActiveMQ.Retain": b"true"})
    send = openwire.message(
        24, b"m", transaction=xid, destination=wire_topic("t"), properties=retain
    )
    assert [wire.ask(step) for step in [begin, send, end, prepare]] == [None] * 4
    broker.crash()

    broker.call("POST", f"transactions/{broker.items('transactions')[0].id}/commit")

    assert seen([broker.mqtt("d", lasting=True).receive()]) == [("t", "m")]
    assert broker.mqtt().subscribe("t").receive().retain


def test_a_forwarded_message_is_retained_from_any_queue(broker):
    names = [f"q{number}" for number in range(6)]
    device = broker.mqtt().subscribe("t/+")
    for name in names:
        broker.create(name, forward_to=[f"topic://t.{name}"], forward_only=True)
        broker.send(name, "old", "new", properties=RETAIN)
    broker.send(names[0], "", properties=RETAIN)
    device.take(2 * len(names) + 1)
    broker.crash()

    late = broker.mqtt().subscribe("t/+")
    assert sorted(seen(late.pending())) == [(f"t/{name}", "new") for name in names[1:]]


def test_delays_and_schedules_reach_a_session(broker):
    device = broker.mqtt("d", lasting=True).subscribe("t/+")

    broker.send(topic("t.delayed"), "m", delay_ms=20)
    repeating = {"AMQ_SCHEDULED_PERIOD": "10", "AMQ_SCHEDULED_REPEAT": "1"}
    broker.connect().send("/topic/t.repeated", "m", headers=repeating)

    assert sorted(it.topic for it in device.take(3)) == ["t/delayed", "t/repeated", "t/repeated"]


def test_retroactive_consumers_and_devices_share_retained_messages(broker):
    device = broker.mqtt()
    device.publish("state/a", "on", retain=True, user=[("room", "1")])
    broker.connect().send("/topic/state.b", "off", headers={**RETAIN, "room": "2"})

    late = broker.consumer("/topic/state.*", headers=RETROACTIVE, selector="room = '1'")

    (frame,) = late.drain()
    assert (frame["destination"], frame["ActiveMQ.Retained"]) == ("/topic/state.a", "true")
    assert texts(broker.consumer("/topic/state.b", headers=RETROACTIVE).drain()) == ["off"]
    assert broker.consumer("/topic/state.b").drain() == []
    assert seen(device.subscribe("state/+").take(2)) == [("state/a", "on"), ("state/b", "off")]


def test_other_clients_cannot_use_what_holds_backlogs_and_retained_messages(broker):
    broker.mqtt("d", lasting=True).subscribe("t").disconnect()
    broker.mqtt().publish("t", "m", retain=True)

    for name in ["/topic/Penstock.Session.d", "/queue/Penstock.Retained"]:
        assert broker.connect().try_subscribe(name).command == "ERROR"
        assert broker.connect().try_send(name, "m")["code"] == "invalid"
    assert broker.consumer("/queue/>").drain() == []
    assert texts(broker.consumer("/topic/>", headers=RETROACTIVE).drain()) == ["m"]


@pytest.mark.parametrize("scheme", ["amqp", "stomp"])
def test_bridges_carry_messages_between_devices(broker, start_broker, scheme):
    far = start_broker()
    prefix = "/topic/" if scheme == "stomp" else "topic://"
    common = {"url": f"{scheme}://127.0.0.1:{far.port}", "user": "admin", "password": PASSWORD}
    for direction in ["push", "pull"]:
        ends = {"local": direction, "local_type": "topic", "remote": prefix + direction}
        broker.call("PUT", f"bridges/{direction}", {**common, **ends, "direction": direction})
    until(lambda: far.exists(topic("pull")) and far.show(topic("pull")).consumers)
    near_device, far_device = broker.mqtt().subscribe("pull"), far.mqtt().subscribe("push")

    for name, sender, receiver, target in [
        ("push", near_device, far_device, far),
        ("pull", far_device, near_device, broker),
    ]:
        sender.publish(name, b"\0\xff", retain=True, user=[("k", "v")], correlation_data="7")
        delivery = receiver.receive()
        assert (delivery.payload, delivery.properties["correlation_data"]) == (b"\0\xff", b"7")
        assert ("k", "v") in delivery.properties["user"]
        assert target.mqtt().subscribe(name).receive().retain
