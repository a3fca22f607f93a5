"""The command line, as a script uses it."""

import json
import socket

import pytest

from support.broker import penstock
from support.rest import PASSWORD, subscription


def test_on_the_brokers_machine_commands_need_no_login(broker):
    assert json.loads(broker.cli("status", "--json", "--data", broker.data))["state"] == "running"
    assert broker.data.stat().st_mode & 0o077 == 0


def test_url_needs_credentials(broker):
    token = broker.call("POST", "session").token

    assert "PENSTOCK_PASSWORD" in broker.cli("status", "--url", broker.url, status=1)
    broker.cli("status", "--url", broker.url, PENSTOCK_USER="admin", PENSTOCK_PASSWORD=PASSWORD)
    broker.cli("status", PENSTOCK_URL=broker.url, PENSTOCK_TOKEN=token)


@pytest.mark.parametrize("noun", ["queue", "topic"])
def test_destination_verbs(broker, noun):
    destination = {"type": noun, "name": "注文"}

    broker.cli(noun, "create", "注文", "max_bytes=2MiB")
    broker.cli(noun, "set", "注文", "paused_send=Reject")
    broker.cli(noun, "pause", "注文", "--scope", "producers", "--reason", "why not")

    shown = broker.show(destination)
    assert (shown.attributes.max_bytes, shown.attributes.paused_send) == (2**21, "reject")
    assert json.loads(broker.cli(noun, "show", "注文", "--json"))["attributes"] == shown.attributes
    assert "why not" in broker.cli(noun, "show", "注文")
    assert "注文  producers_paused" in broker.cli(noun, "list")
    assert broker.cli(noun, "resume", "注文") == "注文: running\n"
    broker.cli(noun, "delete", "注文")
    assert not broker.exists(destination)


def test_message_goes_in_from_a_file_and_comes_out_unchanged(broker):
    body = bytes(range(256))
    options = ["--file", "-", "--property", "region=east", "--property", "attempt:=2"]

    sent_id = broker.cli("message", "send", "orders", *options, stdin=body).decode().strip()

    assert broker.cli("message", "show", "orders", sent_id, "--body", stdin=b"") == body
    assert broker.messages("orders")[0].properties == {"region": "east", "attempt": 2}


def test_list_follows_pages(broker):
    broker.send("orders", *"x" * 1500)

    listed = json.loads(broker.cli("message", "list", "orders", "--limit", 1200, "--json"))

    assert len(listed["items"]) == 1200


def test_subscription_and_job_verbs(broker):
    broker.cli("subscription", "create", "news", "mine")
    for body in "abc":
        broker.cli("message", "send", "news", body, "--topic")
    purge = ["message", "purge", "news", "--subscription", "mine"]

    assert broker.cli(*purge, "--dry-run").startswith("Dry run: 3 matched, 3 would be done.\n")
    job_id = json.loads(broker.cli(*purge, "--text", "b", "--json"))["id"]

    assert broker.bodies(subscription("news", "mine")) == ["a", "c"]
    assert "1 matched, 1 done" in broker.cli("job", "show", job_id)
    assert "purge" in broker.cli("job", "list")


def test_terminal_escape_shows_as_text(broker):
    [sent_id] = broker.send("orders", "\x1b[2J\x9b", properties={"\x1b]0;": "\x07"})

    shown = broker.cli("message", "list", "orders") + broker.cli(
        "message", "show", "orders", sent_id
    )

    assert "[2J" in shown
    assert not {"\x1b", "\x9b", "\x07"} & set(shown)


def test_broker_stop_stops_it_cleanly(broker):
    broker.cli("broker", "stop")

    assert broker.process.wait() == 0


def test_refusal_exits_with_1_and_the_remedy(broker):
    assert "create it first" in broker.cli("queue", "show", "typo", status=1)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("", "Usage"),
        ("qeue list", 'did you mean "queue"'),
        ("queue paus a", 'did you mean "queue pause"'),
        ("queue show", "NAME is missing"),
        ("queue show a b", "too many"),
        ("queue list --jsn", "did you mean --json"),
        ("message move a", "--to is missing"),
        ("message purge a --limit many", "whole number"),
    ],
)
def test_bad_usage_exits_with_2(tmp_path, words, cause):
    result = penstock(tmp_path, *words.split())

    assert result.returncode == 2
    assert cause in result.stderr


def test_unreachable_broker_exits_with_3(tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"

        assert penstock(tmp_path, "status", "--url", url).returncode == 3
    assert penstock(tmp_path, "status").returncode == 3
