"""Exporting and importing messages."""

import http.client
import json

import pytest
from proton import Message

from support.amqp import refused
from support.rest import PASSWORD, basic, subscription, topic
from support.waiting import until

ITS_OWN = {"id", "arrived_at"}
TYPED = {
    "byte": -128,
    "short": 300,
    "long": str(2**63 - 1),
    "float": 0.1,
    "double": "nan",
    "bytes": "00ff",
}


def lines_of(*messages):
    return b"".join(json.dumps(message).encode() + b"\n" for message in messages)


def contents(lines):
    return [
        {k: v for k, v in json.loads(line).items() if k not in ITS_OWN}
        for line in lines.splitlines()
    ]


def test_export_then_import_loses_nothing(broker, start_broker):
    broker.dead_letter("orders", "failed", cause="bad JSON")
    broker.send(
        "DLQ",
        "注文\0\n",
        priority=9,
        ttl_ms=600_000,
        delay_ms=300_000,
        correlation_id="c",
        type="t",
        reply_to={"type": "topic", "name": "r", "temporary": True},
        persistent=False,
        properties={**TYPED, "int": 7, "text": "7", "true": True, "null": None},
        property_types={name: name for name in TYPED},
    )
    broker.connect().send("DLQ", b"\xff\x00\xfe", headers={"AMQ_SCHEDULED_DELAY": 600_000})
    broker.import_lines(
        "DLQ",
        lines_of(
            {"body": None, "body_type": "text"}, {"body_type": "none", "type": {"base64": "/w=="}}
        ),
    )
    exported = broker.export("DLQ")
    empty = start_broker()

    assert empty.import_lines("DLQ", exported).imported == 5

    assert contents(empty.export("DLQ")) == contents(exported)
    assert contents(exported)[1]["properties"].items() >= TYPED.items()
    assert contents(exported)[4]["type"] == {"base64": "/w=="}
    empty.create("orders")
    assert empty.run_job("DLQ", "retry").done == 1


def test_export_changes_nothing_and_takes_the_filter(broker):
    broker.create(subscription("news", "mine"))
    broker.send(topic("news"), "a", "b")
    broker.send(topic("news"), "urgent", priority=9)
    before = broker.messages(subscription("news", "mine"))

    def exported(**query):
        return [m["body"] for m in contents(broker.export(subscription("news", "mine"), **query))]

    assert [exported(), exported(text="b"), exported(limit=1)] == [
        ["a", "b", "urgent"],
        ["b"],
        ["urgent"],
    ]
    assert broker.messages(subscription("news", "mine")) == before


def test_message_that_was_with_a_consumer_is_imported_flagged(broker):
    broker.send("orders", "a")
    broker.receive("orders")

    broker.import_lines("other", broker.export("orders"))

    message = broker.consumer("other").receive()
    assert (message.redelivered, message.count) == (True, 1)


@pytest.mark.parametrize(
    "spelling",
    [
        "2099-01-31T09:30:00Z",
        "2099-01-31 18:30:00+09:00",
        "2099/01/31 09:30 UTC",
        "2099/1/31 9:30 GMT",
        "20990131T093000Z",
        "Sat, 31 Jan 2099 09:30:00 GMT",
        "31 January 2099 18:30 +0900",
        4073535000000,
    ],
)
def test_file_as_people_save_it_reads_like_a_clean_one(broker, spelling):
    line = json.dumps({"body": "a", "deliver_at": spelling, "kind": "Normal"}).encode()

    broker.import_lines("orders", b"\xef\xbb\xbf" + line + b"\r\n\r\n  \r\n" + line)

    assert [m.deliver_at for m in broker.messages("orders")] == ["2099-01-31T09:30:00.000Z"] * 2


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (b'{"body": "a"', "not valid JSON"),
        (b'["body"]', "one object"),
        (b'{"bdoy": "a"}', "bdoy"),
        (b'{"body": "\xff"}', "UTF-8"),
        (b'{"body": "a", "sent_at": "01/02/2026"}', "sent_at"),
        (b'{"body": "a", "sent_at": "2026-01-02 09:30"}', "zone"),
        (b'{"body": "a", "body_truncated": true}', "cut short"),
        (b'{"body": "a", "properties": {"n": 128}, "property_types": {"n": "byte"}}', "no byte"),
        (b'{"body_base64": "AAAA", "body_type": "map"}', "malformed"),
        (b'{"body": "a", "kind": "expired"}', "origin"),
    ],
)
def test_bad_line_is_reported_by_number_and_nothing_is_imported(broker, bad, cause):
    lines = b'{"body": "good"}\n\n' + bad + b'\n{"body": "good"}\n'

    detail = broker.try_import("orders", lines).detail

    assert detail.startswith("Nothing was imported. Line 3: ") and cause in detail
    assert not broker.exists("orders")
    report = broker.import_lines("orders", lines, skip_bad="true")
    assert (report.imported, report.skipped, report.bad_lines[0].line) == (2, 1, 3)


def test_dry_run_and_a_full_target_import_nothing(broker):
    lines = lines_of({"body": "a"}, {"body": "b"})
    broker.create("orders", max_messages=1)

    assert broker.import_lines("other", lines, dry_run="true").imported == 2
    assert broker.try_import("orders", lines).code == "full"
    assert (broker.bodies("orders"), broker.exists("other")) == ([], False)


def test_import_to_a_topic_that_would_keep_nothing_is_refused(broker):
    broker.create(topic("news"))

    assert "no subscription" in broker.try_import(topic("news"), lines_of({"body": "a"})).detail


def open_request(broker, method, path, length=0):
    connection = http.client.HTTPConnection("127.0.0.1", broker.http_port, 20)
    connection.putrequest(method, f"/api/v1/{path}")
    connection.putheader("Authorization", basic("admin", PASSWORD))
    connection.putheader("Content-Length", length)
    connection.endheaders()
    return connection


def test_import_whose_client_goes_away_imports_nothing(broker):
    lines = lines_of({"body": "a"})
    connection = open_request(broker, "POST", "queues/orders/import", 2 * len(lines))
    connection.send(lines)
    broker.quiesce()
    connection.close()
    broker.quiesce()

    assert not broker.exists("orders")


def test_large_import_is_refused_whole_or_goes_in_batches(start_broker, tmp_path):
    broker = start_broker("limits.transaction_bytes=1MiB")
    bodies = [f"{n:010000}" for n in range(1200)]
    lines = lines_of(*({"body": body} for body in bodies))
    file = tmp_path / "big.jsonl"
    file.write_bytes(lines + b"bad\n")

    assert "in_batches" in broker.try_import("orders", lines).detail
    assert "Nothing was imported" in broker.cli(
        "message", "import", "orders", file, "--in-batches", status=1
    )
    assert not broker.exists("orders")
    broker.cli("message", "import", "orders", "--in-batches", stdin=lines)
    broker.crash()
    assert broker.bodies("orders") == bodies

    detail = broker.try_import("other", file.read_bytes(), in_batches="true").detail
    assert detail.startswith(f"Lines 1 to {broker.show('other').depth} were imported")


@pytest.mark.parametrize("fault", ["delete", "stop"])
def test_export_that_is_cut_short_never_looks_whole(broker, fault):
    for _ in range(4):
        broker.send("orders", *["m" * 100_000] * 100)
    connection = open_request(broker, "GET", "queues/orders/export")
    response = connection.getresponse()
    response.read(1000)

    if fault == "delete":
        broker.delete("orders", force="true")
    else:
        broker.stop()

    with pytest.raises((http.client.IncompleteRead, ConnectionResetError)):
        response.read()
    connection.close()


def test_export_whose_client_goes_away_holds_nothing_up(broker):
    broker.send("orders", *["m" * 100_000] * 100)
    connection = open_request(broker, "GET", "queues/orders/export")
    connection.getresponse().close()
    connection.close()

    until(lambda: broker.purge("orders").done == 100)


@pytest.mark.parametrize("own_id", [None, "mine"])
def test_a_message_keeps_its_jms_id_through_an_edit_and_an_import(broker, start_broker, own_id):
    def jms_id(of):
        return of.open_wire().open().consume("orders", browser=True).receive().text_view

    broker.connect().send("orders", "a", headers={"message-id": own_id})
    first = jms_id(broker)
    empty = start_broker()

    broker.edit("orders", broker.messages("orders")[0].id, body="b")
    empty.import_lines("orders", broker.export("orders"))

    assert jms_id(broker) == jms_id(empty) == first


def test_a_header_that_openwire_would_cut_is_refused(broker):
    broker.send("orders", "a", correlation_id="c" * 32767)

    assert "correlation id" in broker.try_send("orders", "b", correlation_id="c" * 32768).detail
    assert "name" in broker.try_send("orders", "c", properties={"é" * 16384: 1}).detail


def test_a_property_whose_name_no_import_could_read_is_refused(broker):
    message = Message("a", properties={"a\0b": 1})

    assert "has a NUL" in refused(broker.amqp().send, "orders", message).sentence
