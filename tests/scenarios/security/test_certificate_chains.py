"""Certificates as an organisation's own authority issues them: chains, subjects and revocation."""

import subprocess

import pytest

from support.broker import WITH_TLS
from support.certificates import Certificate, client_context
from support.rest import PASSWORD
from support.waiting import until

NO_LOGIN = {"login": None, "passcode": None}


@pytest.fixture
def root(tmp_path):
    return Certificate(tmp_path, "root")


@pytest.fixture
def anchor(tmp_path):
    return tmp_path / "anchor.pem"


@pytest.fixture
def chained(start_broker, root, anchor):
    """A broker whose certificate comes with an intermediate, and without the root."""
    intermediate = root.issue("intermediate", is_authority=True)
    own = intermediate.issue("own")
    own.path.write_text(own.path.read_text() + intermediate.path.read_text())
    broker = start_broker(*WITH_TLS, *own.settings())
    anchor.write_text(broker.cli("certificate", "authority"))
    return broker


def test_the_command_line_and_curl_accept_an_intermediate_as_the_anchor(chained, root, anchor):
    login = {"PENSTOCK_URL": chained.https_url, "PENSTOCK_PASSWORD": PASSWORD}
    sibling = root.issue("sibling", is_authority=True)
    curl = ["curl", "-sf", "--cacert", anchor, "-u", f"admin:{PASSWORD}"]

    for trusted in [anchor, root.path]:
        assert "running" in chained.cli("status", **login, PENSTOCK_CA=str(trusted))
    assert "not trusted" in chained.cli("status", status=3, **login, PENSTOCK_CA=str(sibling.path))
    assert b"admin" in subprocess.check_output([*curl, f"{chained.https_url}/api/v1/session"])


def test_a_bridge_accepts_an_intermediate_as_the_anchor(broker, chained, anchor):
    chained.send("far", "over TLS")
    path = {"direction": "pull", "remote": "far", "local": "near"}
    login = {"user": "admin", "password": PASSWORD, "ca_file": str(anchor)}

    broker.call(
        "PUT", "bridges/b", {"url": f"amqps://127.0.0.1:{chained.tls_port}", **path, **login}
    )

    until(lambda: broker.exists("near") and broker.bodies("near") == ["over TLS"])


def test_the_most_specific_common_name_is_the_user(start_broker, root):
    broker = start_broker(*WITH_TLS, f"tls.client_ca={root.path}")
    for user in ["ann", "Users"]:
        broker.call("PUT", f"users/{user}", {"role": "viewer", "password": None})
    expected = {
        "/DC=com/DC=example/CN=Users/CN=admin": "admin",
        "/DC=com/DC=example/CN=admin/CN=ann/emailAddress=ann@example.com": "ann",
        "/CN=Users/CN=ann": "ann",
        "/CN=ann/CN=admin/DC=example/DC=com": "ann",
        "/DC=com/CN=ann+CN=admin": 401,
        "/DC=com/CN=ann/CN=admin/O=Example": 401,
    }

    def user_of(subject):
        context = client_context(broker.data / "ca.pem", root.issue("client", subject=subject))
        answer = broker.over_https(context, None).request("GET", "session")
        return answer.json.get("user", answer.status)

    assert {subject: user_of(subject) for subject in expected} == expected


def assert_turned_away(broker, own, cause):
    with pytest.raises((OSError, EOFError)):
        broker.connect(headers=NO_LOGIN, tls=client_context(broker.data / "ca.pem", own))
    until(lambda: cause in broker.log())


@pytest.mark.slow
@pytest.mark.parametrize("revokes_issuer", [False, True])
def test_a_reload_ends_all_that_a_revoked_certificate_opened(
    start_broker, root, tmp_path, revokes_issuer
):
    issuer, crl = root.issue("issuer", is_authority=True), tmp_path / "crl.pem"
    stolen, sound = issuer.issue("admin"), root.issue("shop")
    stolen.path.write_text(stolen.path.read_text() + issuer.path.read_text())
    crl.write_bytes(root.revocation_list() + issuer.revocation_list())
    broker = start_broker(*WITH_TLS, f"tls.client_ca={root.path}", f"tls.client_crl={crl}")
    broker.call("PUT", "users/shop", {"role": "app", "password": None})
    contexts = [client_context(broker.data / "ca.pem", own) for own in [stolen, sound]]
    thief, shop = (broker.connect(headers=NO_LOGIN, tls=context) for context in contexts)
    https = broker.over_https(contexts[0], None)
    session = broker.with_token(https.call("POST", "session").token)
    kept_alive = https.open_http()
    kept_alive.request("GET", "/api/v1/session")
    assert b"admin" in kept_alive.getresponse().read()

    if revokes_issuer:
        crl.write_bytes(root.revocation_list(issuer) + issuer.revocation_list())
    else:
        crl.write_bytes(root.revocation_list() + issuer.revocation_list(stolen))
    broker.cli("broker", "reload")

    assert thief.error()["code"] == "unauthorized"
    assert session.try_call("GET", "session").status == 401
    kept_alive.request("GET", "/api/v1/session")
    assert b"has been revoked" in kept_alive.getresponse().read()
    kept_alive.close()
    assert_turned_away(broker, stolen, "certificate revoked")
    shop.send("orders", "m")


def test_only_the_issuer_of_a_certificate_needs_a_revocation_list(start_broker, root, tmp_path):
    issuer, crl = root.issue("issuer", is_authority=True), tmp_path / "crl.pem"
    crl.write_bytes(issuer.revocation_list())
    both = tmp_path / "both.pem"
    both.write_text(root.path.read_text() + issuer.path.read_text())
    broker = start_broker(*WITH_TLS, f"tls.client_ca={both}", f"tls.client_crl={crl}")

    broker.connect(
        headers=NO_LOGIN, tls=client_context(broker.data / "ca.pem", issuer.issue("admin"))
    )
    assert_turned_away(broker, root.issue("admin"), "unable to get certificate CRL")
    assert "BEGIN X509 CRL" in broker.cli("config", "set", f"tls.client_crl={both}", status=1)
    assert "without tls.client_ca" in broker.cli("config", "set", "tls.client_ca=", status=1)
