"""What a node keeps of its settings and sessions, and what a queue keeps of its chart."""

from support.broker import Broker
from support.cluster import Node
from support.postgres import fresh_url


def setting(node, key):
    found = node.setting(key)
    return found.value, found.source


def test_a_node_keeps_its_settings_and_sessions_but_follows_what_changed_meanwhile(cluster):
    a, b, c = cluster
    a.add_user("ann", "viewer")
    admin, ann = (b.as_user(name).call("POST", "session").token for name in ("admin", "ann"))
    b.cli("config", "set", "log.level=error")
    b.cli("config", "set", "attention.after_ms=5")
    b.stop()
    c.call("PATCH", "users/ann", {"password": "another one"})
    c.cli("config", "reset", "attention.after_ms")
    c.restart()

    b.start()

    assert [
        b.with_token(admin).session_status(),
        b.with_token(ann).session_status(),
        c.with_token(admin).session_status(),
    ] == [200, 401, 401]
    assert [setting(node, "log.level")[0] for node in cluster] == ["info", "error", "info"]
    assert {setting(node, "attention.after_ms") for node in cluster} == {("30000", "default")}


def test_a_chart_follows_its_queue_to_another_node(cluster):
    a, b, _ = cluster
    queue = cluster.queue_on(b)
    a.send(queue, "one", "two")

    b.stop()

    chart = a.call("GET", f"queues/{queue}/history", span="day")
    assert any(chart["in"]) and chart.depth[-1] == 2


def test_a_broker_that_becomes_a_cluster_and_leaves_it_keeps_its_settings(tmp_path):
    url = fresh_url()
    alone = Broker(tmp_path, f"store.url={url}")
    with alone:
        alone.cli("config", "set", "attention.after_ms=5")
    expected = [("5", "stored"), ("7", "stored")]

    for broker in [Node(tmp_path, "a", url, "limits.connections=7"), alone]:
        with broker:
            keys = ["attention.after_ms", "limits.connections"]
            assert [setting(broker, key) for key in keys] == expected
