"""The role and grants that stored groups give to the users of an identity provider and of LDAP."""

import itertools

import pytest

from support.directory import BASE, as_options, role_or_status
from support.rest import grant
from support.waiting import until

pytestmark = pytest.mark.slow
GROUPS = [
    {"name": "/orders/ops", "role": "operator", "grants": [grant("orders.>", "manage")]},
    {"name": "billing", "role": "app", "grants": [grant("billing.>", "consume")]},
    {"name": "everywhere", "role": "app"},
    {"name": "staff", "role": "viewer"},
    {"name": "vault", "role": "backup"},
]


def rights_on(caller, queue):
    """Finds out by trying which rights the caller has on the queue."""
    attempts = {
        "observe": ("GET", ""),
        "browse": ("GET", "/messages"),
        "consume": ("POST", "/receive"),
        "manage": ("POST", "/resume"),
    }
    return {
        right
        for right, (method, rest) in attempts.items()
        if caller.request(method, f"queues/{queue}{rest}").status != 403
    }


def test_a_member_of_several_groups_has_each_right_only_where_a_group_gives_it(
    start_broker, provider
):
    broker = start_broker(*provider.settings(), "directory.viewer_groups=auditors")
    broker.call("POST", "definitions", {"groups": GROUPS})
    operates, views = {"observe", "browse", "manage"}, {"observe"}
    expected = {
        "/orders/ops": [operates, set(), set()],
        "/orders/ops staff": [operates, views, views],
        "/orders/ops auditors": [operates, views, views],
        "/orders/ops billing": [operates, {"observe", "consume"}, set()],
        "billing": [set(), {"consume"}, set()],
        "billing staff": [views, {"observe", "consume"}, views],
        "everywhere staff": [{"observe", "browse", "consume"}] * 3,
        "billing admins": [{"observe", "browse", "consume", "manage"}] * 3,
    }

    for names, rights in expected.items():
        for groups in names.split(), names.split()[::-1]:
            caller = broker.with_token(provider.mint(groups=groups))
            found = [rights_on(caller, queue) for queue in ["orders.a", "billing.a", "other"]]
            assert found == rights, groups

    client = broker.connect_as("", provider.mint(groups=["staff", "billing"]))
    assert "no grant" in client.try_subscribe("orders.a")["message"]


def test_a_group_with_the_role_backup_adds_that_right_and_no_other(start_broker, provider):
    broker = start_broker(*provider.settings())
    broker.call("POST", "definitions", {"groups": GROUPS})
    expected = {
        "vault": [set(), set()],
        "vault staff": [{"observe"}, {"observe"}],
        "vault billing": [set(), set()],
        "vault /orders/ops": [{"observe", "browse", "manage"}, set()],
        "vault /orders/ops billing": [{"observe", "browse", "manage"}, set()],
    }

    for names, rights in expected.items():
        for groups in itertools.permutations(names.split()):
            caller = broker.with_token(provider.mint(groups=groups))
            assert [rights_on(caller, queue) for queue in ["orders.a", "other"]] == rights, groups
            assert "backup" in caller.call("GET", "session").rights_on_all
            assert caller.try_call("GET", "users").code == "forbidden"


def test_the_last_group_of_admins_stays(start_broker, provider):
    broker = start_broker(*provider.settings())
    broker.call("PUT", "groups/root", {"role": "admin"})
    broker.call("PATCH", "settings", {"auth.source": "oidc", "directory.admin_groups": ""})
    root = broker.with_token(provider.mint(groups=["root"]))

    demotion = {"groups": [{"name": "root", "role": "viewer"}]}
    assert root.try_call("DELETE", "groups/root").code == "last_admin"
    assert root.try_call("POST", "definitions", demotion).code == "last_admin"
    broker.cli("config", "set", "auth.source=local")


def test_a_group_of_ldap_gives_grants_that_follow_changes_and_outlast_a_restart(
    start_broker, slapd
):
    broker = start_broker(*as_options(slapd.settings()), "directory.recheck_ms=3600000")
    assert role_or_status(broker, "carl") == 403
    broker.cli("group", "create", "chess", "--role=app", "--grant=send,consume=chess.>")
    session = broker.with_token(broker.as_user("carl").call("POST", "session").token)
    operator = broker.with_token(broker.as_user("otto").call("POST", "session").token)

    broker.cli("group", "create", f"cn=ops,{BASE}", "--role=app", "--grant=consume=jobs")
    until(lambda: "consume" in rights_on(operator, "jobs"))
    assert rights_on(operator, "other") == {"observe", "browse", "manage"}

    slapd.stop()
    broker.restart()
    assert [rights_on(session, queue) for queue in ["chess.a", "other"]] == [{"consume"}, set()]
    slapd.start()
    until(lambda: role_or_status(broker, "carl") == "app")
    client = broker.connect_as("carl")
    client.subscribe("chess.a")

    broker.cli("group", "set", "chess", "--grant=send=chess.>")
    assert "no grant to consume" in client.error()["message"]
    broker.cli("group", "delete", "chess", "--yes")
    assert session.session_status() == 401
    assert role_or_status(broker, "carl") == 403
