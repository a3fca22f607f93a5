"""Joining, leaving, draining and being replaced."""

import itertools
import json
import signal
import socket
import ssl
import subprocess

import pytest

from support.broker import BINARY, ROOT, Broker
from support.cluster import SLOTS, Node
from support.rest import PASSWORD, Rest, destination_ref
from support.stomp_client import texts
from support.waiting import until

pytestmark = pytest.mark.slow


def states(node):
    return {each.name: each.state for each in node.items("nodes")}


def test_a_node_joins_with_three_settings_and_gets_the_rest_from_the_cluster(
    start_cluster, tmp_path
):
    cluster = start_cluster("auth.anonymous=true", "destinations.auto_create=false", names="ab")
    cluster[0].add_user("ann", "operator")
    cluster[0].create("orders")

    with Node(tmp_path / "new", "new", cluster.url, "limits.connections=5", password="") as node:
        node.open_socket().connect("1.2", {})
        assert node.as_user("ann").show("orders").depth == 0
        assert node.try_send("unknown", "x").status == 404
        assert "limits.connections is not used" in node.log()
        assert not (node.data / "admin-password").exists()


def test_a_duplicate_node_name_is_refused(cluster, tmp_path):
    assert 'running node "a"' in Node(tmp_path / "twin", "a", cluster.url).try_start()
    assert "cluster.listen" in Broker(tmp_path / "alone", f"store.url={cluster.url}").try_start()


def test_a_cluster_needs_postgresql(tmp_path):
    refusal = Broker(tmp_path, "cluster.listen=127.0.0.1:0", "store.url=").try_start()

    assert "set store.url" in refusal


def test_a_link_is_refused_to_anyone_without_the_clusters_key(cluster):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    address = f"127.0.0.1:{cluster[0].link_port}"
    guess = ["-psk", "00" * 32, "-psk_identity", "penstock node", "-connect", address]

    with (
        socket.create_connection(("127.0.0.1", cluster[0].link_port)) as plain,
        pytest.raises(ssl.SSLError),
    ):
        context.wrap_socket(plain)
    guessed = subprocess.run(["openssl", "s_client", *guess], input=b"", capture_output=True)

    assert guessed.returncode != 0
    until(lambda: cluster[0].log().count("TLS handshake") == 2)
    assert set(states(cluster[0]).values()) == {"serving"}


def test_a_killed_nodes_destinations_are_taken_over_and_come_back(cluster):
    a, b, _ = cluster
    queue = cluster.queue_on(a)
    b.send(queue, "one", "two")
    holder, waiter = a.consumer(queue, prefetch=1), b.connect()
    assert holder.receive().text == "one"

    a.kill()
    until(lambda: states(b)["a"] != "serving")
    waiter.subscribe(queue)

    taken = waiter.take(2)
    assert texts(taken) == ["one", "two"]
    assert taken[0].redelivered
    assert states(b)["a"] == "down"
    waiter.ack(*taken)
    a.start()
    until(lambda: b.show(queue).node == "a")
    a.send(queue, "three")
    assert waiter.receive().text == "three"


def test_a_frozen_node_confirms_nothing_once_replaced_and_joins_anew(cluster):
    a, b, _ = cluster
    queue, client = cluster.queue_on(a), a.connect()

    a.send_signal(signal.SIGSTOP)
    client.post(queue, "too late")
    until(lambda: states(b)["a"] == "down")
    b.send(queue, "in time")
    a.send_signal(signal.SIGCONT)

    with pytest.raises((EOFError, ConnectionError, AssertionError)):
        client.pump_until(lambda: client.receipts)
    until(lambda: states(b)["a"] == "serving")
    assert a.bodies(queue) == ["in time"]


def test_a_drain_hands_over_everything_and_sends_clients_elsewhere(cluster):
    a, b, c = cluster
    queue = cluster.queue_on(a)
    own, other = a.connect(), b.consumer(queue)

    drained = json.loads(c.cli("node", "drain", "a", "--json"))

    assert (drained["state"], drained["slots"]) == ("drained", 0)
    assert "connect to another" in own.error().text
    assert "connect to another" in a.try_connect_as("admin").text
    assert a.request("GET", "/readyz").status == 503
    a.send(queue, "after")
    assert other.receive().text == "after"
    other.disconnect()
    c.cli("node", "resume", "a")
    until(lambda: a.show(queue).node == "a")
    assert a.consumer(queue).receive().text == "after"


def test_a_drain_keeps_messages_that_are_not_persistent(cluster):
    queue = cluster.queue_on(cluster[0])
    cluster[0].send(queue, "fleeting", persistent=False)

    cluster[0].stop()

    assert cluster[1].bodies(queue) == ["fleeting"]


def test_the_last_node_that_serves_is_not_drained(start_cluster):
    a, b = start_cluster(names="ab")
    a.call("POST", "nodes/b/drain")

    assert "start or resume one" in b.try_call("POST", "nodes/a/drain").detail
    assert a.call("GET", "nodes/a").slots == SLOTS


def test_a_node_that_is_down_is_warned_of_until_it_is_forgotten(cluster):
    a, b, c = cluster
    assert "stop it first" in a.cli("node", "forget", "c", status=1)

    c.stop()
    until(lambda: states(a)["c"] == "down")

    assert [w.subject for w in b.call("GET", "broker").warnings] == ["c"]
    assert "start it" in a.cli("node", "drain", "c", status=1)
    a.cli("node", "forget", "c")
    assert list(states(b)) == ["a", "b"]


def test_a_broker_that_runs_alone_is_its_only_node(tmp_path):
    with Broker(tmp_path, "node.name=solo") as broker:
        assert states(broker) == {"solo": "serving"}
        assert "runs alone" in broker.try_call("POST", "nodes/solo/drain").detail
        assert broker.try_call("GET", "nodes/other").status == 404


def test_a_job_is_taken_over(cluster):
    a, b, c = cluster
    source, target = cluster.queue_on(a), cluster.queue_on(b)
    bodies = [str(number) for number in range(300)]
    c.send(source, *bodies)
    job = c.start_slow_move(source, target, rate=100, auto_pause=True)

    a.kill()

    assert (c.finish(job).state, c.job(job).done) == ("done", 300)
    assert (c.bodies(source), c.bodies(target)) == ([], bodies)
    assert c.show(target).state == "running"


@pytest.mark.parametrize("ending", ["kill", "stop"])
def test_a_request_that_is_repeated_after_a_takeover_is_done_once(cluster, ending):
    a, b, c = cluster
    source, target = cluster.queue_on(a), cluster.queue_on(b)
    send = (f"queues/{source}/messages", [{"body": "one"}, {"body": "two"}])
    fields = {"to": destination_ref(target), "filter": {"limit": 1}, "auto_pause": True}
    move = (f"queues/{source}/move", fields)

    def ask(node):
        sent = node.call("POST", *send, headers={"Idempotency-Key": "send"})
        return sent, node.call("POST", *move, headers={"Idempotency-Key": "move"}, wait=30)

    first = ask(b)
    getattr(a, ending)()
    until(lambda: states(c)["a"] == "down")

    assert ask(c) == first
    assert (c.bodies(source), c.bodies(target)) == (["two"], ["one"])


def test_a_bridge_is_taken_over(cluster, tmp_path):
    a, b, c = cluster
    queue = cluster.queue_on(a)
    with Broker(tmp_path / "far") as far:
        link = {"url": f"amqp://127.0.0.1:{far.port}", "user": "admin", "password": PASSWORD}
        b.call("PUT", "bridges/in", {"direction": "pull", "remote": "out", "local": queue, **link})
        far.send("out", "before")
        until(lambda: c.bodies(queue) == ["before"])

        a.kill()
        far.send("out", "after")

        until(lambda: c.show(queue).depth == 2)
        assert c.bodies(queue) == ["before", "after"]
        assert [bridge.state for bridge in c.items("bridges")] == ["running"]
        assert len(far.items("connections")) == 1


def test_clients_wait_out_a_restart_of_the_database(server, start_cluster):
    cluster = start_cluster(url=server.url())
    queue = cluster.queue_on(cluster[0])
    producer, consumer = cluster[1].connect(), cluster[2].consumer(queue)

    server.stop()
    receipt = producer.post(queue, "meanwhile")
    until(lambda: all("has not renewed its lease" in node.log() for node in cluster))
    assert "store_away" in [w.code for w in cluster[0].call("GET", "broker").warnings]
    server.start()

    producer.await_receipt(receipt)
    assert texts(consumer.take(1)) == ["meanwhile"]
    assert not any("is down" in node.log() for node in cluster)


def test_the_demo_starts_three_nodes_and_cleans_up():
    words = ["/usr/bin/python3", ROOT / "packaging/cluster_demo.py", BINARY, "--free-ports"]
    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as demo:
        try:
            said = "".join(itertools.takewhile(lambda line: "Ctrl-C" not in line, demo.stdout))
            console = Rest()
            console.http_port = int(said.split("http://127.0.0.1:")[1].split("/")[0])
            rest = console.as_user("admin", said.split("the password ")[1].split()[0])
            until(lambda: list(states(rest).values()) == ["serving"] * 3)
            until(lambda: rest.call("GET", "broker").rates["in"])
        finally:
            demo.terminate()
    assert demo.returncode == 0
