"""TLS for messaging and HTTPS: the generated certificate, reloads, client certificates, faults."""

import os
import signal
import socket
import ssl
import subprocess

import pytest
import stomp

from support.broker import WITH_TLS, Broker, penstock
from support.certificates import Certificate, client_context, openssl
from support.rest import PASSWORD, grant
from support.waiting import until


@pytest.fixture
def broker(start_broker):
    return start_broker(*WITH_TLS)


@pytest.fixture
def authority(tmp_path):
    return Certificate(tmp_path, "authority")


def trusting(broker):
    return client_context(broker.data / "ca.pem")


def shown_certificate(broker, context, host="127.0.0.1"):
    with context.wrap_socket(
        socket.create_connection(("127.0.0.1", broker.tls_port)), server_hostname=host
    ) as line:
        return line.getpeercert()


def shown_name(broker, authority):
    return shown_certificate(broker, client_context(authority.path))["subject"][0][0][1]


def test_stomp_py_and_curl_need_only_the_generated_authority(broker):
    address = [("localhost", broker.tls_port)]
    client = stomp.Connection12(address)
    client.set_ssl(address, ca_certs=broker.data / "ca.pem")
    client.connect("admin", PASSWORD, wait=True)
    client.send("/queue/orders", "over TLS")
    client.disconnect(receipt="done")
    curl = ["curl", "-sf", "--cacert", broker.data / "ca.pem", "-u", f"admin:{PASSWORD}"]

    url = f"{broker.https_url}/api/v1/queues/orders/messages"
    until(lambda: b"over TLS" in subprocess.run([*curl, url], capture_output=True).stdout)
    assert broker.cli("certificate", "authority") == (broker.data / "ca.pem").read_text()
    assert {file.stat().st_mode & 0o077 for file in broker.data.glob("*.pem")} == {0}


def test_large_and_pipelined_traffic_arrives_whole(broker):
    producer, consumer = (broker.connect(tls=trusting(broker)) for _ in range(2))
    secure = broker.over_https(trusting(broker))
    bodies = [os.urandom(size).hex() for size in [1, 8191, 8192, 65536, 3_000_000, *[70] * 2000]]

    producer.send("orders", *bodies)
    secure.import_lines("copy", secure.export("orders"))
    consumer.subscribe("copy", ack="auto")

    assert [frame.text for frame in consumer.take(len(bodies))] == bodies


def test_frames_that_tls_has_buffered_are_not_left_waiting(broker):
    """All of it comes in one write, with the login, which has the broker stop reading a while."""
    client = broker.open_socket(trusting(broker))
    login = client.encode("CONNECT", {"login": "admin", "passcode": PASSWORD})
    send = client.encode("SEND", {"destination": "/queue/a"}, b"x" * 1000)

    client.socket.sendall(login + send * 300 + client.encode("DISCONNECT", {"receipt": "end"}))
    client.await_receipt("end")

    assert broker.show("a").depth == 300


def test_only_tls_12_and_later_are_spoken(broker):
    def speaks(version):
        words = [
            "s_client",
            "-connect",
            f"127.0.0.1:{broker.tls_port}",
            "-cipher",
            "ALL:@SECLEVEL=0",
        ]
        return (
            subprocess.run(["openssl", *words, version], input=b"", capture_output=True).returncode
            == 0
        )

    assert list(map(speaks, ["-tls1", "-tls1_1", "-tls1_2", "-tls1_3"])) == [
        False,
        False,
        True,
        True,
    ]
    assert "unsupported protocol" in broker.log()


def test_the_authority_outlasts_restarts_and_new_names(broker):
    context = trusting(broker)
    first = shown_certificate(broker, context)
    broker.restart()
    assert shown_certificate(broker, context) == first

    broker.cli("config", "set", "node.aliases=mq.example.com, *.mq.example.com, 203.0.113.7")

    for host in ["mq.example.com", "a.mq.example.com", "203.0.113.7", socket.gethostname()]:
        assert shown_certificate(broker, context, host) != first


def test_the_generated_certificate_is_renewed_before_it_ends(broker):
    context, issued, key = (
        trusting(broker),
        broker.data / "certificate.pem",
        broker.data / "ca-key.pem",
    )
    broker.stop()
    request = openssl(
        "x509", "-in", issued, "-x509toreq", "-key", issued, "-copy_extensions", "copy"
    )
    brief = openssl(
        "x509", "-req", "-CA", key, "-days", 10, "-copy_extensions", "copy", stdin=request
    )
    issued.write_bytes(openssl("pkey", "-in", issued) + brief)

    broker.start()

    assert shown_certificate(broker, context)
    assert openssl("x509", "-in", issued, "-checkend", 300 * 86400)
    assert broker.call("GET", "broker").warnings == []


def test_a_reload_changes_the_certificate_and_drops_no_connection(start_broker, authority):
    old, new = authority.issue("old"), authority.issue("new")
    broker = start_broker(*WITH_TLS, *old.settings())
    client = broker.connect(tls=client_context(authority.path))
    new.path.replace(old.path)
    new.key.replace(old.key)

    broker.process.send_signal(signal.SIGHUP)

    until(lambda: shown_name(broker, authority) == "new")
    client.send("orders", "still here")
    assert broker.items("certificates")[0].subject == "CN=new"


def lock(certificate):
    certificate.key.write_bytes(
        openssl("pkey", "-in", certificate.key, "-aes128", "-passout", "pass:abcd")
    )


SPOILED = {
    "missing": (lambda c: c.path.unlink(), "path", "No such file"),
    "empty": (lambda c: c.path.write_text(""), "path", "has no line -----BEGIN CERTIFICATE"),
    "der": (
        lambda c: c.path.write_bytes(openssl("x509", "-in", c.path, "-outform", "der")),
        "path",
        "give a PEM file",
    ),
    "cut": (lambda c: c.path.write_text(c.path.read_text()[:300]), "path", "is damaged"),
    "no key": (
        lambda c: c.key.write_text(c.path.read_text()),
        "key",
        "has no line -----BEGIN PRIVATE KEY",
    ),
    "other key": (
        lambda c: (c.folder / "old.key").replace(c.key),
        "key",
        "not that of the first certificate",
    ),
    "locked key": (lock, "key", "passphrase"),
}


@pytest.mark.parametrize(("spoil", "file", "cause"), SPOILED.values(), ids=SPOILED)
def test_a_bad_file_is_refused_by_name_and_the_old_one_stays(
    start_broker, authority, tmp_path, spoil, file, cause
):
    broker = start_broker(*WITH_TLS, *authority.issue("old").settings())
    bad = authority.issue("bad")
    spoil(bad)

    refusals = [
        broker.cli("config", "set", *bad.settings(), status=1),
        broker.cli("config", "check", *(f"--set={each}" for each in bad.settings()), status=1),
        Broker(tmp_path / "other", *WITH_TLS, *bad.settings()).try_start(),
    ]

    assert all(str(getattr(bad, file)) in text and cause in text for text in refusals), refusals
    assert shown_name(broker, authority) == "old"


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"days": -1}, "valid only from"), ({"key": ["rsa:1024"]}, "key too small")],
)
def test_an_expired_or_weak_certificate_does_not_replace_a_good_one(
    broker, authority, options, cause
):
    assert cause in broker.cli(
        "config", "set", *authority.issue("bad", **options).settings(), status=1
    )
    assert shown_certificate(broker, trusting(broker))


@pytest.mark.parametrize(
    "resave",
    [
        lambda text: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
        lambda text: text.replace("-----BEGIN", "\ufeff-----BEGIN").encode(),
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\n\n    ").encode(),
        lambda text: text.replace("\n", "\r").encode(),
        lambda text: ("Bag Attributes\n    friendlyName: mq\n" + text.strip()).encode(),
    ],
)
def test_a_pem_file_is_read_as_people_save_it(start_broker, authority, resave):
    own = authority.issue("own")
    own.path.write_bytes(
        resave(own.path.read_text() + authority.path.read_text() + own.key.read_text())
    )

    broker = start_broker(*WITH_TLS, f"tls.certificate={own.path}")

    assert shown_name(broker, authority) == "own"
    assert [each.use for each in broker.items("certificates")] == ["broker", "chain"]


@pytest.mark.parametrize(("days", "word"), [(10, "expires"), (-1, "expired")])
def test_expiry_is_warned_of_and_does_not_stop_the_broker(start_broker, authority, days, word):
    own = authority.issue("own", days=days)
    broker = start_broker(*WITH_TLS, *own.settings())

    assert [each.code for each in broker.call("GET", "broker").warnings] == ["certificate_expiry"]
    assert all(f"{own.path} {word} at" in text for text in [broker.log(), broker.cli("status")])
    assert (
        b"\npenstock_certificate_expiry_timestamp_seconds 1"
        in broker.request("GET", "/metrics").raw
    )


def test_a_client_certificate_logs_in_as_its_user(start_broker, authority):
    broker = start_broker(*WITH_TLS, f"tls.client_ca={authority.path}")
    broker.call(
        "PUT", "users/shop", {"role": "app", "password": None, "grants": [grant("a", "send")]}
    )
    shop, nobody = (
        client_context(broker.data / "ca.pem", authority.issue(name)) for name in ["shop", "nobody"]
    )
    client = broker.connect(headers={"login": None, "passcode": None}, tls=shop)

    client.send("a", "m")
    assert client.try_send("b", "m")["code"] == "forbidden"
    assert broker.over_https(shop, None).call("GET", "session").user == "shop"
    assert broker.over_https(shop).call("GET", "session").user == "admin"
    assert "no such user" in broker.over_https(nobody, None).try_call("GET", "session").detail
    assert broker.over_https(trusting(broker), None).try_call("GET", "session").status == 401
    assert [broker.try_connect_as("shop", each)["code"] for each in ["", "any"]] == [
        "unauthorized"
    ] * 2


def test_an_untrusted_or_missing_client_certificate_is_turned_away(
    start_broker, authority, tmp_path
):
    broker = start_broker(
        *WITH_TLS, f"tls.client_ca={authority.path}", "tls.require_client_certificate=true"
    )
    forged = Certificate(tmp_path, "other").issue("admin")

    for own, cause in [
        (forged, "unable to get local issuer"),
        (None, "did not return a certificate"),
    ]:
        with pytest.raises((OSError, EOFError)):
            broker.connect(tls=client_context(broker.data / "ca.pem", own))
        until(lambda cause=cause: cause in broker.log())


def test_https_has_a_secure_cookie_and_the_peers_real_address(broker):
    secure = broker.over_https(trusting(broker))

    cookie = secure.request("POST", "session", headers={"X-Penstock-Console": "1"}).headers[
        "Set-Cookie"
    ]
    secure.create("a")

    assert cookie.startswith("__Secure-") and cookie.endswith("; Secure")
    assert broker.items("audit")[0]["from"].startswith("127.0.0.1:")
    assert broker.over_https(trusting(broker), None).try_call("GET", "broker").status == 401


def test_the_command_line_verifies_the_broker_over_https(broker, tmp_path):
    login = {"PENSTOCK_URL": broker.https_url, "PENSTOCK_PASSWORD": PASSWORD}
    trust = {"PENSTOCK_CA": str(broker.data / "ca.pem")}

    assert "PENSTOCK_CA" in broker.cli("status", status=3, **login)
    assert "running" in broker.cli("status", **login, **trust)
    broker.cli("store", "backup", tmp_path / "copy", **login, **trust)
    assert "is sound" in penstock(tmp_path, "store", "check", tmp_path / "copy").stdout
    broker.cli("broker", "stop", **login, **trust)
    assert broker.process.wait(10) == 0


def test_the_command_line_refuses_a_certificate_for_another_host(start_broker, authority):
    broker = start_broker(*WITH_TLS, *authority.issue("own", hosts="DNS:elsewhere").settings())

    refusal = broker.cli(
        "status", "--url", broker.https_url, PENSTOCK_CA=str(authority.path), status=3
    )

    assert "mismatch" in refusal


def test_a_client_on_the_wrong_kind_of_port_is_told_or_logged(broker):
    with socket.create_connection(("127.0.0.1", broker.https_port)) as line:
        line.sendall(b"GET / HTTP/1.0\r\n\r\n")
        assert b"use https://" in line.recv(1000)
    broker.port, broker.tls_port = broker.tls_port, broker.port
    for tls, advice in [(None, "as with ssl://"), (trusting(broker), "listen.messaging_tls")]:
        with pytest.raises((OSError, EOFError, ssl.SSLError)):
            broker.connect(tls=tls)
        until(lambda advice=advice: advice in broker.log())


@pytest.mark.only_on("sqlite", "postgresql")
def test_a_factory_carries_the_tls_address_unless_told_otherwise(start_broker, broker):
    def url(**attributes):
        return broker.call("PUT", "factories/f", attributes).url

    assert f"(ssl://127.0.0.1:{broker.tls_port})" in url()
    assert f"(ssl://127.0.0.1:{broker.tls_port})" in url(tls=True)
    assert f"(tcp://127.0.0.1:{broker.port})" in url(tls=False)
    assert "(tcp://other:1)" in url(addresses="other:1")
    assert (
        "listen.messaging_tls"
        in start_broker().try_call("PUT", "factories/f", {"tls": True}).detail
    )
