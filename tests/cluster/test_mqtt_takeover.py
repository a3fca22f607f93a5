"""MQTT sessions, when a node is lost, hangs, is drained or joins."""

import contextlib
import signal

import pytest

from support.broker import Broker
from support.cluster import PATIENT, Cluster
from support.mqtt_client import CONNACK, NEVER, PUBREC
from support.mqtt_stages import (
    EveryStage,
    assert_comes_again,
    assert_gets_only,
    backlog,
    deliver,
    publish,
    resume,
)
from support.postgres import fresh_url
from support.rest import PASSWORD, path_of, topic
from support.stalls import stalled_writer
from support.waiting import until

pytestmark = pytest.mark.slow


def by_role(cluster):
    """Returns the nodes, starting with the one that has the topics."""
    name = cluster[0].create(topic("any")).node
    return sorted(cluster.nodes, key=lambda node: node.name != name)


def owner_of(broker, client_id):
    return broker.show(topic(backlog(client_id)["name"])).node


def id_on(node, stem):
    """Returns a client id whose lasting session `node` would serve, found by trial and error."""
    for number in range(200):
        name = f"{stem}{number}"
        node.mqtt(name, lasting=True).disconnect()
        if owner_of(node, name) == node.name:
            return name
    raise AssertionError(f"node {node.name} serves nothing")


@pytest.mark.parametrize("role", [0, 1], ids=["topics and backlogs", "backlogs"])
def test_every_stage_goes_on_after_the_loss_of_the_node_with_the(cluster, role):
    nodes = by_role(cluster)
    stages = EveryStage(nodes[role], lambda stem: id_on(nodes[role], stem))

    nodes[role].kill()
    cluster.await_balance()

    stages.go_on_with(nodes[2])


def test_every_stage_goes_on_after_a_migration_to_a_cluster_and_back(tmp_path):
    url = fresh_url()
    with Broker(tmp_path / "alone") as broker:
        stages = EveryStage(broker)
    broker.cli("store", "migrate", "--to", url)

    with Cluster(tmp_path, url=url) as cluster:
        stages.go_on_with(cluster[1])
        stages = EveryStage(cluster[2], lambda stem: f"{stem}2")
    broker.cli("store", "migrate", "--to", "sqlite", f"--set=store.url={url}")

    with broker:
        stages.go_on_with(broker)


def test_sessions_are_spread_and_follow_their_slots_while_connected(cluster):
    topics, leaving, _ = by_role(cluster)
    clients = {
        name: topics.mqtt(name, lasting=True).subscribe("news", qos=2)
        for name in (f"device-{number}" for number in range(18))
    }

    def owners():
        return {owner_of(topics, name) for name in clients}

    def assert_all_get(*payloads):
        publish(topics, "news", *payloads, qos=2)
        for client in clients.values():
            assert [each.text for each in client.take(len(payloads))] == list(payloads)
        topics.quiesce()

    assert owners() == set("abc")
    assert_all_get("before")
    topics.cli("node", "drain", leaving.name)
    assert owners() == set("abc") - {leaving.name}
    assert_all_get("after", "a drain")
    topics.cli("node", "resume", leaving.name)
    assert_all_get("during", "a return")
    until(lambda: owners() == set("abc"))
    assert_all_get("after a return")
    leaving.kill()
    assert_all_get("during", "a takeover")


def test_a_second_connection_on_another_node_finishes_what_the_first_began(cluster):
    topics, holder, other = by_role(cluster)
    name = id_on(holder, "device")
    old, first = deliver(other, name)

    new = resume(topics, name)

    assert old.until_closed()[-1].reason == 0x8E
    assert_comes_again(new, first)
    assert_gets_only(new, topics, name)


def test_a_drain_of_the_topics_owner_keeps_every_stage(cluster):
    topics, _, other = by_role(cluster)
    stages = EveryStage(other)

    other.cli("node", "drain", topics.name)

    stages.go_on_with(other)


def test_a_pubrec_that_comes_after_its_consumer_has_closed_doubles_nothing(start_cluster):
    topics, holder, entrance = by_role(start_cluster(PATIENT))
    name = id_on(holder, "device")
    session_topic = topic(backlog(name)["name"])
    client, first = deliver(entrance, name)

    entrance.send_signal(signal.SIGSTOP)
    try:
        client.answer(PUBREC, first.packet_id)
        # Its answer would wait for the node that hangs.
        with contextlib.closing(holder.open_http()) as call:
            headers = {"Authorization": holder.authorization}
            call.request(
                "PATCH", f"/api/v1/{path_of(session_topic)}", '{"ack_timeout_ms": 1}', headers
            )
            until(lambda: "Closing a consumer" in holder.log())
    finally:
        entrance.send_signal(signal.SIGCONT)
    client.until_closed()
    holder.configure(session_topic, ack_timeout_ms=None)

    assert_comes_again(resume(topics, name), first)


def test_a_clean_start_gets_nothing_that_was_on_its_way_to_the_session_before(start_cluster):
    topics, holder, _ = by_role(start_cluster(PATIENT))
    name = id_on(holder, "device")
    deliver(topics, name)[0].disconnect()
    client = topics.open_mqtt()

    with stalled_writer(holder):
        client.write(client.connect_packet(name, "admin", PASSWORD, session_expiry=NEVER))
        until(lambda: not holder.show(backlog(name)).depth)
        publish(topics, name, "for the old session")

    assert not client.expect(CONNACK).session_present
    assert_gets_only(client.subscribe("new"), topics, "new")
