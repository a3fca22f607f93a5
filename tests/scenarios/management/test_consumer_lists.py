"""The list of connections, narrowed to the consumers of one queue, topic or subscription."""

from support.rest import subscription, topic


def consumers(broker, **query):
    connections = broker.call("GET", "connections", **query)["items"]
    return [[each.destination for each in connection.consumers] for connection in connections]


def test_a_queue_a_topic_and_each_subscription_list_only_their_own_consumers(broker):
    for name in ["billing", "shipping"]:
        client = broker.connect(headers={"client-id": name})
        client.subscribe("/topic/orders", **{"durable-subscription-name": "feed"})
    client.subscribe("/queue/orders,returns", id="queues")
    billing, shipping = (subscription("orders", f"{name}:feed") for name in ["billing", "shipping"])

    assert consumers(broker, destination="orders", subscription="billing:feed") == [[billing]]
    assert consumers(broker, destination="orders", type="topic") == [[billing], [shipping]]
    ((of_queue,),) = consumers(broker, destination="orders", type="queue")
    assert of_queue.type == "queue"


def test_a_wildcard_subscription_counts_for_the_topics_that_it_matches(broker):
    broker.create(topic("prices.east"))
    broker.consumer("/topic/prices.>")

    assert len(consumers(broker, destination="prices.east", type="topic")) == 1
    assert consumers(broker, destination="prices.east", type="queue") == []


def test_a_filter_that_names_nothing_is_refused(broker):
    assert "need destination" in broker.try_call("GET", "connections", type="queue").detail
    query = {"destination": "a", "type": "queue", "subscription": "b"}
    assert "Only a topic" in broker.try_call("GET", "connections", **query).detail
