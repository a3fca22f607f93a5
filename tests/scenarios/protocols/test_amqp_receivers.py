"""What a receiver states as it attaches: its largest message, and when its subscription expires."""

import pytest
from proton import Link, Terminus

from support.amqp import bodies
from support.rest import topic
from support.waiting import until

LARGE = "x" * 2000
TOO_LARGE = "amqp:link:message-size-exceeded"


def attach(client, address, *, max_bytes=0, settled=False, **source):
    link = client.session.receiver("mine")
    link.max_message_size = max_bytes
    if settled:
        link.snd_settle_mode = Link.SND_SETTLED
    for name, value in source.items():
        setattr(link.source, name, value)
    client.attach(link, link.source, address, [], False).flow(10)
    client.flush()
    return link


def subscribe(client, **options):
    return attach(client, "topic://news", durability=Terminus.DELIVERIES, **options)


def subscriptions(broker):
    return broker.items("topics/news/subscriptions")


@pytest.mark.parametrize("no_acknowledge", [False, True])
@pytest.mark.parametrize("settled", [False, True])
def test_a_message_past_the_receivers_limit_is_neither_sent_nor_lost(
    broker, settled, no_acknowledge
):
    broker.create("q", no_acknowledge=no_acknowledge)
    _, large, _ = broker.send("q", "before", LARGE, "after")
    client = broker.amqp()
    link = attach(client, "q", max_bytes=1000, settled=settled)

    first = client.receive(link)
    assert (first.body, first.delivery.settled) == ("before", settled)
    if not settled:
        client.settle(first)

    refusal = client.refusal(link)
    assert (refusal.name, list(client.inboxes[link])) == (TOO_LARGE, [])
    assert f"Message {large} " in refusal.sentence
    broker.quiesce()
    left = [(m.body, m.state, m.delivery_count, m.redelivered) for m in broker.messages("q")]
    assert left == [(LARGE, "ready", 0, False), ("after", "ready", 0, False)]


def test_a_message_of_exactly_the_limit_is_sent(broker):
    broker.send("q", LARGE)
    other = broker.amqp(container="other")
    size = len(other.receive(other.receiver("q", copy=True)).encoded)
    client = broker.amqp()

    assert client.receive(attach(client, "q", max_bytes=size)).body == LARGE


def test_a_browser_has_its_limit_too(broker):
    broker.send("q", "before", LARGE)
    client = broker.amqp()

    link = attach(client, "q", max_bytes=1000, distribution_mode=Terminus.DIST_MODE_COPY)

    assert client.refusal(link).name == TOO_LARGE
    assert bodies(client.inboxes[link]) == ["before"]


def test_a_message_that_is_too_large_does_not_cost_the_durable_subscription(broker):
    client = broker.amqp()
    link = subscribe(client, max_bytes=1000)
    broker.send(topic("news"), LARGE)

    assert client.refusal(link).name == TOO_LARGE
    link.close()
    client.round_trip()

    again = broker.amqp()
    assert again.receive(subscribe(again)).body == LARGE


def detach(client, link):
    client.detach(link, close=False)


def end_session(client, link):
    link.session.close()
    client.round_trip()


def close_connection(client, _link):
    client.close()


def vanish(client, _link):
    client.vanish()


@pytest.mark.parametrize("leave", [detach, end_session, close_connection, vanish])
@pytest.mark.parametrize("existed", [False, True])
def test_a_subscription_with_link_detach_goes_with_its_link(broker, leave, existed):
    if existed:
        earlier = broker.amqp()
        subscribe(earlier, expiry_policy=Terminus.EXPIRE_NEVER)
        earlier.close()
    client = broker.amqp()
    link = subscribe(client, expiry_policy=Terminus.EXPIRE_WITH_LINK)
    broker.send(topic("news"), "a")
    assert client.receive(link).body == "a"

    leave(client, link)

    until(lambda: not subscriptions(broker))


@pytest.mark.parametrize(
    "policy",
    [
        {},
        {"expiry_policy": Terminus.EXPIRE_WITH_SESSION},
        {"expiry_policy": Terminus.EXPIRE_WITH_LINK, "timeout": 3600},
    ],
)
def test_any_other_subscription_stays_and_says_that_it_never_expires(broker, policy):
    client = broker.amqp()
    link = subscribe(client, **policy)
    assert link.remote_source.expiry_policy == Terminus.EXPIRE_NEVER
    client.close()

    broker.send(topic("news"), "a")

    again = broker.amqp()
    assert again.receive(subscribe(again, **policy)).body == "a"
