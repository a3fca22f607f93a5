"""The recipes of docs/proxy.md, on real nginx and HAProxy."""

import contextlib
import json

import pytest

from support.rest import PASSWORD
from support.reverse_proxy import CLIENT, Haproxy, Nginx, recipe_settings
from support.websocket import CONNECT, frame, upgrade

FRAGILE_NAMES = ["a/b", "a//b", "/a", "a/../b", "50%", "a%2Fb", "a\\b", "..", "a?b#c;d +e"]


@pytest.fixture
def broker(start_broker):
    return start_broker(*recipe_settings())


@pytest.fixture(params=[Nginx, Haproxy])
def proxy(request, broker, tmp_path):
    with request.param(tmp_path / "proxy", broker.http_port, broker.port) as started:
        yield started


def command_line(broker, proxy):
    login = {"PENSTOCK_PASSWORD": PASSWORD, "PENSTOCK_CA": str(proxy.authority.path)}
    return lambda *words: broker.cli("--url", proxy.url, *words, **login)


def test_the_broker_sees_the_client_whatever_headers_that_adds(broker, proxy):
    claims = {
        "X-Forwarded-For": '192.0.2.1, "',
        "X-Forwarded-Proto": "http",
        "X-Forwarded-Host": "other.example",
        "X-Forwarded-Port": "1",
        "X-Forwarded-Prefix": "/other",
        "Forwarded": "for=192.0.2.2;proto=http;host=other.example",
    }

    seen = proxy.rest().call("GET", "request", headers=claims)
    proxy.rest().call("PUT", "queues/a%2Fb", headers=claims)
    login = proxy.rest().request("POST", "session", headers={"X-Penstock-Console": "1"})

    assert seen == {
        "address": CLIENT,
        "scheme": "https",
        "host": f"127.0.0.1:{proxy.https_port}",
        "base_path": "/mq",
        "proxies": ["127.0.0.1"],
        "untrusted_proxy": False,
    }
    assert [entry["from"] for entry in broker.items("audit", subject="a/b")] == [CLIENT]
    assert {"Secure", "Path=/mq/api/v1"} <= set(login.headers["Set-Cookie"].split("; "))
    assert proxy.rest().call("GET", "openapi.json").servers == [{"url": "/mq"}]


def test_messaging_clients_keep_their_addresses(broker, proxy):
    with proxy.dial("127.0.0.8") as stomp, proxy.dial("127.0.0.9") as page:
        stomp.sendall(CONNECT)
        page.sendall(upgrade())
        assert page.recv(4096).startswith(b"HTTP/1.1 101")
        page.sendall(frame(1, CONNECT))

        assert b"CONNECTED" in stomp.recv(4096)
        with contextlib.closing(page.makefile("rb")) as stream:
            assert b"CONNECTED" in stream.readline()
        assert {connection.peer for connection in broker.items("connections")} == {
            "{}:{}".format(*client.getsockname()) for client in (stomp, page)
        }
    assert "PROXY" not in broker.log()


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Nginx, Haproxy])
def test_the_largest_access_tokens_pass(kind, start_broker, provider, tmp_path):
    broker = start_broker(*recipe_settings(), *provider.settings())
    token = provider.mint(padding="x" * 17_500)
    assert len(token) > 23 * 1024

    with kind(tmp_path / "proxy", broker.http_port, broker.port) as proxy:
        bearer = {"Authorization": f"Bearer {token}"}
        assert proxy.rest().call("GET", "session", headers=bearer).user == "ann"


def test_the_command_line_streams_large_files(broker, proxy, tmp_path):
    penstock = command_line(broker, proxy)
    bodies = [letter * 900_000 for letter in "abc"]
    (tmp_path / "in").write_text("".join(json.dumps({"body": body}) + "\n" for body in bodies))

    penstock("queue", "create", "q")
    penstock("message", "import", "q", tmp_path / "in")
    exported = penstock("message", "export", "q")

    assert [json.loads(line)["body"] for line in exported.splitlines()] == bodies


def test_names_survive_a_proxy_that_decodes_and_tidies_paths(start_broker, tmp_path):
    broker = start_broker()
    with Nginx(tmp_path / "proxy", broker.http_port, broker.port, strips=True) as proxy:
        penstock = command_line(broker, proxy)

        for name in FRAGILE_NAMES:
            penstock("queue", "create", name)
            proxy.rest().call("POST", "queues/_/messages", [{"body": name}], name=name)
        penstock("policy", "create", "a/b", "max_redeliveries=1")
        refusal = proxy.rest().try_call("GET", "queues/a%2Fb")

    for name in FRAGILE_NAMES:
        assert [it.body for it in broker.items("queues/_/messages", name=name)] == [name]
    assert broker.request("GET", "policies/a%2Fb").status == 200
    assert "?name=NAME" in refusal.detail
