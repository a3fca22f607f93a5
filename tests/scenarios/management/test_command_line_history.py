"""The trace, the trash and retention on the command line, as a script uses it."""

import json
import re
import shlex

import pytest

from support.rest import PASSWORD, grant, subscription, topic
from support.waiting import until

HOUR_MS = 3_600_000


def advice(output):
    """Returns the arguments of each command that the output suggests."""
    return [shlex.split(words) for words in re.findall(r": penstock (.*)", output)]


def table(output):
    """Returns the rows of the one table in the output, each by its headings."""
    lines = [re.split(r" {2,}", line.strip()) for line in output.splitlines() if "  " in line]
    return [dict(zip(lines[0], cells, strict=True)) for cells in lines[1:]]


def test_trace_is_a_timeline_across_queues(broker):
    broker.create("orders", max_redeliveries=0)
    [sent_id] = broker.send("orders", "a", correlation_id="order-7001")
    broker.end_lease("orders", broker.receive("orders"), outcome="nack", cause="no stock")
    job = broker.run_job("DLQ", "retry")
    broker.consume("orders")

    output = broker.cli("message", "trace", "order-7001")

    sent, _, failed, dead, moved, _, acknowledged = rows = table(output)
    assert re.match(f"Message {sent_id}, message id .+, correlation id order-7001\n", output)
    assert [row["EVENT"] for row in rows] == [e.event for e in broker.trace("order-7001")]
    assert (sent["AFTER"], sent["WHERE"]) == ("-", "queue orders")
    assert "user admin" in sent["DETAILS"] and "cause: no stock" in failed["DETAILS"]
    assert dead["DETAILS"].startswith("to queue DLQ") and f"job {job.id}" in moved["DETAILS"]
    assert re.fullmatch(r"\d+ m?s", acknowledged["AFTER"])
    assert "reaches back" not in output
    as_json = json.loads(broker.cli("message", "trace", sent_id, "--json"))
    assert as_json["items"] == broker.trace(sent_id)


def test_trace_says_why_it_finds_nothing(broker):
    assert "The trace is empty" in broker.cli("message", "trace", "lost")
    broker.send("orders", "a")
    since = broker.call("GET", "trace", id="lost").since

    assert f"reaches back to {since}" in broker.cli("message", "trace", "lost")
    broker.cli("config", "set", "trace.max_age_ms=0")
    assert "The trace is off" in broker.cli("message", "trace", "lost")


def test_trace_says_when_it_leaves_events_out(broker):
    broker.send("orders", *"x" * 1001, correlation_id="batch")

    assert "some are left out" in broker.cli("message", "trace", "batch", "--limit", 1)


def test_departures_are_listed_newest_first(broker):
    consumed, purged = broker.send("orders", "a", "b")
    broker.consume("orders", limit=1)
    broker.purge("orders")

    rows = table(broker.cli("message", "departures", "orders"))

    assert [(r["ID"], r["EVENT"]) for r in rows] == [
        (purged, "deleted"),
        (consumed, "acknowledged"),
    ]
    assert broker.cli("message", "departures", "orders", "--csv").count("\n") == 3


def test_retained_messages_are_browsed_exported_and_emptied(broker):
    broker.create("orders", retain_ms=HOUR_MS)
    first, _ = broker.send("orders", "a", "b")
    broker.consume("orders")
    broker.send("orders", "late", ttl_ms=1)
    until(lambda: len(broker.retained("orders")) == 3)

    def bodies(*options):
        return [r["BODY"] for r in table(broker.cli("message", "retained", "orders", *options))]

    assert bodies() == ["a", "b", "late"]
    assert bodies("--newest", "--limit", 2) == ["late", "b"]
    assert bodies("--left-by", "expired,evicted") == ["late"]
    assert bodies("--consumer", "admin", "--text", "b") == ["b"]
    assert bodies("--left-after", "2999-01-01") == bodies("--left-before", "2001-01-01") == []
    assert broker.cli("message", "show", "orders", first, "--retained", "--body") == "a"
    export = ["message", "export", "orders", "--left-by", "acknowledged"]
    assert "add --retained" in broker.cli(*export, status=2)
    broker.cli("message", "import", "copy", stdin=broker.cli(*export, "--retained"))
    assert broker.bodies("copy") == ["a", "b"]
    broker.cli("message", "empty-retained", "orders")
    assert broker.retained("orders") == []
    assert "needs the attribute retain_ms" in broker.cli("message", "retained", "copy")


def test_replay_sends_what_the_dry_run_counted_here_or_elsewhere(broker):
    broker.create("orders", retain_ms=HOUR_MS)
    broker.create(subscription("news", "mine"))
    broker.send("orders", "a", "b")
    broker.consume("orders")
    replay = ["message", "replay", "orders"]
    *_, option, mark = broker.cli(*replay, "--dry-run").split()
    broker.send("orders", "late")
    broker.consume("orders")

    assert "2 matched, 2 done" in broker.cli(*replay, option, mark, "--reason", "bad release")
    broker.cli(*replay, "--to", "news", "--to-subscription", "mine", "--text", "late")

    assert broker.bodies("orders") == ["a", "b"]
    assert broker.bodies(subscription("news", "mine")) == ["late"]
    assert "0 matched" in broker.cli(*replay, "--left-by", "expired", "--rate", 100)
    assert "0 matched" in broker.cli(*replay, "--left-before", "2001-01-01")
    assert "--to is missing" in broker.cli(*replay, "--to-topic", status=2)


@pytest.mark.parametrize("command", ["purge orders", "reprioritize orders --priority 9"])
def test_job_prints_the_command_that_undoes_it(broker, command):
    broker.send("orders", "a", "b")
    before = [(message.id, message.priority) for message in broker.messages("orders")]
    broker.pause("orders")
    words = ["message", *command.split()]
    assert advice(broker.cli(*words, "--dry-run") + broker.cli(*words, "--text", "z")) == []

    [undo] = advice(broker.cli(*words))

    assert "2 matched, 2 done" in broker.cli(*undo)
    assert [(message.id, message.priority) for message in broker.messages("orders")] == before


def test_undo_command_leads_to_the_same_broker(broker):
    broker.send("orders", "a")
    login = {"PENSTOCK_PASSWORD": PASSWORD, "PENSTOCK_DATA": str(broker.home / "other")}

    [undo] = advice(broker.cli("message", "purge", "orders", "--url", broker.url, **login))

    broker.cli(*undo, **login)
    assert broker.bodies("orders") == ["a"]


def test_purge_says_when_the_trash_did_not_take_it(start_broker):
    broker = start_broker("trash.max_age_ms=0")
    broker.send("orders", "a")

    assert "cannot be undone: the trash is off" in broker.cli("message", "purge", "orders")


@pytest.mark.parametrize(
    "command",
    [
        "message purge orders",
        "queue delete orders --force",
        "topic delete news --force",
        "subscription delete news mine",
    ],
)
def test_permanent_leaves_nothing_to_undo(broker, command):
    broker.create(subscription("news", "mine"))
    broker.send(topic("news"), "a")
    broker.send("orders", "a")

    assert "undo" not in broker.cli(*command.split(), "--permanent")
    assert broker.items("trash") == []


def test_deletion_prints_a_command_for_each_item_that_it_left_and_no_other(broker):
    subscriptions = [subscription("news", name) for name in ("one", "two", "three")]
    for each in subscriptions:
        broker.create(each)
    broker.send(topic("news"), "a")
    broker.send("news", "queued")

    [queue] = advice(broker.cli("queue", "delete", "news", "--force"))
    [one] = advice(broker.cli("subscription", "delete", "news", "one"))
    two, three = advice(broker.cli("topic", "delete", "news", "--force"))
    broker.create("news")
    assert broker.cli("queue", "delete", "news") == ""

    for restore in (queue, one, two, three):
        broker.cli(*restore)
    assert [broker.bodies(each) for each in ("news", *subscriptions)] == [["queued"]] + 3 * [["a"]]


def test_trash_verbs(broker):
    for name in ("first", "second", "third"):
        broker.send(name, "a", "b")
        broker.purge(name)
    third, second, first = (row["ID"] for row in table(broker.cli("trash", "list")))

    [row] = table(broker.cli("trash", "list", "first"))
    assert (row["ID"], row["FROM"], row["MESSAGES"]) == (first, "queue first", "2")
    fields, messages = broker.cli("trash", "show", first, "--text", "b").split("\n\n")
    assert "queue first" in fields and [row["BODY"] for row in table(messages)] == ["b"]
    assert "2 would be done" in broker.cli("trash", "restore", first, "--dry-run")
    assert json.loads(broker.cli("trash", "restore", first, "--json"))["action"] == "restore"
    assert broker.bodies("first") == ["a", "b"]
    broker.cli("trash", "delete", second, "--reason", "personal data")
    assert [item.id for item in broker.items("trash")] == [third]
    assert "no item" in broker.cli("trash", "show", second, status=1)
    broker.cli("trash", "empty")
    assert broker.cli("trash", "list") == "There is nothing to restore.\n"


def test_operator_with_grants_gets_the_advice_too(broker):
    broker.add_user("olga", "operator", grant("orders", "manage"))
    broker.send("orders", "a")
    login = {"PENSTOCK_URL": broker.url, "PENSTOCK_USER": "olga", "PENSTOCK_PASSWORD": PASSWORD}

    [restore] = advice(broker.cli("queue", "delete", "orders", "--force", **login))

    broker.cli(*restore, **login)
    assert broker.bodies("orders") == ["a"]


def test_users_text_shows_as_text(broker):
    escape = "\x1b[2J\x9b2J\r"
    broker.create("orders", retain_ms=HOUR_MS, max_redeliveries=0)
    [sent_id] = broker.send("orders", escape, correlation_id=escape)
    broker.end_lease("orders", broker.receive("orders"), outcome="nack", cause=escape)
    broker.send("orders", escape)
    broker.consume("orders")
    job = broker.purge("DLQ")

    for command in [
        f"message trace {sent_id}",
        f"message trace {sent_id} --csv",
        "message departures orders",
        "message retained orders",
        f"trash show {job.trash}",
    ]:
        shown = broker.cli(*command.split())
        assert "2J" in shown and not {"\x1b", "\x9b"} & set(shown), command
