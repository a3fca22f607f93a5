"""A topic that is only published to costs nothing lasting, and dead devices hold up no one long."""

import re

from support.mqtt_client import PUBACK
from support.rest import topic
from support.waiting import until

KEPT_TOPICS = 1000


def flood(broker, stem="fleet", count=2 * KEPT_TOPICS):
    device = broker.mqtt()
    device.write(*(device.publish_packet(f"{stem}/{number}", "m") for number in range(count)))
    device.disconnect()
    until(lambda: broker.exists(topic(f"{stem}.{count - 1}")))
    until(lambda: not broker.exists(topic(f"{stem}.0")))


def metric(broker, name):
    text = broker.request("GET", "/metrics").raw.decode()
    return float(re.search(rf"^penstock_{name}(?:{{.*}})? (\S+)$", text, re.M)[1])


def test_published_topics_leave_no_record_and_no_memory(broker):
    flood(broker, "first")
    before = metric(broker, "memory_used_bytes")

    flood(broker, "other", 10 * KEPT_TOPICS)

    until(lambda: metric(broker, "memory_used_bytes") <= 1.1 * before)
    assert len(broker.items("destinations")) == KEPT_TOPICS
    broker.restart()
    assert broker.items("destinations") == []


def test_a_topic_stays_while_anything_depends_on_it(broker):
    names = ["paused", "configured", "consumed", "transacted", "parked"]
    for name in names:
        broker.mqtt().publish(name, "first")
    broker.pause(topic("paused"))
    broker.configure(topic("configured"), max_messages=5)
    consumer = broker.consumer("/topic/consumed")
    consumer.begin("t")
    consumer.send("/topic/transacted", "m", transaction="t")
    broker.call("PUT", "policies/Penstock.CleanSession.>", {"max_messages": 1})
    device = broker.mqtt().subscribe("parked", "transacted")
    publisher = broker.mqtt()
    publisher.publish("parked", "fills")
    publisher.write(publisher.publish_packet("parked", "waits", qos=1, packet_id=9))
    sender = (amqp := broker.amqp()).sender("topic://linked")

    flood(broker)

    assert [it.text for it in device.take(2)] == ["fills", "waits"]
    assert publisher.expect(PUBACK).reason == 0
    consumer.commit("t")
    assert device.receive().topic == "transacted"
    publisher.publish("consumed", "m")
    assert consumer.receive().text == "m"
    amqp.send(sender, "m")
    broker.crash()
    assert broker.show(topic("paused")).pause and broker.exists(topic("configured"))


def test_dead_devices_are_closed_together(broker):
    limits = {"non_durable_max_messages": 1, "non_durable_stall_ms": 100}
    broker.call("PUT", "policies/Penstock.CleanSession.>", limits)
    devices = [broker.mqtt(receive_maximum=1).subscribe("t") for _ in range(60)]

    # A second for each device would pass the client's patience.
    broker.mqtt().publish("t", *"abcd")

    for device in devices:
        device.until_closed()


def test_the_brokers_total_of_sends_keeps_those_to_dropped_topics(broker):
    flood(broker)
    mbean = "org.apache.activemq:type=Broker,brokerName=penstock"
    request = {"type": "read", "mbean": mbean, "attribute": "TotalEnqueueCount"}
    assert broker.call("POST", "/api/jolokia", request).value == 2 * KEPT_TOPICS
