"""What is stored under an Idempotency-Key counts only while it is true, and reveals no secret."""

import hmac
import json

import pytest

from support.rest import PASSWORD
from support.waiting import until

KEY = {"Idempotency-Key": "k"}
LINE_COUNT = 110
# A batch has 4 MiB, so these make three.
LINES = (json.dumps({"body": "x" * 100_000}) + "\n").encode() * LINE_COUNT


def definitions_with(password):
    bridge = {"url": "stomp://127.0.0.1:1", "direction": "push", "local": "out", "remote": "far"}
    return {"bridges": [{"name": "b", "attributes": {**bridge, "user": "u", "password": password}}]}


def unkeyed_digest(definitions):
    """What anyone can compute of a POST of these definitions."""
    body = json.dumps(definitions, sort_keys=True, separators=(",", ":")).encode()
    length = bytes([len(body) % 128 + 128, len(body) // 128])
    request = b"\x0bdefinitions\0\0\0\0\x04POST\x02{}" + length + body
    return hmac.digest(bytes(32), request, "sha256")


@pytest.mark.only_on("sqlite")
def test_a_backup_cannot_confirm_a_guess_at_a_nested_password(broker):
    broker.call("POST", "definitions", definitions_with("secret"), headers=KEY)

    backup = broker.request("GET", "backup").raw
    other = broker.request("POST", "definitions", definitions_with("other"), KEY)

    assert unkeyed_digest(definitions_with(None)) in backup
    assert unkeyed_digest(definitions_with("secret")) not in backup
    assert b"belongs to another request" in other.raw


def test_a_user_does_not_get_the_answers_of_a_deleted_namesake(broker):
    broker.add_user("bob", "admin").call("PUT", "queues/orders", {}, headers=KEY)
    broker.delete("orders")
    broker.call("DELETE", "users/bob")

    broker.add_user("bob", "admin").call("PUT", "queues/orders", {}, headers=KEY)

    assert broker.exists("orders")


def test_a_change_of_password_is_repeated_with_the_new_one(broker):
    bob = broker.add_user("bob", "viewer")
    request = ("POST", "session/password", {"password": PASSWORD + "2"}, KEY)
    first = bob.request(*request)
    audit = broker.items("audit")

    assert broker.as_user("bob", PASSWORD + "2").request(*request).status == first.status < 300
    assert broker.items("audit") == audit
    assert bob.request(*request).status == 401


def receive(broker, **fields):
    return broker.call("POST", "queues/orders/receive", fields, headers=KEY)


def test_a_repeated_receive_never_shows_a_settled_message(broker):
    first_id, *_ = broker.send("orders", *"abcd")
    first = receive(broker, limit=2)
    broker.end_lease("orders", first, ids=[first_id])

    second = receive(broker, limit=2)

    assert [message.body for message in second["items"]] == ["c", "d"]
    assert receive(broker, limit=2) == second
    broker.end_lease("orders", second)
    assert receive(broker, limit=2)["items"] == []


def test_a_repeated_receive_never_shows_a_lease_that_has_run_out(broker):
    broker.send("orders", "a")
    receive(broker, lease_ms=50)
    until(lambda: not broker.show("orders").counts.in_flight)
    broker.purge("orders")

    assert receive(broker, lease_ms=50)["items"] == []


def import_all(broker):
    return broker.request("POST", "queues/orders/import", LINES, KEY, in_batches="true").json


def stop_import_at_limit(broker):
    broker.create("orders", max_messages=60)
    assert import_all(broker).code == "full"
    broker.configure("orders", max_messages=None)


def make_queue_again(broker):
    broker.delete("orders", force="true")
    broker.create("orders")


@pytest.mark.slow
def test_an_import_starts_again_in_a_queue_that_was_made_again(broker):
    stop_import_at_limit(broker)
    make_queue_again(broker)

    assert broker.call("GET", "queues/orders/import", headers=KEY).line == 0
    assert import_all(broker).kept == broker.show("orders").depth == LINE_COUNT


@pytest.mark.slow
def test_an_import_stops_if_its_queue_is_made_again_between_batches(broker):
    half = len(LINES) // 2
    connection = broker.open_http()
    headers = {"Authorization": broker.authorization, "Content-Length": len(LINES)}
    path = "/api/v1/queues/orders/import?in_batches=true"
    connection.request("POST", path, LINES[:half], headers)
    until(lambda: broker.items("audit", action="import"))
    make_queue_again(broker)

    connection.send(LINES[half:])

    assert json.load(connection.getresponse())["code"] == "changed"
    assert broker.show("orders").depth == 0


@pytest.mark.slow
def test_sends_do_not_displace_the_progress_of_an_import(start_broker):
    broker = start_broker("memory.resend_bytes=4KiB")
    stop_import_at_limit(broker)
    broker.restart()
    for number in range(40):
        headers = {"Idempotency-Key": str(number)}
        broker.call("POST", "queues/orders/messages", {"body": "x"}, headers=headers)

    import_all(broker)

    assert broker.show("orders").depth == LINE_COUNT + 40


@pytest.mark.slow
def test_the_command_can_start_an_import_over(broker, tmp_path):
    file = tmp_path / "big.jsonl"
    file.write_bytes(LINES)
    command = ["message", "import", "orders", file, "--in-batches"]
    broker.create("orders", max_messages=60)
    assert "without --start-over" in broker.cli(*command, "--start-over", status=1)
    assert "--start-over imports them again" in broker.cli(*command, status=1)
    broker.purge("orders")
    broker.configure("orders", max_messages=None)

    broker.cli(*command, "--start-over")

    assert broker.show("orders").depth == LINE_COUNT
