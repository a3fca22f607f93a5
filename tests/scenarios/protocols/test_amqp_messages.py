"""What becomes of a message's sections and values. The JMS suite has the matrix of protocols."""

import base64
import json
import uuid

import pytest
from proton import (
    UNDESCRIBED,
    Array,
    Data,
    Described,
    Message,
    char,
    decimal32,
    symbol,
    timestamp,
    ubyte,
    uint,
    ulong,
    ushort,
)

from support import amqp
from support.amqp import decode, described, encode, refused

ID = uuid.UUID("12345678-9abc-def0-1234-56789abcdef0")
ODD_VALUES = {
    "u8": ubyte(200),
    "u16": ushort(60000),
    "u32": uint(2**32 - 1),
    "u64": ulong(2**64 - 1),
    "at": timestamp(5),
    "id": ID,
    "word": symbol("s"),
    "emoji": char("😀"),
    "money": decimal32(7),
}
FIELDS = [
    ID,
    b"admin",
    "q",
    "subject",
    "topic://r",
    ulong(7),
    symbol("a/b"),
    symbol("gzip"),
    None,
    timestamp(1000),
    "g",
    uint(3),
    "rg",
]
START = [
    described(amqp.ANNOTATIONS, {symbol("x-opt-mine"): [1, {"a": None}]}),
    described(amqp.PROPERTIES, FIELDS),
    described(amqp.APPLICATION, ODD_VALUES),
]
DURABLE = described(amqp.HEADER, [True])
FOOTER = described(amqp.FOOTER, {symbol("sum"): b"1"})
BODIES = {
    "none": [],
    "data": [described(amqp.DATA, b"\0\1" * 100_000)],
    "several data": [described(amqp.DATA, b"ab"), described(amqp.DATA, b"c")],
    "sequences": [described(amqp.SEQUENCE, [1, "a"]), described(amqp.SEQUENCE, [None])],
    "text": [described(amqp.VALUE, "注文")],
    "map": [
        described(amqp.VALUE, {"a": Array(UNDESCRIBED, Data.INT, 1, 2), symbol("b"): {"c": ID}})
    ],
    "number": [described(amqp.VALUE, uint(7))],
    "odd keys": [described(amqp.VALUE, {1: 2})],
    "described": [described(amqp.VALUE, Described(symbol("shop:order"), [1]))],
}


def sections_of(received):
    return {section.descriptor: section.value for section in decode(received.encoded)}


@pytest.mark.parametrize("body", BODIES)
def test_a_message_that_leaves_as_it_came_is_unchanged_even_after_a_restart(broker, body):
    kept = encode(*START, *BODIES[body], FOOTER)
    broker.amqp().send(
        "q", encode(DURABLE, described(amqp.INSTRUCTIONS, {symbol("hop"): 1})) + kept
    )
    broker.restart()
    client = broker.amqp()
    received = client.receive(client.receiver("q")).encoded

    assert received.endswith(kept)
    assert [each.descriptor for each in decode(received[: -len(kept)])] == [amqp.HEADER]


def test_a_moved_message_keeps_all_but_its_address_and_tells_where_it_was(broker):
    client = broker.amqp()
    client.send("q", encode(DURABLE, *START, *BODIES["described"]))
    broker.create("aside")
    broker.move("q", "aside", auto_pause=True)
    broker.reprioritize("aside", 8)
    found = sections_of(client.receive(client.receiver("aside")))
    origin = {"PenstockOriginalDestination": "q", "WOJMSOriginalDestinaion": "q"}

    assert found[amqp.HEADER][1] == 8
    assert repr(found[amqp.PROPERTIES]) == repr([*FIELDS[:2], "aside", *FIELDS[3:]])
    assert repr(found[amqp.APPLICATION]) == repr(origin | ODD_VALUES)
    assert found[amqp.ANNOTATIONS]["x-opt-mine"] == [1, {"a": None}]
    assert found[amqp.VALUE] == BODIES["described"][0].value


def bare_message(broker, queue):
    """Returns the encoded message without its header section."""
    client = broker.amqp()
    encoded = client.receive(client.receiver(queue)).encoded
    return encoded[Data().decode(encoded) :]


@pytest.mark.parametrize("body", BODIES)
def test_export_and_import_keep_every_byte(broker, body):
    kept = encode(*START, *BODIES[body], FOOTER)
    broker.amqp().send("q", encode(DURABLE) + kept)

    broker.import_lines("other", broker.export("q"))

    assert bare_message(broker, "other") == kept


@pytest.mark.parametrize("body", BODIES)
def test_an_edit_of_the_priority_keeps_every_byte(broker, body):
    kept = encode(*START, *BODIES[body], FOOTER)
    broker.amqp().send("q", encode(DURABLE) + kept)

    broker.edit("q", broker.messages("q")[0].id, priority=9)

    assert bare_message(broker, "q") == kept


CHANGES = {"body": "longer", "correlation_id": "c", "reply_to": {"type": "queue", "name": "back"}}


def change_by_edit(broker, properties):
    broker.edit("q", broker.messages("q")[0].id, **CHANGES, properties=properties)


def change_in_export(broker, properties):
    line = json.loads(broker.export("q")) | CHANGES
    line["properties"] = {
        name: value
        for name, value in (line["properties"] | properties).items()
        if value is not None
    }
    broker.purge("q")
    broker.import_lines("q", json.dumps(line).encode())


@pytest.mark.parametrize("change", [change_by_edit, change_in_export])
def test_a_changed_message_has_the_changes_and_all_the_rest(broker, change):
    broker.amqp().send("q", encode(DURABLE, *START, described(amqp.DATA, b"old"), FOOTER))

    change(broker, {"word": None, "u16": 1, "JMSXGroupID": "h", "new": "n"})

    found = {each.descriptor: each.value for each in decode(bare_message(broker, "q"))}
    kept = {name: value for name, value in ODD_VALUES.items() if name not in ("word", "u16")}
    assert repr(found[amqp.PROPERTIES]) == repr(
        [*FIELDS[:4], "back", "c", *FIELDS[6:10], "h", *FIELDS[11:]]
    )
    assert found[amqp.APPLICATION] == kept | {"u16": 1, "new": "n"}
    assert all(type(found[amqp.APPLICATION][name]) is type(kept[name]) for name in kept)
    assert found[amqp.ANNOTATIONS] == {"x-opt-mine": [1, {"a": None}], "x-opt-jms-reply-to": 0}
    assert (found[amqp.DATA], found[amqp.FOOTER]) == (b"longer", FOOTER.value)


def test_an_edit_can_change_the_type_of_the_body_and_its_original_is_exported_whole(broker):
    broker.amqp().send("q", encode(DURABLE, *START, *BODIES["map"]))
    before = json.loads(broker.export("q"))
    broker.edit("q", before["id"], body="text", body_type="text")

    broker.import_lines("other", broker.export("q"))

    assert json.loads(broker.export("other"))["original"]["amqp_base64"] == before["amqp_base64"]
    found = {each.descriptor: each.value for each in decode(bare_message(broker, "other"))}
    assert (found[amqp.VALUE], found[amqp.ANNOTATIONS]["x-opt-jms-msg-type"]) == ("text", 5)


@pytest.mark.parametrize("damage", [lambda b: b[:-9], lambda b: b.replace(b"\0Ss", b"\0Sp")])
def test_an_import_refuses_damaged_sections(broker, damage):
    broker.amqp().send("q", encode(DURABLE, *START, *BODIES["text"]))
    line = json.loads(broker.export("q"))
    line["amqp_base64"] = base64.b64encode(damage(base64.b64decode(line["amqp_base64"]))).decode()

    assert "sections are damaged" in broker.try_import("other", json.dumps(line).encode()).detail


def test_others_get_the_nearest_type_and_selectors_see_it(broker):
    broker.amqp().send("q", encode(*START, *BODIES["text"]))
    (message,) = broker.messages(
        "q", selector="u32 > 4000000000 AND word = 's' AND JMSType = 'subject'"
    )

    assert message.properties == {
        "JMSXGroupID": "g",
        "JMSXGroupSeq": 3,
        "JMSXUserID": "admin",
        "u8": 200,
        "u16": 60000,
        "u32": 2**32 - 1,
        "u64": str(2**64 - 1),
        "at": 5,
        "id": str(ID),
        "word": "s",
        "emoji": "😀",
        "money": message.properties.money,
    }
    assert (message.message_id, message.correlation_id) == (f"ID:AMQP_UUID:{ID}", "ID:AMQP_ULONG:7")
    assert (message.reply_to.type, message.reply_to.name, message.persistent) == (
        "topic",
        "r",
        False,
    )


@pytest.mark.parametrize(
    ("body", "content_type", "seen"),
    [
        ("none", None, b""),
        ("several data", None, b"abc"),
        ("sequences", "application/json", b'[1,"a",null]'),
        (
            "map",
            "application/json",
            json.dumps({"a": [1, 2], "b": {"c": str(ID)}}, separators=(",", ":")).encode(),
        ),
        ("number", "application/json", b"[7]"),
        ("odd keys", "application/x-amqp-sections", encode(*BODIES["odd keys"])),
        ("described", "application/x-amqp-sections", encode(*BODIES["described"])),
    ],
)
def test_each_body_reaches_a_stomp_client(broker, body, content_type, seen):
    broker.amqp().send("q", encode(DURABLE, *BODIES[body]))
    frame = broker.consumer("q").receive()

    assert (frame.headers.get("content-type"), frame.body) == (content_type, seen)


@pytest.mark.parametrize("message_id", [ID, ulong(2**64 - 1), b"\0\xff", "plain"])
def test_a_reply_over_another_protocol_comes_back_with_the_id_in_its_own_type(broker, message_id):
    client = broker.amqp()
    client.send("q", encode(described(amqp.PROPERTIES, [message_id]), *BODIES["text"]))
    broker.send("replies", "", correlation_id=broker.messages("q")[0].message_id)

    assert repr(
        sections_of(client.receive(client.receiver("replies")))[amqp.PROPERTIES][5]
    ) == repr(message_id)


def test_text_that_is_not_utf8_arrives_as_its_bytes(broker):
    broker.connect().send("q", b"caf\xe9")
    client = broker.amqp()

    assert sections_of(client.receive(client.receiver("q")))[amqp.DATA] == b"caf\xe9"


def test_an_edit_is_what_consumers_get_and_the_original_is_kept(broker):
    client = broker.amqp()
    client.send("q", Message("wrong", durable=True, properties={"n": uint(1)}))
    broker.edit("q", broker.messages("q")[0].id, body="right")
    broker.restart()
    client = broker.amqp()

    assert json.loads(broker.export("q"))["original"]["body"] == "wrong"
    message = client.receive(client.receiver("q")).message
    assert (message.body, message.properties["n"]) == ("right", 1)


def test_a_large_message_crosses_in_frames_both_ways(broker):
    body = bytes(range(256)) * 20_000
    client = broker.amqp()
    client.send("q", encode(DURABLE, described(amqp.DATA, body)))

    assert base64.b64decode(json.loads(broker.export("q"))["body_base64"]) == body
    assert client.receive(client.receiver("q")).body == body


NULLS = b"\xf0\0\0\0\5\xff\xff\xff\xff\x40"


def test_a_few_bytes_that_stand_for_billions_of_values_are_not_expanded(broker):
    client = broker.amqp()
    client.send("q", b"\0\x53\x77" + NULLS)

    assert broker.messages("q")[0].body_bytes == 13
    refused(client.send, "q", b"\0\x53\x74\xc1\x0e\x02\xa1\x01a" + NULLS)


@pytest.mark.parametrize(
    "encoded",
    [
        b"not AMQP",
        encode(*BODIES["text"])[:-1],
        encode(*BODIES["text"], DURABLE),
        encode(*BODIES["text"], *BODIES["text"]),
        encode(described(amqp.DATA, "a string")),
        encode(described(amqp.APPLICATION, {"a": Described(ulong(1), 2)})),
        b"\0\x53\x77" + b"\0\x53\x01" * 10_000 + b"\x40",
        b"\0\x53\x77\xc0\x02\x05\x40",
    ],
    ids=range(8),
)
def test_a_malformed_message_is_rejected_and_its_link_goes_on(broker, encoded):
    client = broker.amqp()
    link = client.sender("q")

    assert refused(client.send, link, encoded).name == "amqp:decode-error"
    client.send(link, "next")
    assert broker.bodies("q") == ["next"]
