"""Copy, deliver now, undo, edit and resend, and dead letters by group."""

import threading

import pytest

from support.rest import destination_ref, subscription, topic
from support.stomp_client import texts
from support.waiting import until


def copy(broker, source, to, **fields):
    return broker.run_job(source, "copy", to=destination_ref(to), **fields)


def undo(broker, job, **fields):
    return broker.call("POST", f"jobs/{job.id}/undo", {"auto_pause": True, **fields}, wait=20)


def test_copy_needs_no_pause_and_each_copy_lives_by_itself(broker):
    ids = broker.send("orders", "a", "b", priority=7)
    broker.create("audit")

    assert copy(broker, "orders", "audit").done == 2
    broker.crash()
    broker.purge("orders")
    broker.crash()

    copies = broker.messages("audit")
    assert [(m.body, m.priority, m.history[0].way) for m in copies] == [
        ("a", 7, "copied"),
        ("b", 7, "copied"),
    ]
    assert not set(ids) & {m.id for m in copies}


@pytest.mark.parametrize("persistent", [True, False])
def test_consuming_the_copy_leaves_the_original(start_broker, persistent):
    broker = start_broker("memory.cache_bytes=0")
    broker.send("orders", "a", persistent=persistent)
    broker.create("audit")
    copy(broker, "orders", "audit")

    broker.end_lease("audit", broker.receive("audit", wait=20))

    assert broker.bodies("orders") == ["a"]


def test_copy_that_is_interrupted_copies_each_once(broker):
    bodies = [str(n) for n in range(40)]
    broker.send("orders", *bodies)
    broker.create("audit")
    job = copy(broker, "orders", "audit", wait=0, rate=40)
    until(lambda: broker.job(job).done)
    assert broker.try_delete("audit", force="true").code == "busy"

    broker.crash()

    assert broker.finish(job).done == 40
    assert broker.bodies("audit") == broker.bodies("orders") == bodies


@pytest.mark.only_on("sqlite", "postgresql")
def test_copy_respects_the_limits_of_the_target_and_the_broker(broker):
    broker.send("orders", "a", "b")
    broker.create("audit", max_messages=1)

    assert broker.try_call("POST", "queues/orders/copy", {"to": "audit"}).code == "target_limit"
    broker.configure("audit", max_messages=None)
    broker.call("PATCH", "settings", {"limits.memory_bytes": 300})
    assert broker.try_call("POST", "queues/orders/copy", {"to": "audit"}).code == "full"


def test_deliver_now_lasts_and_skips_what_is_ready(broker):
    later, _ = broker.send("orders", "later", "much later", delay_ms=600_000)
    (now,) = broker.send("orders", "now")

    job = broker.run_job("orders", "deliver", filter={"ids": [later, now]})
    broker.crash()

    assert (job.done, job.skipped) == (1, {"ready": 1})
    assert texts(broker.consumer("orders").drain()) == ["later", "now"]


def test_undo_returns_only_what_that_move_brought_and_still_waits(broker):
    broker.send("orders", "earlier")
    broker.create("other")
    broker.move("orders", "other", auto_pause=True)
    broker.send("orders", "a", "b", "c")
    job = broker.move("orders", "other", auto_pause=True)
    broker.purge("other", filter={"text": "b"})
    broker.send("other", "its own")

    assert undo(broker, job, dry_run=True).done == 2
    assert undo(broker, job).done == 2

    assert (broker.bodies("orders"), broker.bodies("other")) == (["a", "c"], ["earlier", "its own"])
    assert undo(broker, job).matched == 0


def test_undo_is_refused_where_it_could_not_be_exact(broker):
    broker.send("orders", *"abcdefgh")
    broker.create(subscription("news", "a"))
    running = broker.start_slow_move("orders", topic("news"), auto_pause=True)
    assert broker.try_call("POST", f"jobs/{running.id}/undo").code == "busy"
    broker.cancel(running)

    assert "would double" in broker.try_call("POST", f"jobs/{running.id}/undo").detail
    delivery = broker.run_job("orders", "deliver")
    assert "only a move" in broker.try_call("POST", f"jobs/{delivery.id}/undo").detail


def test_edit_keeps_id_place_and_all_that_is_left_out(broker):
    first, _ = broker.send("orders", "bad", "next", correlation_id="c", properties={"n": 1})

    broker.edit("orders", first, body="mended")
    broker.crash()

    message, _ = broker.messages("orders")
    assert (message.id, message.correlation_id, message.properties) == (first, "c", {"n": 1})
    assert (message.edited.by, broker.show("orders").bytes) == ("admin", len("mendednext"))
    assert texts(broker.consumer("orders").drain()) == ["mended", "next"]


def test_edit_keeps_the_original_through_later_edits_moves_and_exports(broker):
    (first,) = broker.send("orders", "as sent", properties={"n": 1})
    broker.edit("orders", first, body="second", properties={"n": None})
    broker.edit("orders", first, body="third")
    broker.create("other")
    broker.move("orders", "other", auto_pause=True)
    broker.import_lines("imported", broker.export("other"))
    broker.restart()

    for queue in ["other", "imported"]:
        (message,) = broker.messages(queue)
        path = f"queues/{queue}/messages/{message.id}"
        original = broker.call("GET", path, original="true")
        assert message.properties == {}
        assert (message.body, original.body, original.properties) == ("third", "as sent", {"n": 1})
        assert broker.request("GET", f"{path}/body", original="true").raw == b"as sent"


def test_edit_changes_one_subscriptions_copy_alone(broker):
    mine, yours = subscription("news", "mine"), subscription("news", "yours")
    broker.create(mine)
    broker.create(yours)
    broker.send(topic("news"), "m")

    broker.edit(mine, broker.messages(mine)[0].id, body="edited")
    broker.crash()

    assert (broker.bodies(mine), broker.bodies(yours)) == (["edited"], ["m"])


def test_edited_message_is_offered_to_a_selector_that_turned_it_down(broker):
    (first,) = broker.send("orders", "a", properties={"region": "esat"})
    consumer = broker.consumer("orders", selector="region = 'east'")
    assert consumer.drain() == []

    broker.edit("orders", first, properties={"region": "east"})

    assert consumer.receive().text == "a"


def test_edit_and_retry_is_one_step(broker):
    (first,) = broker.dead_letter("orders", "poison")

    broker.edit("DLQ", first, body="mended", retry=True)
    broker.crash()

    (message,) = broker.messages("orders")
    assert (message.id, message.body, message.kind, broker.bodies("DLQ")) == (
        first,
        "mended",
        "normal",
        [],
    )
    assert [hop.way for hop in message.history] == ["dead_lettered", "retried"]


def test_refused_edit_changes_nothing(broker):
    (dead,) = broker.dead_letter("gone", "poison")
    broker.delete("gone")
    broker.create("orders", max_message_bytes=4)
    out, waiting = broker.send("orders", "out", "wait")
    broker.receive("orders")

    assert broker.try_edit("orders", out, body="x").code == "busy"
    assert broker.try_edit("orders", waiting, body="too long").code == "too_large"
    assert broker.try_edit("orders", waiting, body="{}", body_type="map").code == "invalid"
    assert broker.try_edit("DLQ", dead, body="x", retry=True).code == "not_found"
    assert broker.bodies("orders") + broker.bodies("DLQ") == ["out", "wait", "poison"]


def test_edit_keeps_to_the_targets_room_and_order_and_waits_for_its_job(broker):
    (dead,) = broker.dead_letter("orders", "poison")
    broker.configure("orders", max_messages=3, max_bytes=4, ordered=True)
    *_, last = broker.send("orders", "a", "b", "c")
    broker.create("other")

    assert broker.try_edit("orders", last, body="long").code == "target_limit"
    assert broker.try_edit("DLQ", dead, body="x", retry=True).code == "target_limit"
    assert broker.try_edit("orders", last, priority=9).code == "ordered_queue"
    broker.edit("orders", last, body="C")
    broker.configure("orders", max_messages=None, max_bytes=None)
    job = broker.start_slow_move("orders", "other", auto_pause=True)
    assert broker.try_edit("orders", last, body="x").code == "busy"
    assert broker.try_edit("DLQ", dead, body="x", retry=True).code == "busy"
    assert broker.try_call("POST", "queues/DLQ/retry", {}).code == "busy"
    broker.cancel(job)

    assert broker.bodies("other") + broker.bodies("orders") == ["a", "b", "C"]
    assert broker.bodies("DLQ") == ["poison"]


def test_edit_ends_the_redelivery_delay_and_so_does_deliver_now(broker):
    broker.create("orders", redelivery_delay_ms=600_000)
    first, _ = broker.send("orders", "bad", "fine")
    consumer = broker.consumer("orders")
    for message in consumer.drain():
        consumer.nack(message)
    assert consumer.drain() == []

    broker.edit("orders", first, body="mended")
    assert texts(consumer.drain()) == ["mended"]
    assert broker.run_job("orders", "deliver").done == 1
    assert texts(consumer.drain()) == ["fine"]


def test_copy_to_a_topic_reaches_each_subscription(broker):
    broker.send("orders", "a")
    broker.create(topic("news"))
    assert copy(broker, "orders", topic("news")).skipped == {"no_subscriber": 1}
    destinations = [subscription("news", name) for name in ["mine", "yours"]]
    for destination in destinations:
        broker.create(destination)

    assert copy(broker, "orders", topic("news")).done == 1
    broker.crash()

    assert [broker.bodies(destination) for destination in ["orders", *destinations]] == [["a"]] * 3


def test_move_to_a_subscription_can_be_undone(broker):
    broker.send("orders", "a")
    broker.create(destination := subscription("news", "mine"))

    undo(broker, broker.move("orders", destination, auto_pause=True))

    assert (broker.bodies("orders"), broker.bodies(destination)) == (["a"], [])


@pytest.mark.parametrize(("method", "path"), [("GET", "jobs/99"), ("POST", "jobs/99/undo")])
def test_a_job_that_never_was_is_not_found(broker, method, path):
    assert broker.try_call(method, path).code == "not_found"


def test_export_during_edits_and_priority_changes_has_each_message_once(start_broker):
    broker = start_broker("memory.cache_bytes=0")
    ids = broker.send("orders", *["m" * 2000] * 1500)
    finished = threading.Event()

    def meddle():
        for index, message_id in enumerate(ids[::7]):
            if not finished.is_set():
                broker.edit("orders", message_id, body="edited", priority=index % 10)

    meddler = threading.Thread(target=meddle)
    meddler.start()
    exports = [broker.export("orders") for _ in range(5)]
    finished.set()
    meddler.join()

    for lines in exports:
        assert [line.split(b'"')[3].decode() for line in lines.splitlines()] == ids
        assert b"damaged" not in lines


def test_dead_letters_are_grouped_by_origin_and_cause_and_a_group_is_retried(broker):
    broker.dead_letter("orders", "a", cause="timeout")
    broker.dead_letter("orders", "b", "c", cause="bad JSON")
    broker.dead_letter("gone", "d", cause="bad JSON")
    broker.delete("gone")
    broker.send("DLQ", "never failed")

    page = broker.call("GET", "dead-letters")
    groups = [(g.origin.name, g.cause, g.count, g.origin_exists) for g in page["items"]]

    assert groups == [
        ("orders", "bad JSON", 2, True),
        ("gone", "bad JSON", 1, False),
        ("orders", "timeout", 1, True),
    ]
    assert page.total == broker.show("DLQ").dead_letters == 4
    assert broker.call("GET", "queues/DLQ/dead-letters") == page
    broker.run_job("DLQ", "retry", filter={"origin": page["items"][0].origin, "cause": "bad JSON"})
    assert broker.bodies("orders") == ["b", "c"]


def test_two_operators_start_the_same_move_at_once_and_one_gets_busy(broker):
    broker.send("orders", *"abcd")
    broker.create("other")
    request, statuses = {"to": "other", "auto_pause": True, "rate": 2}, []
    operators = [
        threading.Thread(
            target=lambda: statuses.append(broker.request("POST", "queues/orders/move", request))
        )
        for _ in range(2)
    ]
    for step in (threading.Thread.start, threading.Thread.join):
        for operator in operators:
            step(operator)

    started, refused = sorted(statuses, key=lambda answer: answer.status)
    assert refused.json.code == "busy"
    broker.finish(started.json)
    assert (broker.bodies("orders"), broker.bodies("other")) == ([], list("abcd"))
