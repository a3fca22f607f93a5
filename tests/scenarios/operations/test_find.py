"""Browsing at depth, counting, searching everywhere, and CSV."""

import csv
import io
import uuid

import pytest
from proton import Message, ulong

from support.rest import path_of, subscription, topic


def rows_of(text):
    return list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))


def test_operator_browses_to_message_5000_and_none_is_flagged(broker):
    broker.send("orders", *map(str, range(1, 5001)))

    messages = broker.messages("orders")

    assert messages[-1].body == "5000"
    assert not any(message.redelivered for message in messages)
    assert not broker.consumer("orders").receive().redelivered


def test_count_takes_the_whole_filter(broker):
    first, _ = broker.send("orders", "ab", "cde", properties={"region": "east"})
    broker.send("orders", "f")

    def count(**query):
        return broker.call("GET", "queues/orders/count", **query)

    assert count(selector="region = 'east'") == {"count": 2, "bytes": 5}
    assert [count(ids=first).count, count(limit=2).count, count(before="2020-01-01").count] == [
        1,
        2,
        0,
    ]
    assert broker.try_call("GET", "queues/orders/count", ids="").code == "invalid"


def test_search_finds_any_of_the_three_ids_in_every_destination(broker):
    broker.create(subscription("news", "mine"))
    (own,) = broker.send("orders", "a", correlation_id="c-1", message_id="ID:1")
    broker.send(topic("news"), "b", correlation_id="c-1")
    broker.send("orders", "c", correlation_id="c-10")
    broker.restart()

    def found(wanted):
        return [item.place for item in broker.items("search", id=wanted, limit=1)]

    assert found("c-1") == [subscription("news", "mine"), {"type": "queue", "name": "orders"}]
    assert found("ID:1") == found(own) == found("c-1")[1:]
    assert found("nothing") == []


def test_search_finds_an_amqp_uuid_or_number_as_its_producer_writes_it(broker):
    key = uuid.UUID("12345678-9abc-def0-1234-56789abcdef0")
    number = ulong(2**63 + 7)
    broker.amqp().send("q", Message(id=key), Message(id=number, correlation_id=key))
    first, second = (message.id for message in broker.messages("q"))

    def found(wanted):
        return [item.id for item in broker.items("search", id=wanted)]

    assert found(str(key)) == found(str(key).upper()) == [first, second]
    assert found(str(int(number))) == [second]
    assert found(str(key)[1:]) == []


@pytest.mark.slow
def test_search_at_depth_comes_in_pages_that_may_be_empty(broker):
    for _ in range(11):
        broker.send("orders", *["m"] * 10_000)
    broker.send("orders", "needle", correlation_id="c-1")

    first = broker.call("GET", "search", id="c-1")

    assert first["items"] == []
    assert len(broker.call("GET", "search", id="c-1", cursor=first.next)["items"]) == 1


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", " =1", "＝1+1"])
def test_formula_stays_text_in_csv(broker, text):
    broker.send(text, text, correlation_id=text)

    (message,) = rows_of(
        broker.request("GET", f"{path_of(text)}/messages", format="csv").raw.decode()
    )
    (queue,) = rows_of(broker.cli("queue", "list", "--csv"))

    assert message["body"] == message["correlation_id"] == queue["name"] == "'" + text
    assert queue["counts.ready"] == "1"


def test_csv_keeps_quotes_commas_and_lines_and_spells_out_escapes(broker):
    broker.send("orders", 'a,"b"\n注文 <b>\x1b[2J')

    text = broker.cli("message", "list", "orders", "--csv")

    assert text.startswith("\ufeffid,")
    assert rows_of(text)[0]["body"] == 'a,"b"\n注文 <b>\\x1b[2J'


def test_csv_pages_join_into_one_table(broker):
    bodies = [f"line\n{n}" for n in range(1200)]
    broker.send("orders", *bodies)

    def listed(*options):
        return [
            row["body"]
            for row in rows_of(broker.cli("message", "list", "orders", "--csv", *options))
        ]

    assert listed() == bodies
    assert listed("--limit", 1100) == bodies[:1100]


@pytest.mark.parametrize("name", ["a/b", "100%", "a+b c", "?#", "..", "注文", 'q"\\'])
def test_every_repair_command_works_on_an_awkward_name(broker, tmp_path, name):
    file = tmp_path / "export.jsonl"
    broker.cli("queue", "create", "other")
    first = broker.cli("message", "send", name, "a", "--delay-ms", 600_000).strip()

    broker.cli("message", "edit", name, first, "b")
    broker.cli("message", "deliver", name)
    broker.cli("message", "export", name, "--output", file)
    broker.cli("message", "import", name, file)
    broker.cli("message", "copy", name, "--to", "other")
    broker.cli("dead-letter", "list", name)

    assert broker.cli("message", "count", name) == "2\n"
    assert "No consumer" in broker.cli("queue", "why", name)
    assert name in broker.cli("message", "find", first)
    assert broker.bodies("other") == ["b", "b"]
