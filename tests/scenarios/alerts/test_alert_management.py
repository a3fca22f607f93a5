"""Alerts over REST, on the command line and in definitions, and the care of their secrets."""

import json
import re

import pytest

from support.broker import ROOT
from support.outage import warnings
from support.receivers import SECRET_PATH

HOOK = "http://127.0.0.1:1/hook"
MAIL = {"url": "smtp://127.0.0.1:1", "to": "a@localhost"}
SECRETS = {"secret": "signing-key", "user": "mq", "password": "basic-password"}


def test_bad_attributes_are_refused_by_name(broker):
    for attributes, words in [
        ({}, "url is missing"),
        ({"url": "127.0.0.1/hook"}, "url must be like"),
        ({"url": "file:///dev/null"}, "url must be like"),
        ({"url": HOOK + "\r\nX: y"}, "url must be like"),
        ({"url": HOOK, "to": "a@localhost"}, "are for a mail server"),
        ({"url": HOOK, "secret": "whsec_!"}, "must go on in base64"),
        ({"url": HOOK, "password": "p"}, "password needs user"),
        ({"url": HOOK, "causes": "no_consumers"}, 'did you mean "no_consumer"'),
        ({"url": HOOK, "causes": "moving"}, "never needs attention"),
        ({"url": HOOK, "causes": "backup_faild"}, 'did you mean "backup_failed"'),
        ({"url": HOOK, "causes": "backup_*", "pattern": "orders.>"}, "add backup to subjects"),
        ({"url": HOOK, "causes": "full, node_down", "min_depth": 1}, "add node to subjects"),
        ({"url": HOOK, "causes": "full", "subjects": "topic, store"}, "add queue to subjects"),
        ({"url": HOOK, "causes": "store_away", "subjects": "queue"}, "add store to subjects"),
        ({"url": HOOK, "subjects": "queues"}, "queue, topic"),
        ({"url": HOOK, "pattern": "orders*"}, "orders"),
        ({"url": HOOK, "subjects": "bridge", "pattern": "a"}, "add queue to subjects"),
        ({"url": HOOK, "min_dept": 1}, 'did you mean "min_depth"'),
        ({"url": MAIL["url"]}, "to is missing"),
        ({**MAIL, "to": "a@localhost\r\nBcc: b@localhost"}, "is no e-mail address"),
        ({**MAIL, "format": "slack"}, "are for a webhook"),
        ({**MAIL, "url": "smtp://u:p@127.0.0.1:1"}, "takes no login"),
    ]:
        assert words in broker.try_call("PUT", "alerts/ops", attributes).detail

    assert broker.items("alerts") == []


def test_each_documented_cause_can_be_chosen_for_its_subject(put_alert):
    page = (ROOT / "docs/alerts.md").read_text()
    table = page.split("| subject | causes |\n|---|---|\n")[1].split("\n\n")[0]

    for row in table.splitlines():
        subjects, causes = (re.findall(r"`(\w+)`", cell) for cell in row.split("|")[1:3])
        assert put_alert(subjects=subjects, causes=causes).causes


def test_secrets_are_not_shown_exported_audited_or_stored_in_clear(broker, webhook, put_alert):
    created = put_alert(**SECRETS)
    changed = {"alerts": [{"name": "ops", "url": webhook.url + "2", **SECRETS}]}

    shown = [
        created,
        broker.items("alerts"),
        broker.call("GET", "definitions"),
        broker.call("POST", "definitions", changed, dry_run="true"),
        broker.items("audit"),
        broker.all_logs(),
    ]

    everything = json.dumps(shown).encode() + broker.request("GET", "backup").raw
    assert (created.receiver, created.has_secret) == (webhook.origin, True)
    for secret in [SECRET_PATH, SECRETS["secret"], SECRETS["password"]]:
        assert secret.encode() not in everything


def test_a_secret_that_is_refused_is_not_quoted(broker):
    for name in ["url", "secret", "password"]:
        for value in ["hidden" * 1000, "hidden\0", ["hidden", 1], {"hidden": 1}]:
            refusal = broker.try_call("PUT", "alerts/ops", {"url": HOOK, **SECRETS, name: value})
            assert refusal.status == 400 and "hidden" not in refusal.detail


def test_secrets_survive_a_put_and_a_restart_but_no_password_moves(broker, webhook, put_alert):
    put_alert(**SECRETS)
    broker.call("PUT", "alerts/ops", broker.call("GET", "alerts/ops"))
    broker.restart()

    assert broker.call("POST", "alerts/ops/test").delivered
    (post,) = webhook.posts
    assert post.path == SECRET_PATH
    assert post.headers["webhook-signature"]
    assert post.headers["Authorization"].startswith("Basic ")
    for method, path in [("PATCH", "alerts/ops"), ("POST", "alerts/ops/test")]:
        assert "not sent elsewhere" in broker.try_call(method, path, {"url": HOOK}).detail


def test_what_changes_nothing_keeps_the_tag_and_is_not_audited(broker, webhook, put_alert):
    put_alert(**SECRETS)
    shown = broker.request("GET", "alerts/ops")
    exported = {"alerts": broker.call("GET", "definitions").alerts}

    put_alert(**SECRETS)
    broker.call("PUT", "alerts/ops", shown.json)
    broker.call("POST", "definitions", exported, replace="true")
    broker.call("POST", "definitions", {"alerts": [{"name": "ops", "url": webhook.url, **SECRETS}]})

    assert broker.request("GET", "alerts/ops").headers["ETag"] == shown.headers["ETag"]
    assert [entry.action for entry in broker.items("audit", subject="ops")] == ["create"]


@pytest.mark.only_on("sqlite")
def test_a_lost_key_gives_a_warning_and_loses_no_secret(broker, put_alert):
    put_alert()
    broker.stop()
    key = (broker.data / "secrets.key").rename(broker.home / "key")
    broker.start()

    assert "No key here decrypts its url" in warnings(broker)["alert_failing"]
    broker.call("POST", "alerts/ops/silence", {"duration_ms": 1})
    broker.stop()
    key.rename(broker.data / "secrets.key")
    broker.start()
    assert broker.call("POST", "alerts/ops/test").delivered


def test_exported_alerts_apply_again_and_ask_for_a_url_elsewhere(broker, put_alert, webhook):
    put_alert(pattern="orders.>")
    exported = {"alerts": broker.call("GET", "definitions").alerts}
    assert broker.call("POST", "definitions", exported, replace="true").differences == []
    broker.call("DELETE", "alerts/ops")

    broker.call("POST", "definitions", exported)

    assert broker.call("GET", "alerts/ops").pattern == "orders.>"
    assert "It has no url" in warnings(broker)["alert_failing"]
    broker.call("POST", "definitions", {"alerts": [{"name": "ops", "url": webhook.url}]})
    broker.send("orders.eu", "a")
    webhook.await_news("firing", "orders.eu")


def test_a_preview_shows_which_secrets_are_replaced_or_removed(broker, put_alert):
    def changes(kind, **attributes):
        document = {kind: [{"name": "ops", **attributes}]}
        (difference,) = broker.call("POST", "definitions", document, dry_run="true").differences
        return {it.name: (it.get("before", "unset"), it.after) for it in difference.changes}

    put_alert(secret="signing-key")
    bridge = {"url": "stomp://127.0.0.1:1", "local": "a", "remote": "b", "direction": "push"}
    broker.call("PUT", "bridges/ops", {**bridge, "user": "mq", "password": "old-password"})

    assert changes("alerts", url=None) == {"url": ("(stored)", None)}
    assert changes("alerts", secret="new") == {"secret": ("(stored)", "(hidden)")}
    assert changes("alerts", user="mq", password="new")["password"] == ("unset", "(hidden)")
    assert changes("bridges", **bridge, password="new") == {"password": ("(stored)", "(hidden)")}
    assert changes("bridges", **bridge, password=None) == {"password": ("(stored)", None)}


def test_secrets_that_definitions_remove_stay_removed(broker, put_alert):
    put_alert(secret="signing-key")

    for name in ["url", "secret"]:
        broker.call("POST", "definitions", {"alerts": [{"name": "ops", name: None}]})
        assert "It has no url" in broker.call("GET", "alerts/ops").last_error

    broker.restart()
    assert not broker.call("GET", "alerts/ops").has_secret


@pytest.mark.only_on("sqlite", "postgresql")
def test_a_definitions_file_that_conflicts_with_a_change_stops_no_start(start_broker, tmp_path):
    path = tmp_path / "definitions.json"
    path.write_text(json.dumps({"alerts": [{"name": "ops", "url": HOOK}]}))
    broker = start_broker(f"definitions.file={path}")
    broker.call("PATCH", "alerts/ops", MAIL)

    broker.restart()

    assert broker.call("GET", "alerts/ops").channel == "email"
    assert 'Alert "ops" stays as it is stored' in broker.log()


def test_the_commands(broker, webhook):
    broker.cli("alert", "create", "ops", "url=-", "for_ms=0", stdin=webhook.url + "\r\n")
    broker.cli("alert", "set", "ops", "group_ms=0")
    broker.send("orders", "a")
    webhook.await_news("firing", "orders")

    assert webhook.origin in broker.cli("alert", "list")
    assert "No consumer is attached" in broker.cli("alert", "show", "ops")
    broker.cli("alert", "test", "ops")
    broker.cli("alert", "test", "ops", f"url={HOOK}", status=1)
    assert "DURATION must be like" in broker.cli("alert", "silence", "ops", "2", status=2)
    broker.cli("alert", "silence", "ops", "2h", "--reason", "upgrade")
    assert broker.call("GET", "alerts/ops").silenced_until
    broker.cli("alert", "unsilence", "ops")
    broker.cli("alert", "delete", "ops")
    actions = [entry.action for entry in broker.items("audit", subject="ops")]
    assert actions == ["delete", "unsilence", "silence", "configure", "create"]
