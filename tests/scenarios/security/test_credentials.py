"""Passwords, tokens, the throttle on guessing, and the guards against other sites' pages."""

import http.client
import json

import pytest

from support.rest import PASSWORD, grant
from support.waiting import until

CONSOLE = {"X-Penstock-Console": "1"}


def test_users_grants_and_tokens_survive_a_crash(broker):
    shop = broker.add_user("shop", "app", grant("orders.>", "send", type="queue"))
    token = shop.call("POST", "tokens", {"name": "feed"}).token
    before = broker.items("users"), broker.items("tokens")

    broker.crash()

    assert (broker.items("users"), broker.items("tokens")) == before
    assert broker.with_token(token).send("orders.a", "m")
    assert shop.try_send("payroll", "m").status == 403


def test_the_last_admin_cannot_be_removed_or_demoted(broker):
    assert broker.try_call("DELETE", "users/admin").code == "last_admin"
    assert broker.try_call("PATCH", "users/admin", {"role": "viewer"}).code == "last_admin"
    broker.add_user("second", "admin").call("DELETE", "users/admin")
    assert broker.try_call("GET", "session").status == 401


def test_a_new_password_ends_the_old_one_and_its_sessions(broker):
    ann = broker.add_user("ann", "viewer")
    session = broker.with_token(ann.call("POST", "session").token)
    change = {"password": "another one"}

    assert "old password" in session.try_call("POST", "session/password", change).detail
    assert "8 characters" in ann.try_call("POST", "session/password", {"password": "x"}).detail
    ann.call("POST", "session/password", change)

    assert ann.try_call("GET", "session").status == session.try_call("GET", "session").status == 401
    assert broker.as_user("ann", "another one").call("GET", "session").role == "viewer"


def test_a_token_keeps_to_its_scope_and_to_its_owners_rights(broker):
    ann = broker.add_user("ann", "operator")
    fields = {"name": "repairs", "grants": [grant("east.>", "manage")]}
    token = broker.with_token(ann.call("POST", "tokens", fields).token)

    assert token.create("east.a").name == "east.a"
    assert token.try_call("PUT", "queues/west").status == 403
    assert token.try_call("POST", "tokens", {"name": "wider"}).status == 403
    assert token.try_call("POST", "session").status == 401
    assert "lesser role" in ann.try_call("POST", "tokens", {"name": "t", "role": "admin"}).detail
    broker.call("PATCH", "users/ann", {"role": "viewer"})
    assert token.try_call("PUT", "queues/east.b").status == 403


def test_a_token_ends_when_it_expires_or_is_revoked(broker):
    brief = broker.call("POST", "tokens", {"name": "brief", "ttl_ms": 50})
    permanent = broker.call("POST", "tokens", {"name": "permanent"})
    ann = broker.add_user("ann", "operator")

    until(lambda: broker.with_token(brief.token).request("GET", "session").status == 401)
    assert ann.items("tokens") == []
    assert ann.try_call("DELETE", f"tokens/{permanent.id}").status == 404
    assert broker.with_token(permanent.token).call("GET", "session").user == "admin"
    broker.call("DELETE", f"tokens/{permanent.id}")
    assert broker.with_token(permanent.token).try_call("GET", "session").status == 401


def from_other_address(broker, password):
    """Returns a REST client that connects from another loopback address."""
    other = broker.as_user("admin", password)
    other.open_http = lambda: http.client.HTTPConnection(
        "127.0.0.1", broker.http_port, source_address=("127.0.0.2", 0)
    )
    return other


def test_guessing_is_throttled_without_locking_the_administrator_out(broker):
    guesses = (
        from_other_address(broker, f"guess {n}").try_call("GET", "session") for n in range(100)
    )

    refusal = next(answer for answer in guesses if answer.status != 401)

    assert refusal.status == 429 and "try again in" in refusal.detail
    assert broker.call("GET", "session").user == "admin"
    assert broker.connect().connected
    until(lambda: from_other_address(broker, PASSWORD).request("GET", "session").status == 200)


def test_a_program_with_an_old_password_locks_nobody_out(broker):
    assert {broker.try_connect_as("admin", "old")["code"] for _ in range(20)} == {"unauthorized"}
    assert broker.connect().connected


def test_secrets_reach_no_log_export_error_or_file(start_broker):
    broker = start_broker("log.level=debug")
    secrets = ["s3cret-right", "s3cret-wrong", "s3cret-broken"]
    broker.call("PUT", "users/ann", {"role": "admin", "password": secrets[0]})
    ann = broker.as_user("ann", secrets[0])
    secrets += [ann.call("POST", "tokens", {"name": "t"}).token, ann.call("POST", "session").token]
    seen = [
        broker.as_user("ann", secrets[1]).request("GET", "session").raw,
        broker.try_connect_as("ann", secrets[1]).body,
        broker.request("PATCH", "users/ann", b'{"password" "s3cret-broken"}').raw,
        broker.with_token(secrets[3] + "x").request("GET", "session").raw,
    ]
    for path in ["users", "tokens", "audit", "definitions", "settings", "/metrics"]:
        seen.append(broker.request("GET", path).raw)
    broker.kill()
    seen += [file.read_bytes() for file in broker.home.rglob("*") if file.is_file()]

    assert [secret for secret in secrets if secret.encode() in b"".join(seen)] == []


def test_the_session_cookie_is_guarded_and_alone_changes_nothing(broker):
    cookie = broker.request("POST", "session", headers=CONSOLE).headers["Set-Cookie"]
    browser = {"Authorization": None, "Cookie": cookie.split(";")[0]}

    assert {"HttpOnly", "SameSite=Strict", "Max-Age=43200"} <= set(cookie.split("; "))
    assert broker.request("GET", "broker", headers=browser).status == 200
    assert broker.request("PUT", "queues/a", headers=browser).status == 403
    assert broker.request("PUT", "queues/a", headers=browser | CONSOLE).status == 201


@pytest.mark.parametrize(
    ("host", "status"),
    [("rebound.example", 403), ("localhost:1", 200), ("[::1]:1", 200), ("MQ.example", 200)],
)
def test_a_browser_must_use_a_name_that_the_broker_knows(start_broker, host, status):
    broker = start_broker("node.aliases=mq.example")
    headers = {"Host": host, "Origin": f"http://{host}"}

    assert broker.request("GET", "broker", headers=headers).status == status


def test_the_command_line_manages_users_and_tokens(broker):
    rights = ["--role", "app", "--grant", "send,consume=queue://orders.>"]
    broker.cli("user", "create", "shop", *rights, stdin="\ufefffrom a file\r\n")
    token = broker.cli("token", "create", "feed", "--owner", "shop").strip()

    assert broker.connect_as("shop", "from a file").connected
    assert "orders.>" in broker.cli("user", "list")
    broker.cli("message", "send", "orders.a", "m", "--url", broker.url, PENSTOCK_TOKEN=token)
    broker.cli("user", "password", "admin", stdin="a new start\n")
    broker.cli("user", "set", "shop", "--everywhere")
    assert broker.as_user("admin", "a new start").call("GET", "users/shop").grants is None
    [listed] = json.loads(broker.cli("token", "list", "--json"))["items"]
    broker.cli("token", "delete", listed["id"])
    broker.cli("user", "delete", "shop")
    assert "shop" not in broker.cli("user", "list")
