"""The rules on clients, over STOMP and REST. The JMS suite has them over OpenWire."""

from support.rest import topic
from support.stomp_client import texts


def keyed_send(broker, key, *bodies, queue="orders"):
    messages = [{"body": body} for body in bodies]
    return broker.request("POST", f"queues/{queue}/messages", messages, {"Idempotency-Key": key})


def test_rest_send_with_the_same_key_is_not_doubled_even_after_a_crash(broker):
    first = keyed_send(broker, "k", "a", "b")
    broker.crash()

    again = keyed_send(broker, "k", "a", "b")

    assert (again.status, again.json.ids) == (201, first.json.ids)
    assert broker.bodies("orders") == ["a", "b"]


def test_key_counts_for_one_destination_and_one_number_of_messages(broker):
    keyed_send(broker, "k", "a")

    assert keyed_send(broker, "k", "b", queue="audit").status == 201
    assert "use a new key" in keyed_send(broker, "k", "a", "b").json.detail
    assert (broker.bodies("orders"), broker.bodies("audit")) == (["a"], ["b"])


def test_refused_send_does_not_use_up_its_key(broker):
    broker.create("orders")
    broker.pause("orders")
    assert keyed_send(broker, "k", "a").json.code == "paused"
    broker.resume("orders")

    keyed_send(broker, "k", "a")

    assert broker.bodies("orders") == ["a"]


def test_stomp_send_with_the_same_key_is_confirmed_and_dropped(broker):
    broker.connect().send("orders", "a", headers={"Idempotency-Key": "k"})
    broker.crash()

    broker.connect().send("orders", "a", headers={"idempotency-key": "k"})

    assert [(m.body, m.properties) for m in broker.messages("orders")] == [("a", {})]


def test_rolled_back_send_does_not_use_up_its_key(broker):
    client = broker.connect()
    client.begin("t")
    client.send("orders", "undone", headers={"Idempotency-Key": "k", "transaction": "t"})
    client.confirm("ABORT", {"transaction": "t"})

    client.begin("t")
    client.send("orders", "a", "a", headers={"Idempotency-Key": "k", "transaction": "t"})
    client.commit("t")

    assert broker.bodies("orders") == ["a"]


def test_shared_client_ids_share_their_durable_subscriptions(start_broker):
    broker = start_broker("clients.shared_ids=pool-*")
    clients = [broker.connect(headers={"client-id": "pool-1"}) for _ in range(2)]
    for client in clients:
        client.subscribe("/topic/prices", headers={"activemq.subscriptionName": "feed"})

    broker.send(topic("prices"), "a", "b")

    assert sorted(texts(client.drain()) for client in clients) == [["a"], ["b"]]


def test_messages_of_one_group_go_to_one_consumer(broker):
    first, second = broker.consumer("orders"), broker.consumer("orders")

    for group in "abba":
        broker.send("orders", group, properties={"JMSXGroupID": group})

    assert sorted([texts(first.drain()), texts(second.drain())]) == [["a", "a"], ["b", "b"]]
