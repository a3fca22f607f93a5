"""Rollbacks of unsettled deliveries, drains, and other corners of the AMQP link protocol."""

import pytest
from proton import Delivery, Link, Terminus, symbol, uint

from support import amqp
from support.amqp import bodies, described, frame, refused, selector_filter
from support.waiting import until


def accept_unsettled(broker, **attributes):
    broker.create("q", redelivery_delay_ms=0, **attributes)
    broker.send("q", "order")
    client = broker.amqp()
    link = client.receiver("q")
    received, transaction = client.receive(link), client.begin()
    client.give_outcome(received, transaction=transaction)
    until(lambda: broker.show("q").counts.held)
    return client, link, received, transaction


def test_a_commit_settles_what_the_receiver_left_unsettled(broker):
    client, _, received, transaction = accept_unsettled(broker)
    assert not received.delivery.settled

    client.commit(transaction)

    client.until(lambda: received.delivery.settled)
    assert (received.delivery.remote_state, broker.bodies("q")) == (Delivery.ACCEPTED, [])


@pytest.mark.parametrize("in_transaction", [False, True])
def test_an_unsettled_delivery_stays_with_its_receiver_after_a_rollback(broker, in_transaction):
    client, link, received, transaction = accept_unsettled(broker)

    client.roll_back(transaction)

    assert (client.drain(link), broker.show("q").counts.in_flight) == ([], 1)
    transaction = client.begin() if in_transaction else None
    client.settle(received, transaction=transaction)
    if transaction:
        client.commit(transaction)
    assert broker.bodies("q") == []


@pytest.mark.parametrize("outcome", [Delivery.RELEASED, Delivery.MODIFIED, None])
def test_a_rollback_counts_one_failure_however_the_delivery_is_then_given_back(broker, outcome):
    client, link, received, transaction = accept_unsettled(broker)
    client.roll_back(transaction)

    if outcome:
        client.give_outcome(received, outcome, failed=True)
    received.delivery.settle()

    assert client.receive(link).count == 1


def test_a_release_after_the_last_rollback_makes_a_dead_letter(broker):
    client, _, received, transaction = accept_unsettled(broker, max_redeliveries=0)
    client.roll_back(transaction)

    client.settle(received, Delivery.RELEASED)

    assert client.receive(client.receiver("DLQ")).body == "order"


def test_a_commit_that_fails_returns_an_unsettled_delivery_to_its_queue(broker):
    broker.create("small", max_message_bytes=1)
    client, link, received, transaction = accept_unsettled(broker)
    refused(client.send, "small", "long", transaction=transaction)

    refused(client.commit, transaction)

    assert client.receive(link).body == "order"
    client.until(lambda: received.delivery.settled)


@pytest.mark.parametrize("commits", [False, True])
def test_a_transaction_outlives_the_link_of_an_unsettled_delivery(broker, commits):
    client, link, _, transaction = accept_unsettled(broker)
    client.detach(link)

    (client.commit if commits else client.roll_back)(transaction)

    assert broker.show("q").counts.ready == broker.show("q").depth == (not commits)


@pytest.mark.parametrize(("product", "flagged"), [("QpidJMS", False), ("other", True)])
def test_only_qpid_jms_is_known_not_to_have_seen_what_it_leaves_unsettled(broker, product, flagged):
    broker.send("q", "a", "b", "c")
    client = broker.amqp(properties={symbol("product"): product})
    link = client.receiver("q")
    client.settle(client.take(link, 3)[0])

    client.detach(link)

    assert [message.redelivered for message in broker.messages("q")] == [flagged] * 2


def test_a_lookup_of_a_durable_subscription_tells_its_filters(broker):
    filters = selector_filter("n > 2") | {symbol("no-local"): described(0x468C00000003, [])}
    client = broker.amqp()
    client.detach(client.receiver("t", "topic", name="mine", durable=True, filters=filters), False)
    client.close()
    client = broker.amqp()
    link = client.session.receiver("mine")
    link.source.type = Terminus.UNSPECIFIED
    link.open()

    client.until(lambda: link.remote_source.address, link)

    link.remote_source.filter.next()
    assert link.remote_source.filter.get_object() == {
        "apache.org:selector-filter:string": filters["jms-selector"],
        "apache.org:no-local-filter:list": filters["no-local"],
    }
    assert link.remote_source.distribution_mode == Terminus.DIST_MODE_COPY


def test_a_sender_may_ask_for_the_settle_mode_second(broker):
    client = broker.amqp()
    link = client.session.sender("second")
    link.rcv_settle_mode = Link.RCV_SECOND

    client.send(client.attach(link, link.target, "q", [], False), "a")

    assert (link.remote_rcv_settle_mode, broker.bodies("q")) == (Link.RCV_SECOND, ["a"])


def flow(handle, count, credit, *, drain=False, window=1000, channel=0):
    numbers = map(uint, [0, window, 0, 1000, handle, count, credit, 0])
    return frame(amqp.FLOW, *numbers, drain, channel=channel)


@pytest.mark.parametrize("known_count", [0, 2], ids=["crossed", "up to date"])
def test_a_drain_without_credit_is_answered(broker, known_count):
    broker.send("q", "a", "b", "c")
    raw = broker.raw_amqp(
        amqp.opening(),
        amqp.begin(channel=5),
        amqp.attach(3, "other", receives=True, channel=5),
        amqp.attach(7, receives=True, channel=5),
        flow(7, 0, 2, channel=5),
    )
    handles = {name: handle for _, (name, handle, *_) in map(raw.read_until, [amqp.ATTACH] * 2)}
    raw.read_until(amqp.TRANSFER), raw.read_until(amqp.TRANSFER)

    _, answer = raw.write(flow(7, known_count, 0, drain=True, channel=5)).read_until(amqp.FLOW)

    assert (answer[2], *answer[4:]) == (2, handles["link-7"], 2, 0, 0, True)
    raw.write(flow(7, 2, 1, channel=5)).read_until(amqp.TRANSFER)


def test_proton_goes_on_after_a_drain_without_credit(broker):
    broker.send("q", "x" * 300_000, "b")
    client = broker.amqp()
    link = client.receiver("q", credit=1)
    client.receive(link)

    link.drain(0)
    client.round_trip()

    assert bodies(client.drain(link)) == ["b"]


def test_a_flow_after_its_own_detach_still_opens_the_session_window(broker):
    broker.send("q", "a")
    raw = broker.raw_amqp(
        amqp.opening(),
        amqp.attach(0, "other", receives=True),
        amqp.attach(1, receives=True),
        flow(1, 0, 1, window=0),
        frame(amqp.DETACH, uint(0), True),
    )
    raw.read_until(amqp.DETACH)

    raw.write(flow(0, 0, 10))

    assert raw.read_until(amqp.TRANSFER, amqp.CLOSE)[0] == amqp.TRANSFER
