"""The broker's rules over AMQP: credit, outcomes, subscriptions, browsing and transactions."""

import time

import pytest
from proton import Condition, Delivery, Described, Endpoint, Message, symbol

from support import amqp
from support.amqp import bodies, refused, selector_filter
from support.rest import subscription, topic
from support.waiting import until


def durable(body, **fields):
    return Message(body, durable=True, **fields)


def test_a_confirmed_message_survives_a_crash_and_a_plain_one_does_not(broker):
    broker.amqp().send("q", "kept", Message("plain"))
    broker.crash()
    client = broker.amqp()

    assert bodies(client.drain(client.receiver("q"))) == ["kept"]


def test_a_link_gets_no_more_than_its_credit_by_priority_and_then_arrival(broker):
    client = broker.amqp()
    client.send("q", "a", "b", durable("urgent", priority=200), "c")
    link = client.receiver("q", credit=2)

    assert bodies(client.take(link, 2)) == ["urgent", "a"]
    broker.quiesce()
    assert broker.show("q").counts.ready == 2
    link.flow(1)
    assert client.receive(link).body == "b"


def test_a_drain_gives_what_is_there_and_uses_up_the_rest_of_the_credit(broker):
    client = broker.amqp()
    link = client.receiver("q", credit=0)
    broker.send("q", "a", "b")

    assert bodies(client.drain(link, 10)) == ["a", "b"]
    broker.send("q", "late")
    broker.quiesce()
    assert (link.credit, broker.show("q").counts.ready) == (0, 1)


def test_a_producer_is_given_credit_again_and_again(broker):
    broker.amqp().send("q", *map(str, range(2500)))

    assert broker.bodies("q") == list(map(str, range(2500)))


def test_a_session_without_window_holds_back_only_its_own_links(broker):
    broker.send("big", *["x" * 100_000] * 50)
    narrow = broker.raw_amqp()
    narrow.write(amqp.login(), amqp.PLAIN_HEADER, amqp.frame(amqp.OPEN, "raw"))
    flow = [
        amqp.uint(0),
        amqp.uint(0),
        amqp.uint(0),
        amqp.uint(9),
        amqp.uint(0),
        amqp.uint(0),
        amqp.uint(50),
    ]
    narrow.write(amqp.begin(), amqp.attach(0, "big", True), amqp.frame(amqp.FLOW, *flow))
    flow[1] = amqp.uint(1000)
    narrow.write(
        amqp.begin(1), amqp.attach(0, "small", True, 1), amqp.frame(amqp.FLOW, *flow, channel=1)
    )
    broker.send("small", "beside")

    narrow.read_until(amqp.TRANSFER)
    assert (broker.show("big").counts.in_flight, broker.show("small").counts.in_flight) == (1, 1)


@pytest.mark.parametrize("outcome", [Delivery.RELEASED, Delivery.MODIFIED])
def test_a_released_message_returns_to_its_place_as_it_was(broker, outcome):
    broker.create("q", max_redeliveries=0)
    broker.send("q", "a", "b")
    client = broker.amqp()
    link = client.receiver("q", credit=1)
    client.settle(client.receive(link), outcome)

    assert [(each.body, each.count) for each in client.drain(link)] == [("a", 0), ("b", 0)]


def test_a_failed_delivery_counts_until_the_message_is_dead_lettered(broker):
    broker.create("q", max_redeliveries=2, redelivery_delay_ms=0)
    broker.send("q", "poison")
    client = broker.amqp()
    link = client.receiver("q")
    for count in range(3):
        assert (received := client.receive(link)).count == count
        client.fail(received)

    assert [(m.body, m.kind) for m in broker.messages("DLQ")] == [("poison", "undeliverable")]


def test_a_consumer_may_ask_for_its_own_delay(broker):
    broker.create("q", redelivery_delay_ms=0)
    broker.send("q", "a")
    client = broker.amqp()
    client.fail(
        client.receive(
            client.receiver("q", properties={symbol("penstock.redeliveryDelay"): 600_000})
        )
    )

    assert broker.show("q").counts.retrying == 1


def test_a_rejected_or_undeliverable_message_is_dead_lettered_at_once_with_the_reason(broker):
    broker.send("q", "a", "b")
    client = broker.amqp()
    first, second = client.take(client.receiver("q"), 2)
    client.settle(first, Delivery.REJECTED, condition=Condition("shop:no-stock", "Sold out."))
    client.settle(second, Delivery.MODIFIED, undeliverable=True)

    assert [m.cause for m in broker.messages("DLQ")] == [
        "The consumer rejected it. Sold out. (shop:no-stock)",
        "The consumer found it undeliverable.",
    ]


def test_a_dead_letter_that_is_rejected_again_stays(broker):
    broker.dead_letter("q", "dead")
    client = broker.amqp()
    client.settle(client.receive(client.receiver("DLQ", credit=1)), Delivery.REJECTED)

    assert [(m.body, m.origin.name) for m in broker.messages("DLQ")] == [("dead", "q")]


def test_settling_without_an_outcome_loses_nothing(broker):
    broker.create("q", redelivery_delay_ms=0)
    broker.send("q", "a")
    client = broker.amqp()
    link = client.receiver("q")
    client.receive(link).delivery.settle()

    assert client.receive(link).count == 1


def test_an_accepted_message_stays_gone_once_the_broker_has_settled(broker):
    broker.send("q", "a", "b")
    client = broker.amqp()
    client.settle(client.take(client.receiver("q"), 2)[0])
    broker.crash()

    assert broker.bodies("q") == ["b"]


@pytest.mark.parametrize("by", ["link", "destination"])
def test_a_pre_settled_delivery_is_settled_when_sent(broker, by):
    broker.create("q", no_acknowledge=by == "destination")
    broker.send("q", "a")
    client = broker.amqp()

    assert client.receive(client.receiver("q", settled=by == "link")).delivery.settled
    assert broker.show("q").depth == 0


def test_when_a_consumer_vanishes_all_returns_flagged_and_only_the_oldest_has_failed(broker):
    broker.create("q", max_redeliveries=0)
    broker.send("q", "poison", "neighbour")
    client = broker.amqp()
    client.take(client.receiver("q"), 2)
    client.vanish()

    assert until(lambda: broker.exists("DLQ") and broker.bodies("DLQ")) == ["poison"]
    assert [(m.body, m.redelivered) for m in broker.messages("q")] == [("neighbour", True)]


@pytest.mark.parametrize("ending", ["link", "session", "connection"])
def test_a_clean_close_counts_no_failure(broker, ending):
    broker.create("q", max_redeliveries=0)
    broker.send("q", "a")
    client = broker.amqp()
    client.receive(link := client.receiver("q"))
    {"link": link, "session": client.session, "connection": client.connection}[ending].close()
    client.flush()

    until(lambda: broker.show("q").counts.ready == 1)
    assert broker.show("q").consumers == 0


def test_a_consumer_that_holds_a_message_too_long_is_closed(broker):
    broker.create("q", ack_timeout_ms=100)
    broker.send("q", "a")
    client = broker.amqp()

    refusal = client.refusal(client.receiver("q"))
    assert (refusal.name, "ack_timeout_ms" in refusal.sentence) == ("amqp:link:detach-forced", True)
    client.send("other", "the connection goes on")


def test_deleting_a_queue_closes_only_the_links_that_consume_from_it(broker):
    client = broker.amqp()
    link = client.receiver("q")
    broker.delete("q")

    assert client.refusal(link).name == "amqp:resource-deleted"
    client.detach(client.sender("other"))


def test_nothing_passes_a_failed_message_of_an_ordered_queue(broker):
    broker.create("q", ordered=True, redelivery_delay_ms=20)
    broker.send("q", "a", "b")
    client = broker.amqp()
    link = client.receiver("q")
    client.fail(client.receive(link))
    broker.send("q", "urgent", priority=9)

    assert client.receive(link).body == "a"
    assert refused(client.receiver, "q").code == "too_many_consumers"


def test_a_selector_is_applied_and_only_the_filters_in_force_are_echoed(broker):
    client = broker.amqp()
    client.send("q", *(durable(str(n), properties={"n": n}) for n in range(5)))
    unknown = {symbol("other"): Described(symbol("example:filter"), "x")}
    link = client.receiver("q", filters=selector_filter("n > 2") | unknown)
    link.remote_source.filter.next()

    assert link.remote_source.filter.get_object() == selector_filter("n > 2")
    assert bodies(client.drain(link)) == ["3", "4"]
    assert refused(client.receiver, "q", filters=selector_filter("n >")).code == "bad_selector"


def test_messages_of_one_group_go_to_one_consumer(broker):
    client = broker.amqp()
    links = [client.receiver("q"), client.receiver("q")]
    client.send("q", *(durable(group, group_id=group) for group in "aabbab"))

    assert sorted(bodies(client.drain(link)) for link in links) == [["a"] * 3, ["b"] * 3]


def test_a_browser_sees_the_matching_messages_and_takes_none(broker):
    client = broker.amqp()
    client.send("q", *(durable(str(n), properties={"n": n}) for n in range(700)))
    link = client.receiver("q", copy=True, credit=3, filters=selector_filter("n >= 100"))

    assert bodies(client.take(link, 3)) == ["100", "101", "102"]
    assert bodies(client.drain(link)) == list(map(str, range(103, 700)))
    assert broker.show("q").counts.ready == 700


@pytest.mark.parametrize("key", ["x-opt-delivery-time", "x-opt-delivery-delay"])
def test_a_delivery_time_holds_a_message_across_a_restart(broker, key):
    ms = 600_000 + (int(time.time() * 1000) if key.endswith("time") else 0)
    broker.amqp().send("q", durable("later", annotations={symbol(key): ms}))
    broker.restart()

    assert broker.show("q").counts.scheduled == 1


def test_an_expired_message_is_never_delivered_and_as_a_dead_letter_no_longer_expires(broker):
    broker.create("q", dead_letter_expired=True)
    client = broker.amqp()
    client.send("q", durable("by ttl", ttl=0.001), durable("by time", expiry_time=1))
    dead = client.take(client.receiver("DLQ"), 2)

    assert [(each.message.ttl, each.message.expiry_time) for each in dead] == [(0, 0)] * 2
    assert {each.message.properties["PenstockDeadLetterKind"] for each in dead} == {"expired"}


def test_a_send_waits_in_order_while_the_queue_is_paused(broker):
    broker.create("q")
    broker.pause("q")
    client = broker.amqp()
    link = client.sender("q")
    waiting = [client.post(link, body) for body in "ab"]
    client.send("other", "goes by")

    assert not any(delivery.settled for delivery in waiting)
    broker.resume("q")
    list(map(client.confirm, waiting))
    assert broker.bodies("q") == ["a", "b"]


def test_sends_that_wait_stay_in_line_when_their_link_closes(broker):
    broker.create("q")
    broker.pause("q")
    client = broker.amqp()
    client.post(link := client.sender("q"), "a")
    client.detach(link)
    broker.resume("q")

    assert until(lambda: broker.bodies("q")) == ["a"]


def test_a_refused_send_is_rejected_and_the_link_goes_on(broker):
    broker.create("q", max_messages=1, limit_behavior="reject_newest", max_message_bytes=10)
    client = broker.amqp()
    link = client.sender("q")

    assert refused(client.send, link, "x" * 11).name == "amqp:link:message-size-exceeded"
    client.send(link, "a")
    full = refused(client.send, link, "b")
    assert (full.name, full.code, "max_messages" in full.sentence) == (
        "amqp:resource-limit-exceeded",
        "full",
        True,
    )


def test_a_refused_send_that_came_settled_closes_its_link(broker):
    broker.create("q", max_message_bytes=1)
    client = broker.amqp()
    client.post(link := client.sender("q"), "long", settled=True)

    assert client.refusal(link).code == "too_large"


def test_without_auto_create_a_link_to_a_missing_queue_is_refused(start_broker):
    client = start_broker("destinations.auto_create=false").amqp()

    assert {refused(attach, "missing").name for attach in [client.sender, client.receiver]} == {
        "amqp:not-found"
    }


def test_the_anonymous_relay_goes_by_each_message(broker):
    client = broker.amqp()
    news = client.receiver("topic://news")
    relay = client.sender(None)
    client.send(relay, durable("a", address="q"), durable("b", address="/topic/news"))

    assert (broker.bodies("q"), client.receive(news).body) == (["a"], "b")
    assert "set `to`" in refused(client.send, relay, "nowhere").sentence


def test_a_resend_with_the_same_key_is_not_doubled_even_after_a_crash(broker):
    once = durable("once", instructions={symbol("x-opt-idempotency-key"): "order-1"})
    broker.amqp().send("q", once, durable("same id", id="1"), durable("same id", id="1"))
    broker.crash()
    broker.amqp().send("q", once)

    assert broker.bodies("q") == ["once", "same id", "same id"]


def test_a_dynamic_node_serves_replies_and_goes_with_its_link(broker):
    asker, server = broker.amqp(), broker.amqp()
    replies = asker.receiver(None, dynamic=True)
    asker.send("q", Message("ping", reply_to=replies.remote_source.address))
    address = server.receive(server.receiver("q")).message.reply_to
    server.send(address, "pong")

    assert asker.receive(replies).body == "pong"
    assert refused(server.receiver, address).code == "forbidden"
    asker.detach(replies)
    assert refused(server.sender, address).code == "gone"


def test_each_subscriber_of_a_topic_gets_a_copy_and_no_local_leaves_out_its_own(broker):
    client = broker.amqp()
    no_local = {symbol("no-local"): Described(symbol("apache.org:no-local-filter:list"), [])}
    links = [
        client.receiver("t", "topic"),
        client.receiver("topic://*"),
        client.receiver("t", "topic", filters=no_local),
    ]
    client.send(client.sender("t", "topic"), "a")

    assert [bodies(client.drain(link)) for link in links] == [["a"], ["a"], []]


def test_detaching_keeps_a_durable_subscription_and_closing_deletes_it(broker):
    client = broker.amqp(container="app")
    client.detach(client.receiver("t", "topic", name="d", durable=True), close=False)
    broker.send(topic("t"), "while away")
    broker.restart()
    client = broker.amqp(container="app")
    link = client.receiver(None, name="d")

    assert (link.remote_source.address, client.receive(link).body) == ("topic://t", "while away")
    assert (
        refused(broker.amqp(container="app").receiver, "t", "topic", name="d", durable=True).code
        == "busy"
    )
    client.detach(link)
    assert not broker.exists(subscription("t", "app:d"))
    assert refused(client.receiver, None, name="d").name == "amqp:not-found"


@pytest.mark.parametrize("is_durable", [False, True])
def test_the_consumers_of_a_shared_subscription_divide_its_messages(broker, is_durable):
    clients = [broker.amqp(container=name) for name in "ab"]
    links = [
        c.receiver("t", "topic", "shared", "global", name="s|global", durable=is_durable, credit=2)
        for c in clients
    ]
    broker.send(topic("t"), *"1234")

    assert sorted(
        sum((bodies(c.take(link, 2)) for c, link in zip(clients, links, strict=True)), [])
    ) == list("1234")
    assert broker.exists(subscription("t", "s" if is_durable else "shared-s"))


def test_a_container_id_is_refused_only_beside_one_that_wants_it_alone(broker):
    for _ in range(2):
        broker.amqp(container="many")
    broker.amqp(container="one", sole=True)

    refusal = refused(broker.amqp, container="one", sole=True)
    assert (refusal.name, refusal.code) == ("amqp:invalid-field", "client_id_in_use")


def take_and_send(broker):
    broker.create("in", redelivery_delay_ms=0)
    broker.send("in", "order")
    client = broker.amqp()
    transaction = client.begin()
    client.settle(client.receive(client.receiver("in", credit=1)), transaction=transaction)
    client.send("out", "invoice", transaction=transaction)
    assert (broker.show("in").counts.held, broker.show("out").depth) == (1, 0)
    return client, transaction


def test_sends_and_acknowledgements_in_a_transaction_happen_together(broker):
    client, transaction = take_and_send(broker)
    client.commit(transaction)
    broker.crash()

    assert (broker.bodies("in"), broker.bodies("out")) == ([], ["invoice"])


@pytest.mark.parametrize("ending", ["rollback", "coordinator", "connection"])
def test_a_transaction_that_does_not_commit_is_a_failed_delivery(broker, ending):
    client, transaction = take_and_send(broker)
    {
        "rollback": lambda: client.roll_back(transaction),
        "coordinator": lambda: client.detach(client.coordinator),
        "connection": client.vanish,
    }[ending]()

    until(lambda: broker.show("in").counts.ready)
    assert (broker.messages("in")[0].delivery_count, broker.bodies("out")) == (1, [])


def test_a_refused_send_fails_the_commit_too(broker):
    broker.create("small", max_message_bytes=1)
    client, transaction = take_and_send(broker)
    refused(client.send, "small", "long", transaction=transaction)

    assert refused(client.commit, transaction).name == "amqp:transaction:rollback"
    assert (broker.bodies("in"), broker.bodies("out")) == (["order"], [])


def test_a_transaction_that_is_not_open_is_unknown(broker):
    client = broker.amqp()
    client.commit(transaction := client.begin())

    assert refused(client.commit, transaction).name == "amqp:transaction:unknown-id"
    assert (
        refused(client.send, "q", "a", transaction=transaction).name
        == "amqp:transaction:unknown-id"
    )


def test_an_operator_sees_and_closes_the_connection(broker):
    client = broker.amqp(container="app")
    client.receiver("q", credit=7)
    client.round_trip()
    (listed,) = broker.items("connections")

    assert (listed.protocol, listed.client_id, listed.consumers[0].prefetch) == ("amqp", "app", 7)
    broker.call("DELETE", f"connections/{listed.id}")
    assert client.refusal().name == "amqp:connection:forced"
    assert client.connection.state & Endpoint.REMOTE_CLOSED
