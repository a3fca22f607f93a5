"""What an operator deletes can be restored, once, and so can priorities."""

import pytest

from support.rest import grant, subscription, topic
from support.stomp_client import texts
from support.waiting import until


def as_sent(messages):
    return [{**message, "arrived_at": None} for message in messages]


def test_undo_returns_the_same_messages_to_their_old_places_once(broker):
    for priority, bodies in [(4, "abc"), (9, "u"), (4, "de")]:
        broker.send("orders", *bodies, priority=priority, properties={"n": priority})
    before = broker.messages("orders")
    purge = broker.purge("orders", filter={"ids": [m.id for m in before if m.body != "b"]})
    broker.crash()
    broker.send("orders", "z")

    assert broker.undo(purge, dry_run=True).done == 5 and broker.bodies("orders") == ["b", "z"]
    assert broker.undo(purge).done == 5

    broker.crash()
    assert as_sent(broker.messages("orders")[:-1]) == as_sent(before)
    assert broker.try_call("POST", f"jobs/{purge.id}/undo").code == "not_found"
    assert texts(broker.consumer("orders").drain()) == list("uabcdez")
    assert broker.items("trash") == []


def test_a_waiting_consumer_with_a_selector_gets_a_restored_message(broker):
    broker.send("replies", "wanted", correlation_id="c")
    broker.send("replies", "other", correlation_id="d")
    purge = broker.purge("replies", filter={"limit": 1})
    consumer = broker.consumer("replies", selector="JMSCorrelationID = 'c'")
    assert consumer.drain() == []

    broker.undo(purge)

    assert consumer.receive().text == "wanted"


def test_a_restore_goes_on_after_a_crash_and_after_a_cancel(broker):
    ids = broker.send("orders", *map(str, range(1000)))
    purge = broker.purge("orders")
    slow = broker.undo(purge, wait=0, rate=50)
    until(lambda: broker.job(slow).done)
    broker.crash()
    done = broker.cancel(slow).done

    assert broker.items("trash")[0].messages == 1000 - done
    assert broker.undo(purge).done == 1000 - done
    assert [message.id for message in broker.messages("orders")] == ids


def test_a_deleted_queue_returns_with_its_attributes(broker):
    broker.create("orders", max_messages=7)
    ids = broker.send("orders", "a", "b")
    broker.add_user("ann", "operator").delete("orders", force=True)
    broker.crash()
    (item,) = until(lambda: broker.items("trash"))

    assert (item.kind, item["from"].name, item.messages, item.by) == (
        "deletion",
        "orders",
        2,
        "ann",
    )
    assert [m.body for m in broker.items(f"trash/{item.id}/messages", text="b")] == ["b"]
    mark = broker.restore(item, dry_run=True).mark
    assert not broker.exists("orders")
    assert broker.restore(item, mark=mark).done == 2

    assert [message.id for message in broker.messages("orders")] == ids
    assert broker.show("orders").attributes.max_messages == 7


def test_a_queue_that_a_client_has_made_again_gets_its_attributes_and_loses_nothing(broker):
    broker.create("prices", last_value_key="k", retain_ms=60_000)
    broker.send("prices", "consumed")
    broker.consume("prices")
    broker.send("prices", "old", properties={"k": "x"})
    broker.delete("prices", force=True)
    broker.send("prices", "plain")
    broker.restart()

    broker.restore(broker.items("trash")[0])

    assert broker.show("prices").attributes.retain_ms == 60_000
    assert [message.body for message in broker.retained("prices")] == ["consumed"]


def test_a_restored_old_value_does_not_replace_a_newer_one(broker):
    for value in ("old", "new"):
        broker.create("prices", last_value_key="k")
        broker.send("prices", value, properties={"k": "x"})
        if value == "old":
            broker.delete("prices", force=True)

    broker.restore(broker.items("trash")[0])

    consumer = broker.consumer("prices")
    assert texts(consumer.take(2) + consumer.drain()) == ["new", "old"]


def test_a_refused_restore_leaves_the_attributes_of_a_queue_alone(broker):
    broker.call("PUT", "policies/orders", {"max_messages": 1})
    broker.create("orders", ordered=True)
    broker.send("orders", "a")
    broker.delete("orders", force=True)
    broker.send("orders", "b")

    broker.try_call("POST", f"trash/{broker.items('trash')[0].id}/restore")

    assert not broker.show("orders").attributes.ordered


def test_a_refused_restore_makes_no_queue(broker):
    broker.send("orders", "a", "b")
    broker.configure("orders", max_messages=1)
    broker.delete("orders", force=True)
    (item,) = broker.items("trash")

    broker.try_call("POST", f"trash/{item.id}/restore", {"mark": "junk"})

    assert not broker.exists("orders")
    assert broker.restore(item).done == 2


def test_a_deleted_topic_returns_subscription_by_subscription(broker):
    broker.create(subscription("news", "all"))
    broker.create(subscription("news", "c:urgent"), selector="JMSPriority > 5")
    broker.send(topic("news"), "dull")
    broker.send(topic("news"), "hot", priority=9)
    broker.create(subscription("news", "caught-up"))
    broker.delete(topic("news"), force=True)
    broker.restart()

    for item in broker.items("trash"):
        broker.restore(item)

    assert broker.exists(subscription("news", "caught-up")) and broker.items("trash") == []
    assert broker.bodies(subscription("news", "all")) == ["hot", "dull"]
    assert broker.bodies(subscription("news", "c:urgent")) == ["hot"]
    assert broker.show(subscription("news", "c:urgent")).selector == "JMSPriority > 5"


def test_a_restored_non_persistent_message_still_ends_with_a_restart(broker):
    broker.send("orders", "fleeting", persistent=False)
    broker.undo(broker.purge("orders"))
    assert broker.bodies("orders") == ["fleeting"]

    broker.crash()

    assert broker.bodies("orders") == []


def test_a_restore_that_would_pass_a_limit_changes_nothing(broker):
    broker.create("orders", max_messages=2)
    broker.send("orders", "a", "b")
    purge = broker.purge("orders")
    broker.send("orders", "c")

    assert broker.try_call("POST", f"jobs/{purge.id}/undo").code == "target_limit"

    broker.consume("orders")
    assert broker.undo(purge).done == 2


def test_a_mark_from_before_a_restore_spares_what_it_brought_back(broker):
    _, middle, _ = broker.send("orders", "a", "b", "c")
    purge = broker.purge("orders", filter={"ids": [middle]})
    mark = broker.purge("orders", dry_run=True).mark
    broker.undo(purge)

    broker.purge("orders", mark=mark)

    assert broker.bodies("orders") == ["b"]


@pytest.mark.only_on("sqlite", "postgresql")
@pytest.mark.parametrize("way", ["permanent", "deletion", "item", "all", "off", "age"])
def test_what_must_really_go_leaves_no_body(broker, way):
    broker.send("orders", "a", "b")
    if way == "deletion":
        broker.purge("orders", filter={"limit": 1})
        broker.delete("orders", force=True, permanent=True)
    else:
        purge = broker.purge("orders", permanent=way == "permanent")
    if way in ("item", "all"):
        broker.call("DELETE", f"trash/{purge.trash}" if way == "item" else "trash")
    if way in ("off", "age"):
        broker.call("PATCH", "settings", {"trash.max_age_ms": int(way == "age")})

    until(lambda: broker.items("trash") == [])
    if way != "deletion":
        broker.try_call("POST", f"jobs/{purge.id}/undo")
    until(lambda: broker.call("GET", "broker").history.trash.bytes == 0)
    broker.stop()
    assert "is sound. Waiting messages: 0." in broker.cli("store", "check")


def test_grants_bound_what_is_listed_and_emptied(broker):
    for name in ("mine.a", "payroll"):
        broker.send(name, "x")
        broker.purge(name)
    ann = broker.add_user("ann", "operator", grant("mine.>", "manage"))
    assert [item["from"].name for item in ann.items("trash")] == ["mine.a"]

    ann.call("DELETE", "trash", reason="Asked for by legal")

    assert [item["from"].name for item in broker.items("trash")] == ["payroll"]
    (entry,) = broker.items("audit", action="empty")
    assert (entry.user, entry.subject, entry.reason) == ("ann", "mine.a", "Asked for by legal")


@pytest.mark.parametrize(
    ("queue", "attributes"),
    [("Consumer.ann.VirtualTopic.Pay", {}), ("Consumer.ann.in", {"forward_to": "payroll"})],
)
def test_a_restore_makes_no_queue_that_its_user_could_not(broker, queue, attributes):
    broker.create(queue, **attributes)
    broker.import_lines(queue, b'{"body": "x"}')
    broker.delete(queue, force=True)
    ann = broker.add_user("ann", "operator", grant("Consumer.ann.>", "manage"))

    refusal = ann.try_call("POST", f"trash/{ann.items('trash')[0].id}/restore")

    assert refusal.code == "forbidden" and not broker.exists(queue)


def test_undoing_a_priority_change_spares_what_has_changed_since(broker):
    ids = [broker.send("orders", str(n), priority=n)[0] for n in (1, 2, 3, 5)]
    change = broker.reprioritize("orders", 7)
    broker.reprioritize("orders", 0, filter={"ids": ids[:1]})
    broker.consume("orders", limit=1)
    broker.crash()

    preview, undo = broker.undo(change, dry_run=True), broker.undo(change)

    assert (undo.done, undo.skipped) == (2, {"changed": 1, "consumed": 1})
    assert (preview.done, preview.skipped) == (undo.done, undo.skipped)
    assert [(m.body, m.priority) for m in broker.messages("orders")] == [
        ("5", 5),
        ("3", 3),
        ("1", 0),
    ]
