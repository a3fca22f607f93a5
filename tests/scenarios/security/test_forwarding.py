"""What the broker believes of a proxy's headers, and the paths that it gives out behind one."""

from urllib.parse import urljoin

import pytest

from support.broker import WITH_TLS
from support.certificates import Certificate, client_context
from support.reverse_proxy import rest_client

TRUSTED = "http.trusted_proxies=127.0.0.1, 10.0.0.0/9 fd00::/8, ::ffff:172.16.0.0/108"
CONSOLE = {"X-Penstock-Console": "1"}


def forwarded(**values):
    return {f"X-Forwarded-{name.title()}": value for name, value in values.items()}


def seen(client, headers):
    return client.call("GET", "request", headers=headers)


def configure(broker, key, value):
    broker.cli("config", "set", f"{key}={value}")


def test_the_client_is_the_last_address_that_is_no_trusted_proxy(start_broker):
    broker = start_broker(TRUSTED)
    cases = {
        "192.0.2.1": "192.0.2.1",
        "192.0.2.9, 192.0.2.1:4711": "192.0.2.1",
        "192.0.2.9,192.0.2.1 , 10.127.0.1,, fd12::1, 172.31.0.1": "192.0.2.1",
        "192.0.2.9, 10.128.0.1": "10.128.0.1",
        "192.0.2.9, ::ffff:192.0.2.1, ::ffff:10.0.0.1": "192.0.2.1",
        "2001:DB8:0::1": "[2001:db8::1]",
        "[2001:db8::1]:80": "[2001:db8::1]",
        "192.0.2.9, unknown, 10.0.0.1": "10.0.0.1",
        "192.0.2.9, <b>": "127.0.0.1",
        "192.0.2.9" + ", 10.0.0.1" * 16: "10.0.0.1",
    }

    found = {chain: seen(broker, {"X-Forwarded-For": chain}).address for chain in cases}
    chain = seen(broker, {"X-Forwarded-For": "192.0.2.1, 10.0.0.1", **forwarded(proto="https")})
    appended = seen(broker, {"X-Forwarded-For": "192.0.2.1", **forwarded(proto="https, http")})

    assert found == cases
    assert (chain.proxies, chain.scheme) == (["10.0.0.1", "127.0.0.1"], "https")
    assert appended.scheme == "http"


def test_forwarded_is_read_from_its_end_and_never_mixed_with_the_other_kind(start_broker):
    broker = start_broker(TRUSTED)
    real = 'For="[2001:db8::1]:_hidden";proto=https;host="mq.example:443"'
    both = {"Forwarded": real, "X-Forwarded-For": "192.0.2.9"}

    for header in [real, f'for="192.0.2.9, {real}', f"{real}, for=10.0.0.1;proto=http;host=inner"]:
        view = seen(broker, {"Forwarded": header})
        assert (view.address, view.scheme, view.host) == ("[2001:db8::1]", "https", "mq.example")
    quoted = {"Forwarded": r'for=192.0.2.1;host="a\",for=192.0.2.9;b="'}
    assert seen(broker, quoted).address == "192.0.2.1"
    assert (seen(broker, both).address, seen(broker, both).scheme) == ("192.0.2.9", "http")
    configure(broker, "http.proxy_headers", "forwarded")
    assert seen(broker, both).address == "[2001:db8::1]"
    configure(broker, "http.proxy_headers", "x-forwarded")
    assert seen(broker, {"Forwarded": real}).address == "127.0.0.1"


def test_an_untrusted_proxy_is_not_believed_and_the_operator_is_told(start_broker):
    broker = start_broker(TRUSTED)
    stranger = rest_client(broker.http_port, "127.0.0.2")
    claims = {"X-Forwarded-For": "192.0.2.1", **forwarded(proto="https", host="mq", prefix="/mq")}

    view = seen(stranger, claims)
    refusal = stranger.try_call("POST", "session", headers={**claims, "Origin": "https://mq"})

    assert (view.address, view.scheme, view.base_path) == ("127.0.0.2", "http", "")
    assert view.untrusted_proxy and not seen(stranger, {}).untrusted_proxy
    assert "if 127.0.0.2 is your proxy, add it to the setting http.trusted" in refusal.detail
    assert broker.log().count("add it to http.trusted_proxies") == 1
    configure(broker, "http.trusted_proxies", "127.0.0.0/30")
    assert seen(stranger, claims).address == "192.0.2.1"


def test_wrong_passwords_delay_only_their_own_client(start_broker):
    broker = start_broker(TRUSTED)

    def status(address, client=broker):
        return client.request("GET", "session", headers={"X-Forwarded-For": address}).status

    guesses = (status("2001:db8::1", broker.as_user("admin", f"guess {n}")) for n in range(50))

    assert 429 in guesses
    assert status("2001:db8::2") == 200
    assert "A login from [2001:db8::1] was refused" in broker.log()


def test_a_page_must_be_at_the_host_that_the_proxy_names(start_broker):
    broker = start_broker(TRUSTED)

    def status(origin, **values):
        headers = {"Origin": origin, **forwarded(**values)}
        return broker.request("POST", "session", headers=headers).status

    assert status("https://mq.example", proto="https", host="mq.example", port="443") < 300
    assert status("https://mq.example", proto="https", host="mq.example", port="80") < 300
    assert status("https://mq.example:8443", proto="https", host="mq.example", port="8443") < 300
    assert status("https://other.example", proto="https", host="mq.example") == 403
    assert status("http://mq.example", proto="https", host="mq.example") == 403
    assert status("http://mq.example", proto="http", host="mq.example") == 403
    configure(broker, "node.aliases", "mq.example")
    assert status("http://mq.example", proto="http", host="mq.example") < 300


def test_a_proxys_certificate_does_not_log_its_clients_in(start_broker, tmp_path):
    authority = Certificate(tmp_path, "authority")
    own = authority.issue("broker").settings()
    broker = start_broker(TRUSTED, *WITH_TLS, *own, f"tls.client_ca={authority.path}")
    proxy = broker.over_https(client_context(authority.path, authority.issue("admin")), None)

    assert proxy.session_status() == 200
    assert proxy.request("GET", "session", headers={"X-Forwarded-For": "192.0.2.1"}).status == 401


def test_the_audit_trail_has_the_client_on_whichever_node_does_the_work(start_broker):
    broker = start_broker(TRUSTED)
    names = [f"q{number}" for number in range(8)]

    for name in names:
        broker.call("PUT", f"queues/{name}", headers={"X-Forwarded-For": "192.0.2.1"})

    for name in names:
        assert [entry["from"] for entry in broker.items("audit", subject=name)] == ["192.0.2.1"]


@pytest.mark.parametrize(
    ("sent", "headers", "public"),
    [
        ("", {}, ""),
        ("/a/mq", {}, "/a/mq"),
        ("/a/mq", forwarded(prefix="/a/mq"), "/a/mq"),
        ("/a/mq", forwarded(prefix="/outer/"), "/outer/a/mq"),
        ("", forwarded(prefix="/removed"), "/removed"),
        ("", forwarded(proto="https"), "/unannounced"),
        ("", forwarded(prefix="//other.example"), "/unannounced"),
    ],
)
def test_references_lead_back_through_the_proxy(start_broker, sent, headers, public):
    broker = start_broker(TRUSTED, "http.base_path=a/mq/")
    client = rest_client(broker.http_port, "127.0.0.1", sent)
    root = f"https://mq.example{public}"
    broker.send("q", "a", "b", "c")
    broker.create("to")
    broker.pause("q", "to")
    move = {"to": {"type": "queue", "name": "to"}, "rate": 1}

    job = client.request("POST", "queues/q/move", move, headers, wait=0)
    [server] = client.call("GET", "openapi.json", headers=headers).servers
    cookie = client.request("POST", "session", headers=headers | CONSOLE).headers["Set-Cookie"]

    location = urljoin(f"{root}/api/v1/queues/q/move", job.headers["Location"])
    assert location == f"{root}/api/v1/jobs/{job.json.id}"
    assert urljoin(f"{root}/api/v1/openapi.json", server.url).rstrip("/") == root
    paths = [part for part in cookie.split("; ") if part.startswith("Path=")]
    assert paths == ([] if public in ("", "/unannounced") else [f"Path={public}/api/v1"])


def test_a_base_path_hides_nothing_at_the_root(broker):
    everything = ["/", "/lib/api.js", "/metrics", "/admin/xml/queues.jsp", "/api/v1/broker"]

    for base in ["/mq", "/admin", "/api", "/lib"]:
        configure(broker, "http.base_path", base)
        for path in everything + [base + path for path in everything]:
            assert broker.request("GET", path).status == 200, (base, path)
        assert broker.request("GET", base).headers["Location"] == f"{base}/"
    assert "http.base_path" in broker.try_call("GET", "/library/").detail
    broker.cli("--url", f"{broker.url}/lib/api/v1/", "status", PENSTOCK_PASSWORD=broker.password)


def test_wrong_settings_are_refused_with_the_remedy(broker):
    wrong = {
        "http.trusted_proxies": ["localhost", "10.0.0.1:80", "10.0.0.0/33", "::/129", "10.1/16"],
        "http.base_path": ["https://host/mq", "/a//b", "/a/..", "/a;b", "/api/v1", "a" * 255],
    }

    for key, values in wrong.items():
        for value in values:
            detail = broker.try_call("PATCH", "settings", {key: value}).detail
            assert detail.startswith(key) and ("write it like" in detail or "choose" in detail)
