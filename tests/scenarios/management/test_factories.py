"""Connection factories and the definitions file. The JMS suite reads them with a real client."""

import json

import pytest

from support.broker import Broker, penstock
from support.rest import subscription, topic

DEFINITIONS = {
    "destinations": [
        {"name": "orders", "attributes": {"max_messages": 5}},
        {"type": "Topic", "name": "prices", "max_bytes": "1 KiB"},
    ],
    "subscriptions": [{"topic": "news", "id": "app:feed", "selector": "urgent"}],
    "factories": [{"name": "shop", "prefetch": 1}],
}


def test_factory_is_created_changed_kept_and_deleted(broker):
    assert broker.request("PUT", "factories/shop", {"prefetch": 5, "xa": True}).status == 201
    broker.call("PATCH", "factories/shop", {"client_id": "app"})
    broker.crash()

    shown = broker.call("GET", "factories/shop")
    assert (shown.prefetch, shown.xa, shown.client_id) == (5, True, "app")
    assert broker.call("PUT", "factories/shop", shown) == shown
    assert broker.call("PUT", "factories/shop", {}).prefetch is None

    broker.call("DELETE", "factories/shop")
    broker.crash()
    for method in ["GET", "PATCH", "DELETE"]:
        assert broker.try_call(method, "factories/shop").code == "not_found"


def test_factories_are_listed_by_name_in_pages(broker):
    for name in "cab":
        broker.call("PUT", f"factories/{name}")

    assert [factory.name for factory in broker.items("factories", limit=2)] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("attributes", "start"),
    [
        ({"addresses": "a:1, tcp://b:2"}, "failover:(tcp://a:1,tcp://b:2)?"),
        ({"addresses": ["[::1]:1", "b:2"], "tls": True, "reconnect": False}, "ssl://[::1]:1?jms."),
    ],
)
def test_url_follows_the_attributes(broker, attributes, start):
    assert broker.call("PUT", "factories/shop", attributes).url.startswith(start)


@pytest.mark.parametrize(
    ("name", "attributes", "reason"),
    [
        ("shop", {"prefech": 1}, 'did you mean "prefetch"'),
        ("shop", {"addresses": "nowhere"}, "write HOST:PORT"),
        ("shop", {"addresses": "a)?jms.x=1&b:1"}, "only letters"),
        ("shop", {"client_id": "a\nb"}, "control character"),
        ("shop", {"reconnect_delay_ms": 9000}, "above reconnect_max_delay_ms"),
        ("a,b", {}, "comma"),
    ],
)
def test_bad_factory_is_refused_with_its_cause(broker, name, attributes, reason):
    assert reason in broker.try_call("PUT", f"factories/{name}", attributes).detail
    assert broker.items("factories") == []


def test_command_line_manages_factories(broker):
    broker.create("orders")

    broker.cli("factory", "create", "shop", "xa=yes", "addresses=mq:61616")
    broker.cli("factory", "set", "shop", "prefetch=7")

    assert broker.cli("factory", "list").splitlines()[1].split() == [
        "shop",
        "mq:61616",
        "-",
        "true",
        "true",
        "7",
    ]
    assert "prefetchPolicy.all=7" in broker.cli("factory", "show", "shop")
    assert "queue.orders=orders" in broker.cli("factory", "jndi", "shop").splitlines()
    broker.cli("factory", "delete", "shop")
    assert "no factory" in broker.cli("factory", "jndi", "shop", status=1)


def test_definitions_create_what_is_missing_and_set_only_what_they_name(start_broker, tmp_path):
    file = tmp_path / "definitions.json"
    file.write_bytes(
        b"\xef\xbb\xbf" + json.dumps(DEFINITIONS, indent=1).replace("\n", "\r\n").encode()
    )
    broker = start_broker(f"definitions.file={file}", "destinations.auto_create=false")
    broker.configure("orders", max_messages=9, max_consumers=1)
    broker.send(topic("news"), "kept", properties={"urgent": True})

    broker.restart()

    attributes = broker.show("orders").attributes
    assert (attributes.max_messages, attributes.max_consumers) == (5, 1)
    assert broker.show(topic("prices")).attributes.max_bytes == 1024
    assert broker.bodies(subscription("news", "app:feed")) == ["kept"]
    assert [(f.name, f.prefetch) for f in broker.items("factories")] == [("shop", 1)]


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ('{"destinations": [}', "not valid JSON at column 19"),
        ("[]", "must be an object"),
        (
            '{"queues": []}',
            "the choices are: policies destinations subscriptions factories bridges",
        ),
        ('{"destinations": {}}', "must be a list"),
        ('{"destinations": ["orders"]}', "destinations[0]: It must be an object"),
        (
            '{"destinations": [{"name": "a"}, {"name": "a"}]}',
            "destinations[1]: It is declared twice",
        ),
        ('{"destinations": [{"name": "a", "max_mesages": 1}]}', "did you mean"),
        ('{"subscriptions": [{"topic": "t", "id": "s", "selector": "="}]}', "subscriptions[0]"),
        ('{"factories": [{}]}', "factories[0]: name is missing"),
        (None, "No such file"),
    ],
)
def test_bad_definitions_stop_the_check_and_the_start(tmp_path, text, reason):
    file = tmp_path / "definitions.json"
    if text:
        file.write_text(text)

    checked = penstock(tmp_path, "config", "check", f"--set=definitions.file={file}")

    assert checked.returncode == 1
    assert reason in checked.stderr
    assert str(file) in checked.stderr
    assert Broker(tmp_path, f"definitions.file={file}").try_start() == checked.stderr
