"""Situations that other brokers have got wrong in public."""

import pytest

from support.mqtt_client import PUBACK, PUBCOMP, PUBREC, PUBREL, Will, packet


def seen(deliveries):
    return [(each.topic, each.text) for each in deliveries]


def test_a_name_with_dots_is_matched_by_level_and_arrives_unchanged(broker):
    client = broker.mqtt().subscribe("foo.bar/+")

    client.publish("foo/bar/bar.foo", "other")
    client.publish("foo.bar/bar.foo", "m")

    assert seen([client.receive()]) == [("foo.bar/bar.foo", "m")]


def test_a_star_in_a_filter_is_literal(broker):
    client = broker.mqtt().subscribe("foo/*/+")

    client.publish("foo/any/x", "other")
    client.publish("foo/*/x", "m")

    assert seen([client.receive()]) == [("foo/*/x", "m")]


@pytest.mark.parametrize("wildcard", ["a/#", "+/+"])
def test_a_wildcard_gets_every_retained_message_that_it_matches(broker, wildcard):
    client = broker.mqtt()
    for name in ["a/1", "a/2", "a/3", "b/4/5"]:
        client.publish(name, "m", retain=True)

    client.subscribe(wildcard)

    assert sorted(each.topic for each in client.take(3)) == ["a/1", "a/2", "a/3"]
    assert client.pending() == []


def test_the_retained_and_the_live_copy_of_a_dotted_name_have_one_name(broker):
    early = broker.mqtt().subscribe("a.b/#")

    early.publish("a.b/c.d", "m", retain=True)

    late = broker.mqtt().subscribe("a.b/#")
    assert (early.receive().topic, late.receive().topic) == ("a.b/c.d", "a.b/c.d")


def test_an_existing_subscriber_sees_the_retain_flag_only_if_it_asks(broker):
    plain = broker.mqtt().subscribe("t")
    asking = broker.mqtt().subscribe("t", retain_as_published=True)

    plain.publish("t", "m", retain=True)

    assert (plain.receive().retain, asking.receive().retain) == (False, True)


def test_a_will_that_asks_to_be_retained_is_published_and_retained(broker):
    watcher = broker.mqtt().subscribe("state")

    broker.mqtt(version=4, will=Will("state", "gone", retain=True)).vanish()

    assert watcher.receive().text == "gone"
    kept = broker.mqtt().subscribe("state").receive()
    assert (kept.text, kept.retain) == ("gone", True)


def test_a_resumed_session_that_drops_again_has_its_will_published_again(broker):
    watcher = broker.mqtt().subscribe("state")

    for turn in range(3):
        device = broker.mqtt("device", lasting=True, will=Will("state", str(turn)))
        device.vanish()

        assert device.connack.session_present == (turn > 0)
        assert watcher.receive().text == str(turn)


def test_a_publish_with_qos_2_that_repeats_before_its_release_is_delivered_once(broker):
    watcher = broker.mqtt().subscribe("t")
    client = broker.mqtt()

    for dup in [False, True]:
        client.write(client.publish_packet("t", "m", qos=2, packet_id=7, dup=dup))
        answer = client.expect(PUBREC)
        assert (answer.packet_id, answer.reason) == (7, 0)
    client.answer(PUBREL, 7)
    client.expect(PUBCOMP)
    client.publish("t", "next")

    assert [each.text for each in watcher.take(2)] == ["m", "next"]


def test_packet_ids_that_wrap_skip_one_that_is_unacknowledged(broker):
    """Messages with QoS 0 bring the ids round quickly, since an id follows from the position."""
    watcher = broker.mqtt(version=4).subscribe("t")
    client = broker.mqtt(version=4)
    client.publish("t", "held")
    held = watcher.receive(acknowledge=False)
    filler = client.publish_packet("t")

    for _ in range(71):
        client.write(filler * 923)
        assert watcher.stream.read(len(filler) * 923) == filler * 923
    client.publish("t", "last", "wrapped", "next")

    ids = [each.packet_id for each in watcher.take(3, acknowledge=False)]
    assert (held.packet_id, ids) == (1, [65535, 2, 3])
    watcher.write(*(packet(PUBACK, each.to_bytes(2)) for each in [1, *ids]))
    assert watcher.pending() == []


def test_the_send_quota_starts_afresh_on_a_reconnect_with_messages_in_flight(broker):
    device = broker.mqtt("device", lasting=True, receive_maximum=2).subscribe("t")
    broker.mqtt().publish("t", "a", "b", "c")
    device.take(2, acknowledge=False)
    device.vanish()

    device = broker.mqtt("device", lasting=True, receive_maximum=2)

    assert [each.text for each in device.take(3)] == ["a", "b", "c"]


def test_the_other_members_keep_a_shared_subscription_that_one_leaves(broker):
    leaving = broker.mqtt().subscribe("$share/g/t")
    staying = broker.mqtt("staying", lasting=True).subscribe("$share/g/t")
    staying.disconnect()

    assert leaving.unsubscribe("$share/g/t") == [0]
    leaving.publish("t", "a", "b")

    staying = broker.mqtt("staying", lasting=True)
    assert [each.text for each in staying.take(2)] == ["a", "b"]
    assert leaving.pending() == []


def test_after_a_restart_lasting_subscriptions_resume_and_clean_ones_are_gone(broker):
    broker.mqtt("lasting", lasting=True).subscribe("t")
    broker.mqtt("clean").subscribe("t")

    broker.restart()
    broker.mqtt().publish("t", "m")

    lasting, clean = (broker.mqtt(name, lasting=True) for name in ["lasting", "clean"])
    assert (lasting.connack.session_present, lasting.receive().text) == (True, "m")
    assert (clean.connack.session_present, clean.pending()) == (False, [])


def test_a_dollar_topic_is_delivered_but_never_to_a_leading_wildcard(broker):
    named = broker.mqtt().subscribe("$app/+")
    wild = broker.mqtt().subscribe("#", "+/x")

    named.publish("$app/x", "hidden", retain=True)
    named.publish("app/x", "plain")

    assert seen([named.receive(), wild.receive()]) == [("$app/x", "hidden"), ("app/x", "plain")]
    assert broker.mqtt().subscribe("#", "+/x").pending() == []


@pytest.mark.parametrize(("version", "refusal"), [(4, 0x80), (5, 0x8F)])
def test_a_filter_with_a_hash_in_the_middle_is_refused(broker, version, refusal):
    answer = broker.mqtt(version=version).try_subscribe("a/#/b", "a/#")

    assert list(answer.payload) == [refusal, 1]
