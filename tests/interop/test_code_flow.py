"""Logins by the authorization code flow at a real OpenID Connect provider, without a browser."""

import json
import re
import time

import pytest

from support.cluster import Cluster
from support.identity_provider import CLIENT_SECRET, CONSOLE, DISCOVERY
from support.rest import grant
from support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def start(start_broker, provider):
    provider.control("setAccount", "u1", {"preferred_username": "ann", "groups": ["admins"]})
    return lambda *more: start_broker(*provider.settings(), *more)


def refusal_of(broker, body, **more):
    return broker.with_authorization(None).try_call("POST", "session-by-code", body, **more).detail


def is_warned(broker):
    return "oidc_provider_down" in [it.code for it in broker.call("GET", "broker").warnings]


def test_a_confidential_client_logs_in_and_out(start, provider, tmp_path):
    (tmp_path / "secret").write_text(CLIENT_SECRET + "\n")
    broker = start("oidc.client_id=confidential", f"oidc.client_secret_file={tmp_path}/secret")

    ann = provider.sign_on(broker, "u1")

    assert ann.call("GET", "session").user == "ann"
    assert [it.user for it in broker.items("audit", action="login")] == ["ann"]
    ann.call("DELETE", "session")
    assert ann.session_status() == 401

    (tmp_path / "secret").write_text("outdated")
    assert "cannot be asked" in refusal_of(broker, provider.code_for(broker, "u1"))
    assert "check oidc.client_id and oidc.client_secret_file" in broker.log()


def test_a_code_counts_once_and_only_for_the_login_that_asked_for_it(start, provider):
    broker = start()
    mine, other = provider.code_for(broker, "u1"), provider.code_for(broker, "u1")
    replayed = provider.code_for(broker, "u1", lambda url: re.sub("nonce=.", "nonce=x", url))

    assert "not begun in this browser" in refusal_of(broker, {**other, "secret": mine["secret"]})
    assert "not begun in this browser" in refusal_of(broker, {**mine, "issuer": "https://other"})
    assert "invalid_grant" in refusal_of(broker, {**mine, "code": other["code"]})
    assert "belongs to another login" in refusal_of(broker, replayed)
    assert "another site" in refusal_of(broker, mine, headers={"Sec-Fetch-Site": "cross-site"})
    assert "secret is missing" in refusal_of(broker, {**mine, "secret": ""})
    assert broker.request("POST", "session-by-code", mine).status == 201
    assert "invalid_grant" in refusal_of(broker, mine)


def test_a_user_without_a_role_is_refused_with_its_name_and_groups(start, provider):
    broker = start()
    broker.call("PUT", "groups/orders-team", {"role": "viewer"})
    provider.control("setAccount", "bob", {"groups": ["Orders-Team", "chess "]})
    many = provider.mint(sub="c" * 200, groups=["a\nb", "é" * 500, *map(str, range(500))])

    detail = refusal_of(broker, provider.code_for(broker, "bob"))
    bounded = broker.with_token(many).try_call("GET", "session").detail
    broker.try_connect_as("any", provider.mint(sub="dora", groups=None))
    broker.try_connect_as("any", provider.mint(sub="unverified", aud="other"))

    assert 'names "Orders-Team", "chess ".' in detail
    assert detail in broker.log()
    assert re.search(r'names "a\\\w+b", "é+\.\.\.", "0", .*, \.\.\.\. Ask .* spelling\.$', bounded)
    refused = {it.user for it in broker.items("audit", action="login_failed")}
    assert refused == {"bob", "c" * 200, "dora", "any"}


def test_a_session_ends_with_its_token_unless_the_provider_renews_it(start, provider):
    broker = start("directory.viewer_groups=staff")
    provider.control("configure", {"lifeSeconds": 4, "refreshes": True})
    renewed = provider.sign_on(broker, "u1")
    provider.control("configure", {"refreshes": False})
    unrenewed = provider.sign_on(broker, "u1")

    provider.control("setAccount", "u1", {"preferred_username": "ann", "groups": ["staff"]})
    until(lambda: unrenewed.session_status() == 401)
    assert renewed.call("GET", "session").role == "viewer"

    provider.control("setAccount", "u1", None)
    until(lambda: renewed.session_status() == 401)


def test_a_renewal_without_an_id_token_takes_the_groups_from_elsewhere(start, provider):
    broker = start("directory.viewer_groups=staff", "directory.operator_groups=ops")
    provider.control("configure", {"lifeSeconds": 6, "refreshes": True})
    ann = provider.sign_on(broker, "u1")

    def answer(path, **body):
        provider.control("setFault", path, [200, json.dumps(body)])

    answer("/me", sub="u1", groups=["staff"])
    answer("/token", access_token="opaque", expires_in=6)
    until(lambda: ann.call("GET", "session").role == "viewer")

    signed = provider.mint(sub="u1", groups=["ops"], exp=time.time() + 600)
    answer("/token", access_token=signed, expires_in=6)
    until(lambda: ann.call("GET", "session").role == "operator")

    answer("/me", sub="someone else", groups=["admins"])
    answer("/token", access_token="opaque")
    until(lambda: ann.session_status() == 401)
    assert "A session is not renewed" in broker.log()


def test_a_login_finds_out_that_the_provider_is_down_without_flooding_it(start, provider):
    broker = start()

    def begin():
        return broker.request("POST", "session/authorization", {"redirect_uri": CONSOLE})

    fetches, began = provider.control("requestCount", DISCOVERY), time.monotonic()
    assert {begin().status for _ in range(30)} == {200}
    provider.control("setFault", DISCOVERY, [503, "down"])

    until(lambda: begin().json.get("code") == "unavailable")
    assert is_warned(broker)
    assert {begin().status for _ in range(30)} == {503}
    fetches = provider.control("requestCount", DISCOVERY) - fetches
    assert fetches <= 2 + (time.monotonic() - began) / 2


def test_a_failed_renewal_finds_out_that_the_provider_is_down(start, provider):
    broker = start()
    provider.control("configure", {"lifeSeconds": 6, "refreshes": True})
    provider.sign_on(broker, "u1")

    for path in "/token", DISCOVERY:
        provider.control("setFault", path, [503, "down"])

    until(lambda: is_warned(broker))


def test_the_methods_follow_the_sources(start, provider):
    broker = start()
    nobody = broker.with_authorization(None)
    assert nobody.call("GET", "session/methods") == {"password": True, "single_sign_on": True}

    broker.cli("config", "set", "auth.source=oidc")
    assert nobody.call("GET", "session/methods") == {"password": False, "single_sign_on": True}
    assert broker.session_status() == 401

    broker.cli("config", "set", "auth.source=local")
    refusal = nobody.try_call("POST", "session/authorization", {"redirect_uri": CONSOLE})
    assert "not set up" in refusal.detail


def test_a_login_crosses_the_nodes_of_a_cluster(provider, tmp_path):
    provider.control("setAccount", "bob", {"groups": ["shop", "staff"]})
    with Cluster(tmp_path, *provider.settings(), "directory.viewer_groups=staff", names="ab") as it:
        near, far = it.nodes
        queue = it.queue_on(far)
        far.call("PUT", "groups/shop", {"role": "app", "grants": [grant(queue, "send", "consume")]})

        bob = near.with_token(
            near.call("POST", "session-by-code", provider.code_for(far, "bob")).token
        )
        bob.send(queue, "m")
        client = near.connect_as("", provider.mint(groups=["shop", "staff"]))
        client.subscribe(queue)
        assert client.receive().text == "m"

        far.call("PATCH", "groups/shop", {"grants": [grant(queue, "send")]})
        assert "no grant to consume" in client.error()["message"]
        far.call("DELETE", "groups/shop")
        assert bob.try_send(queue, "m").code == "forbidden"
        assert bob.show(queue).name == queue
