"""ActiveMQ's clients for C++ (CMS) and .NET (NMS), by the bytes that their sources write."""

import json

import pytest

from support import openwire
from support.openwire import (
    BYTES,
    MAP,
    STREAM,
    TEXT,
    acknowledgement,
    consumer_id,
    int32,
    offer,
    primitive,
    primitive_map,
    short_bytes,
    string,
)

UNNAMED_CMS = {b"CacheEnabled": False, b"MaxInactivityDurationInitalDelay": 10_000}
CMS = {**UNNAMED_CMS, b"ProviderName": b"activemq-cpp"}
NMS = {b"CacheEnabled": False, b"MaxInactivityDurationInitialDelay": 10_000}
JAVA = {b"ProviderName": b"ActiveMQ"}

IN_JAVA = b"\xed\xa1\x82\xed\xbe\xb7"  # 𠮷
TEXTS = {
    "UTF-8": "𠮷野家".encode(),
    "Shift_JIS": "注文ｿ表".encode("shift_jis"),
    "Latin-1": "café".encode("latin-1"),
    "NUL": b"a\0b",
    "like Java's": b"\xc0\x80" + IN_JAVA,
}
POISON = 1


def connect(broker, library, failover=False):
    version = 10 if library is NMS else 11
    offered = offer(version, primitive_map(library))
    return broker.open_wire().open(offered=offered, failover=failover)


def bytewise(data):
    """CMS's writeUTF(), for names and headers."""
    return data.decode("latin-1").encode().replace(b"\0", b"\xc0\x80")


def header(data):
    return b"\1" + short_bytes(bytewise(data))


def send(client, kind, content, properties=None, **more):
    encoded = properties and primitive_map(properties)
    assert client.ask(openwire.message(kind, content, properties=encoded, **more)) is None


def text_body(data):
    return int32(len(data)) + data


def browse(broker, library, **options):
    return connect(broker, library).consume("orders", browser=True, **options).receive()


@pytest.mark.parametrize("library", [CMS, UNNAMED_CMS], ids=["3.9.5", "3.9.3"])
@pytest.mark.parametrize("text", TEXTS.values(), ids=TEXTS)
def test_cms_gets_from_cms_the_bytes_that_were_sent(broker, library, text):
    members = {bytewise(text.replace(b"\0", b"")): text, b"nested": {bytewise(text): text}}
    bodies = [(TEXT, text_body(text)), (MAP, primitive_map(members)), (STREAM, primitive(text))]
    client = connect(broker, library)
    for kind, content in bodies:
        send(client, kind, content, members, correlation_id=header(text))
    exported = broker.export("orders")
    broker.purge("orders")
    broker.import_lines("orders", exported)

    client.consume("orders")

    for kind, content in bodies:
        got = client.receive()
        assert (got.kind, got.content) == (kind, content)
        assert (repr(got.properties), got.correlation_id) == (repr(members), bytewise(text))


def test_others_read_what_cms_sends_in_utf_8(broker):
    text = "𠮷".encode()
    members = {bytewise(text): text}
    send(connect(broker, CMS), MAP, primitive_map(members), members, correlation_id=header(text))

    (message,) = broker.messages("orders")
    dotnet = browse(broker, NMS)

    assert json.loads(message.body) == message.properties == {"𠮷": "𠮷"}
    assert message.correlation_id == "𠮷"
    assert dotnet.content == primitive_map({IN_JAVA: IN_JAVA})
    assert browse(broker, JAVA).properties == {IN_JAVA: text}


@pytest.mark.parametrize(
    "kind, build",
    [(TEXT, text_body), (STREAM, primitive), (MAP, lambda text: primitive_map({b"a": text}))],
)
def test_cms_reads_what_java_sends_as_utf_8(broker, kind, build):
    text = "𠮷".encode()
    java = connect(broker, JAVA)
    send(java, kind, build(IN_JAVA), {IN_JAVA: IN_JAVA}, correlation_id=string("注文"))

    got = browse(broker, CMS)

    assert (got.content, got.properties) == (build(text), {bytewise(text): text})
    assert got.correlation_id == bytewise("注文".encode())


def test_a_selector_from_cms_finds_its_text(broker):
    broker.send("orders", "other")
    broker.send("orders", "wanted", properties={"shop": "𠮷野家"})

    got = browse(broker, CMS, selector=header("shop = '𠮷野家'".encode()))

    assert got.content == text_body(b"wanted")


def test_text_that_is_not_utf_8_reaches_others_as_its_bytes(broker):
    text = TEXTS["Shift_JIS"]
    send(connect(broker, CMS), TEXT, text_body(text), {b"p": text})
    amqp = broker.amqp()

    message = amqp.receive(amqp.receiver("orders", copy=True)).message

    assert (message.body, message.properties) == (text, {"p": text})
    for library in (JAVA, NMS):
        got = browse(broker, library)
        assert (got.kind, got.content) == (BYTES, text)
        assert repr(got.properties) == repr({b"p": bytearray(text)})


@pytest.mark.parametrize("library", [NMS, CMS], ids=["NMS", "CMS"])
@pytest.mark.parametrize("own_id", ["ID:host-1:1:2:3", "mine", None])
def test_a_redelivery_on_failover_keeps_the_id_that_the_client_shows(broker, library, own_id):
    broker.send("orders", "a", message_id=own_id)
    lost = connect(broker, library, failover=True).consume("orders")
    first = lost.receive()
    lost.vanish()

    again = connect(broker, library, failover=True).consume("orders").receive()

    assert (again.numbered_id, again.redeliveries) == (first.numbered_id, 1)
    assert first.numbered_id.startswith((own_id or "ID:penstock-").encode())


def test_a_message_that_the_client_drops_as_a_duplicate_comes_again_under_a_new_id(broker):
    broker.send("orders", "a", message_id="ID:host-1:1:2:3")
    client = connect(broker, NMS, failover=True).consume("orders")
    first = client.receive()
    cause = b"\1" + string("JMSException") + string("Suppressing duplicate delivery on connection")

    client.write(acknowledgement(consumer_id(1, 1), POISON, cause, first.encoded_id))

    again = client.receive()
    assert again.numbered_id != first.numbered_id
    assert again.properties[b"PenstockOriginalMessageID"] == first.numbered_id
    assert broker.messages("orders")[0].delivery_count == 1
