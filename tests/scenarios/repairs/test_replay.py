"""With `retain_ms`, messages that have left can be browsed, exported and replayed."""

import json

import pytest

from support.rest import destination_ref, grant, subscription, topic
from support.stomp_client import texts
from support.waiting import until

HOUR_MS = 3_600_000


def bodies(messages):
    return [message.body for message in messages]


@pytest.fixture
def payments(broker):
    broker.create("payments", retain_ms=HOUR_MS)
    return broker


def test_a_replay_keeps_the_order_of_arrival_however_they_were_acknowledged(payments):
    payments.send("payments", *"abcd", message_id="m", ttl_ms=HOUR_MS)
    consumer = payments.consumer("payments")
    for message in reversed(consumer.take(4)):
        consumer.ack(message)
    consumer.disconnect()
    payments.crash()
    assert bodies(payments.retained("payments")) == list("dcba")
    assert bodies(payments.retained("payments", order="newest", limit=3)) == list("abcd")

    job = payments.run_job("payments", "replay")

    again = payments.messages("payments")
    assert (job.done, bodies(again)) == (4, list("abcd"))
    assert {(m.message_id, m.expires_at, m.history[0].way, m.history[0].job) for m in again} == {
        ("m", None, "replayed", job.id)
    }
    assert payments.consumer("payments").receive()["PenstockReplayed"] == "true"
    assert len(payments.retained("payments")) == 4
    assert payments.items("audit", action="replay")[0].subject == "payments"


def test_the_filter_selects_by_when_how_and_by_whom_they_left(payments):
    bad = payments.add_user("bad-release", "app")
    payments.send("payments", "early")
    payments.consume("payments")
    payments.send("payments", "one", "two", properties={"region": "east"})
    bad.consume("payments")
    payments.send("payments", "late", ttl_ms=1)
    until(lambda: len(payments.retained("payments")) == 4)
    early, one, _, late = payments.retained("payments")

    for parts, wanted in [
        ({"consumer": "bad-release"}, ["one", "two"]),
        ({"left_by": "expired"}, ["late"]),
        ({"left_after": early.left_at, "left_before": late.left_at}, ["one", "two"]),
        ({"selector": "region = 'east'", "text": "tw"}, ["two"]),
        ({"ids": early.id}, ["early"]),
    ]:
        assert bodies(payments.retained("payments", **parts)) == wanted, parts
    assert (one.left_by, one.consumer.user) == ("acknowledged", "bad-release")
    assert payments.call("GET", f"queues/payments/retained/{one.id}") == one
    assert payments.request("GET", f"queues/payments/retained/{one.id}/body").raw == b"one"
    assert payments.bodies("DLQ") == ["late"]

    payments.run_job("payments", "replay", filter={"consumer": "bad-release", "limit": 1})
    assert payments.bodies("payments") == ["one"]


def test_an_export_of_retained_messages_imports(payments):
    payments.send("payments", "a", "b", properties={"n": 1})
    payments.consume("payments")

    lines = payments.request("GET", "queues/payments/retained/export").raw

    assert [json.loads(line)["body"] for line in lines.splitlines()] == ["a", "b"]
    payments.create("copy")
    payments.import_lines("copy", lines)
    assert payments.bodies("copy", selector="n = 1") == ["a", "b"]


def test_a_replay_into_a_subscription_reaches_only_that_one(broker):
    one, two = subscription("news", "one"), subscription("news", "two")
    broker.create(topic("news"), retain_ms=HOUR_MS)
    for each in (one, two):
        broker.create(each)
    broker.send(topic("news"), "x")
    for each in (one, two):
        broker.consume(each)

    broker.run_job(one, "replay")
    assert (broker.bodies(one), broker.bodies(two)) == (["x"], [])

    broker.run_job(one, "replay", to=topic("news"))
    assert (broker.bodies(one), broker.bodies(two)) == (["x", "x"], ["x"])


def test_a_replay_sends_each_message_once_across_a_crash(payments):
    sent = [str(n) for n in range(600)]
    payments.send("payments", *sent)
    payments.consume("payments")
    payments.create("again")
    job = payments.run_job("payments", "replay", wait=0, to="again", rate=2000)
    until(lambda: payments.job(job).done)

    payments.crash()

    assert (payments.finish(job).matched, payments.bodies("again")) == (600, sent)


def test_a_mark_leaves_out_what_was_consumed_after_the_dry_run(payments):
    payments.send("payments", "counted", "later")
    payments.consume("payments", limit=1)
    preview = payments.run_job("payments", "replay", dry_run=True)
    payments.consume("payments")

    assert payments.run_job("payments", "replay", mark=preview.mark).done == preview.done == 1
    assert texts(payments.consumer("payments").drain()) == ["counted"]


def test_a_second_replay_sends_each_message_once(payments):
    payments.send("payments", "a", "b")
    for _ in range(2):
        payments.consume("payments")
        job = payments.run_job("payments", "replay")

    assert (payments.bodies("payments"), job.skipped) == (["a", "b"], {"repeat": 2})


def test_a_replayed_message_outlasts_the_retained_one(payments):
    payments.send("payments", "a")
    payments.send("payments", "b", persistent=False)
    payments.consume("payments")
    payments.run_job("payments", "replay")

    payments.call("DELETE", "queues/payments/retained")

    assert payments.retained("payments") == []
    until(lambda: payments.call("GET", "broker").history.retention.bytes == 0)
    assert payments.bodies("payments") == ["a", "b"]
    payments.crash()
    assert payments.bodies("payments") == ["a"]


def test_retained_messages_outlast_the_deletion_of_their_queue(payments):
    payments.send("payments", "old")
    payments.consume("payments")
    payments.delete("payments")
    assert bodies(payments.retained("payments")) == ["old"]
    payments.create("payments", retain_ms=HOUR_MS)
    payments.send("payments", "new")
    payments.consume("payments")

    payments.run_job("payments", "replay")

    assert payments.bodies("payments") == ["old", "new"]


def test_refusals_name_the_remedy(payments):
    payments.create("plain")
    payments.create("small", max_messages=1)
    payments.send("payments", "a", "b")
    payments.consume("payments")
    ann = payments.add_user("ann", "operator", grant("payments", "manage"))
    to_small = {"to": destination_ref("small")}

    assert "retain_ms" in payments.try_call("POST", "queues/plain/replay").detail
    assert payments.try_call("POST", "queues/payments/replay", to_small).code == "target_limit"
    assert ann.try_call("POST", "queues/payments/replay", to_small).code == "forbidden"
    refusal = payments.try_call("POST", "queues/plain/purge", {"filter": {"consumer": "x"}})
    assert "retained" in refusal.detail
