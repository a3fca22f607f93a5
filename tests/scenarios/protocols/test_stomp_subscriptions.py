"""What SUBSCRIBE can ask for besides a plain consumer, and what a MESSAGE tells of a message."""

import pytest

from support.rest import grant, topic
from support.stomp_client import texts


def browse(client, queue, **options):
    """The messages, without the frame that ends them."""
    client.subscribe(queue, browser="true", **options)
    frames = []
    while (frame := client.receive()).headers.get("browser") != "end":
        frames.append(frame)
    assert (frame["destination"], frame["message-id"], frame.body) == (f"/queue/{queue}", "0", b"")
    return frames


@pytest.mark.parametrize("version", ["1.1", "1.2"])
@pytest.mark.parametrize("ack", ["auto", "client"])
def test_a_browser_sees_every_message_and_takes_none(broker, version, ack):
    broker.send("orders", "a", "b", "c")
    client = broker.connect(version=version)

    client.subscribe("orders", ack=ack, browser="true")

    broker.quiesce()
    assert [(m.body, m.state) for m in broker.messages("orders")] == [(b, "ready") for b in "abc"]
    *messages, end = client.take(4)
    assert (texts(messages), end["browser"], end["subscription"]) == (list("abc"), "end", "orders")
    if ack == "client":
        client.ack(*messages, end)
    client.confirm("UNSUBSCRIBE", {"id": "orders"})
    assert broker.bodies("orders") == ["a", "b", "c"]


def test_a_browser_goes_through_a_deep_queue_with_its_selector(broker):
    wanted = [str(number).ljust(4000) for number in range(700)]
    broker.send("orders", "other", properties={"region": "west"})
    broker.send("orders", *wanted, properties={"region": "east", "browser": "end"})

    found = browse(broker.connect(), "orders", selector="region = 'east'")

    assert texts(found) == wanted
    assert found[0]["penstock.property.browser"] == "end"


@pytest.mark.parametrize("version", ["1.1", "1.2"])
def test_acknowledging_a_browsed_message_leaves_the_consumer_its_own(broker, version):
    broker.send("orders", "a")
    client = broker.connect(version=version)
    client.subscribe("orders", id="consumer")
    client.receive()
    (browsed,) = browse(client, "orders")

    client.ack(browsed)

    assert broker.messages("orders")[0].state == "in_flight"
    client.ask("NACK", client.settlement(browsed))
    assert "cannot NACK" in client.error().text


@pytest.mark.parametrize(
    "version, destination, headers, complaint",
    [
        ("1.0", "orders", {"browser": "true"}, "STOMP 1.1"),
        ("1.2", "orders", {"browser": "please"}, "true or false"),
        ("1.2", "/topic/news", {"browser": "true"}, "browsing a topic"),
        ("1.2", "orders", {"activemq.clientId": "other"}, "activemq.clientId"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(
    broker, version, destination, headers, complaint
):
    broker.send("orders", "a")
    client = broker.connect(version=version)

    assert complaint in client.try_subscribe(destination, ack="auto", headers=headers).text
    assert broker.bodies("orders") == ["a"]


def test_a_browser_needs_the_right_to_browse(broker):
    broker.add_user("reader", "app", grant("orders", "browse"))
    broker.send("orders", "a")
    broker.send("payroll", "secret")
    client = broker.connect_as("reader")

    assert texts(browse(client, "orders")) == ["a"]
    assert client.try_subscribe("payroll", browser="true")["code"] == "forbidden"


@pytest.mark.parametrize("headers", [{"activemq.exclusive": "true"}, {"activemq.priority": 5}])
def test_an_exclusive_or_preferred_consumer_gets_every_message(broker, headers):
    chosen, other = broker.connect(), broker.connect()
    chosen.subscribe("orders", headers=headers)
    other.subscribe("orders")

    broker.send("orders", "a", "b")

    assert (texts(chosen.drain()), other.drain()) == (["a", "b"], [])


def test_no_local_leaves_out_what_the_connection_sends(broker):
    client = broker.connect()
    client.subscribe("/topic/news", headers={"activemq.noLocal": "true"})

    client.send("/topic/news", "mine")
    broker.send(topic("news"), "theirs")

    assert client.receive().text == "theirs"


def test_a_message_shows_its_producers_id_and_properties_named_like_headers(broker):
    broker.send("orders", "a", message_id="ID:7", type="order", properties={"type": "rush"})
    broker.connect().send("orders", "b", timestamp="Tuesday")

    first, second = broker.consumer("orders").take(2)

    assert first["penstock.messageId"] == "ID:7"
    assert (first["type"], first["penstock.property.type"]) == ("order", "rush")
    assert second["penstock.property.timestamp"] == "Tuesday"


@pytest.mark.parametrize("version", ["1.1", "1.2"])
def test_unsubscribe_needs_an_id(broker, version):
    client = broker.connect(version)
    client.subscribe("orders")

    client.ask("UNSUBSCRIBE", {"destination": "/queue/orders"})

    assert 'UNSUBSCRIBE lacks the header "id"' in client.error().text


def test_stomp_1_0_may_unsubscribe_by_destination(broker):
    client = broker.connect("1.0")
    client.subscribe("orders")

    client.confirm("UNSUBSCRIBE", {"destination": "/queue/orders"})

    broker.send("orders", "a")
    assert client.drain() == []


def test_a_durable_subscription_is_deleted_by_its_name_alone(broker):
    client = broker.connect(headers={"client-id": "app"})
    client.subscribe("/topic/news", durable="mine")
    client.confirm("UNSUBSCRIBE", {"id": "/topic/news"})

    client.confirm("UNSUBSCRIBE", {"activemq.subscriptionName": "mine"})

    assert broker.items("topics/news/subscriptions") == []


def test_a_durable_subscription_is_not_deleted_under_a_consumer_that_stays(broker):
    client = broker.connect(headers={"client-id": "app"})
    client.subscribe("/topic/news", durable="mine")

    receipt = client.ask("UNSUBSCRIBE", {"id": "other", "activemq.subscriptionName": "mine"})

    error = client.error()
    assert (error["receipt-id"], error["code"]) == (receipt, "busy")
    assert len(broker.items("topics/news/subscriptions")) == 1
