"""A cluster tells each thing once, wherever its queues are and whichever node fails."""

import collections

import pytest

from support.broker import Broker
from support.cluster import Cluster
from support.outage import await_outage
from support.receivers import AT_ONCE, Webhook
from support.rest import topic
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]


@pytest.fixture
def webhook():
    with Webhook() as running:
        yield running


def test_each_incident_is_told_once_across_a_takeover_and_a_move_back(start_cluster, webhook):
    cluster = start_cluster("attention.after_ms=1")
    cluster[0].create(topic("main"))
    main = cluster.owner(topic("main"))
    other = next(node for node in cluster.nodes if node is not main)
    rule = {"subjects": "queue, bridge, node", "for_ms": 500}
    other.call("PUT", "alerts/ops", {"url": webhook.url, **AT_ONCE, **rule})
    queues = [cluster.queue_on(node) for node in cluster.nodes]
    far = {"url": "stomp://127.0.0.1:1", "direction": "pull", "remote": "far"}
    other.call("PUT", "bridges/old", {**far, "local": cluster.queue_on(other, "in")})
    for queue in queues:
        other.send(queue, "a")
    for name in [*queues, "old"]:
        webhook.await_news("firing", name)
    assert other.call("GET", "alerts/ops").firing == 4
    # Each node's next notification follows the commit of its last.
    for node in cluster.nodes:
        node.pause(cluster.queue_on(node, "later"))
    until(lambda: len(webhook.news()) >= 7)

    main.kill()
    assert webhook.await_news("firing", main.name).cause == "node_down"
    main.start()
    cluster.await_balance()
    webhook.await_news("resolved", main.name)
    for queue in queues:
        other.consume(queue)
    for queue in queues:
        webhook.await_news("resolved", queue)

    told = collections.Counter(webhook.news())
    assert [told["firing", name] for name in [*queues, "old", main.name]] == [1] * 5
    assert [told["resolved", name] for name in [*queues, "old"]] == [1, 1, 1, 0]


def test_an_outage_of_the_store_is_told_once_while_it_lasts(server, start_cluster, webhook):
    cluster = start_cluster(names="ab", url=server.url())
    cluster[0].call("PUT", "alerts/ops", {"url": webhook.url, **AT_ONCE, "causes": "store_away"})

    server.stop()
    for node in cluster:
        await_outage(node, "store_away")
    webhook.await_news("firing", "store.url")
    server.start()

    webhook.await_news("resolved", "store.url")
    assert webhook.news() == [("firing", "store.url"), ("resolved", "store.url")]


def test_no_node_of_a_restored_cluster_carries_on_an_incident(tmp_path, webhook):
    with Cluster(tmp_path, "attention.after_ms=1", names="ab") as cluster:
        cluster[0].call("PUT", "alerts/ops", {"url": webhook.url, **AT_ONCE, "subjects": "queue"})
        queues = [cluster.queue_on(node) for node in cluster.nodes]
        for queue in queues:
            cluster[0].send(queue, "a")
        before = {webhook.await_news("firing", queue).id for queue in queues}
        cluster[0].cli("store", "backup", tmp_path / "backup")
    store = f"--set=store.url={cluster.url}"
    Broker(cluster[0].home).cli("store", "restore", tmp_path / "backup", "--force", store)
    webhook.posts.clear()

    with cluster:
        cluster[0].cli("broker", "resume")
        after = {webhook.await_news("firing", queue).id for queue in queues}
        assert [(it.name, it.firing) for it in cluster[1].items("alerts")] == [("ops", 2)]

    assert not before & after
    assert sorted(webhook.news()) == sorted(("firing", queue) for queue in queues)
