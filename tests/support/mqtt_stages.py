"""Leaves MQTT sessions in every state that must be stored, and checks that they go on from there.

Each stage is a generator. It sets its state up on one broker, and is then sent the broker that has
taken over, whether after a crash, a node's loss, a restore or a migration.
"""

import contextlib

from support.mqtt_client import NEVER, PUBCOMP, PUBREC, PUBREL, Will
from support.rest import subscription
from support.waiting import until

HOUR_S = 3600


def backlog(client_id):
    return subscription(f"Penstock.Session.{client_id}", client_id)


def resume(broker, client_id, **options):
    client = broker.mqtt(client_id, lasting=True, **options)
    assert client.connack.session_present
    return client


def publish(broker, topic, *payloads, **options):
    client = broker.mqtt()
    client.publish(topic, *payloads, **options)
    client.disconnect()


def assert_gets_only(client, broker, topic, *payloads):
    """A last message, which must come next, shows that nothing else was on its way."""
    publish(broker, topic, "last", qos=2)
    received = [client.receive().text for _ in range(len(payloads) + 1)]
    assert received == [*payloads, "last"], received


def watch(broker, name):
    broker.mqtt(f"{name}-watcher", lasting=True).subscribe(name, qos=2).disconnect()


def assert_watcher_gets(broker, name, *payloads):
    assert_gets_only(resume(broker, f"{name}-watcher"), broker, name, *payloads)


def offer(client, topic, payload, dup=False):
    client.write(client.publish_packet(topic, payload, 2, packet_id=7, dup=dup))
    assert client.expect(PUBREC).reason == 0


def release(client):
    client.answer(PUBREL, 7)
    return client.expect(PUBCOMP).reason


def publisher_misses_pubrec(broker, name):
    watch(broker, name)
    offer(broker.mqtt(name, lasting=True), name, "once")
    broker = yield
    client = resume(broker, name)
    offer(client, name, "once", dup=True)
    assert release(client) == 0
    assert_watcher_gets(broker, name, "once")


def publisher_has_pubrec(broker, name):
    watch(broker, name)
    offer(broker.mqtt(name, lasting=True), name, "once")
    broker = yield
    client = resume(broker, name)
    assert release(client) == 0
    offer(client, name, "same id")
    assert_watcher_gets(broker, name, "once", "same id")


def publisher_misses_pubcomp(broker, name):
    watch(broker, name)
    client = broker.mqtt(name, lasting=True)
    offer(client, name, "once")
    assert release(client) == 0
    broker = yield
    client = resume(broker, name)
    assert release(client) == 0x92
    offer(client, name, "same id")
    assert_watcher_gets(broker, name, "once", "same id")


def deliver(broker, name, qos=2, topic_filter=None):
    client = broker.mqtt(name, lasting=True).subscribe(topic_filter or name, qos=qos)
    publish(broker, name, "first", qos=2)
    return client, client.receive(acknowledge=False)


def assert_comes_again(client, first):
    again = client.receive()
    assert (again.text, again.packet_id, again.dup) == (first.text, first.packet_id, True), again


def subscriber_is_away(broker, name):
    watch(broker, name)
    publish(broker, name, "one", "two", qos=2)
    broker = yield
    assert_watcher_gets(broker, name, "one", "two")


def subscriber_owes_puback(broker, name):
    _, first = deliver(broker, name, qos=1)
    broker = yield
    client = resume(broker, name)
    assert_comes_again(client, first)
    assert_gets_only(client, broker, name)


def subscriber_owes_pubrec(broker, name):
    _, first = deliver(broker, name)
    broker = yield
    client = resume(broker, name)
    assert_comes_again(client, first)
    assert_gets_only(client, broker, name)


def subscriber_owes_pubcomp(broker, name):
    client, first = deliver(broker, name)
    client.answer(PUBREC, first.packet_id)
    client.expect(PUBREL)
    broker = yield
    client = resume(broker, name)
    assert client.expect(PUBREL).packet_id == first.packet_id
    client.answer(PUBCOMP, first.packet_id)
    assert_gets_only(client, broker, name)


def subscriber_has_finished(broker, name):
    client, first = deliver(broker, name)
    client.acknowledge(first)
    publish(broker, name, "second", qos=2)
    second = client.receive(acknowledge=False)
    broker = yield
    client = resume(broker, name)
    assert_comes_again(client, second)
    assert not client.unclaimed, client.unclaimed


def member_owes_pubrec(broker, name):
    _, first = deliver(broker, name, topic_filter=f"$share/g/{name}")
    broker = yield
    other = broker.mqtt().subscribe(f"$share/g/{name}", qos=2)
    assert_gets_only(other, broker, name)
    assert_comes_again(resume(broker, name), first)


def group_is_away(broker, name):
    broker.mqtt(name, lasting=True).subscribe(f"$share/g/{name}", qos=2).disconnect()
    publish(broker, name, "one", "two", qos=2)
    broker = yield
    assert_gets_only(resume(broker, name), broker, name, "one", "two")


def filters_have_options(broker, name):
    client = broker.mqtt(name, lasting=True).subscribe(f"{name}/+", f"{name}/removed/#", qos=2)
    client.subscribe(f"{name}/+", no_local=True, retain_as_published=True, subscription_ids=[9])
    client.unsubscribe(f"{name}/removed/#")
    broker = yield
    client = resume(broker, name)
    client.publish(f"{name}/own", "not wanted")
    assert broker.mqtt().try_publish(f"{name}/removed/a", "not wanted").reason < 0x80
    publish(broker, f"{name}/a", "wanted", qos=2, retain=True)
    got = client.receive()
    assert (got.text, got.qos, got.retain) == ("wanted", 1, True), got
    assert got.properties["subscription_ids"] == [9]


def topics_have_retained_messages(broker, name):
    publish(broker, f"{name}/kept", "older", "newer", retain=True)
    publish(broker, f"{name}/cleared", "cleared", "", retain=True)
    broker = yield
    client = broker.mqtt().subscribe(f"{name}/#")
    assert_gets_only(client, broker, f"{name}/kept", "newer")


def will_of_open_connection(broker, name):
    watch(broker, name)
    broker.mqtt(name, will=Will(name, "gone", qos=2))
    broker = yield
    watcher = resume(broker, f"{name}-watcher")
    assert watcher.receive().text == "gone"
    assert_gets_only(watcher, broker, name)


def will_was_withdrawn(broker, name):
    watch(broker, name)
    broker.mqtt(name, will=Will(name, "gone")).disconnect()
    publish(broker, name, "later")
    broker = yield
    assert_watcher_gets(broker, name, "later")


def leave_will(broker, name, delay_s=HOUR_S):
    watch(broker, name)
    will = Will(name, "gone", properties={"will_delay": delay_s})
    broker.mqtt(name, lasting=True, will=will).disconnect(reason=4)


def will_waits_for_the_end_of_its_session(broker, name):
    leave_will(broker, name)
    broker = yield
    publish(broker, name, "earlier")
    broker.mqtt(name, session_expiry=NEVER)
    assert_watcher_gets(broker, name, "earlier", "gone")


def will_waits_for_its_client(broker, name):
    leave_will(broker, name)
    broker = yield
    resume(broker, name).disconnect()
    broker.mqtt(name)
    assert_watcher_gets(broker, name)


def session_has_ended(broker, name):
    broker.mqtt(name, lasting=True).subscribe(name).disconnect()
    broker.mqtt(name).disconnect()
    until(lambda: not broker.exists(backlog(name)))
    broker.quiesce()
    broker = yield
    assert not broker.mqtt(name, lasting=True).connack.session_present


STAGES = [
    publisher_misses_pubrec,
    publisher_has_pubrec,
    publisher_misses_pubcomp,
    subscriber_is_away,
    subscriber_owes_puback,
    subscriber_owes_pubrec,
    subscriber_owes_pubcomp,
    subscriber_has_finished,
    member_owes_pubrec,
    group_is_away,
    filters_have_options,
    topics_have_retained_messages,
    will_of_open_connection,
    will_was_withdrawn,
    will_waits_for_the_end_of_its_session,
    will_waits_for_its_client,
    session_has_ended,
]


class EveryStage:
    def __init__(self, broker, choose_id=lambda stem: stem):
        self.stories = [stage(broker, choose_id(stage.__name__)) for stage in STAGES]
        for story in self.stories:
            next(story)

    def go_on_with(self, broker):
        for story in self.stories:
            with contextlib.suppress(StopIteration):
                story.send(broker)
