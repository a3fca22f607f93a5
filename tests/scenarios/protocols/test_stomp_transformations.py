"""Map messages and advisories in the forms that ActiveMQ's `transformation` header names."""

import base64
import json
from xml.etree import ElementTree

import pytest

ENTRIES = [
    ("string", "&lt;東&amp;", '"<東&"'),
    ("int", "-5", "-5"),
    ("long", "9223372036854775807", "9223372036854775807"),
    ("short", "1", "1"),
    ("byte", "-128", "-128"),
    ("float", "0.1", "0.1"),
    ("double", "NaN", '"NaN"'),
    ("boolean", "true", "true"),
    ("char", "x", '"x"'),
    ("byte-array", "AQI=", '"AQI="'),
    ("null", None, '""'),
]


def xml_entry(kind, text):
    value = f"<{kind}/>" if text is None else f"<{kind}>{text}</{kind}>"
    return f"  <entry>\n    <string>{kind}</string>\n    {value}\n  </entry>\n"


def json_entry(kind, text):
    if kind == "string":
        return f'{{"string":["string",{text}]}}'
    return f'{{"string":"{kind}","{kind}":{text}}}'


MAPS = {
    "xml": "<map>\n" + "".join(xml_entry(kind, text) for kind, text, _ in ENTRIES) + "</map>",
    "json": '{"map":{"entry":[' + ",".join(json_entry(k, text) for k, _, text in ENTRIES) + "]}}",
}


def relay(broker, body, sent_as, asked_for):
    client = broker.connect()
    client.send("q", body, transformation=sent_as)
    client.subscribe("q", transformation=asked_for)
    return client.receive()


@pytest.mark.parametrize("sent", MAPS)
@pytest.mark.parametrize(
    ("asked_for", "form"), [("jms-map-xml", "xml"), ("jms-xml", "xml"), ("jms-json", "json")]
)
def test_a_map_keeps_its_types_from_form_to_form(broker, sent, asked_for, form):
    message = relay(broker, MAPS[sent], f"jms-map-{sent}", asked_for)

    assert (message.text, message["transformation"]) == (MAPS[form], f"jms-map-{form}")
    assert "content-length" not in message.headers


@pytest.mark.parametrize(
    ("body", "members"),
    [
        ('{"map":""}', {}),
        ('{"map":{"entry":{"string":["a",5]}}}', {"a": "5"}),
        ('{"map":[{"entry":[{"int":5,"string":"a"}]}]}', {"a": 5}),
    ],
)
def test_without_the_header_a_map_is_plain_json(broker, body, members):
    message = relay(broker, body, "jms-map-json", None)

    assert json.loads(message.text) == members
    assert "transformation" not in message.headers


@pytest.mark.parametrize(
    ("form", "body"),
    [
        ("xml", ""),
        ("xml", "<map><entry><string>a</string></entry></map>"),
        ("xml", "<map><entry><string>a</string><byte>128</byte></entry></map>"),
        ("xml", "<map><entry><string>a</string><list><int>1</int></list></entry></map>"),
        ("xml", '<!DOCTYPE map [<!ENTITY a "b">]><map/>'),
        ("json", "Hello"),
        ("json", '{"map":{"a":1}}'),
        ("json", '{"map":{"entry":[{"string":["a","b","c"]}]}}'),
    ],
)
def test_a_body_that_is_no_map_stays_text_and_says_so(broker, form, body):
    message = relay(broker, body, f"jms-map-{form}", None)

    assert (message.text, message["transformation"]) == (body, f"jms-map-{form}")
    assert "not a map" in message["transformation-error"]


def test_indentation_does_not_multiply_a_large_nested_map(broker):
    nulls = 200_000
    list_of_one, named = b"\x0c" + (1).to_bytes(4), (1).to_bytes(4) + b"\0\1a"
    body = named + list_of_one * 12 + b"\x0c" + nulls.to_bytes(4) + bytes(nulls)
    line = {"body_type": "map", "body_base64": base64.b64encode(body).decode()}
    broker.create("q")
    broker.call("POST", "queues/q/import", json.dumps(line).encode())

    xml = broker.consumer("q", transformation="jms-xml").receive().body

    assert len(ElementTree.fromstring(xml).findall(".//null")) == nulls
    assert len(xml) < 15 * len(body)


def test_a_body_that_is_too_large_to_transform_is_refused(broker):
    body = " " * (1024 * 1024) + "<map/>"

    assert broker.connect().try_send("q", body, transformation="jms-map-xml")["code"] == "too_large"


@pytest.mark.parametrize(
    ("form", "start"), [("json", '{"ConsumerInfo":{'), ("xml", "<ConsumerInfo>\n  <destination>")]
)
def test_an_advisory_comes_in_either_form(broker, form, start):
    client = broker.connect()
    client.subscribe("/topic/ActiveMQ.Advisory.Consumer.Queue.q", transformation=f"jms-{form}")

    broker.consumer("q")

    advisory = client.receive()
    assert advisory["transformation"] == f"jms-advisory-{form}"
    assert advisory.text.startswith(start)


@pytest.mark.parametrize("form", ["json", "xml"])
def test_a_java_object_says_that_it_was_not_transformed(broker, form):
    serialised = b"\xac\xed\0\5t\0\1a"
    line = {"body_type": "object", "body_base64": base64.b64encode(serialised).decode()}
    broker.create("q")
    broker.call("POST", "queues/q/import", json.dumps(line).encode())

    message = broker.consumer("q", transformation=f"jms-{form}").receive()

    assert message.body == serialised
    assert "serialised Java object" in message["transformation-error"]
    assert "transformation" not in message.headers
