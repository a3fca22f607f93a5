"""Charts time the messages, and outlast a restart."""

from support.rest import path_of, subscription, topic


def sent_in_chart(broker, path):
    return any(broker.call("GET", f"{path}/history", span="day")["in"])


def test_the_charts_of_queues_topics_subscriptions_and_the_broker_outlast_a_restart(broker):
    feed = subscription("prices", "billing:feed")
    broker.create(topic("prices"))
    broker.call("PUT", path_of(feed), {})
    broker.create("idle")
    broker.send(topic("prices"), "a")
    broker.send("orders", "a", "b")
    paths = [path_of(destination) for destination in ("orders", topic("prices"), feed)]

    broker.restart()
    broker.restart()

    assert [sent_in_chart(broker, path) for path in [*paths, "broker"]] == [True] * 4
    assert not sent_in_chart(broker, "queues/idle")
    assert broker.call("GET", "queues/orders/history", span="day").depth[-1] == 2


def timed(broker, destination, stage):
    return sum(broker.call("GET", f"{path_of(destination)}/history", span="day")[stage]["messages"])


def test_a_delivery_times_the_wait_and_an_acknowledgement_the_time_with_the_consumer(broker):
    broker.send("orders", "a", "b", "c")
    first = broker.receive("orders", limit=2)
    assert (timed(broker, "orders", "waiting"), timed(broker, "orders", "with_consumer")) == (2, 0)

    broker.end_lease("orders", first, outcome="ack")
    broker.restart()

    assert (timed(broker, "orders", "waiting"), timed(broker, "orders", "with_consumer")) == (2, 2)


def test_a_subscription_is_timed_and_its_topic_is_not(broker):
    feed = subscription("prices", "billing:feed")
    broker.create(topic("prices"))
    broker.call("PUT", path_of(feed), {})
    broker.send(topic("prices"), "a")

    broker.receive(feed)

    assert timed(broker, feed, "waiting") == 1
    assert "waiting" not in broker.call("GET", "topics/prices/history")
