"""JMSXUserID, and AMQP's user-id, name only a sender whom this broker has verified."""

import json

import pytest
from proton import Message

from support import openwire
from support.openwire import TEXT, int32, primitive_map, string
from support.rest import PASSWORD
from support.waiting import until


def by_stomp(broker, claim, name="JMSXUserID"):
    broker.connect_as("clerk").send("orders", "a", headers={name: claim})


def by_stomp_with_a_space(broker, claim):
    by_stomp(broker, claim, "JMSXUserID ")


def by_rest(broker, claim):
    broker.as_user("clerk").send("orders", "a", properties={"JMSXUserID": claim})


def by_import_of_a_new_message(broker, claim):
    line = {"body": "a", "properties": {"JMSXUserID": claim}}
    broker.as_user("clerk").import_lines("orders", json.dumps(line).encode())


def by_amqp(broker, **fields):
    broker.amqp(user="clerk").send("orders", Message("a", durable=True, **fields))


def by_amqp_field(broker, claim):
    by_amqp(broker, user_id=claim.encode())


def by_amqp_property(broker, claim):
    by_amqp(broker, properties={"JMSXUserID": claim})


def by_amqp_field_beside_a_true_property(broker, claim):
    by_amqp(broker, user_id=claim.encode(), properties={"JMSXUserID": "clerk"})


def by_openwire(broker, **fields):
    send = openwire.message(TEXT, int32(1) + b"a", **fields)
    assert broker.open_wire().open(user="clerk").ask(send) is None


def by_openwire_field(broker, claim):
    by_openwire(broker, user=string(claim))


def by_openwire_property(broker, claim):
    by_openwire(broker, properties=primitive_map({b"JMSXUserID": claim.encode()}))


def senders_seen(broker, queue="orders"):
    """Every name that a consumer of any protocol is given as the sender of the only message."""
    stomp = broker.connect()
    stomp.subscribe(queue)
    names = {value for name, value in stomp.receive().headers.items() if "JMSXUserID" in name}
    stomp.disconnect()
    amqp = broker.amqp()
    message = amqp.receive(amqp.receiver(queue, copy=True)).message
    names |= {message.user_id.decode(), (message.properties or {}).get("JMSXUserID")}
    jms = broker.open_wire().open().consume(queue, browser=True).receive()
    names.add(jms.properties.get(b"JMSXUserID", b"").decode())
    names.add(broker.messages(queue)[0].properties.get("JMSXUserID"))
    return set(filter(None, names))


@pytest.fixture
def clerk(broker):
    return broker.add_user("clerk", "operator")


@pytest.mark.usefixtures("clerk")
@pytest.mark.parametrize(
    "send",
    [
        by_stomp,
        by_stomp_with_a_space,
        by_rest,
        by_import_of_a_new_message,
        by_amqp_field,
        by_amqp_property,
        by_amqp_field_beside_a_true_property,
        by_openwire_field,
        by_openwire_property,
    ],
)
def test_a_producer_that_names_another_user_is_named_itself(broker, send):
    send(broker, "boss")

    assert senders_seen(broker) == {"clerk"}
    assert broker.bodies("orders", selector="JMSXUserID = 'clerk'") == ["a"]


def test_a_message_names_no_sender_unless_its_producer_asks(broker):
    broker.send("orders", "a")

    assert senders_seen(broker) == set()


@pytest.mark.parametrize("send", [by_stomp, by_amqp_field])
def test_only_an_admins_import_vouches_for_another_sender(broker, clerk, send):
    other = broker.add_user("other", "operator")
    send(broker, "clerk")
    exported = broker.export("orders")

    for queue, importer in {"by.admin": broker, "by.clerk": clerk, "by.other": other}.items():
        importer.import_lines(queue, exported)

    assert senders_seen(broker, "by.admin") == senders_seen(broker, "by.clerk") == {"clerk"}
    assert senders_seen(broker, "by.other") == set()
    assert broker.messages("by.other")[0].properties == {"PenstockClaimedUserID": "clerk"}


@pytest.mark.usefixtures("clerk")
@pytest.mark.parametrize("send", [by_stomp, by_amqp_field])
def test_an_edit_cannot_put_words_in_a_senders_mouth(broker, send):
    other = broker.add_user("other", "operator")
    send(broker, "clerk")
    (message,) = broker.messages("orders")

    refusal = broker.try_edit("orders", message.id, properties={"JMSXUserID": "boss"})
    assert "cannot set JMSXUserID" in refusal.detail

    broker.edit("orders", message.id, body="by the admin")
    assert senders_seen(broker) == {"clerk"}

    other.edit("orders", message.id, body="by another")
    assert senders_seen(broker) == set()
    assert broker.messages("orders")[0].properties == {"PenstockClaimedUserID": "clerk"}


@pytest.mark.slow
@pytest.mark.parametrize("scheme, remote", [("amqp", "orders"), ("stomp", "/queue/orders")])
def test_a_user_of_another_broker_is_only_a_claim(broker, start_broker, scheme, remote):
    far = start_broker()
    far.amqp().send("orders", Message("a", durable=True, user_id=b"admin"))
    bridge = {"url": f"{scheme}://127.0.0.1:{far.port}", "user": "admin", "password": PASSWORD}

    broker.call(
        "PUT", "bridges/b", {**bridge, "direction": "pull", "remote": remote, "local": "orders"}
    )

    (message,) = until(lambda: broker.exists("orders") and broker.messages("orders"))
    assert message.properties.PenstockClaimedUserID == "admin"
    assert senders_seen(broker) == set()
