"""The broker's rules, with producer, consumer and destination on different nodes."""

import signal

import pytest

from support.cluster import PATIENT
from support.rest import subscription, topic
from support.stomp_client import texts
from support.waiting import until

pytestmark = pytest.mark.slow


def test_order_and_selectors_hold_across_nodes(cluster):
    a, b, c = cluster
    queue, producer = cluster.queue_on(a), b.connect()
    odd = c.consumer(queue, selector="kind = 'odd'")

    for number in range(200):
        producer.post(queue, str(number), kind=["even", "odd"][number % 2])

    assert texts(odd.take(100)) == [str(number) for number in range(1, 200, 2)]
    assert texts(b.consumer(queue).take(100)) == [str(number) for number in range(0, 200, 2)]


def test_a_group_stays_with_one_consumer_across_nodes(cluster):
    a, b, c = cluster
    queue = cluster.queue_on(a)
    consumers = [b.consumer(queue), c.consumer(queue)]

    for group in "xyxyxy":
        a.send(queue, group, properties={"JMSXGroupID": group})

    assert sorted(texts(each.take(3)) for each in consumers) == [["x"] * 3, ["y"] * 3]


def test_max_active_consumers_counts_all_nodes(cluster):
    a, b, c = cluster
    queue = cluster.queue_on(a, max_active_consumers=1)
    active, standby = b.consumer(queue), c.consumer(queue)

    a.send(queue, "one", "two")

    assert texts(active.take(2)) == ["one", "two"]
    assert standby.drain() == []
    active.disconnect()
    assert texts(standby.take(2)) == ["one", "two"]


@pytest.mark.parametrize("returns_by", ["owner", "third"])
@pytest.mark.parametrize("wakes", [True, False])
def test_a_consumer_that_leaves_a_hung_node_keeps_its_order(start_cluster, returns_by, wakes):
    a, b, c = cluster = start_cluster(PATIENT) if wakes else start_cluster()
    queue = cluster.queue_on(a)
    before = b.consumer(queue, prefetch=1)
    a.send(queue, "one", "two")
    assert before.receive().text == "one"

    b.send_signal(signal.SIGSTOP)
    before.vanish()
    after = {"owner": a, "third": c}[returns_by].consumer(queue)
    if wakes:
        b.send_signal(signal.SIGCONT)
    order = texts(after.take(2))
    if not wakes:
        b.kill()

    assert order == ["one", "two"]


def test_an_ordered_queue_redelivers_in_order_across_nodes(cluster):
    a, b, c = cluster
    queue = cluster.queue_on(a, ordered=True, redelivery_delay_ms=50)
    first = b.consumer(queue, prefetch=1)
    a.send(queue, "one", "two")
    first.nack(first.receive())
    first.disconnect()

    assert c.consumer(queue).receive().text == "one"


def test_local_only_keeps_delivery_to_consumers_on_the_owner(cluster):
    a, b, _ = cluster
    queue = cluster.queue_on(a, local_only=True)
    far = b.consumer(queue)

    b.send(queue, "one", "two")

    assert far.drain() == []
    assert texts(a.consumer(queue).take(2)) == ["one", "two"]


def test_a_client_id_is_unique_and_its_subscription_follows_it(cluster):
    a, b, c = cluster
    first = b.connect_as("admin", **{"client-id": "app"})
    first.subscribe("/topic/prices", durable="all")
    until(lambda: all(node.exists(subscription("prices", "app:all")) for node in cluster))

    rival = c.open_socket()
    rival.write("CONNECT", {"login": "admin", "passcode": b.password, "client-id": "app"})
    assert "app" in rival.error().text
    first.disconnect()
    a.send(topic("prices"), "meanwhile")

    second = c.connect_as("admin", **{"client-id": "app"})
    second.subscribe("/topic/prices", durable="all")
    assert second.receive().text == "meanwhile"


def test_a_wildcard_reaches_the_queues_of_every_owner(cluster):
    consumer = cluster[0].consumer("all.>")
    queues = [cluster.queue_on(node, "all") for node in cluster]

    for queue in queues:
        cluster[1].send(queue, queue)

    assert sorted(texts(consumer.take(3))) == queues


def test_a_reply_reaches_a_temporary_queue_on_another_node(cluster):
    a, b, c = cluster
    queue = cluster.queue_on(a)
    asker, server = b.consumer("/temp-queue/replies"), c.consumer(queue)

    asker.send(queue, "question", headers={"reply-to": "/temp-queue/replies"})
    server.send(server.receive()["reply-to"], "answer")

    assert asker.receive().text == "answer"


def test_a_producer_on_another_node_waits_at_a_paused_queue(cluster):
    a, b, c = cluster
    queue, producer = cluster.queue_on(a), b.connect()
    c.pause(queue, scope="producers")

    receipt = producer.post(queue, "held")
    until(lambda: c.items("connections")[0].waiting_bytes)
    assert c.show(queue).depth == 0
    c.resume(queue)

    producer.await_receipt(receipt)
    assert c.bodies(queue) == ["held"]


def test_forward_to_soon_learns_that_another_nodes_queue_is_full(cluster):
    cluster[0].create(topic("news"))
    away = next(node for node in cluster if node is not cluster.owner(topic("news")))
    full = cluster.queue_on(away, max_messages=1, limit_behavior="reject_newest")
    away.create("open")
    away.configure(topic("news"), forward_to=f"open,{full}")
    away.send(full, "first")

    until(lambda: away.request("POST", "topics/news/messages", {"body": "x"}).status == 409)

    until(lambda: away.show("open").depth == away.show(full).depth - 1)


def test_a_consumer_that_does_not_read_holds_back_the_owner(cluster):
    a, b, _ = cluster
    queue = cluster.queue_on(a)
    b.consumer(queue, ack="auto")

    for _ in range(10):
        a.send(queue, *["x" * 100_000] * 40)

    assert a.show(queue).depth > 200


def test_a_transaction_over_three_owners_is_all_or_nothing(cluster):
    a, b, c = cluster
    source, left, right = (cluster.queue_on(node) for node in cluster)
    a.send(source, "order")

    for end, sent in [("ABORT", []), ("COMMIT", ["half"])]:
        client = b.consumer(source)
        client.begin("t")
        client.ack(client.receive(), transaction="t")
        client.send(left, "half", transaction="t")
        client.send(right, "half", transaction="t")
        client.confirm(end, {"transaction": "t"})
        assert (a.bodies(left), a.bodies(right)) == (sent, sent)
        client.disconnect()

    assert c.show(source).depth == 0


def test_a_transaction_that_loses_an_owner_is_rolled_back_whole(cluster):
    a, b, c = cluster
    left, right = cluster.queue_on(a), cluster.queue_on(b)
    client = c.connect()
    client.begin("t")
    client.send(left, "half", transaction="t")
    client.send(right, "half", transaction="t")

    a.kill()

    assert "connect again" in client.error().text
    assert (c.bodies(left), c.bodies(right)) == ([], [])


@pytest.mark.parametrize(("verb", "bodies"), [("commit", ["undecided"]), ("rollback", [])])
def test_a_prepared_branch_outlives_any_node(cluster, verb, bodies):
    queue = cluster.queue_on(cluster[0])
    cluster[1].open_wire().open().prepare_send(queue)

    for node in cluster:
        node.crash()
        assert [branch.state for branch in node.items("transactions")] == ["prepared"]
    cluster[2].call("POST", f"transactions/{cluster[0].items('transactions')[0].id}/{verb}")

    assert cluster[1].bodies(queue) == bodies


def test_a_drain_stores_the_waiting_sends_that_asked_for_no_confirm(cluster):
    a, b, _ = cluster
    queue = cluster.queue_on(b)
    a.pause(queue)
    producer = a.connect()
    producer.write("SEND", {"destination": f"/queue/{queue}"}, b"m")
    until(lambda: any(each.waiting_bytes for each in a.items("connections")))

    a.call("POST", "nodes/b/drain")

    assert a.bodies(queue) == ["m"]
