"""Bridges in definitions. An export has no password, and applying one keeps the stored password."""

import json

import pytest

from support.rest import PASSWORD, subscription
from support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def far(start_broker):
    return start_broker()


def declared(far, name="b", **more):
    attributes = {
        "url": f"amqp://127.0.0.1:{far.port}",
        "user": "admin",
        "remote": "far",
        "local": "near",
    }
    return {"name": name, "attributes": attributes | more}


def apply(broker, *bridges, **query):
    return broker.call("POST", "definitions", {"bridges": bridges}, **query).differences


def test_an_export_has_no_password_and_applying_it_keeps_the_stored_one(broker, far):
    far.send("far", "a")
    (created,) = apply(broker, declared(far, password=PASSWORD))
    until(lambda: broker.exists("near") and broker.bodies("near") == ["a"])
    exported = broker.call("GET", "definitions")

    assert (created.kind, created.created) == ("bridge", True)
    assert {"name": "password", "after": "(hidden)"} in created.changes
    assert exported.bridges == [declared(far)]
    assert PASSWORD not in json.dumps([created, exported, broker.items("audit")])
    assert broker.call("POST", "definitions", exported, replace="true").differences == []
    assert apply(broker, declared(far, password=PASSWORD)) == []

    (changed,) = apply(broker, declared(far, window=7), replace="true")
    broker.crash()
    assert changed.changes == [{"name": "window", "after": 7}]
    assert broker.call("POST", "bridges/b/test").connected


def test_an_export_recreates_a_bridge_with_its_topic_and_subscription(broker, far, start_broker):
    apply(broker, declared(far, direction="push", local_type="topic", selector="a = 1"))
    exported = broker.call("GET", "definitions")
    empty = start_broker("destinations.auto_create=false")

    empty.call("POST", "definitions", {"bridges": exported.bridges})

    assert exported.subscriptions == []
    assert empty.call("GET", "definitions") == exported
    assert empty.show(subscription("near", "bridge-b")).selector == "a = 1"


def test_a_refusal_or_a_dry_run_leaves_the_bridges_and_all_else_as_they_were(broker, far):
    apply(broker, declared(far, password=PASSWORD))
    broker.create("near")
    before = broker.call("GET", "definitions")
    elsewhere = {
        "destinations": [{"name": "new"}],
        "bridges": [declared(far, "first"), declared(far, url="amqp://127.0.0.1:1")],
    }

    for query in [{}, {"dry_run": "true"}]:
        refusal = broker.try_call("POST", "definitions", elsewhere, **query)
        assert "bridges[1]" in refusal.detail and "give password again" in refusal.detail
    assert len(apply(broker, declared(far, "first"), dry_run="true")) == 1
    assert broker.call("GET", "definitions") == before


def test_the_file_that_each_start_applies_can_declare_a_bridge(far, start_broker, tmp_path):
    file = tmp_path / "definitions.json"
    file.write_text(json.dumps({"bridges": [declared(far, password=PASSWORD)]}))
    far.send("far", "a")

    broker = start_broker(f"definitions.file={file}")

    until(lambda: broker.exists("near") and broker.bodies("near") == ["a"])


def test_a_bridge_that_was_given_another_url_does_not_stop_the_start(start_broker, far, tmp_path):
    file = tmp_path / "definitions.json"
    file.write_text(json.dumps({"bridges": [declared(far)]}))
    broker = start_broker(f"definitions.file={file}")
    url = f"stomp://127.0.0.1:{far.port}"
    broker.call("PATCH", "bridges/b", {"url": url, "password": PASSWORD})

    broker.restart()

    assert broker.call("GET", "bridges/b").url == url
