"""What outlives a connection: sessions, exchanges in flight, wills and shared subscriptions."""

import pytest

from support.mqtt_client import DISCONNECT, PUBCOMP, PUBREC, PUBREL, Will
from support.rest import topic
from support.waiting import until

VERSIONS = [3, 4, 5]


def texts(deliveries):
    return [each.text for each in deliveries]


def has_session(broker, client_id):
    return broker.exists(topic(f"Penstock.Session.{client_id}"))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_lasting_session_keeps_filters_and_messages_until_a_clean_start(broker, version):
    first = broker.mqtt("c", version, lasting=True).subscribe("t", qos=2)
    first.disconnect()
    publisher = broker.mqtt()
    for qos in range(3):
        publisher.publish("t", str(qos), qos=qos)

    second = broker.mqtt("c", version, lasting=True)
    assert (first.connack.session_present, second.connack.session_present) == (False, version > 3)
    assert texts(second.take(2)) == ["1", "2"]
    second.disconnect()
    publisher.publish("t", "discarded")

    clean = broker.mqtt("c", version)
    publisher.publish("t", "unwanted")
    assert (clean.connack.session_present, clean.pending()) == (False, [])
    clean.disconnect()
    assert not broker.mqtt("c", version, lasting=True).connack.session_present


@pytest.mark.parametrize("version", VERSIONS)
def test_unfinished_deliveries_go_on_with_their_ids_where_they_stopped(broker, version):
    client = broker.mqtt("c", version, lasting=True).subscribe("t", qos=2)
    for text, qos in [("received", 2), ("one", 1), ("two", 2)]:
        client.publish("t", text, qos=qos)
    received, *unanswered = client.take(3, acknowledge=False)
    client.answer(PUBREC, received.packet_id)
    client.expect(PUBREL)
    client.vanish()

    client = broker.mqtt("c", version, lasting=True)

    assert client.expect(PUBREL).packet_id == received.packet_id
    client.answer(PUBCOMP, received.packet_id)
    again = [(each.text, each.packet_id, each.dup) for each in client.take(2)]
    assert again == [(each.text, each.packet_id, True) for each in unanswered]
    client.disconnect()
    client = broker.mqtt("c", version, lasting=True)
    assert (client.pending(), list(client.unclaimed)) == ([], [])


def test_a_client_that_never_completes_cannot_use_up_the_packet_ids(start_broker):
    broker = start_broker("mqtt.max_in_flight=2")
    broker.mqtt("c", lasting=True).subscribe("t", qos=2).disconnect()
    broker.mqtt().publish("t", *"abcde", qos=2)

    for _ in range(2):
        client = broker.mqtt("c", lasting=True)
        for delivery in client.take(2, acknowledge=False):
            client.answer(PUBREC, delivery.packet_id)
        client.sync()
        client.disconnect()

    client = broker.mqtt("c", lasting=True)
    assert client.pending() == []
    for _ in range(4):
        client.answer(PUBCOMP, client.expect(PUBREL).packet_id)
    assert client.receive().text == "e"


def test_a_publish_with_qos_2_is_known_on_the_next_connection_until_it_is_released(broker):
    watcher = broker.mqtt().subscribe("t")

    for dup in [False, True]:
        client = broker.mqtt("c", lasting=True)
        client.write(client.publish_packet("t", "once", qos=2, packet_id=1, dup=dup))
        assert client.expect(PUBREC).reason == 0
    client.answer(PUBREL, 1)
    assert client.expect(PUBCOMP).reason == 0
    client.publish("t", "same id", qos=2)

    assert texts(watcher.take(2)) == ["once", "same id"]


@pytest.mark.parametrize(("version", "last"), [(4, []), (5, [(DISCONNECT, 0x8E)])])
@pytest.mark.parametrize("lasting", [False, True])
def test_a_second_connection_takes_the_client_id_over(broker, version, last, lasting):
    watcher = broker.mqtt().subscribe("will")
    old = broker.mqtt("c", version, lasting=lasting, will=Will("will", "old")).subscribe("t")

    new = broker.mqtt("c", version, lasting=lasting)

    assert [(each.kind, each.reason) for each in old.until_closed()] == last
    assert watcher.receive().text == "old"
    watcher.publish("t", "m")
    assert texts(new.take(lasting) + new.pending()) == ["m"] * lasting


def test_a_session_ends_when_its_interval_has_passed_and_that_sends_a_delayed_will(broker):
    watcher = broker.mqtt().subscribe("will")
    will = Will("will", "ended", properties={"will_delay": 3600})
    broker.mqtt("c", session_expiry=1, will=will).subscribe("t").vanish()

    assert watcher.receive().text == "ended"

    until(lambda: not has_session(broker, "c"))
    assert not broker.mqtt("c", lasting=True).connack.session_present


def test_disconnect_can_end_a_lasting_session_but_not_make_one_last(broker):
    broker.mqtt("c", lasting=True).disconnect(session_expiry=0)
    client = broker.mqtt("c", clean=False)
    assert not client.connack.session_present

    client.write(b"\xe0\x07\0\x05\x11\0\0\0\1")

    assert [each.reason for each in client.until_closed()] == [0x82]


def test_a_session_that_is_resumed_without_an_interval_ends_with_that_connection(broker):
    broker.mqtt("c", lasting=True).subscribe("t").disconnect()
    broker.mqtt().publish("t", "m")

    client = broker.mqtt("c", clean=False)
    assert (client.connack.session_present, client.receive().text) == (True, "m")
    client.disconnect()

    assert not broker.mqtt("c", lasting=True).connack.session_present


def test_max_session_expiry_is_told_to_mqtt_5_and_holds_for_every_version(start_broker):
    broker = start_broker("mqtt.max_session_expiry_ms=1000")
    assert "session_expiry" not in broker.mqtt(session_expiry=1).connack.properties
    new, old = broker.mqtt("new", lasting=True), broker.mqtt("old", version=4, lasting=True)
    assert new.connack.properties["session_expiry"] == 1
    assert has_session(broker, "new")
    assert has_session(broker, "old")

    new.disconnect(session_expiry=3600)
    old.vanish()

    until(lambda: not has_session(broker, "new") and not has_session(broker, "old"))


@pytest.mark.parametrize("version", VERSIONS)
def test_a_will_is_sent_unless_the_client_disconnects(broker, version):
    watcher = broker.mqtt().subscribe("will", qos=2)

    broker.mqtt("polite", version, will=Will("will", "polite")).disconnect()
    broker.mqtt("lost", version, will=Will("will", "lost", qos=2)).vanish()
    got = watcher.receive()
    assert (got.text, got.qos) == ("lost", 2)

    broker.mqtt("faulty", version, will=Will("will", "faulty", qos=0)).write(b"\0\0")
    got = watcher.receive()
    assert (got.text, got.qos) == ("faulty", 0)


def test_disconnect_can_ask_for_the_will(broker):
    watcher = broker.mqtt().subscribe("will")

    broker.mqtt(will=Will("will", "asked")).disconnect(0x04)

    assert watcher.receive().text == "asked"


def test_a_delayed_will_is_sent_only_if_the_client_stays_away_and_expires_from_then(broker):
    def leave(name, delay):
        will = Will("will", name, properties={"will_delay": delay, "message_expiry": 60})
        broker.mqtt(name, lasting=True, will=will).vanish()

    watcher = broker.mqtt().subscribe("will")
    leave("returns", 3600)
    leave("stays away", 1)
    broker.mqtt("returns", lasting=True).disconnect(session_expiry=0)

    got = watcher.receive()
    assert (got.text, list(got.properties)) == ("stays away", ["message_expiry"])
    assert watcher.pending() == []


def test_a_clean_start_sends_the_delayed_will_of_the_session_that_it_ends(broker):
    watcher = broker.mqtt().subscribe("will")
    broker.mqtt("c", lasting=True, will=Will("will", "m", properties={"will_delay": 3600})).vanish()

    broker.mqtt("c")

    assert watcher.receive().text == "m"


@pytest.mark.parametrize("lasting", [False, True])
@pytest.mark.parametrize("qos", range(3))
def test_each_group_gets_each_message_once(broker, qos, lasting):
    broker.mqtt().publish("t/old", "never sent to a group", retain=True)
    members = [
        broker.mqtt(f"c{version}", version, lasting=lasting).subscribe("$share/g/t/+", qos=qos)
        for version in [4, 5]
    ]
    other = broker.mqtt().subscribe("$share/h/t/+", qos=qos, subscription_ids=[5])
    got = []

    def collect():
        for member in members:
            for delivery in member.pending():
                member.acknowledge(delivery)
                got.append((delivery.topic, delivery.text, delivery.qos, member.version))
        return len(got) >= 6

    broker.mqtt().publish("t/1", *"abcdef", qos=2)
    until(collect)

    assert sorted(each[:3] for each in got) == [("t/1", text, qos) for text in "abcdef"]
    assert {each[3] for each in got} == {4, 5}
    assert [(each.text, each.properties) for each in other.take(6)] == [
        (text, {"subscription_ids": [5]}) for text in "abcdef"
    ]


def test_another_member_gets_what_a_lost_member_held_with_qos_1(broker):
    lost = broker.mqtt().subscribe("$share/g/t")
    lost.publish("t", "m")
    lost.receive(acknowledge=False)
    other = broker.mqtt().subscribe("$share/g/t")

    lost.vanish()

    assert other.receive().text == "m"


def test_what_a_lost_clean_member_held_with_qos_2_goes_to_no_other_and_is_a_dead_letter(broker):
    lost = broker.mqtt().subscribe("$share/g/t", qos=2)
    lost.publish("t", "m", qos=2)
    lost.receive(acknowledge=False)
    other = broker.mqtt().subscribe("$share/g/t", qos=2)

    lost.vanish()

    assert "QoS 2" in until(lambda: broker.exists("DLQ") and broker.messages("DLQ"))[0].cause
    assert other.pending() == []


def test_deliveries_of_a_group_and_of_the_backlog_each_keep_their_ids(broker):
    client = broker.mqtt("c", lasting=True).subscribe("$share/g/shared", "own")
    for name in ["shared", "own"]:
        client.publish(name, "m")
    first = {each.topic: each.packet_id for each in client.take(2, acknowledge=False)}
    client.disconnect()

    again = broker.mqtt("c", lasting=True).take(2)

    assert {each.topic: each.packet_id for each in again} == first


def test_a_shared_delivery_with_qos_2_stays_with_its_lasting_member(broker):
    member = broker.mqtt("c", lasting=True).subscribe("$share/g/t", qos=2)
    member.publish("t", "m", qos=2)
    first = member.receive(acknowledge=False)
    other = broker.mqtt().subscribe("$share/g/t", qos=2)

    member.disconnect()

    assert other.pending() == []
    again = broker.mqtt("c", lasting=True).receive()
    assert (again.topic, again.packet_id, again.dup) == ("t", first.packet_id, True)


@pytest.mark.parametrize("qos", [1, 2])
def test_a_member_that_unsubscribes_finishes_what_is_in_flight_and_leaves_the_rest(broker, qos):
    member = broker.mqtt(receive_maximum=1).subscribe("$share/g/t", qos=qos)
    member.publish("t", "a", "b", qos=qos)
    held = member.receive(acknowledge=False)
    other = broker.mqtt().subscribe("$share/g/t", qos=qos)

    assert member.unsubscribe("$share/g/t") == [0]
    member.acknowledge(held)

    assert other.receive().text == "b"
    assert member.pending() == other.pending() == []


def test_the_last_member_can_unsubscribe_with_a_message_in_flight_and_the_group_ends(broker):
    member = broker.mqtt().subscribe("$share/g/t", qos=2)
    member.publish("t", "a", qos=2)
    held = member.receive(acknowledge=False)

    assert member.unsubscribe("$share/g/t") == [0]
    member.acknowledge(held)
    member.publish("t", "for nobody")

    assert member.subscribe("$share/g/t").pending() == []


def test_subscribing_to_a_group_again_loses_and_repeats_nothing(broker):
    member = broker.mqtt(receive_maximum=1).subscribe("$share/g/t")
    member.publish("t", "a", "b")
    held = member.receive(acknowledge=False)

    member.subscribe("$share/g/t", subscription_ids=[2])
    member.acknowledge(held)

    got = member.receive()
    assert (got.text, got.properties, member.pending()) == ("b", {"subscription_ids": [2]}, [])


def test_wills_that_wait_for_a_resume_stay_ahead_of_what_the_client_publishes_later(broker):
    watcher = broker.mqtt("watcher").subscribe("status")
    broker.create(topic("status"))
    broker.pause(topic("status"), scope="producers")
    for number in range(3):
        device = broker.mqtt("device", will=Will("status", f"offline {number}", retain=True))
    device.write(device.publish_packet("status", "online", qos=1, retain=True, packet_id=1))
    device.sync()
    broker.resume(topic("status"))
    assert [each.text for each in watcher.take(3)] == ["offline 0", "offline 1", "online"]
    assert broker.mqtt().subscribe("status").receive().text == "online"
