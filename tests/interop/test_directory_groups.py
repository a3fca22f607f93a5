"""Which groups of a real slapd give a role: namesakes, DNs, nesting and the server's size limit."""

import pytest

from support.directory import (
    BASE,
    SIZE_LIMIT,
    as_options,
    dn_of,
    group,
    person,
    role_or_status,
    unit,
)
from support.waiting import until

pytestmark = pytest.mark.slow
CHESS_ADMINS = f"cn=admins,ou=chess,{BASE}"


@pytest.fixture
def start(start_broker, slapd):
    return lambda *more: start_broker(*as_options(slapd.settings()), *more)


def roles_or_statuses(broker, *users):
    return [role_or_status(broker, user) for user in users]


def add_clubs(slapd, user):
    clubs = [group(f"cn={user} {n},{BASE}", dn_of(user)) for n in range(SIZE_LIMIT + 1)]
    slapd.change("".join(clubs))


def test_a_name_that_several_groups_have_gives_no_role_and_says_so(start, slapd):
    broker = start()
    slapd.change(unit("chess") + group(CHESS_ADMINS, dn_of("carl")))

    assert roles_or_statuses(broker, "carl", "ada") == [403, "operator"]
    check = [f"--set={each}" for each in as_options(slapd.settings())]
    for text in [broker.log(), broker.cli("config", "check", *check, status=1)]:
        assert 'Several groups in LDAP have the name "Admins"' in text and CHESS_ADMINS in text


def test_an_empty_group_is_a_namesake_and_a_person_is_none(start, slapd):
    slapd.change(
        unit("chess")
        + f"dn: cn=apps,ou=chess,{BASE}\nobjectClass: posixGroup\ngidNumber: 7\n\n"
        + f"dn: {CHESS_ADMINS}\nobjectClass: person\nsn: Admins\n\n"
    )

    assert roles_or_statuses(start(), "shop", "ada") == [403, "admin"]


@pytest.mark.parametrize(
    "groups",
    [
        f"cn=admins,{BASE}",
        "CN=Admins, DC=example, DC=com",
        f"cn=a\\;b\\, c,{BASE}; cn=admins,{BASE}",
        f"night shift, cn=admins,{BASE}",
        f'"cn=admins,{BASE}", "night shift"',
    ],
)
def test_a_group_can_be_given_by_its_dn(start, slapd, groups):
    broker = start()
    slapd.change(unit("chess") + group(CHESS_ADMINS, dn_of("carl")))
    slapd.change(group(f"cn=a\\;b\\, c,{BASE}"))

    broker.cli("config", "set", f"directory.admin_groups={groups}")

    assert roles_or_statuses(broker, "carl", "ada") == [403, "admin"]


def test_a_dn_that_the_server_lacks_is_refused(start):
    broker = start()

    for groups in [f"cn=admin,{BASE}", f"cn=admins,{BASE}, cn=ops,{BASE}", f"cn=ops,{BASE}, apps"]:
        refusal = broker.cli("config", "set", f"directory.admin_groups={groups}", status=1)
        assert f'LDAP has no group "{groups}"' in refusal


def test_a_name_is_looked_for_only_below_the_group_base(start, slapd):
    team = f"cn=team,{BASE}"
    slapd.change(
        unit("mq")
        + group(f"cn=admins,ou=mq,{BASE}", dn_of("otto"), team)
        + group(team, dn_of("carl"))
    )
    broker = start(f"ldap.group_base=ou=mq,{BASE}")

    assert roles_or_statuses(broker, "otto", "carl", "ada") == ["admin", "admin", 403]
    assert "ldap.group_base" in broker.cli(
        "config", "set", f"ldap.group_base=ou=x,{BASE}", status=1
    )


def test_a_user_in_more_groups_than_the_size_limit_has_her_role(start, slapd):
    add_clubs(slapd, "otto")
    add_clubs(slapd, "carl")

    assert roles_or_statuses(start(), "otto", "carl", "shop") == ["operator", 403, "app"]


def test_one_users_error_shuts_out_nobody_else(start, slapd):
    for number in range(SIZE_LIMIT + 1):
        slapd.change(person(f"twin{number}").replace("\nuid:", "\nuid: twin\nuid:"))
    broker = start()

    assert roles_or_statuses(broker, "twin", "ada") == [503, "admin"]
    assert 'User "twin" could not be checked' in broker.log()


@pytest.mark.parametrize("in_many_groups", [False, True])
def test_nested_groups_count_and_a_cycle_ends(start, slapd, in_many_groups):
    inner, outer = f"cn=inner (a),{BASE}", f"cn=outer,{BASE}"
    slapd.change(group(inner, dn_of("carl"), outer) + group(outer, inner, f"cn=gone,{BASE}"))
    slapd.replace(f"cn=ops,{BASE}", {"member": outer})
    if in_many_groups:
        add_clubs(slapd, "carl")
    broker = start("directory.recheck_ms=100")

    assert roles_or_statuses(broker, "carl", "shop") == ["operator", "app"]
    session = broker.with_token(broker.as_user("carl").call("POST", "session").token)
    slapd.replace(inner, {"member": outer})
    until(lambda: session.request("GET", "session").status == 401)
    assert role_or_status(broker, "carl") == 403


def test_a_posix_group_counts_directly_and_when_nested(start, slapd):
    staff = f"cn=staff,{BASE}"
    slapd.change(f"dn: {staff}\nobjectClass: posixGroup\ngidNumber: 7\nmemberUid: carl\n")
    broker = start("directory.viewer_groups=staff", "directory.recheck_ms=100")

    assert role_or_status(broker, "carl") == "viewer"
    slapd.replace(f"cn=ops,{BASE}", {"member": staff})
    until(lambda: role_or_status(broker, "carl") == "operator")


def test_a_filter_with_active_directorys_rule_for_nesting_is_taken(start):
    broker = start()
    in_chain = "(|(member:1.2.840.113556.1.4.1941:={dn})(member={dn}))"

    broker.cli("config", "set", f"ldap.group_filter={in_chain}")

    assert roles_or_statuses(broker, "ada", "carl") == ["admin", 403]
