"""Sending, receiving and listing over REST."""

import base64
import json
import re
import socket

import pytest

from support.broker import ROOT, penstock
from support.rest import PASSWORD, basic, subscription, topic

NO_LOGIN = {"Authorization": None}


def documented_routes():
    page = (ROOT / "docs/reference.md").read_text()
    for method, path in re.findall(r"^\| `([A-Z]+) ([^/`][^`]*)` \|", page, re.MULTILINE):
        yield method, re.sub(r"{\w+}", "1", re.sub(r"^[DSP]\b", "queues/q", path))


def test_reference_sends_the_reader_to_a_section_that_names_the_route(tmp_path):
    reference = penstock(tmp_path, "reference").stdout
    links = re.findall(r"^\| (`.*?`) .* see \[\w+\]\((.*)#(.*)\) \|$", reference, re.MULTILINE)

    assert len(links) == 2
    for route, page, section in links:
        text = (ROOT / "docs" / page).read_text()
        assert route in text.split(f"\n## {section.capitalize()}\n")[1].split("\n## ")[0]


def test_health_needs_no_login(broker):
    for path in ["/healthz", "/readyz"]:
        assert broker.request("GET", path, headers=NO_LOGIN).status == 200


def test_every_other_route_needs_a_login(broker):
    logins = {"session/methods", "session/authorization", "session-by-code"}
    routes = [(method, path) for method, path in documented_routes() if path not in logins]

    assert len(routes) > 25
    for method, path in routes:
        assert broker.try_call(method, path, headers=NO_LOGIN).status == 401


@pytest.mark.parametrize(
    "login",
    [basic("admin", "admin"), basic("admin", ""), basic("x", PASSWORD), "Basic !", "Bearer x"],
)
def test_wrong_login_is_refused_also_after_a_right_one(broker, login):
    broker.call("GET", "broker")

    answer = broker.request("GET", "broker", headers={"Authorization": login})

    assert answer.status == 401
    assert answer.headers["WWW-Authenticate"].startswith("Basic")


def test_token_works_until_it_is_revoked(broker):
    bearer = {"Authorization": "Bearer " + broker.call("POST", "session").token}

    assert broker.call("GET", "session", headers=bearer).user == "admin"
    assert broker.try_call("POST", "session", headers=bearer).status == 401
    broker.call("DELETE", "session", headers=bearer)
    assert broker.try_call("GET", "session", headers=bearer).status == 401


@pytest.mark.parametrize(
    "headers",
    [{"Origin": "http://other.example"}, {"Origin": "null"}, {"Sec-Fetch-Site": "same-site"}],
)
def test_another_sites_page_is_refused(broker, headers):
    broker.send("orders", "a")

    assert broker.try_call("POST", "queues/orders/purge", headers=headers).status == 403
    assert broker.call("GET", "queues/orders", headers={"Origin": broker.url}).depth == 1


def test_destination_has_the_documented_shape(broker):
    created = broker.request("PUT", "queues/orders")
    broker.send("orders", "four")

    shown = broker.show("orders")

    assert (created.status, broker.request("PUT", "queues/orders").status) == (201, 200)
    assert created.json.oldest_age_ms is None
    assert shown.oldest_age_ms >= 0
    expected = {"type": "queue", "name": "orders", "state": "running", "depth": 1, "bytes": 4}
    assert shown.items() >= expected.items()


def test_destinations_are_searched_sorted_and_paged(broker):
    for name, depth in [("b-Orders", 3), ("a-orders", 1), ("c-orders", 2), ("other", 9)]:
        broker.send(name, *"x" * depth)
    broker.create(topic("orders"))

    def names(**query):
        return [destination.name for destination in broker.items("destinations", limit=2, **query)]

    assert names() == ["a-orders", "b-Orders", "c-orders", "orders", "other"]
    assert names(type="topic") == ["orders"]
    assert names(type="queue", q="ORDERS", sort="-depth") == ["b-Orders", "c-orders", "a-orders"]


def test_message_keeps_what_was_sent(broker):
    sent = {"body": "注文\0", "priority": 7, "persistent": True, "correlation_id": "c-1"}
    sent["properties"] = {"region": "east", "attempt": 2, "big": 2**62, "ratio": 0.1, "ok": True}
    answer = broker.request("POST", "queues/orders/messages", sent)
    [sent_id] = answer.json.ids

    broker.crash()

    shown = broker.call("GET", f"queues/orders/messages/{sent_id}")
    assert answer.status == 201
    assert shown.items() >= sent.items()
    assert (shown.id, shown.state, shown.kind, shown.history) == (sent_id, "ready", "normal", [])
    assert re.fullmatch(r"\d{4}-\d\d-\d\dT[\d:.]+Z", shown.arrived_at)


def test_binary_body_goes_in_and_out_whole_and_is_never_a_page(broker):
    body = b"<script>\xff\0" * 20_000
    message = {"body_base64": base64.b64encode(body).decode(), "content_type": "text/html"}
    [sent_id] = broker.call("POST", "queues/orders/messages", message).ids

    answer = broker.request("GET", f"queues/orders/messages/{sent_id}/body")

    assert (answer.raw, answer.headers["Content-Type"]) == (body, "application/octet-stream")
    assert broker.messages("orders")[0].body_truncated
    assert (
        base64.b64decode(broker.call("GET", f"queues/orders/messages/{sent_id}").body_base64)
        == body
    )


def test_ids_are_never_reused(broker):
    ids = broker.send("orders", "a")
    for interrupt in (broker.crash, broker.restart, broker.crash):
        broker.purge("orders")
        interrupt()
        ids += broker.send("orders", "a", persistent=False)

    assert len(set(ids)) == 4


def test_subscriptions_are_created_listed_and_deleted(broker):
    destination = subscription("news", "app:a/b")
    broker.create(destination, selector="n > 1")
    consumer = broker.connect(headers={"client-id": "app"})
    consumer.subscribe("/topic/news", durable="a/b", selector="n > 1")

    [listed] = broker.items("topics/news/subscriptions")

    assert (listed.id, listed.client_id, listed.consumers) == ("app:a/b", "app", 1)
    assert broker.try_delete(destination).code == "busy"
    broker.delete(destination, force="true")
    assert not broker.exists(destination)


def test_json_as_people_save_it_gives_the_same_result(broker):
    broker.call("POST", "queues/orders/messages", b'\xef\xbb\xbf\r\n{\r\n"body": "a"\r\n}\r\n\r\n')

    assert broker.bodies("orders") == ["a"]


@pytest.mark.parametrize(
    ("route", "body", "status", "cause"),
    [
        ("POST q/messages", b'{"body": "a",}', 400, "at column 14"),
        ("POST q/messages", b'{"body": "a", "body": "b"}', 400, "duplicate"),
        ("POST q/messages", '{"body": "a"}'.encode("utf-16"), 400, "UTF-16"),
        ("POST q/messages", b"[" * 100_000, 400, "deeper than 16"),
        ("POST q/messages", {"body": "a", "priorty": 1}, 400, 'no field "priorty"'),
        ("POST q/messages", {}, 400, "body or body_base64"),
        ("POST q/messages", {"body": {}}, 400, "must be a string"),
        ("POST q/messages", {"body_base64": "!"}, 400, "not base64"),
        ("POST q/messages", {"body": "a", "priority": 10}, 400, "from 0 to 9"),
        ("POST q/messages", {"body": "a", "deliver_at": "01/02/2030"}, 400, "year first"),
        ("POST q/messages", {"body": "a", "properties": {"k": []}}, 400, "properties.k"),
        ("POST q/messages", [{"body": "a"}, {"body": 1}], 400, "index 1"),
        ("POST q/messages", [{"body": ""}] * 10_001, 413, "limit is 10000"),
        ("POST q/messages", {"body": "", "properties": {"k": "x" * 70_000}}, 413, "65536"),
        ("POST q/pause", {"scope": "everyone"}, 400, "all, producers or consumers"),
        ("POST q/pause", {"reason": "x" * 2**20}, 413, "1048576"),
        ("POST q/purge", {"selector": "a = 1"}, 400, 'no field "selector"'),
        ("POST q/purge", {"filter": {"selecter": "a"}}, 400, "filter.selecter"),
        ("POST q/purge", {"filter": {"selector": "a ="}}, 400, "4"),
        ("POST q/purge", {"filter": {"selector": "a" * 20_000}}, 400, "16384"),
        ("POST q/purge", {"dry_run": "yes"}, 400, "true or false"),
        ("POST q/purge?dry_run=true", {}, 400, 'no parameter "dry_run"'),
        ("POST q/purge", [], 400, "JSON object"),
        ("POST q/move", {}, 400, "to is missing"),
        ("POST q/reprioritize", {}, 400, "priority is missing"),
        ("PATCH q", {"max_mesages": 1}, 400, 'did you mean "max_messages"'),
        ("PATCH q", {"max_messages": 0}, 400, "from 1 to"),
        ("GET q/messages?limit=1001", None, 400, "from 1 to 1000"),
        ("GET q/messages?cursor=x", None, 400, "cursor"),
        ("GET q/messages/999", None, 404, "consumed or moved"),
        ("GET q/purge", None, 405, "POST"),
        ("GET q/a/b", None, 404, "%2F"),
        ("GET 100%", None, 400, "%25"),
        ("GET typo", None, 404, 'no queue "typo"'),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_bad_request_gets_its_4xx_with_the_cause_and_loses_nothing(
    broker, route, body, status, cause
):
    broker.send("q", "kept")
    method, path = route.split()

    refusal = broker.try_call(method, f"queues/{path}", body)

    assert refusal.status == status
    assert cause in refusal.detail
    assert broker.bodies("q") == ["kept"]


def test_declared_size_past_the_limit_is_refused_before_the_body_comes(broker):
    with socket.create_connection(("127.0.0.1", broker.http_port)) as client:
        client.sendall(
            f"POST /api/v1/queues/q/messages HTTP/1.1\r\nHost: x\r\nContent-Length: {2**31}\r\n"
            f"Authorization: {basic('admin', PASSWORD)}\r\n\r\n".encode()
        )

        answer = client.makefile("rb").read()

    assert json.loads(answer.split(b"\r\n\r\n")[1])["status"] == 413


def test_console_is_served_under_a_strict_policy(broker):
    page = broker.request("GET", "/", headers=NO_LOGIN)

    assert page.headers["Content-Type"].startswith("text/html")
    assert "default-src 'self'" in page.headers["Content-Security-Policy"]
    assert broker.request("GET", "/../../etc/passwd").status == 404


def test_a_whole_number_may_be_spelled_with_a_point(broker):
    broker.send("q", "a", priority=5.0)

    assert broker.messages("q")[0].priority == 5
    assert "whole number" in broker.try_send("q", "a", priority=5.5).detail


def test_every_list_takes_a_limit_and_a_cursor(broker):
    for path, methods in broker.call("GET", "openapi.json").paths.items():
        names = {each.name for each in methods.get("get", {}).get("parameters", [])}
        assert "format" not in names or {"limit", "cursor"} <= names, path

    assert broker.items("settings", limit=7) == broker.call("GET", "settings")["items"]
