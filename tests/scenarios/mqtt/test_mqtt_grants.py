"""Grants give each MQTT device its own topics, also for sessions, wills and retained messages."""

import pytest

from support.mqtt_client import NEVER, Will
from support.rest import PASSWORD, grant, subscription
from support.waiting import until

NOT_AUTHORIZED = 0x87
BY_ID = grant("devices.${client_id}.>", "send", "consume")
BY_USER = grant("devices.${user}.>", "send", "consume")
NEWS = grant("news", "consume")


def refusal(broker, client_id, user, **options):
    return broker.open_mqtt().try_connect(client_id, user, PASSWORD, **options).reason


@pytest.mark.parametrize(("own", "name"), [(BY_ID, "sensor.7"), (BY_USER, "fleet")])
def test_a_device_uses_only_its_own_topics(broker, own, name):
    broker.add_user("fleet", "app", own)
    broker.mqtt().publish("devices/other/state", "secret", retain=True)
    device = broker.mqtt("sensor.7", user="fleet").subscribe(f"devices/{name}/#")

    device.publish(f"devices/{name}/state", "mine", retain=True)

    for foreign in ["#", "devices/+/state", "devices/other/#", "$share/g/devices/other/state"]:
        assert list(device.try_subscribe(foreign).payload) == [NOT_AUTHORIZED], foreign
    assert device.try_publish("devices/other/state", "", retain=True).reason == NOT_AUTHORIZED
    assert device.try_publish("$queue/orders", "m").reason == NOT_AUTHORIZED
    assert [it.text for it in device.pending()] == ["mine"]
    assert broker.bodies("Penstock.Retained") == ["secret", "mine"]


def test_no_client_id_widens_a_grant(broker):
    broker.add_user("fleet", "app", BY_ID)

    for client_id in ["+", "#", "*", ">", "a/b", ""]:
        device = broker.mqtt(client_id, user="fleet")
        assert device.try_publish("devices/a/b/x").reason == NOT_AUTHORIZED, client_id
        assert list(device.try_subscribe("devices/+/x").payload) == [NOT_AUTHORIZED], client_id


def test_a_device_that_loses_a_right_gets_nothing_more_through_it(broker):
    broker.add_user("fleet", "app", BY_ID, NEWS)
    connected = broker.mqtt("c", user="fleet", lasting=True).subscribe("news")
    broker.mqtt("d", user="fleet", lasting=True).subscribe("news", "devices/d/#").disconnect()

    broker.call("PATCH", "users/fleet", {"grants": [BY_ID]})

    assert connected.until_closed()[-1].reason == NOT_AUTHORIZED
    publisher = broker.mqtt()
    publisher.publish("news", "while away")
    publisher.publish("devices/d/x", "mine")
    device = broker.mqtt("d", user="fleet", lasting=True)
    publisher.publish("news", "after")
    publisher.publish("devices/d/x", "mine too")
    assert [it.text for it in device.take(2)] == ["mine", "mine too"]


def test_another_user_cannot_take_a_session_with_its_messages(broker):
    for name in ["ann", "bob"]:
        broker.add_user(name, "app", BY_USER)
    ann = broker.mqtt("d", user="ann", lasting=True).subscribe("devices/ann/#")
    ann.publish("devices/ann/x", "secret")
    ann.receive(acknowledge=False)

    for clean in [False, True]:
        assert refusal(broker, "d", "bob", clean=clean, session_expiry=NEVER) == NOT_AUTHORIZED

    ann.unsubscribe("devices/ann/#")
    ann.disconnect()
    broker.create("aside")
    move = broker.move(subscription("Penstock.Session.d", "d"), "aside", auto_pause=True)
    until(lambda: broker.show("aside").depth)
    broker.undo(move, auto_pause=True)
    until(lambda: broker.show(subscription("Penstock.Session.d", "d")).depth)
    bob = broker.mqtt("d", user="bob", lasting=True).subscribe("devices/bob/#")
    bob.publish("devices/bob/x", "his own")
    assert bob.receive().text == "his own"


def test_a_will_needs_the_right_to_send(broker):
    broker.add_user("fleet", "app", BY_ID)
    watcher = broker.mqtt().subscribe("devices/#")

    assert refusal(broker, "d", "fleet", will=Will("devices/e/state")) == NOT_AUTHORIZED
    broker.mqtt("d", user="fleet", will=Will("devices/d/state", "gone", retain=True)).vanish()

    assert watcher.receive().topic == "devices/d/state"


def test_definitions_list_no_sessions_groups_or_retained_messages(broker):
    broker.mqtt("d", lasting=True).subscribe("t", "$share/g/jobs")
    broker.mqtt("e").subscribe("t").publish("t", "m", retain=True)

    for query in [{}, {"auto_created": "true"}]:
        text = broker.request("GET", "definitions", **query).raw.decode()
        assert '"admin"' in text and "Penstock." not in text and "$share" not in text
