"""What a user can reach of another user's subscriptions, leases, branches, totals and policies."""

import pytest

from support import openwire as ow
from support.amqp import refused
from support.events import Events
from support.rest import PASSWORD, basic, grant, path_of, subscription, topic
from support.stomp_client import texts
from support.waiting import until

VIRTUAL_QUEUE = "Consumer.app.VirtualTopic.Payroll"


def subscribe_as_owner(broker, **options):
    broker.add_user("owner", "app", grant("news", "consume"))
    owner = broker.connect_as("owner", **{"client-id": "own"})
    owner.subscribe("/topic/news", prefetch=1, **options)
    broker.send(topic("news"), "one", "two")
    (found,) = broker.items("topics/news/subscriptions")
    return owner, subscription("news", found.id)


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ({}, "forbidden"),
        ({"headers": {"penstock.sharedSubscription": "team"}}, "forbidden"),
        ({"durable": "feed"}, "busy"),
    ],
)
def test_receive_cannot_take_from_a_subscription_that_another_is_using(broker, options, code):
    other = broker.add_user("other", "app", grant("news", "consume"))
    owner, destination = subscribe_as_owner(broker, **options)

    assert other.try_call("POST", path_of(destination) + "/receive").code == code

    owner.ack(owner.receive())
    assert owner.receive().text == "two"


def test_receive_takes_from_a_durable_subscription_that_is_shared_or_not_in_use(broker):
    other = broker.add_user("other", "app", grant("news", "consume"))
    broker.create(subscription("news", "own:away"))
    broker.consumer("/topic/news", durable="shared", prefetch=1)
    broker.send(topic("news"), "one", "two")

    leases = [other.receive(subscription("news", "own:away")) for _ in range(2)]
    leases.append(other.receive(subscription("news", "shared")))

    assert [lease["items"][0].body for lease in leases] == ["one", "two", "two"]


def test_asking_to_share_does_not_join_a_consumer_that_did_not(broker):
    durable = {"name": "feed", "durable": True}
    broker.amqp(container="own").receiver("news", "topic", **durable)

    refusal = refused(broker.amqp(container="own").receiver, "news", "topic", "shared", **durable)

    assert "has a consumer" in refusal.sentence


WAYS_TO_CREATE = {
    "subscribe": lambda b: b.connect_as("app").try_subscribe(VIRTUAL_QUEUE).text,
    "list": lambda b: b.connect_as("app").try_subscribe(f"Consumer.app.a,{VIRTUAL_QUEUE}").text,
    "send": lambda b: b.connect_as("app").try_send(VIRTUAL_QUEUE, "m").text,
    "browse": lambda b: (
        b.open_wire().open("app").ask(ow.open_consumer(VIRTUAL_QUEUE, browser=True))
    ),
    "receive": lambda b: (
        b.as_user("app").try_call("POST", f"queues/{VIRTUAL_QUEUE}/receive").detail
    ),
    "post": lambda b: b.as_user("app").try_send(VIRTUAL_QUEUE, "m").detail,
    "put": lambda b: b.as_user("op").try_call("PUT", f"queues/{VIRTUAL_QUEUE}").detail,
    "import": lambda b: b.as_user("op").try_import(VIRTUAL_QUEUE, b'{"body": "m"}').detail,
    "forward_to": lambda b: (
        (
            b.as_user("op").try_call(
                "PUT", "topics/Consumer.app.t", {"forward_to": [VIRTUAL_QUEUE]}
            )
        ).detail
    ),
    "dead_letter_queue": lambda b: (
        (
            b.as_user("op").try_call(
                "PUT", "queues/Consumer.app.q", {"dead_letter_queue": VIRTUAL_QUEUE}
            )
        ).detail
    ),
}


@pytest.mark.parametrize("way", WAYS_TO_CREATE)
def test_creating_a_queue_of_a_virtual_topic_needs_a_grant_on_the_topic(broker, way):
    broker.add_user("app", "app", grant(">", "send"), grant("Consumer.app.>", "consume", "browse"))
    broker.add_user("op", "operator", grant("Consumer.app.>", "manage"))

    assert 'on topic "VirtualTopic.Payroll"' in WAYS_TO_CREATE[way](broker)
    assert not broker.exists(VIRTUAL_QUEUE)


def test_a_queue_of_a_virtual_topic_that_exists_needs_only_its_own_grant(broker):
    own = grant("Consumer.app.>", "consume")
    broker.add_user("app", "app", own)
    broker.add_user("trusted", "app", own, grant("VirtualTopic.News", "consume"))
    broker.create(VIRTUAL_QUEUE)
    app, trusted = broker.connect_as("app"), broker.connect_as("trusted")
    app.subscribe(VIRTUAL_QUEUE)
    trusted.subscribe("Consumer.app.VirtualTopic.News")

    broker.send(topic("VirtualTopic.Payroll"), "pay")
    broker.send(topic("VirtualTopic.News"), "news")

    assert texts([app.receive(), trusted.receive()]) == ["pay", "news"]


@pytest.mark.parametrize("outcome", ["ack", "nack", "release"])
def test_only_its_own_user_settles_a_lease(broker, outcome):
    owner, other = broker.add_user("owner", "app"), broker.add_user("other", "app")
    broker.send("orders", "m")
    lease = owner.receive("orders")

    settlement = {"lease": lease.lease, "outcome": outcome}
    assert other.try_call("POST", "queues/orders/settle", settlement).code == "forbidden"
    assert broker.show("orders").counts.in_flight == 1

    token = owner.call("POST", "tokens", {"name": "worker"}).token
    broker.with_token(token).end_lease("orders", lease)
    assert broker.show("orders").depth == 0


def test_recover_lists_only_the_branches_that_the_user_may_decide(broker):
    broker.add_user("shop", "app", grant("orders", "send"))
    broker.open_wire().open().prepare_send("payroll")
    broker.open_wire().open("shop").prepare_send("orders")

    def recovered_by(user):
        client = broker.open_wire().open(user)
        client.write(ow.command(7, ow.NULL, ow.NULL, b"\5"))
        answer = client.read_until(33)
        return [name for name in ["orders", "payroll"] if name.encode() in answer]

    assert recovered_by("shop") == ["orders"]
    assert recovered_by("admin") == ["orders", "payroll"]


def test_the_key_of_a_job_counts_for_one_user(broker):
    key = {"Idempotency-Key": "nightly"}
    east = broker.add_user("east", "operator", grant("east", "manage"))
    broker.send("east", "m")
    broker.send("west", "m")
    broker.call("POST", "queues/west/purge", headers=key, wait=10)

    assert east.call("POST", "queues/east/purge", headers=key, wait=10).done == 1


@pytest.fixture
def east(broker):
    """A viewer of one queue with one message, beside much that is not granted."""
    east = broker.add_user("east", "viewer", grant("east.>"))
    broker.send("east.a", "four")
    broker.send("west", *["m"] * 500)
    broker.dead_letter("north", "m")
    broker.consumer("/topic/news")
    return east


def totals_of(figures):
    names = ["queues", "topics", "depth", "bytes", "dead_letters", "connections"]
    return [figures[name] for name in names]


def test_totals_and_charts_count_only_what_is_granted(broker, east):
    figures, chart = east.call("GET", "broker"), east.call("GET", "broker/history")

    assert totals_of(figures) == [1, 0, 1, 4, 0, 0]
    assert 0 < figures.rates["in"] <= 1
    assert (chart.depth[-1], max(chart.out)) == (1, 0)
    assert 0 < max(chart["in"]) <= 1
    assert broker.call("GET", "broker").depth == 502


@pytest.mark.slow
def test_events_report_only_what_is_granted(broker, east):
    events = Events(broker, basic("east", PASSWORD))
    assert totals_of(events.next("broker")) == [1, 0, 1, 4, 0, 0]

    broker.purge("west")
    broker.reprioritize("east.a", 9)
    broker.send("east.a", "more")

    used = events.next("destinations")["items"]
    assert [each["place"]["name"] for each in used] == ["east.a"]
    assert events.next("job")["action"] == "reprioritize"
    assert totals_of(events.next("broker")) == [1, 0, 2, 8, 0, 0]


def test_the_warning_about_a_bridge_is_not_for_a_user_with_grants(start_broker):
    broker = start_broker("attention.after_ms=1")
    east = broker.add_user("east", "viewer", grant("east"))
    url = f"stomp://127.0.0.1:{broker.port}"
    broker.call(
        "PUT", "bridges/payroll", {"url": url, "direction": "pull", "remote": "a", "local": "b"}
    )
    until(lambda: broker.call("GET", "broker").warnings)

    assert east.call("GET", "broker").warnings == []
    assert broker.cli("attention").startswith('Warning: Bridge "payroll" carries nothing.')


def test_policies_show_only_where_they_can_apply_to_what_is_granted(broker):
    east = broker.add_user("east", "viewer", grant("orders.*", type="queue"))
    for pattern in [">", "*.a", "orders.>", "orders.a", "orders.a.b", "orders", "payroll.>"]:
        broker.call("PUT", f"policies/{pattern}", {"max_messages": 5})
    broker.call("PUT", "policies/orders.*", {"type": "topic", "max_messages": 5})

    visible = [policy.pattern for policy in east.items("policies", limit=1)]

    assert visible == ["orders.a", "orders.>", "*.a", ">"]
    assert east.call("GET", "policies/orders.a").pattern == "orders.a"
    assert east.try_call("GET", "policies/payroll.>").status == 404
