"""Stores that a released build filled open whole. make_stores.py says what each holds.

The stores and the values that are expected of them never change. Each is opened, restarted and
killed before it is examined, so that what an upgrade rewrites is examined too.
"""

import datetime

import pytest
from proton import Message, symbol, ulong

from support import released
from support.broker import Broker
from support.postgres import fresh_url, shared_server
from support.rest import grant, subscription, topic
from support.waiting import until
from upgrade import make_stores

pytestmark = pytest.mark.only_on("sqlite")


def broker_on(kind, home):
    """Gives a broker that has not started yet."""
    data = released.unpack(kind, home)
    settings = ["node.name=old", f"audit.max_age_ms={make_stores.CENTURY_MS}"]
    if not kind.startswith("sqlite"):
        url = fresh_url()
        rename = f"ALTER SCHEMA {released.SCHEMA} RENAME TO {url.rpartition('schema=')[2]}"
        shared_server().sql((data / "dump.sql").read_text() + rename)
        settings += make_stores.settings_of(kind, url)
    return Broker(home, *settings)


def pick(fields, *names):
    return tuple(fields[name] for name in names)


def check_accounts(broker):
    users = [pick(user, "name", "role", "has_password") for user in broker.items("users")]
    assert users == [("admin", "admin", True), ("ann", "operator", True), ("shop", "app", True)]
    rights = {**grant("orders.>"), "type": "both", "rights": ["send", "consume"]}
    assert broker.call("GET", "users/shop").grants == [rights]
    broker.connect_as("shop").send("orders.a", "by password")
    token = broker.with_token((broker.data / "token").read_text())
    token.send("orders.a", "by token")
    assert token.try_send("orders.b", "outside its grant").status == 403
    assert [pick(each, "name", "owner") for each in broker.items("tokens")] == [("feed", "shop")]


def check_definitions(broker):
    definitions = broker.call("GET", "definitions")
    assert definitions.policies == [
        {"pattern": "orders.>", "type": "both", "attributes": {"max_messages": 5}}
    ]
    exported = {each.name for each in definitions.destinations}
    assert {"orders.a", "prices", "ordered", "states", "target"} <= exported
    assert not {"rich", "source", "high"} & exported
    assert definitions.subscriptions == [
        {"topic": "prices", "id": "all"},
        {"topic": "prices", "id": "app:low", "selector": "price <= 1"},
    ]
    assert definitions.factories == [
        {"name": "shop", "attributes": {"client_id": "till", "xa": True, "prefetch": 5}}
    ]
    limits = ["max_messages", "limit_behavior", "dead_letter_queue"]
    assert pick(broker.show("orders.a").attributes, *limits) == (5, "reject_newest", "orders.dead")
    broker.send(topic("prices"), "price 3", properties={"price": 3})
    assert broker.bodies(subscription("prices", "all")) == ["price 1", "price 2", "price 3"]
    assert broker.bodies(subscription("prices", "app:low")) == ["price 1"]
    assert broker.bodies("high") == ["price 2", "price 3"]
    assert broker.show(subscription("prices", "all")).pause.reason == "Stocktaking"


def check_messages(broker):
    text, binary = broker.messages("rich")
    assert pick(text, "body", "priority", "correlation_id", "type") == (
        "注文 𠮷",
        7,
        "c-1",
        "order",
    )
    assert text.properties == {
        "text": "東京",
        "flag": True,
        "int": 7,
        "long": 8,
        "real": 1.5,
        "byte": -1,
    }
    assert text.property_types == {"long": "long", "real": "double", "byte": "byte"}
    assert (binary.body_base64, binary.reply_to.name) == ("AP8=", "answers")

    client, amqp = broker.amqp(), Message()
    amqp.decode(client.receive(client.receiver("amqp")).encoded)
    assert (amqp.body, amqp.id, amqp.subject) == ({"sum": 3}, ulong(9), "s")
    assert (amqp.content_encoding, amqp.reply_to_group_id) == ("gzip", "group")
    assert (amqp.annotations[symbol("x-opt-mine")], amqp.properties["n"]) == ("kept", 1)

    [edited] = broker.messages("edited")
    assert (edited.body, edited.edited.by) == ("second draft", "admin")
    original = broker.call("GET", f"queues/edited/messages/{edited.id}", original="true")
    assert original.body == "first draft"

    [dead] = broker.messages("DLQ")
    assert pick(dead, "body", "kind", "cause") == ("poison", "undeliverable", "It was bad.")
    assert dead.origin.name == "failing"
    assert broker.receive("ordered", wait=5)["items"][0].body == "failed once"


def check_states(broker):
    messages = {message.body: message for message in broker.messages("states")}
    # No redelivery delay is longer than a year, so that of the stored message runs out one day.
    arrival = datetime.datetime.fromisoformat(messages["retrying"].arrived_at)
    is_due = datetime.datetime.now(datetime.UTC) > arrival + datetime.timedelta(days=365)
    assert {body: message.state for body, message in messages.items()} == {
        "in_flight": "ready",
        "held": "ready",
        "retrying": "ready" if is_due else "retrying",
        "ready": "ready",
        "scheduled": "scheduled",
    }
    assert all(messages[body].redelivered for body in ["in_flight", "held", "retrying"])
    assert messages["retrying"].delivery_count == 1
    pause = pick(broker.show("states").pause, "state", "by", "reason")
    assert pause == ("consumers_paused", "admin", "Under repair")


def check_work_in_progress(broker):
    first = broker.messages("keyed")[0]
    assert make_stores.send_keyed(broker) == [first.id]
    assert broker.bodies("keyed") == ["rest", "stomp", "failover"]

    [branch] = broker.items("transactions")
    assert pick(branch, "state", "user", "sends") == ("prepared", "admin", 1)
    assert bytes.fromhex(branch.xid["global"]) == b"undecided"
    broker.call("POST", f"transactions/{branch.id}/commit")
    assert broker.bodies("undecided") == ["undecided"]

    jobs = [pick(broker.finish(job), "action", "state", "done") for job in broker.items("jobs")]
    assert jobs == [("move", "done", 2), ("move", "done", 1)]
    assert (broker.bodies("source"), broker.bodies("target")) == ([], ["m1", "m2", "m3"])


def check_bridge(broker, far):
    """The far broker accepts the stored password, and delivers again what has been pulled."""
    bridge = broker.call("GET", "bridges/inbound")
    assert pick(bridge, "state", "url", "user", "window") == (
        *("paused", far.bridge_url),
        *("courier", 7),
    )
    make_stores.stock_far_broker(far, "pulled", "new")
    far.end_lease("far", far.receive("far"), outcome="nack")
    assert make_stores.FAR_PASSWORD.encode() not in broker.request("GET", "backup").raw
    files = broker.data.glob("penstock.db*")
    assert not any(
        make_stores.FAR_PASSWORD.encode() in file.read_bytes()
        for file in files
        if "intake" not in file.name
    )
    broker.call("POST", "bridges/inbound/resume")
    until(lambda: far.show("far").depth == 0)
    assert broker.bodies("near") == ["pulled", "new"]


def check_audit_log(broker):
    oldest_first = broker.items("audit")[::-1]
    assert [pick(entry, "user", "action", "kind") for entry in oldest_first[:4]] == [
        ("admin", "create", "user"),
        ("admin", "create", "user"),
        ("shop", "create", "token"),
        ("admin", "create", "policy"),
    ]
    assert pick(oldest_first[3], "template", "arguments") == (None, [])
    in_words = broker.items("audit", terms='[{"phrases": ["Policy was created"]}]')
    assert oldest_first[3] in in_words
    assert pick(oldest_first[3], "subject", "detail", "reason") == (
        "orders.>",
        'Policy "orders.>" was created: max_messages = 5',
        "Orders are few",
    )
    assert [entry.action for entry in oldest_first[4:21]] == [
        *["create"] * 5,
        *["pause", "edit", "create", "create", "create", "pause"],
        *["create", "pause", "create", "move", "finish", "move"],
    ]


@pytest.mark.parametrize("kind", make_stores.KINDS)
def test_a_released_store_opens_whole(tmp_path, kind):
    with broker_on(kind, tmp_path) as broker, make_stores.far_broker(tmp_path / "far", kind) as far:
        broker.restart()
        broker.crash()

        check_audit_log(broker)
        check_accounts(broker)
        check_definitions(broker)
        check_messages(broker)
        check_states(broker)
        check_work_in_progress(broker)
        check_bridge(broker, far)
        if kind.startswith("sqlite"):
            assert "sound" in broker.cli("store", "check", broker.data / "format-3.backup")
        else:
            schema = broker.settings[2].rpartition("schema=")[2]
            assert shared_server().sql(f"SELECT format FROM {schema}.store").split() == ["2"]
        if kind == "cluster":
            settings = {setting.key: setting.value for setting in broker.items("settings")}
            assert settings["attention.after_ms"] == "12345"

    assert "is sound" in broker.cli("store", "check", *(f"--set={s}" for s in broker.settings))
