"""Certificates as an organisation's own authority issues them: intermediates and long subjects."""

import subprocess

import pytest

from support.broker import WITH_TLS
from support.certificates import Certificate, client_context
from support.rest import PASSWORD
from support.waiting import until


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
