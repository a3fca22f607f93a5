"""Answers that come late or twice, and names that could be read as more than they are."""

import pytest

from support.mqtt_client import PUBCOMP, PUBREC, PUBREL
from support.rest import grant


@pytest.mark.parametrize("lasting", [False, True])
@pytest.mark.parametrize("qos", [1, 2])
def test_the_last_member_may_answer_after_it_has_left_its_group(broker, qos, lasting):
    member = broker.mqtt("m", lasting=lasting, receive_maximum=2)
    member.subscribe("$share/g/jobs", "own", qos=qos)
    broker.mqtt().publish("jobs", "a", "b", qos=qos)
    taken = member.take(2, acknowledge=False)

    assert member.unsubscribe("$share/g/jobs") == [0]
    for delivery in taken:
        member.acknowledge(delivery)
    broker.mqtt().publish("own", "c", qos=qos)

    assert member.receive().text == "c"


@pytest.mark.parametrize("lasting", [False, True])
def test_a_repeated_pubrec_gets_the_same_pubrel(broker, lasting):
    client = broker.mqtt("c", lasting=lasting).subscribe("a", qos=2)
    broker.mqtt().publish("a", "x", qos=2)
    packet_id = client.receive(acknowledge=False).packet_id

    for _ in range(2):
        client.answer(PUBREC, packet_id)
        assert client.expect(PUBREL).reason == 0
    client.answer(PUBCOMP, packet_id)

    assert client.pending() == []


def test_a_client_id_that_looks_like_a_pattern_or_a_url_names_one_session(broker):
    odd_ids = ["a.*", ">", "..", "a?b=c", "%2C"]
    for client_id in "a.b", *odd_ids:
        broker.mqtt(client_id, lasting=True).subscribe("x").disconnect()

    for client_id in odd_ids:
        broker.cli("mqtt-session", "delete", client_id)

    assert [it.client_id for it in broker.items("mqtt/sessions")] == ["a.b"]


def test_a_comma_does_not_widen_a_purge_of_retained_messages(broker):
    broker.mqtt().publish("other/1", "abc", retain=True)
    olga = broker.add_user("olga", "operator", grant("mine.>", "manage"))

    olga.call("POST", "mqtt/retained/purge?wait=20", {"filter": {"topics": "mine.x,other.1"}})

    assert [it.mqtt_topic for it in broker.items("mqtt/retained")] == ["other/1"]
