"""The trace tells what happened to a message, also after it has gone."""

import uuid

import pytest
from proton import Message

from support.rest import destination_ref, grant, subscription, topic
from support.waiting import until


def story(broker, message_id):
    return [event.event for event in broker.trace(message_id)]


def test_it_names_the_sender_each_consumer_and_each_failure(broker):
    broker.add_user("shop", "app")
    broker.add_user("billing", "app")
    broker.create("orders", redelivery_delay_ms=0)
    broker.connect_as("shop").send("orders", "secret", headers={"correlation-id": "order-7001"})
    broker.end_lease("orders", broker.receive("orders"), outcome="nack", cause="No such customer.")
    client = broker.connect_as("billing", **{"client-id": "billing-2"})
    client.subscribe("orders")
    client.ack(client.receive())
    broker.crash()

    sent, first, failed, second, acknowledged = events = broker.trace("order-7001")

    assert [e.event for e in events] == ["sent", "delivered", "failed", "delivered", "acknowledged"]
    assert (sent.user, sent.protocol) == ("shop", "stomp")
    assert (first.user, failed.cause, failed.attempt) == ("admin", "No such customer.", 1)
    assert (second.user, second.client_id, second.attempt) == ("billing", "billing-2", 2)
    assert acknowledged.address.startswith("127.0.0.1:")
    assert {event.destination.name for event in events} == {"orders"}
    assert broker.trace(sent.id) == broker.trace(sent.message_id) == events
    assert "secret" not in str(events)


def test_it_follows_repairs_with_their_operator_and_job(broker):
    ann = broker.add_user("ann", "operator")
    (first,) = broker.dead_letter("orders", "bad", cause="It was bad.")
    broker.create("aside")
    ann.edit("DLQ", first, body="good", retry=True)
    jobs = [
        ann.reprioritize("orders", 8),
        ann.move("orders", "aside", auto_pause=True),
        ann.run_job("aside", "copy", to="orders"),
        ann.purge("aside"),
    ]
    jobs.append(ann.undo(jobs[-1]))

    events = broker.trace(first)

    assert [(e.event, e.destination.name, e.get("to", {}).get("name")) for e in events[3:]] == [
        ("dead_lettered", "orders", "DLQ"),
        ("edited", "DLQ", None),
        ("moved", "DLQ", "orders"),
        ("reprioritized", "orders", None),
        ("moved", "orders", "aside"),
        ("copied", "aside", "orders"),
        ("deleted", "aside", None),
        ("restored", "aside", None),
    ]
    assert {event.user for event in events[4:]} == {"ann"}
    assert [event.job for event in events[6:]] == [job.id for job in jobs]
    assert (events[6].previous_priority, events[6].priority) == (4, 8)
    (copy,) = broker.messages("orders")
    assert (events[8].id, events[8].source_id) == (copy.id, first)
    assert broker.trace(copy.id) == events


def test_each_way_of_leaving_is_told(broker):
    broker.create("brief", dead_letter_queue=None)
    broker.create("small", max_messages=1, limit_behavior="remove_oldest")
    broker.create("prices", last_value_key="k")
    broker.create(topic("unheard"))
    (discarded,) = broker.send("brief", "x", ttl_ms=1)
    (dead,) = broker.send("kept", "x", ttl_ms=1)
    evicted, _ = broker.send("small", "a", "b")
    replaced, _ = broker.send("prices", "1", "2", properties={"k": "x"})
    (unrouted,) = broker.send(topic("unheard"), "x")
    (deleted,) = broker.send("doomed", "x")
    broker.delete("doomed", force=True, permanent=True)

    until(lambda: story(broker, discarded) == ["sent", "expired"])
    until(lambda: story(broker, dead) == ["sent", "expired", "dead_lettered"])
    assert story(broker, evicted) == ["sent", "evicted"]
    assert "last_value_key" in broker.trace(replaced)[-1].cause
    assert "No subscription" in broker.trace(unrouted)[-1].cause
    assert broker.trace(deleted)[-1].user == "admin"


def test_a_send_that_is_rolled_back_or_refused_leaves_no_event(broker):
    broker.create("full", max_messages=1, limit_behavior="reject_newest")
    broker.send("full", "x")
    broker.try_send("full", "x", correlation_id="never")
    client = broker.connect()
    client.begin("t")
    client.send("orders", "x", headers={"correlation-id": "never", "transaction": "t"})
    client.abort("t")

    assert broker.trace("never") == []


def test_a_prepared_send_keeps_its_sender_across_a_crash(broker):
    broker.open_wire().open().prepare_send("orders")
    broker.crash()
    broker.call("POST", f"transactions/{broker.items('transactions')[0].id}/commit")

    (sent,) = broker.trace(broker.messages("orders")[0].id)

    assert (sent.user, sent.protocol) == ("admin", "openwire")


def test_a_topic_message_has_a_way_through_each_subscription(broker):
    broker.create(subscription("news", "a"))
    listener = broker.consumer("/topic/news")
    broker.send(topic("news"), "x", message_id="m")
    listener.ack(listener.receive())

    ways = {}
    for event in broker.trace("m"):
        ways.setdefault(event.destination.subscription, []).append(event.event)

    assert ways.pop("a") == ["sent"]
    assert list(ways.values()) == [["sent", "delivered", "acknowledged"]]


def test_a_message_id_also_finds_the_replies(broker):
    broker.send("requests", "?", message_id="ID:ask")
    broker.send("replies", "!", correlation_id="ID:ask")

    assert [event.destination.name for event in broker.trace("ID:ask")] == ["requests", "replies"]


def test_an_amqp_id_is_found_as_its_producer_knows_it(broker):
    wanted = uuid.uuid4()
    client = broker.amqp()
    client.send(client.sender("orders"), Message(id=wanted, durable=True))

    assert story(broker, str(wanted)) == story(broker, str(wanted).upper()) == ["sent"]


@pytest.mark.parametrize("shown", ["ID:order-1", "ID:AMQP_NO_PREFIX:order-1", "ID:order-1:0:0:0"])
def test_an_id_is_found_as_a_client_decorates_it(broker, shown):
    broker.send("orders", "x", message_id="order-1")

    assert story(broker, shown) == ["sent"]
    assert len(broker.items("search", id=shown)) == 1


def test_a_schedule_leads_to_its_firings(broker):
    repeats = {"AMQ_SCHEDULED_PERIOD": 1, "AMQ_SCHEDULED_REPEAT": 1}
    broker.send("ticks", "x", message_id="m", properties=repeats)

    def sends():
        return [event.destination.name for event in broker.trace("m") if event.event == "sent"]

    until(lambda: sends() == ["Penstock.Schedules", "ticks", "ticks"])


def test_an_application_is_not_told_of_other_users(broker):
    shop = broker.add_user("shop", "app")
    broker.create("orders", retain_ms=60_000)
    shop.send("orders", "x", message_id="m")
    broker.consume("orders")

    assert [event.get("user") for event in shop.trace("m")] == ["shop", None, None]
    assert "consumer" not in shop.retained("orders")[0]


@pytest.mark.parametrize(("traced", "count"), [("persistent", 1), ("all", 2), ("off", 0)])
def test_the_attribute_chooses_the_messages(broker, traced, count):
    broker.create("orders", trace=traced)
    for persistent in (True, False):
        broker.send("orders", "x", correlation_id="c", persistent=persistent)

    until(lambda: len(broker.trace("c")) == count)


def test_departures_come_newest_first_and_page_without_repeats(broker):
    ids = broker.send("orders", *"abcdefg")
    broker.consume("orders", limit=3)
    broker.purge("orders")
    broker.send("other", "x")
    broker.purge("other")

    first = broker.call("GET", "queues/orders/departures", limit=2)
    broker.send("orders", "later")
    rest = broker.items("queues/orders/departures", limit=2, cursor=first.next)

    assert [event.id for event in first["items"] + rest] == ids[::-1]
    assert [event.event for event in rest[-4:]] == ["deleted"] + ["acknowledged"] * 3


def test_grants_hide_other_destinations(broker):
    broker.create("mine.in")
    broker.send("payroll", "x", message_id="m")
    broker.move("payroll", "mine.in", auto_pause=True)
    user = broker.add_user("ann", "operator", grant("mine.>", "manage"))

    (moved,) = user.trace("m")

    assert moved.to == destination_ref("mine.in") and "payroll" not in str(moved)


def test_it_says_how_far_back_it_reaches_and_that_it_is_off(broker):
    assert broker.call("GET", "trace", id="m").since is None
    broker.send("orders", "x", message_id="m")
    assert broker.call("GET", "trace", id="other").since == broker.trace("m")[0].at

    broker.call("PATCH", "settings", {"trace.max_bytes": 0})

    answer = broker.call("GET", "trace", id="m")
    assert (answer.enabled, answer["items"], answer.since) == (False, [], None)
    until(lambda: broker.call("GET", "broker").history.trace.bytes == 0)
    broker.call("PATCH", "settings", {"trace.max_bytes": 2**20})
    until(lambda: broker.trace("m") == [])
