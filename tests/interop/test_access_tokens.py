"""Access tokens of a real OpenID Connect provider, over REST and as each protocol's password."""

import time

import pytest

from support import openwire as ow
from support.broker import penstock
from support.certificates import Certificate
from support.events import Events
from support.identity_provider import CLIENT_SECRET, DISCOVERY
from support.rest import grant
from support.waiting import until
from support.websocket import frame

pytestmark = pytest.mark.slow


@pytest.fixture
def start(start_broker, provider):
    return lambda *more: start_broker(*provider.settings(), *more)


def session_of(broker, token):
    return broker.with_token(token).call("GET", "session")


def refusal_of(broker, token):
    return broker.with_token(token).try_call("GET", "session")


def provider_warnings(broker):
    return [
        it.detail for it in broker.call("GET", "broker").warnings if it.code == "oidc_provider_down"
    ]


def open_wire(broker, token):
    client = broker.open_wire()
    client.write(ow.offer())
    identity = ow.nested(120, ow.string("ID:c")), ow.NULL, ow.string(token), ow.string("any")
    assert client.ask(ow.command(3, *identity, ow.NULL * 7)) is None
    return client


def test_a_large_token_logs_in_to_rest_the_command_line_and_each_protocol(start, provider):
    broker = start()
    broker.call("PUT", "groups/shop", {"role": "app", "grants": [grant("orders.>", "send")]})
    token = provider.service_token("shop", *(f"{n:036}" for n in range(430)))
    assert len(token) > 22_000

    broker.with_token(token).send("orders.a", "rest")
    broker.cli("message", "send", "orders.a", "cli", "--url", broker.url, PENSTOCK_TOKEN=token)
    broker.connect_as("", token).send("orders.a", "stomp")
    amqp = broker.amqp(user="token", password=token, mechanisms="SCRAM-SHA-256 PLAIN")
    amqp.send(amqp.sender("orders.a"), "amqp")
    open_wire(broker, token)
    websocket = broker.websocket().write(frame(1, f"CONNECT\npasscode:{token}\n\n\0".encode()))

    assert websocket.read()[1].startswith(b"CONNECTED")
    assert broker.bodies("orders.a") == ["rest", "cli", "stomp", "amqp"]
    assert [it.user for it in broker.items("connections")] == ["shop"] * 4
    assert broker.with_token(token).try_send("billing", "m").code == "forbidden"
    assert broker.with_token(token).try_call("POST", "session").code == "unauthorized"
    assert token[-40:] not in broker.all_logs() + str(broker.items("audit"))


def test_a_token_as_a_basic_password_is_still_a_token(start, provider):
    broker = start()
    ann = broker.as_user("any", provider.mint())

    assert ann.call("GET", "session").user == "ann"
    assert "cannot renew itself" in ann.try_call("POST", "session").detail
    assert broker.add_user("otto", "operator").call("POST", "session").user == "otto"


def test_each_fault_of_a_token_is_refused_by_name(start, provider):
    broker = start("oidc.audience=other, penstock, console", "oidc.refresh_ms=200")
    weak = provider.control("addKey", "rsa", {"modulusLength": 1024})
    mint, plain, now = provider.mint, {"typ": "JWT"}, time.time()
    head, claims, signature = mint().split(".")
    faults = [
        (mint(iss=provider.issuer + "/"), "from the issuer"),
        (mint(aud=["billing"]), 'for the audience "billing"'),
        (mint(aud=None), "for the audience"),
        (mint(exp=now - 1), "expired at"),
        (mint(exp=None), "does not say when"),
        (mint(nbf="soon"), "does not say when"),
        (mint(nbf=now + 300), "not valid before"),
        (mint({"alg": "none"}), 'algorithm is "none"'),
        (mint({"alg": "HS256"}), 'algorithm is "HS256"'),
        (mint({"crit": ["exp"]}), "not a plain signed JWT"),
        (mint({"kid": weak}), "No present key"),
        (mint({"alg": "PS256"})[:-200], "No present key|not a plain"),
        (f"{head}.{mint(sub='eve').split('.')[1]}.{signature}", "No present key"),
        (f"{head}.{claims}.", "No present key"),
        (mint(plain, nonce="n"), "is an ID token"),
        (mint(plain, typ="ID"), "is an ID token"),
        (mint(plain, token_use="id"), "is an ID token"),
        (mint(plain, aud="console"), "is an ID token"),
        (mint({"typ": "logout+jwt"}), "is an ID token"),
        (mint(cnf={"jkt": "k"}), "bound to a key"),
        (mint(sub="a\nb"), "no usable name"),
        (mint(groups=["chess"]), "in no group that has a role"),
        (mint(groups=None), 'no group of user "ann" in the claim "groups"'),
        (mint(groups=None, _claim_names={"groups": "src1"}), "too many groups"),
        (mint(padding="x" * 19_000), "the limit is 24576"),
        (provider.service_token("admins", opaque=True), "opaque"),
    ]

    for token, causes in faults:
        for text in refusal_of(broker, token).detail, broker.try_connect_as("x", token)["message"]:
            assert any(cause in text for cause in causes.split("|")), (causes, text)


def test_the_algorithms_and_claims_of_other_providers_are_taken(start, provider):
    curves = {"ES256": "P-256", "ES384": "P-384", "ES512": "P-521"}
    keys = {alg: provider.control("addKey", "ec", {"namedCurve": it}) for alg, it in curves.items()}
    broker = start(
        f"oidc.issuer={provider.issuer}/",
        "oidc.audience=",
        "oidc.groups_claim=roles, resource_access.mq.example.roles, https://example.com/groups",
    )
    admins, plain = ["admins"], {"typ": "JWT"}
    nested = {"mq.example": {"roles": admins}}
    kinds = [
        (plain, {"typ": "Bearer", "nonce": "n", "resource_access": nested}),  # Keycloak
        (plain, {"azpacr": "1", "roles": admins, "nbf": time.time() + 30}),  # Entra ID
        (plain, {"scope": "openid", "https://example.com/groups": admins}),  # Auth0
        ({"typ": None, "kid": None}, {"scp": ["mq"], "roles": "admins"}),
        *(({"alg": alg}, {"roles": admins}) for alg in ["RS384", "RS512", "PS256", "PS512"]),
        *(({"alg": alg, "kid": kid}, {"roles": admins}) for alg, kid in keys.items()),
    ]

    for header, claims in kinds:
        token = provider.mint(header, aud=["account", "console"], groups=None, **claims)
        assert session_of(broker, token).role == "admin", header


def test_a_user_of_the_provider_is_never_the_stored_user_of_its_name(start, provider):
    broker = start("directory.viewer_groups=staff")
    broker.call("PUT", "users/linked", {"role": "admin", "password": None})
    broker.call("POST", "tokens", {"name": "the admin's"})

    for name in ["admin", "linked", "local", "oidc:admin"]:
        token = provider.mint(preferred_username=name, groups=["staff"])
        session = session_of(broker, token)
        assert (session.user, session.role, session.stored) == (f"oidc:{name}", "viewer", False)
        assert broker.with_token(token).items("tokens") == []
        assert refusal_of(broker, provider.mint(sub=name, groups=["chess"])).code == "forbidden"

    token = provider.mint()
    client = broker.connect_as("admin", token)
    assert session_of(broker, token).user == "ann"
    own = broker.with_token(token).try_call("POST", "tokens", {"name": "mine", "owner": "ann"})
    assert 'needs a stored user, and "ann" is none' in own.detail
    broker.add_user("ann", "app")
    assert "withdrawn" in client.error()["message"]
    assert session_of(broker, token).user == "oidc:ann"


def test_connections_and_event_streams_end_with_their_token(start, provider):
    broker = start()
    lasting = broker.connect_as("", provider.mint())
    token = provider.mint(exp=time.time() + 3)
    stomp, wire = broker.connect_as("", token), open_wire(broker, token)
    events = Events(broker, f"Bearer {token}")

    assert events.response.status == 200
    assert "has expired" in stomp.error()["message"]
    assert "has expired" in wire.connection_error()
    assert list(events)
    assert "expired at" in refusal_of(broker, token).detail
    lasting.send("orders", "still connected")


def test_a_new_key_works_at_once_and_made_up_keys_do_not_flood_the_provider(start, provider):
    broker = start()
    old = provider.service_token("admins")
    client = broker.connect_as("", old)

    provider.control("rotate")
    assert session_of(broker, provider.service_token("admins")).user == "shop"
    client.send("orders", "the old key is still published")

    provider.control("withdrawOldKeys")
    forged = [provider.mint({"kid": f"unknown {n}"}) for n in range(30)]
    fetches, began = provider.control("requestCount", "/jwks"), time.monotonic()
    guessers = [broker.open_socket() for _ in forged]
    for guesser, token in zip(guessers, forged, strict=True):
        guesser.write("CONNECT", {"passcode": token})
    assert all("No present key" in it.error()["message"] for it in guessers)
    assert provider.control("requestCount", "/jwks") - fetches <= 1 + (time.monotonic() - began) / 2
    assert "withdrawn" in client.error()["message"]


def test_a_withdrawn_key_stops_working_unasked(start, provider):
    broker = start("oidc.refresh_ms=100")
    token = provider.mint()
    client = broker.connect_as("", token)

    provider.control("rotate")
    provider.control("withdrawOldKeys")

    assert "withdrawn" in client.error()["message"]
    assert "No present key" in refusal_of(broker, token).detail


def test_a_failing_provider_is_a_warning_and_holds_up_nothing(start, provider):
    provider.control("setFault", DISCOVERY, "hang")
    broker = start("oidc.timeout_ms=60000", "oidc.refresh_ms=100")
    waiting = broker.open_socket()
    waiting.write("CONNECT", {"passcode": provider.mint()})
    broker.connect().send("orders", "while the provider hangs")
    broker.settings.append("oidc.timeout_ms=1000")
    broker.restart()

    assert refusal_of(broker, provider.mint()).code == "unavailable"
    assert "does not answer" in provider_warnings(broker)[0]
    broker.call("PATCH", "settings", {"directory.viewer_groups": "staff"})
    provider.control("setFault", DISCOVERY, None)
    until(lambda: not provider_warnings(broker))

    provider.control("setFault", "/jwks", [200, "<html>"])
    assert "/jwks, of HTTP status 200" in until(lambda: provider_warnings(broker))[0]
    assert session_of(broker, provider.mint(groups=["staff"])).role == "viewer"
    assert "The identity provider answers again." in broker.log()


def test_the_tokens_that_wait_for_the_provider_have_a_limit_in_bytes(start, provider):
    provider.control("setFault", DISCOVERY, "hang")
    broker = start("oidc.timeout_ms=60000")
    token = provider.mint(padding="x" * 17_500)
    clients = [broker.open_socket() for _ in range(2**20 // len(token) + 1)]

    for client in clients:
        client.write("CONNECT", {"passcode": token})

    until(lambda: broker.items("audit", action="login_failed"))
    assert "Too many logins are waiting" in refusal_of(broker, token).detail


def test_a_provider_with_tls_needs_an_authority_that_vouches_for_it(start, provider, tmp_path):
    authority = Certificate(tmp_path, "authority")
    own = authority.issue("provider")
    issuer = provider.control("useTls", own.path.read_text(), own.key.read_text())
    broker = start(f"oidc.issuer={issuer}")

    assert "certificate" in until(lambda: provider_warnings(broker))[0]
    broker.call("PATCH", "settings", {"oidc.ca": str(authority.path)})
    assert session_of(broker, provider.mint()).role == "admin"


def test_settings_are_tested_against_the_provider(broker, provider, tmp_path):
    (tmp_path / "right").write_text(f"\ufeff{CLIENT_SECRET}\r\n")
    (tmp_path / "wrong").write_text("wrong")
    good = [
        *provider.settings(),
        "oidc.client_id=confidential",
        f"oidc.client_secret_file={tmp_path}/right",
    ]
    faults = {
        "oidc.issuer=": "needs oidc.issuer",
        "oidc.issuer=login.example.com": "is no URL",
        "oidc.issuer=http://login.invalid": "has no TLS",
        f"oidc.issuer={provider.issuer}/realm": "of HTTP status 404",
        f"oidc.issuer={provider.issuer.replace('http', 'https')}": "does not answer",
        f"oidc.issuer={provider.issuer.replace('127.0.0.1', 'localhost')}": "calls itself",
        "oidc.client_id=unknown": "refuses the broker as its client",
        f"oidc.client_secret_file={tmp_path}/wrong": "refuses the broker as its client",
        f"oidc.client_secret_file={tmp_path}/absent": "absent",
        f"oidc.ca={tmp_path}/wrong": f"{tmp_path}/wrong",
    }

    def check(*settings):
        return penstock(tmp_path, "config", "check", *(f"--set={it}" for it in settings))

    def change(*settings):
        return broker.request("PATCH", "settings", dict(it.split("=") for it in settings))

    for setting, cause in faults.items():
        assert cause in check(*good, setting).stderr
        assert cause in change(*good, setting).json.detail
    assert check(*good).returncode == 0
    assert change(*good, "auth.source=oidc", "directory.admin_groups=").json.code == "last_admin"
    assert change(*good, f"oidc.issuer={provider.issuer}{DISCOVERY}").status == 200

    client = broker.connect_as("", provider.mint())
    assert change("auth.source=local").status == 200
    assert "withdrawn" in client.error()["message"]
    assert refusal_of(broker, provider.mint()).code == "unauthorized"
