"""No change of a user or a setting leaves the broker without an admin who can log in."""

import pytest

from support.broker import WITH_TLS
from support.certificates import Certificate, client_context
from support.rest import PASSWORD, grant

WITHOUT_PASSWORD = {"role": "admin", "password": None}
CHANGES = {
    "delete": ("DELETE", None),
    "demote": ("PATCH", {"role": "operator"}),
    "replace": ("PUT", {"role": "operator", "grants": [grant("a", "manage")]}),
    "take the password": ("PATCH", {"password": None}),
}


@pytest.mark.parametrize(("method", "body"), CHANGES.values(), ids=CHANGES)
def test_an_admin_that_cannot_log_in_does_not_count(broker, method, body):
    broker.call("PUT", "users/spare", WITHOUT_PASSWORD)
    token = broker.with_token(broker.call("POST", "tokens", {"name": "t", "owner": "spare"}).token)

    for caller in [broker, token]:
        refusal = caller.try_call(method, "users/admin", body)
        assert refusal.code == "last_admin" and 'give "spare" a password' in refusal.detail
    broker.call("PATCH", "users/spare", {"password": PASSWORD})
    broker.call(method, "users/admin", body)


def test_the_only_admin_keeps_its_password_and_takes_no_grants(broker):
    assert broker.try_call("PATCH", "users/admin", {"password": None}).code == "last_admin"
    assert broker.try_call("PATCH", "users/admin", {"grants": []}).code == "invalid"
    broker.call("PATCH", "users/admin", {"password": "another one"})


def test_an_admin_with_a_certificate_counts_once_it_has_logged_in(start_broker, tmp_path):
    authority = Certificate(tmp_path, "authority")
    broker = start_broker(*WITH_TLS, f"tls.client_ca={authority.path}")
    broker.call("PUT", "users/ann", WITHOUT_PASSWORD)
    ann = broker.over_https(client_context(broker.data / "ca.pem", authority.issue("ann")), None)

    assert broker.try_call("DELETE", "users/admin").code == "last_admin"
    ann.call("DELETE", "users/admin")
    assert ann.try_call("PATCH", "settings", {"tls.client_ca": ""}).code == "last_admin"
    assert ann.try_call("DELETE", "users/ann").code == "last_admin"
    broker.cli("config", "set", "tls.client_ca=")
