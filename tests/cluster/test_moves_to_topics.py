"""A move or a copy to a topic that another node owns."""

import pytest

from support.broker import Broker
from support.rest import subscription, topic
from support.stomp_client import texts

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]


@pytest.mark.parametrize(
    ("action", "persistent"), [("move", True), ("move", False), ("copy", True)]
)
def test_subscriptions_that_are_not_durable_get_what_they_select(
    start_cluster, tmp_path, action, persistent
):
    cluster = start_cluster(names="ab")
    kept = subscription("news.all", "kept")
    cluster[0].create(kept)
    other = next(node for node in cluster.live() if node is not cluster.owner(topic("news.all")))
    source = cluster.queue_on(other)
    plain = other.consumer("/topic/news.all")
    eastern = other.consumer("/topic/news.*", selector="side = 'east'")
    for side in ["west", "east"]:
        other.send(source, side, properties={"side": side}, persistent=persistent)
    holds = {"auto_pause": True} if action == "move" else {}

    other.run_job(source, action, to=topic("news.all"), **holds)

    both, east = plain.take(2), eastern.receive()
    assert texts(both) == other.bodies(kept) == ["west", "east"]
    assert (east.text, east["destination"]) == ("east", "/topic/news.all")
    plain.ack(*both)
    eastern.ack(east)
    assert other.bodies(kept) == ["west", "east"]
    assert not any(other.call("GET", "broker").discards.values())
    check = ["store", "check", f"--set=store.url={cluster.url}"]
    assert "is sound" in Broker(tmp_path / "tool").cli(*check)
