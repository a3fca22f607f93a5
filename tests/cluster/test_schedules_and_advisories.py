"""Schedules, forwarding and advisories across nodes, and when a node is lost."""

import json

from support.rest import topic
from support.waiting import until

SCHEDULES = "Penstock.Schedules"


def test_a_takeover_neither_loses_nor_doubles_a_firing(cluster):
    cluster[0].create(SCHEDULES)
    owner = cluster.owner(SCHEDULES)
    other = next(node for node in cluster.nodes if node is not owner)
    queues = [cluster.queue_on(owner), cluster.queue_on(other)]
    repeats = {"AMQ_SCHEDULED_PERIOD": 5, "AMQ_SCHEDULED_REPEAT": 399}
    other.connect().send(",".join(queues), "m", headers=repeats)
    until(lambda: other.show(queues[1]).depth >= 20)

    owner.kill()
    cluster.await_balance()

    until(lambda: other.show(SCHEDULES).depth == 0)
    until(lambda: all(other.show(queue).depth >= 400 for queue in queues))
    assert [other.show(queue).depth for queue in queues] == [400, 400]


def test_a_queue_forwards_to_the_plain_subscribers_of_a_topic_on_another_node(cluster):
    cluster[0].create(topic("news"))
    other = next(node for node in cluster.nodes if node is not cluster.owner(topic("news")))
    queue = cluster.queue_on(other, forward_to=["topic://news"], forward_only=True)
    subscribers = [node.consumer("/topic/news") for node in cluster.nodes]

    other.send(queue, "kept")
    other.send(queue, "fleeting", persistent=False)

    for subscriber in subscribers:
        assert [message.text for message in subscriber.take(2)] == ["kept", "fleeting"]


def test_a_forward_creates_its_topic_on_another_node_and_names_its_queue(cluster):
    subscriber = cluster[0].consumer("/topic/news.*")
    cluster[0].create(topic("main"))
    other = next(node for node in cluster.nodes if node is not cluster.owner(topic("main")))
    queue = cluster.queue_on(other, forward_to=["topic://news.east"], forward_only=True)

    other.send(queue, "first")
    assert subscriber.receive().text == "first"
    plain = cluster[0].consumer("/topic/news.east")
    other.send(queue, "second")

    assert plain.receive()["original-destination"] == f"/queue/{queue}"


def test_a_topic_that_returns_to_a_node_has_its_latest_retained_message_and_no_history(cluster):
    cluster[0].create(topic("news"), history_messages=5)
    first = cluster.owner(topic("news"))
    others = [node for node in cluster.nodes if node is not first]
    first.send(topic("news"), "stale", properties={"ActiveMQ.Retain": True})
    first.send(topic("news"), "stale history")
    first.call("POST", f"nodes/{first.name}/drain")
    others[0].send(topic("news"), "newer", properties={"ActiveMQ.Retain": True})

    first.call("POST", f"nodes/{first.name}/resume")
    cluster.await_balance()
    for node in others:
        node.stop()

    late = first.consumer("/topic/news", headers={"activemq.retroactive": "true"})
    assert [message.text for message in late.drain()] == ["newer"]


def test_a_listener_hears_once_of_the_connections_of_every_node(cluster):
    listener = cluster[0].consumer("/topic/ActiveMQ.Advisory.Connection", ack="auto")
    listener.receive()

    for node in cluster.nodes:
        node.connect(headers={"client-id": node.name})

    opened = [json.loads(event.text)["ConnectionInfo"]["clientId"] for event in listener.take(3)]
    assert (sorted(opened), listener.drain()) == (["a", "b", "c"], [])


def test_a_listener_goes_on_when_a_node_is_lost_and_returns(cluster):
    listener = cluster[0].consumer("/topic/ActiveMQ.Advisory.Connection", ack="auto")
    listener.receive()

    cluster[1].crash()
    cluster.await_balance()
    cluster[1].connect(headers={"client-id": "after"})

    assert json.loads(listener.receive().text)["ConnectionInfo"]["clientId"] == "after"
