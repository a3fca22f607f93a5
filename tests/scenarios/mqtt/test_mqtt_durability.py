"""What MQTT sessions store, when they store it, and that nothing stays once they have ended."""

import pytest

from support import store
from support.broker import STORE, Broker
from support.mqtt_client import (
    PINGREQ,
    PINGRESP,
    PUBACK,
    PUBCOMP,
    PUBLISH,
    PUBREC,
    PUBREL,
    SUBACK,
    SUBSCRIBE,
    UNSUBACK,
    UNSUBSCRIBE,
    Will,
    packet,
    sized,
)
from support.mqtt_stages import (
    EveryStage,
    assert_comes_again,
    assert_gets_only,
    assert_watcher_gets,
    backlog,
    deliver,
    leave_will,
    offer,
    publish,
    resume,
    watch,
)
from support.postgres import shared_server
from support.rest import subscription, topic
from support.stalls import killed_before_commit, stalled_writer
from support.waiting import until

DESTINATION, SUBSCRIPTION, BACKLOG, FILTER, RECEIVED_IDS, WILL = 3, 4, 23, 24, 25, 26
one_broker = pytest.mark.only_on("sqlite", "postgresql")


@pytest.mark.parametrize("interruption", ["crash", "restart"])
def test_every_stage_goes_on_after_a(broker, interruption):
    stages = EveryStage(broker)

    getattr(broker, interruption)()

    stages.go_on_with(broker)


@pytest.mark.only_on("sqlite")
def test_every_stage_goes_on_from_a_backup(broker, tmp_path):
    stages, restored = EveryStage(broker), Broker(tmp_path / "restored")
    broker.cli("store", "backup", tmp_path / "backup")

    restored.cli("store", "restore", tmp_path / "backup")

    with restored:
        restored.cli("broker", "resume")
        stages.go_on_with(restored)


@pytest.mark.only_on("sqlite")
def test_every_stage_goes_on_from_a_salvaged_store(broker, tmp_path):
    stages, saved = EveryStage(broker), Broker(tmp_path / "saved")
    broker.kill()

    broker.cli("store", "check", "--salvage", saved.data)

    with saved:
        saved.cli("broker", "resume")
        stages.go_on_with(saved)


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("lost_kind", [DESTINATION, SUBSCRIPTION, BACKLOG])
def test_a_salvaged_store_serves_clients_whose_records_are_lost(broker, tmp_path, lost_kind):
    saved = Broker(tmp_path / "saved")
    offer(deliver(broker, "device")[0], "device", "second")
    broker.stop()
    with store.connect(broker) as tables:
        tables.execute("DELETE FROM records WHERE kind = ?", [lost_kind])

    broker.cli("store", "check", "--salvage", saved.data)

    with saved:
        saved.restart()
        saved.cli("broker", "resume")
        assert_gets_only(saved.mqtt("device").subscribe("device"), saved, "device")
    assert "is sound" in saved.cli("store", "check")


def assert_silent(client):
    """PINGRESP waits for no commit. The second shows what the first one's turn has written."""
    for _ in range(2):
        client.write(packet(PINGREQ))
        assert client.read().kind == PINGRESP


@one_broker
def test_each_answer_waits_for_its_commit(broker):
    watch(broker, "news")
    receiver, delivery = deliver(broker, "receiver")
    clients = [broker.mqtt(f"device-{number}", lasting=True) for number in range(5)]
    offer(clients[2], "news", "awaits its release")
    clients[4].subscribe("old")
    steps = [
        (clients[0], clients[0].publish_packet("news", "a", 1, packet_id=1), PUBACK),
        (clients[1], clients[1].publish_packet("news", "b", 2, packet_id=1), PUBREC),
        (clients[2], packet(PUBREL, b"\0\7"), PUBCOMP),
        (clients[3], packet(SUBSCRIBE, b"\0\1\0" + sized("new") + b"\1"), SUBACK),
        (clients[4], packet(UNSUBSCRIBE, b"\0\1\0" + sized("old")), UNSUBACK),
        (receiver, packet(PUBREC, delivery.packet_id.to_bytes(2)), PUBREL),
    ]

    with stalled_writer(broker):
        for client, request, _ in steps:
            client.write(request)
            assert_silent(client)

    assert [client.read().kind for client, _, _ in steps] == [kind for _, _, kind in steps]


@one_broker
def test_a_delivery_with_qos_2_waits_for_its_packet_id_to_be_stored(broker):
    client = broker.mqtt("device", lasting=True, receive_maximum=1).subscribe("news", qos=2)
    publish(broker, "news", "first", "second", qos=2)
    first = client.receive(acknowledge=False)
    client.answer(PUBREC, first.packet_id)
    client.expect(PUBREL)
    client.sync()

    with stalled_writer(broker):
        client.answer(PUBCOMP, first.packet_id)
        assert_silent(client)

    assert client.expect(PUBLISH).text == "second"


@one_broker
def test_steps_that_were_not_committed_are_repeated_without_harm(broker):
    watch(broker, "news")
    sender = broker.mqtt("sender", lasting=True)
    receiver, delivery = deliver(broker, "receiver")

    with killed_before_commit(broker):
        sender.write(sender.publish_packet("news", "once", 2, packet_id=7))
        receiver.answer(PUBREC, delivery.packet_id)
        assert_silent(sender)
        assert_silent(receiver)
    broker.start()

    offer(resume(broker, "sender"), "news", "once", dup=True)
    assert_watcher_gets(broker, "news", "once")
    assert_comes_again(resume(broker, "receiver"), delivery)


def test_a_delayed_will_is_sent_once_through_two_crashes(broker):
    leave_will(broker, "device", delay_s=1)
    broker.quiesce()

    broker.crash()
    until(lambda: broker.show(backlog("device-watcher")).depth)
    broker.quiesce()
    broker.crash()

    assert_watcher_gets(broker, "device", "gone")


@pytest.mark.parametrize("is_connected", [False, True])
def test_deleting_a_session_ends_the_delay_of_its_will(broker, is_connected):
    watcher = broker.mqtt().subscribe("status")
    will = Will("status", "gone", properties={"will_delay": 3600})
    client = broker.mqtt("device", lasting=True, will=will)
    if not is_connected:
        client.disconnect(reason=4)

    broker.delete(backlog("device"), force="true")

    assert watcher.receive().text == "gone"


@one_broker
def test_wills_wait_for_a_paused_topic_but_only_while_memory_lasts(start_broker):
    broker = start_broker("limits.memory_bytes=1MiB")
    watch(broker, "status")
    broker.create(topic("status"))
    broker.pause(topic("status"), scope="producers")
    for _ in range(300):
        broker.mqtt("device", will=Will("status", "x" * 30000))
    broker.stop()
    kept = stored_kinds(broker).count(WILL)

    broker.settings = []
    broker.start()
    broker.resume(topic("status"))

    assert 100 < kept < 200
    until(lambda: broker.show(backlog("status-watcher")).depth == kept)


def test_a_repair_between_publish_and_pubrec_doubles_nothing(broker):
    for name in ("raised", "purged"):
        client, first = deliver(broker, name)
        client.disconnect()
        until(lambda name=name: not broker.show(backlog(name)).counts.in_flight)

    broker.reprioritize(backlog("raised"), 9)
    broker.purge(backlog("purged"))

    raised, purged = resume(broker, "raised"), resume(broker, "purged")
    assert_comes_again(raised, first)
    assert purged.expect(PUBREL).packet_id == first.packet_id
    assert_gets_only(raised, broker, "raised")
    assert_gets_only(purged, broker, "purged")


def test_a_session_goes_on_expiring_after_a_crash(broker):
    broker.mqtt("away", lasting=True, session_expiry=1).disconnect()
    broker.mqtt("patient", lasting=True, session_expiry=3600).disconnect()
    broker.quiesce()

    broker.crash()

    until(lambda: not broker.exists(backlog("away")))
    resume(broker, "patient")


def test_a_slow_member_does_not_move_the_work_of_its_group_to_its_own_backlog(broker):
    slow = broker.mqtt("slow", lasting=True, receive_maximum=16).subscribe("$share/g/work", qos=2)
    sender = broker.mqtt(version=4)
    sender.write(*(sender.publish_packet("work", "", 2, packet_id=n) for n in range(1, 601)))
    sender.sync()
    held = slow.take(16, acknowledge=False)

    for _ in range(40):
        slow.acknowledge(held.pop(0))
        held.append(slow.receive(acknowledge=False))

    assert {each.qos for each in held} == {2}
    assert broker.show(subscription("work", "$share/g")).depth > 300


def stored_kinds(broker):
    if STORE == "sqlite":
        with store.connect(broker) as tables:
            return [kind for (kind,) in tables.execute("SELECT kind FROM records")]
    schema = broker.store_url().rpartition("schema=")[2]
    return list(map(int, shared_server().sql(f"SELECT kind FROM {schema}.records").split()))


def fill_session(broker, name, **terms):
    will = Will("status", "gone", properties={"will_delay": 3600})
    client = broker.mqtt(name, lasting=True, will=will, **terms)
    client.subscribe(name, f"$share/g/{name}/+", qos=2)
    offer(client, name, "unreleased")
    client.receive(acknowledge=False)
    return client


def test_sessions_that_have_ended_leave_nothing_stored(broker):
    names = ["deleted", "replaced", "shortened", "expired"]
    kinds = {SUBSCRIPTION, BACKLOG, FILTER, RECEIVED_IDS, WILL}
    for name in names:
        fill_session(broker, name)
    broker.mqtt("clean", will=Will("status")).subscribe("a", "$share/g/b")
    broker.stop()
    assert kinds.issubset(stored_kinds(broker))
    broker.start()

    broker.delete(backlog("deleted"), force="true")
    broker.mqtt("replaced").disconnect()
    resume(broker, "shortened").disconnect(session_expiry=0)
    resume(broker, "expired", session_expiry=1).vanish()

    until(lambda: not any(broker.exists(topic(backlog(name)["name"])) for name in names))
    broker.stop()
    assert kinds.isdisjoint(stored_kinds(broker))
    assert "is sound" in broker.cli("store", "check")


def test_a_start_drops_the_topic_that_an_ended_session_has_left(broker):
    """A pause keeps the topic, as a crash just after the session's end would."""
    left = topic(backlog("device")["name"])
    broker.mqtt("device", lasting=True).disconnect()
    broker.cli("broker", "pause")
    broker.delete(backlog("device"), force="true")
    broker.cli("broker", "resume")
    assert broker.exists(left)

    broker.crash()

    until(lambda: not broker.exists(left))
