"""A user's sessions and connections end when its account in slapd or pam_unix does."""

import time

import pytest

from support.broker import WITH_TLS, Broker
from support.certificates import Certificate, client_context, openssl
from support.cluster import PATIENT, Cluster
from support.directory import BASE, POLICY, Slapd, as_options, dn_of, person, role_or_status
from support.rest import PASSWORD, Rest
from support.waiting import until

pytestmark = pytest.mark.slow
PAST, FUTURE = "20200101000000Z", "29990101000000Z"
WINDOWS_PAST, WINDOWS_NEVER = 132223104000000000, 2**63 - 1
COMPUTED = "msDS-User-Account-Control-Computed"
LOCKED = {"pwdAccountLockedTime": "000001010000Z"}
UNLOCKED = {"pwdAccountLockedTime": None}
NO_LOGIN = {"login": None, "passcode": None}
QUICK_RECHECKS = "directory.recheck_ms=100"

UNUSABLE = [
    LOCKED,
    {"pwdAccountLockedTime": PAST},
    {"pwdEndTime": PAST},
    {"pwdStartTime": FUTURE},
    {"pwdReset": "TRUE"},
    {"userAccountControl": 0x202},
    {"accountExpires": WINDOWS_PAST},
    {"lockoutTime": WINDOWS_PAST},
    {COMPUTED: 0x10},
    {COMPUTED: 0x800000},
    {"pwdLastSet": 0},
    {"nsAccountLock": "true"},
    {"shadowExpire": 1},
]
USABLE = [
    {"pwdAccountLockedTime": FUTURE, "pwdStartTime": PAST, "pwdEndTime": FUTURE},
    {"userAccountControl": 0x200, "accountExpires": WINDOWS_NEVER, "lockoutTime": 0},
    {"userAccountControl": 0x10200, "accountExpires": 0, "pwdLastSet": 0},
    {"lockoutTime": WINDOWS_PAST, COMPUTED: 0, "pwdLastSet": WINDOWS_PAST},
    {"pwdReset": "FALSE", "nsAccountLock": "false", "shadowExpire": -1},
]


@pytest.fixture
def broker(start_broker, slapd):
    return start_broker(*as_options(slapd.settings()), QUICK_RECHECKS)


def open_session(broker, user, password=PASSWORD):
    return broker.with_token(broker.as_user(user, password).call("POST", "session").token)


def store(broker, user, role="app"):
    broker.call("PUT", f"users/{user}", {"role": role, "password": None})


def issue_token(broker, owner):
    return broker.with_token(broker.call("POST", "tokens", {"name": "t", "owner": owner}).token)


def add_apps(slapd, users):
    for user in users:
        slapd.change(person(user))
        slapd.change_member("apps", "add", user)


def change_password(slapd, user, password):
    """Waits for the next second first, since the server records the change in whole seconds."""
    second = int(time.time())
    until(lambda: time.time() > second + 1.1)
    slapd.replace(dn_of(user), {"userPassword": password})


@pytest.mark.parametrize("is_stored", [False, True])
def test_connections_and_sessions_end_with_an_account_that_cannot_be_used(broker, slapd, is_stored):
    states = {f"user{number}": state for number, state in enumerate(USABLE + UNUSABLE)}
    add_apps(slapd, states)
    for user in states if is_stored else []:
        store(broker, user)
    clients = {user: broker.connect_as(user) for user in states}
    sessions = {user: open_session(broker, user) for user in states}

    for user, state in states.items():
        slapd.replace(dn_of(user), state)

    for user in (user for user, state in states.items() if state in UNUSABLE):
        assert clients[user].error()["code"] == "unauthorized", states[user]
        assert (sessions[user].session_status(), role_or_status(broker, user)) == (401, 401), (
            states[user]
        )
    for user in (user for user, state in states.items() if state in USABLE):
        clients[user].send("orders", "m")
        assert (sessions[user].session_status(), role_or_status(broker, user)) == (200, "app"), (
            states[user]
        )


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_session_outlasts_a_restart_unless_its_account_changed_meanwhile(
    broker, slapd, is_stored
):
    users = ["kept", "locked", "renewed"]
    add_apps(slapd, users)
    for user in users if is_stored else []:
        store(broker, user)
    kept, locked, renewed = (open_session(broker, user) for user in users)
    broker.stop()
    slapd.replace(dn_of("locked"), LOCKED)
    change_password(slapd, "renewed", "another one")

    broker.start()

    until(lambda: [each.session_status() for each in (kept, locked, renewed)] == [200, 401, 401])
    broker.stop()
    slapd.stop()
    broker.start()
    assert [each.session_status() for each in (kept, locked, renewed)] == [200, 401, 401]


def test_a_restart_gives_no_session_back_a_role_that_it_has_lost(broker, slapd):
    add_apps(slapd, ["ann"])
    slapd.change_member("ops", "add", "ann")
    session = open_session(broker, "ann")
    slapd.change_member("ops", "delete", "ann")
    until(lambda: session.call("GET", "session").role == "app")
    slapd.stop()

    broker.restart()

    assert session.call("GET", "session").role == "app"


def test_an_account_with_a_name_that_the_audit_log_reserves_does_not_log_in(broker, slapd):
    names = ["Local", "anonymous", "definitions.file"]
    add_apps(slapd, names)

    for name in names:
        assert "reserves that name" in broker.as_user(name).try_call("GET", "session").detail


@pytest.mark.parametrize("hidden", ["userPassword", "userPassword,pwdReset"])
def test_a_password_that_has_to_be_changed_does_not_log_in(start_broker, tmp_path, hidden):
    with Slapd(tmp_path / "slapd", hidden) as slapd:
        slapd.replace(POLICY, {"pwdMustChange": "TRUE"})
        slapd.replace(dn_of("ada"), {"pwdReset": "TRUE"})
        broker = start_broker(*as_options(slapd.settings()))

        assert "needs a new password" in broker.as_user("ada").try_call("GET", "session").detail
        assert "is wrong" in broker.as_user("ada", "guess").try_call("GET", "session").detail


def test_a_lockout_that_is_over_keeps_nobody_out(broker, slapd):
    slapd.replace(POLICY, {"pwdLockoutDuration": 60})
    slapd.replace(dn_of("ada"), {"pwdAccountLockedTime": PAST})

    assert role_or_status(broker, "ada") == "admin"


@pytest.mark.parametrize("is_stored", [False, True])
def test_a_new_password_ends_what_the_old_one_opened(broker, slapd, is_stored):
    if is_stored:
        store(broker, "shop")
    client, session = broker.connect_as("shop"), open_session(broker, "shop")

    change_password(slapd, "shop", "another one")

    assert client.error()["code"] == "unauthorized"
    assert (session.session_status(), role_or_status(broker, "shop")) == (401, 401)
    client = broker.connect_as("shop", "another one")
    slapd.replace(dn_of("shop"), {"pwdLastSet": 150000000000000000})
    assert client.error()["code"] == "unauthorized"


@pytest.mark.only_on("sqlite", "postgresql")
def test_a_login_with_the_new_password_ends_the_old_ones_without_a_recheck(start_broker, slapd):
    broker = start_broker(*as_options(slapd.settings()))
    store(broker, "otto")
    old = [open_session(broker, user) for user in ["shop", "otto"]]
    old.append(issue_token(broker, "otto"))
    for user in ["shop", "otto"]:
        change_password(slapd, user, "another one")

    new = [open_session(broker, user, "another one") for user in ["shop", "otto"]]

    assert list(map(Rest.session_status, new)) == [200, 200]
    assert list(map(Rest.session_status, old)) == [401, 401, 401]


def test_tokens_are_refused_while_the_account_is_locked_also_after_a_restart(broker, slapd):
    for user in ["shop", "prometheus"]:
        store(broker, user)
    token, unrelated = issue_token(broker, "shop"), issue_token(broker, "prometheus")

    slapd.replace(dn_of("shop"), LOCKED)

    until(lambda: token.session_status() == 401)
    until(lambda: any("was suspended" in entry.detail for entry in broker.items("audit")))
    slapd.stop()
    broker.restart()
    assert (token.session_status(), unrelated.session_status()) == (401, 200)
    slapd.start()
    slapd.replace(dn_of("shop"), UNLOCKED)
    until(lambda: token.session_status() == 200)
    assert unrelated.session_status() == 200


def test_tokens_are_deleted_for_a_password_that_changed_while_the_broker_was_down(broker, slapd):
    store(broker, "shop")
    token = issue_token(broker, "shop")
    slapd.replace(dn_of("shop"), LOCKED)
    until(lambda: any("was suspended" in entry.detail for entry in broker.items("audit")))
    broker.stop()
    change_password(slapd, "shop", "another one")

    broker.start()

    until(lambda: not broker.items("tokens"))
    assert (token.session_status(), role_or_status(broker, "shop", "another one")) == (401, "app")
    assert issue_token(broker, "shop").session_status() == 200


def test_a_removed_account_loses_every_way_in_and_its_successor_inherits_no_token(
    start_broker, slapd, tmp_path
):
    authority = Certificate(tmp_path, "authority")
    broker = start_broker(
        *as_options(slapd.settings()), QUICK_RECHECKS, *WITH_TLS, f"tls.client_ca={authority.path}"
    )
    context = client_context(broker.data / "ca.pem", authority.issue("carl"))
    store(broker, "carl")
    clients = [broker.connect_as("carl"), broker.connect(headers=NO_LOGIN, tls=context)]
    callers = [open_session(broker, "carl"), issue_token(broker, "carl")]

    slapd.remove(dn_of("carl"))

    assert [client.error()["code"] for client in clients] == ["unauthorized"] * 2
    assert list(map(Rest.session_status, callers)) == [401, 401]
    assert "removed" in broker.over_https(context, None).try_call("GET", "session").detail
    slapd.change(person("carl").replace("\nuid:", f"\ncreateTimestamp: {FUTURE}\nuid:"))
    until(lambda: not broker.items("tokens"))


def test_a_stored_users_logins_outlast_an_outage_but_not_the_end_of_their_source(broker, slapd):
    store(broker, "shop")
    client, token = broker.connect_as("shop"), issue_token(broker, "shop")
    slapd.stop()

    until(lambda: 'User "shop" could not be checked' in broker.log())
    client.send("orders", "m")
    assert token.session_status() == 200
    broker.cli("config", "set", "auth.source=local")
    assert client.error()["code"] == "unauthorized"


@pytest.mark.only_on("sqlite")
def test_an_accounts_end_reaches_every_node_of_a_cluster(slapd, tmp_path):
    settings = [*as_options(slapd.settings()), QUICK_RECHECKS, PATIENT]
    with Cluster(tmp_path, *settings, names="ab") as nodes:
        store(nodes[0], "shop")
        secret = nodes[0].call("POST", "tokens", {"name": "t", "owner": "shop"}).token
        tokens = [node.with_token(secret) for node in nodes]
        clients = [node.connect_as("shop") for node in nodes]

        slapd.replace(dn_of("shop"), LOCKED)

        assert [client.error()["code"] for client in clients] == ["unauthorized"] * 2
        assert list(map(Rest.session_status, tokens)) == [401, 401]
        slapd.replace(dn_of("shop"), UNLOCKED)
        until(lambda: list(map(Rest.session_status, tokens)) == [200, 200])
        change_password(slapd, "shop", "another one")
        until(lambda: not any(node.items("tokens") for node in nodes))


def test_an_admin_in_the_directory_counts_only_while_it_can_log_in(broker, slapd):
    for user in ["carl", "nobody"]:
        store(broker, user, "admin")
    token = issue_token(broker, "carl")
    slapd.replace(dn_of("carl"), LOCKED)
    until(lambda: any("was suspended" in entry.detail for entry in broker.items("audit")))

    assert broker.try_call("DELETE", "users/admin").code == "last_admin"
    slapd.replace(dn_of("carl"), UNLOCKED)
    until(lambda: token.session_status() == 200)
    until(lambda: broker.request("DELETE", "users/admin").status == 204)


def test_settings_that_lock_every_admin_out_are_refused(broker):
    broker.call("PATCH", "settings", {"auth.source": "ldap"})
    ada = broker.as_user("ada")

    assert ada.try_call("PATCH", "settings", {"directory.admin_groups": ""}).code == "last_admin"
    ada.call("PATCH", "settings", {"directory.admin_groups": f"cn=ops,{BASE}"})


class UnixBroker(Broker):
    """Sees the test's own passwd, group and shadow files, and checks passwords with pam_unix."""

    def __init__(self, home, first_module="auth optional pam_permit.so"):
        groups = "directory.admin_groups=admins", "directory.app_groups=apps"
        super().__init__(home, "auth.source=local,pam", f"pam.directory={home}", *groups)
        self.settings.append(QUICK_RECHECKS)
        # AddressSanitizer wraps crypt_r() at the start, before pam_unix would bring its library.
        self.variables = {"LD_PRELOAD": "libcrypt.so.1", "ASAN_OPTIONS": "verify_asan_link_order=0"}
        users = ["ann", "bob", "cyd", "dee"]
        clubs = "".join(f"club{n}:x:{2000 + n}:dee\n" for n in range(1100))
        (home / "penstock").write_text(
            f"{first_module}\nauth required pam_unix.so\naccount required pam_unix.so\n"
        )
        (home / "passwd").write_text(
            "root:x:0:0::/:\n" + "".join(f"{u}:x:{1000 + n}:100::/:\n" for n, u in enumerate(users))
        )
        (home / "group").write_text(
            f"{clubs}admins:x:4000:\nAdmins:x:4001:cyd\napps:x:4002:{','.join(users)}\n"
        )
        self.hash = openssl("passwd", "-6", PASSWORD).decode().strip()
        (home / "shadow").write_text("".join(f"{u}:{self.hash}:20000::::::\n" for u in users))

    def words(self):
        script = 'for f in passwd group shadow; do mount --bind "$0/$f" /etc/$f; done; exec "$@"'
        namespace = ["unshare", "--map-root-user", "--mount"]
        return [*namespace, "sh", "-ec", script, self.home, *super().words()]

    def edit_shadow(self, old, new):
        """Edits the shadow file in place and in one write, since the broker may be reading it."""
        with open(self.home / "shadow", "r+") as file:
            text = file.read()
            assert old in text
            file.seek(0)
            file.write(text.replace(old, new))


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("is_stored", [False, True])
def test_a_unix_accounts_logins_end_when_it_expires_or_its_password_is_locked(tmp_path, is_stored):
    with UnixBroker(tmp_path) as broker:
        users = ["ann", "bob", "cyd"]
        for user in users if is_stored else []:
            store(broker, user)
        ann, bob, cyd = map(broker.connect_as, users)
        tokens = [issue_token(broker, user) for user in users if is_stored]

        broker.edit_shadow(f"ann:{broker.hash}:20000:::::", f"ann:{broker.hash}:20000:::::1")
        broker.edit_shadow("bob:", "bob:!")

        assert [ann.error()["code"], bob.error()["code"]] == ["unauthorized"] * 2
        assert list(map(Rest.session_status, tokens)) == ([401, 401, 200] if is_stored else [])
        cyd.send("orders", "m")


@pytest.mark.only_on("sqlite")
def test_a_unix_group_is_known_by_its_exact_name_among_any_number(tmp_path):
    with UnixBroker(tmp_path) as broker:
        assert [role_or_status(broker, user) for user in ["cyd", "dee"]] == ["app", "app"]


@pytest.mark.only_on("sqlite")
def test_a_pam_module_that_fails_for_one_user_shuts_out_nobody_else(tmp_path):
    only_for_ann = "auth [success=1 default=ignore] pam_succeed_if.so quiet user != ann"
    failure = "auth requisite pam_debug.so auth=authinfo_unavail"

    with UnixBroker(tmp_path, f"{only_for_ann}\n{failure}") as broker:
        assert [role_or_status(broker, user) for user in ["ann", "bob"]] == [503, "app"]
