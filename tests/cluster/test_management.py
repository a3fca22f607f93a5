"""Any node manages all of the cluster."""

import concurrent.futures
import json

import pytest

from support.broker import Broker
from support.rest import PASSWORD, subscription, topic
from support.waiting import until

pytestmark = pytest.mark.slow


def spread(cluster, count=9):
    """Creates queues on every node, each with as many messages as its number."""
    names = [f"spread.{number}" for number in range(1, count + 1)]
    for number, name in enumerate(names, 1):
        cluster[0].send(name, *["x"] * number, correlation_id="sought")
    assert {cluster[0].show(name).node for name in names} == {"a", "b", "c"}
    return names


def test_figures_and_lists_are_those_of_all_nodes(cluster):
    names = spread(cluster)
    for node in cluster:
        node.consumer("spread.>", selector="false")

    for node in cluster:
        broker, nodes = node.call("GET", "broker"), node.items("nodes")
        assert (broker.queues, broker.depth, broker.connections) == (9, 45, 3)
        assert sum(each.depth for each in nodes) == 45
        assert [each.name for each in nodes if each.asked] == [node.name]
        assert node.call("GET", "broker/history").depth[-1] == 45
        assert [each.name for each in node.items("destinations", limit=2)] == names
        assert [e.name for e in node.items("destinations", limit=4, sort="-depth")] == names[::-1]
        assert node.call("GET", "destinations", limit=1).total == 9
        assert len({found.id for found in node.items("search", id="sought", limit=4)}) == 45
        assert sorted(each.node for each in node.items("connections", limit=1)) == ["a", "b", "c"]
        assert node.request("GET", "destinations", format="csv").raw.count(b"\n") == 10


def test_the_total_depth_is_whole_or_says_that_it_is_not(cluster):
    a, b, c = cluster
    spread(cluster)

    def hand_over_and_back():
        for verb in ["drain", "resume"] * 3:
            c.call("POST", f"nodes/a/{verb}")
        cluster.await_balance()
        a.kill()
        until(lambda: c.call("GET", "nodes/a").state == "down")

    with concurrent.futures.ThreadPoolExecutor() as pool:
        upheaval = pool.submit(hand_over_and_back)
        while not upheaval.done():
            broker = b.call("GET", "broker")
            assert broker.depth == 45 or "figures_partial" in [w.code for w in broker.warnings]
        upheaval.result()
    until(lambda: [w.code for w in b.call("GET", "broker").warnings] == ["node_down"])


def test_events_cover_all_nodes(cluster):
    connection = cluster[0].open_http()
    connection.request("GET", "/api/v1/events", headers={"Authorization": cluster[0].authorization})
    stream, used = connection.getresponse(), set()
    names = spread(cluster)

    for line in stream:
        told = json.loads(line[5:]) if line.startswith(b"data:") else {}
        used |= {item["place"]["name"] for item in told.get("items", [])}
        if told.get("depth") == 45 and used == set(names):
            break
    connection.close()

    assert used == set(names)


def test_a_change_of_rights_counts_on_every_node_at_once(cluster):
    a, b, c = cluster
    queue = cluster.queue_on(a)
    b.add_user("ann", "app")
    client = c.connect_as("ann")
    client.subscribe(queue)
    token = c.as_user("ann").call("POST", "tokens", {"name": "script"}).token
    b.with_token(token).send(queue, "one")

    a.call("DELETE", "users/ann")

    assert "log" in client.error().text.lower()
    assert [node.with_token(token).try_send(queue, "two").status for node in cluster] == [401] * 3


def test_settings_are_shared_and_last(cluster):
    a, b, c = cluster

    b.cli("config", "set", "destinations.auto_create=false", "auth.anonymous=true")
    b.cli("config", "set", "log.level=error")
    c.restart()

    assert [node.try_send("unknown", "x").status for node in cluster] == [404] * 3
    c.open_socket().connect("1.2", {})
    levels = [s.value for node in cluster for s in node.items("settings") if s.key == "log.level"]
    assert levels == ["info", "error", "info"]
    assert "of its own" in a.cli(
        "config", "set", "log.level=info", "auth.anonymous=false", status=1
    )


def test_definitions_reach_every_owner_or_none(cluster):
    queues = [{"name": f"spread.{n}", "attributes": {"max_messages": n}} for n in range(1, 10)]
    for node in cluster:
        crowded = cluster.queue_on(node)
        cluster[0].consumer(crowded), cluster[1].consumer(crowded)
        refused = {"destinations": [*queues, {"name": crowded, "ordered": True}]}
        assert cluster[1].try_call("POST", "definitions", refused).code == "too_many_consumers"
        assert not any(each.items("destinations", q="spread") for each in cluster)

    applied = cluster[1].call("POST", "definitions", {"destinations": queues})

    assert len(applied.differences) == 9
    assert [q.attributes.max_messages for q in cluster[2].items("destinations", q="spread")] == [
        *range(1, 10)
    ]


def operate_on_messages(node, queue, target):
    node.create(queue, max_messages=100)
    node.configure(queue, max_messages=200)
    first, *_ = node.send(queue, "one", "two", "three")
    node.send(queue, "later", delay_ms=3_600_000)
    node.pause(queue)
    node.edit(queue, first, body="edited")
    assert node.call("GET", f"queues/{queue}/messages/{first}").body == "edited"
    assert node.request("GET", f"queues/{queue}/messages/{first}/body").raw == b"edited"
    assert node.reprioritize(queue, 7).done == node.call("GET", f"queues/{queue}/count").count == 4
    assert node.run_job(queue, "deliver").done == 1
    node.resume(queue)
    assert node.import_lines(target, node.export(queue)).imported == 4
    assert node.run_job(queue, "copy", to=target).done == 4
    move = node.move(queue, target, auto_pause=True)
    assert node.call("POST", f"jobs/{move.id}/undo", {"auto_pause": True}, wait=30).done == 4
    assert node.cancel(node.start_slow_move(target, queue, auto_pause=True)).state == "cancelled"
    assert node.purge(target).done + node.purge(queue).done == 12
    node.dead_letter(queue, "poison")
    assert (
        node.items("dead-letters")[0].count == node.items("queues/DLQ/dead-letters")[0].count == 1
    )
    assert node.run_job("DLQ", "retry").done == 1
    assert node.bodies(queue) == ["poison"]
    assert node.call("GET", f"queues/{queue}/history").depth[-1] == 1
    node.delete(queue, force=True)


def operate_on_names(node, far):
    bridge = {"url": f"amqp://127.0.0.1:{far.port}", "user": "admin", "password": PASSWORD}
    bridge |= {"direction": "pull", "remote": "out", "local": "in"}
    for path, fields, change in [
        ("policies/x.%3E", {"max_messages": 1}, {"max_messages": 2}),
        ("factories/app", {"prefetch": 1}, {"prefetch": 2}),
        ("users/ann", {"role": "app", "password": PASSWORD}, {"role": "viewer"}),
        ("bridges/in", bridge, {"local": "other"}),
    ]:
        node.call("PUT", path, fields)
        node.call("PATCH", path, change)
        shown = node.call("GET", path)
        assert change.items() <= shown.get("attributes", shown).items()
        assert node.items(path.split("/")[0])
    assert node.call("POST", "bridges/in/test").connected
    assert node.call("POST", "bridges/in/pause").state == "paused"
    node.call("POST", "bridges/in/resume")
    assert b"failover:" in node.request("GET", "factories/app/jndi.properties").raw
    node.as_user("ann").call("POST", "session/password", {"password": "another one"})
    node.call("DELETE", f"tokens/{node.call('POST', 'tokens', {'name': 'script'}).id}")
    assert node.items("tokens") == []
    for path in ["policies/x.%3E", "factories/app", "users/ann", "bridges/in"]:
        node.call("DELETE", path)


def operate_on_the_broker(node, other):
    node.call("PUT", "topics/prices/subscriptions/all")
    node.send(topic("prices"), "1.10")
    assert node.bodies(subscription("prices", "all")) == ["1.10"]
    assert node.items("topics/prices/subscriptions")[0].depth == 1
    node.delete(subscription("prices", "all"))
    client = other.connect()
    node.call(
        "DELETE",
        f"connections/{node.call('GET', 'connections/' + node.items('connections')[0].id).id}",
    )
    assert "An operator closed" in client.error().text
    for verb in ["commit", "rollback"]:
        other.open_wire().open().prepare_send(f"undecided.{verb}")
        path = f"transactions/{node.items('transactions')[0].id}"
        node.call("POST", f"{path}/{verb}")
        assert node.call("GET", path).forced_by == "admin"
        node.call("DELETE", path)
        other.clients[-1].vanish()
        until(lambda: not node.items("connections"))
    assert node.call("POST", "broker/pause").state == other.call("GET", "broker").state == "paused"
    node.call("POST", "broker/resume")
    node.call("POST", "definitions", node.call("GET", "definitions"))
    node.call("PATCH", "settings", {"attention.after_ms": 1})
    until(lambda: node.items("attention"))
    assert node.call("POST", "broker/reload").changed == []
    assert node.request("GET", "backup").raw.startswith(b"SQLite")
    assert node.call("POST", f"nodes/{other.name}/drain").state == "drained"
    assert node.call("POST", f"nodes/{other.name}/resume").state == "serving"
    assert node.items("jobs") == other.items("jobs")
    assert node.items("audit") == other.items("audit")


@pytest.mark.parametrize("down", range(3))
def test_with_any_one_node_down_every_management_operation_works(cluster, tmp_path, down):
    killed, node, other = (cluster[(down + step) % 3] for step in range(3))
    queue, target = cluster.queue_on(killed), cluster.queue_on(other)

    killed.kill()
    until(lambda: node.call("GET", f"nodes/{killed.name}").state != "serving")

    operate_on_messages(node, queue, target)
    with Broker(tmp_path / "far") as far:
        operate_on_names(node, far)
    operate_on_the_broker(node, other)
    node.call("DELETE", f"nodes/{killed.name}")
    node.call("POST", "broker/stop")
    assert node.process.wait() == 0
