"""Charts outlast a restart."""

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
