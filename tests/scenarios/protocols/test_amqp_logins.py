"""SASL, TLS and rights over AMQP."""

import hashlib
import hmac
import select
from base64 import b64decode, b64encode

import pytest
from proton import symbol

from support import amqp
from support.amqp import refused
from support.broker import WITH_TLS
from support.certificates import Certificate, client_context
from support.rest import PASSWORD, grant

OK, WRONG, TRY_LATER = 0, 1, 4


def offered(broker):
    return list(broker.raw_amqp(amqp.SASL_HEADER).read()[1][0].elements)


def scram(broker, user, password):
    """Gives the salt, the outcome's code, and whether the broker proved that it has the key."""
    first = f"n={user},r=nonce".encode()
    raw = broker.raw_amqp(
        amqp.SASL_HEADER, amqp.frame(amqp.SASL_INIT, symbol("SCRAM-SHA-256"), b"n,," + first)
    )
    challenge = raw.read_until(amqp.SASL_CHALLENGE)[1][0]
    nonce, salt, rounds = challenge.split(b",")
    salted = hashlib.pbkdf2_hmac("sha256", password.encode(), b64decode(salt[2:]), int(rounds[2:]))
    client_key, server_key = (
        hmac.digest(salted, name, "sha256") for name in [b"Client Key", b"Server Key"]
    )
    transcript = b",".join([first, challenge, b"c=biws", nonce])
    signature = hmac.digest(hashlib.sha256(client_key).digest(), transcript, "sha256")
    proof = bytes(a ^ b for a, b in zip(client_key, signature, strict=True))
    raw.write(amqp.frame(amqp.SASL_RESPONSE, b"c=biws," + nonce + b",p=" + b64encode(proof)))
    code, *more = raw.read_until(amqp.SASL_OUTCOME)[1]
    return salt, code, more == [b"v=" + b64encode(hmac.digest(server_key, transcript, "sha256"))]


def test_plain_checks_the_password(broker):
    for user, password in [("admin", "wrong"), ("nobody", PASSWORD)]:
        assert refused(broker.amqp, user=user, password=password).name == "amqp:unauthorized-access"


def test_after_a_wrong_login_the_client_may_close_first_but_cannot_log_in(broker):
    other = broker.amqp()
    wrong = amqp.frame(amqp.SASL_INIT, symbol("PLAIN"), b"\0admin\0wrong")
    raw = broker.raw_amqp(amqp.SASL_HEADER, wrong)
    assert raw.read_until(amqp.SASL_OUTCOME)[1][0] == WRONG

    raw.write(amqp.opening())
    other.round_trip()

    assert select.select([raw.socket], [], [], 0)[0] == []
    with pytest.raises(EOFError):
        raw.read_until(amqp.BEGIN)


def test_plain_cannot_act_for_another_user(broker):
    def outcome(identity):
        message = f"{identity}\0admin\0{PASSWORD}".encode()
        init = amqp.frame(amqp.SASL_INIT, symbol("PLAIN"), message)
        return broker.raw_amqp(amqp.SASL_HEADER, init).read_until(amqp.SASL_OUTCOME)[1][0]

    assert (outcome("admin"), outcome("other")) == (OK, WRONG)


def test_scram_proves_the_password_both_ways(broker):
    broker.add_user("a,b=c", "app")

    assert scram(broker, "a=2Cb=3Dc", PASSWORD)[1:] == (OK, True)
    assert scram(broker, "admin", "wrong")[1:] == (WRONG, False)
    assert [entry.user for entry in broker.items("audit", action="login_failed")] == ["admin"]


def test_scram_gives_an_unknown_user_a_steady_salt_and_slows_down_guessing(broker):
    salts, codes, _ = zip(*(scram(broker, "nobody", "guess") for _ in range(12)), strict=True)

    assert len(set(salts)) == 1
    assert scram(broker, "other", "guess")[0] != salts[0]
    assert (codes[0], codes[-1]) == (WRONG, TRY_LATER)


@pytest.mark.parametrize(
    ("settings", "mechanisms"),
    [
        ([], ["SCRAM-SHA-256", "PLAIN"]),
        (["amqp.scram=never", "auth.anonymous=true"], ["PLAIN", "ANONYMOUS"]),
        (["auth.source=local,pam"], ["PLAIN"]),
        (["auth.password_iterations=65537"], ["PLAIN"]),
        (["auth.password_iterations=65537", "amqp.scram=always"], ["SCRAM-SHA-256", "PLAIN"]),
    ],
)
def test_only_mechanisms_that_can_succeed_are_offered(start_broker, settings, mechanisms):
    assert offered(start_broker(*settings)) == mechanisms


@pytest.mark.parametrize("mechanisms", ["ANONYMOUS", None])
def test_without_a_login_a_client_comes_in_only_where_that_is_allowed(start_broker, mechanisms):
    start_broker("auth.anonymous=true").amqp(user=None, mechanisms=mechanisms).send("q", "a")

    assert (
        refused(start_broker().amqp, user=None, mechanisms=mechanisms).name
        == "amqp:unauthorized-access"
    )


def test_over_tls_a_certificate_logs_in_by_external(start_broker, tmp_path):
    authority = Certificate(tmp_path, "authority")
    broker = start_broker(
        *WITH_TLS, *authority.issue("broker").settings(), f"tls.client_ca={authority.path}"
    )
    broker.call("PUT", "users/shop", {"role": "app", "password": None})
    client = broker.amqp(
        user=None,
        mechanisms="EXTERNAL",
        tls=client_context(authority.path, authority.issue("shop")),
    )
    client.send("q", "x" * 100_000)

    assert [each.user for each in broker.items("connections")] == ["shop"]
    refused(broker.amqp, user=None, mechanisms="EXTERNAL", tls=client_context(authority.path))


def test_grants_hold_for_links_and_for_the_relay(broker):
    broker.add_user("shop", "app", grant("orders", "send"))
    client = broker.amqp(user="shop")
    client.send("orders", "a")
    elsewhere = amqp.Message("b", address="secrets")

    for refusal in [
        refused(client.sender, "secrets"),
        refused(client.receiver, "orders"),
        refused(client.receiver, "orders", copy=True),
        refused(client.send, client.sender(None), elsewhere),
    ]:
        assert refusal.name == "amqp:unauthorized-access"
    broker.call("DELETE", "users/shop")
    assert client.refusal().name == "amqp:unauthorized-access"
