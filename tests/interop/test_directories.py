"""Logins by a real slapd and a real PAM stack, and the way back in when they fail."""

import pathlib
import signal
import socket

import pytest

from support.certificates import Certificate
from support.directory import (
    BASE,
    MANAGER_PASSWORD,
    as_options,
    dn_of,
    free_port,
    person,
    role_or_status,
)
from support.rest import PASSWORD, grant
from support.waiting import until

pytestmark = pytest.mark.slow


@pytest.fixture
def broker(start_broker, slapd):
    return start_broker(*as_options(slapd.settings()), "directory.recheck_ms=100")


@pytest.mark.parametrize("url", ["url", "tls_url"])
def test_ldap_groups_give_the_roles(start_broker, slapd, url):
    broker = start_broker(*as_options(slapd.settings()), f"ldap.url={getattr(slapd, url)}")
    expected = {
        "ada": "admin",
        "otto": "operator",
        "o(brien)*": "operator",
        "shop": "app",
        "carl": 403,
        "eve": 401,
    }

    assert {user: role_or_status(broker, user) for user in expected} == expected
    assert role_or_status(broker, "admin") == "admin"
    assert broker.as_user("OTTO").call("GET", "session").user == "otto"
    broker.connect_as("shop").send("orders", "m")
    assert broker.open_wire().open("shop")
    assert MANAGER_PASSWORD not in broker.log() + broker.cli("config", "list")


def test_ldap_takes_no_wrong_or_empty_password_and_no_filter_for_a_name(broker):
    tries = [
        ("ada", "wrong"),
        ("ada", ""),
        ("ad*", PASSWORD),
        ("ada)(uid=*", PASSWORD),
        (" ada", PASSWORD),
        ("ada", PASSWORD + "\0x"),
    ]

    assert [role_or_status(broker, *each) for each in tries] == [401] * len(tries)


def test_another_letter_case_buys_no_more_guesses(broker):
    names = ["otto", "Otto", "oTto", "otTo", "ottO", "OTto", "OTTo", "OTTO"]

    assert 429 in [role_or_status(broker, name, f"wrong {n}") for n, name in enumerate(names * 2)]


def test_a_change_in_the_directory_reaches_open_connections_and_sessions(broker, slapd):
    client = broker.connect_as("shop")
    session = broker.with_token(broker.as_user("ada").call("POST", "session").token)

    slapd.change_member("admins", "delete", "ada")
    slapd.change(f"dn: {dn_of('shop')}\nchangetype: delete\n")

    assert client.error()["code"] == "unauthorized"
    until(lambda: session.call("GET", "session").role == "operator")
    assert role_or_status(broker, "shop") == 401


def test_a_stored_user_without_a_password_gives_grants_to_a_directory_user(broker):
    before = broker.connect_as("shop")
    for name in ["shop", "carl"]:
        broker.call(
            "PUT",
            f"users/{name}",
            {"role": "app", "password": None, "grants": [grant("a", "send")]},
        )

    assert before.error()["code"] == "unauthorized"
    assert broker.as_user("carl").send("a", "m")
    assert broker.as_user("Shop").try_send("b", "m").status == 403
    assert (
        "directory's"
        in broker.as_user("shop")
        .try_call("POST", "session/password", {"password": "my own now"})
        .detail
    )
    assert role_or_status(broker, "shop", "wrong") == 401


def test_a_directory_user_cannot_take_over_a_stored_user_of_the_same_name(broker, slapd):
    slapd.change(person("admin").replace(PASSWORD, "theirs"))
    slapd.change_member("ops", "add", "admin")
    assert role_or_status(broker, "admin", "theirs") == 401
    broker.cli("config", "set", "auth.source=ldap,local")
    namesake = broker.as_user("admin", "theirs")

    assert namesake.call("GET", "session").role == "operator"
    for fields in [{"name": "t"}, {"name": "t", "owner": "admin"}]:
        assert "stored user" in namesake.try_call("POST", "tokens", fields).detail
    assert namesake.try_call("POST", "session/password", {"password": "taken over"}).status == 400
    assert role_or_status(broker, "admin") == "admin"


def test_a_bad_ldap_setting_is_refused_and_the_old_one_stays(broker, slapd, tmp_path):
    (tmp_path / "wrong").write_text("wrong")
    faults = [
        ("ldap.url", f"ldaps://127.0.0.1:{free_port()}", "Can't contact"),
        ("ldap.url", "example", "like ldaps://HOST"),
        ("ldap.url", f"ldaps://127.0.0.2:{slapd.tls_port}", "check ldap.url"),
        ("ldap.ca", Certificate(tmp_path, "other").path, "ldap.ca vouches"),
        ("ldap.ca", "", "ldap.ca vouches"),
        ("ldap.ca", tmp_path / "wrong", f"{tmp_path}/wrong has no line"),
        ("ldap.password_file", tmp_path / "wrong", "Invalid credentials"),
        ("ldap.password_file", tmp_path / "missing", f"{tmp_path}/missing: No such file"),
        ("ldap.base", f"ou=nowhere,{BASE}", "check ldap.base"),
        ("ldap.user_filter", "(unclosed", "check ldap.user_filter"),
        ("ldap.group_filter", "(cn=*)", "same groups for everyone"),
        ("auth.source", "ladp", "local, ldap, pam or oidc"),
    ]

    for key, value, cause in faults:
        assert cause in broker.cli("config", "set", f"{key}={value}", status=1)
    assert role_or_status(broker, "ada") == "admin"


def test_start_tls_verifies_the_server_too(broker, slapd):
    change = [f"ldap.url={slapd.url}", "ldap.ca="]

    assert "failed to start TLS" in broker.cli("config", "set", *change, status=1)
    broker.cli("config", "set", *change, "ldap.start_tls=false")
    assert role_or_status(broker, "ada") == "admin"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_password_file_is_read_as_people_save_it(broker, slapd, encoding):
    (slapd.folder / "password").write_bytes(f"\r\n{MANAGER_PASSWORD}\r\n\r\n".encode(encoding))

    assert role_or_status(broker, "ada") == "admin"


@pytest.mark.parametrize("url", ["url", "tls_url"])
@pytest.mark.parametrize("signal_number", [signal.SIGKILL, signal.SIGSTOP], ids=["down", "hung"])
def test_the_administrator_is_not_locked_out_by_a_directory(
    start_broker, slapd, signal_number, url
):
    settings = {**slapd.settings(), "auth.source": "ldap", "ldap.url": getattr(slapd, url)}
    slapd.process.send_signal(signal_number)
    broker = start_broker(*as_options(settings), "ldap.timeout_ms=200")

    assert [role_or_status(broker, user) for user in ["ada", "admin"]] == [503, 503]
    assert "penstock config set auth.source=local" in broker.log()
    broker.cli("user", "password", "admin", stdin="a new start\n")
    broker.cli("config", "set", "auth.source=local")
    assert role_or_status(broker, "admin", "a new start") == "admin"
    broker.cli("broker", "stop")
    assert broker.process.wait(10) == 0


def test_an_outage_spares_open_connections_and_ends_by_itself(broker, slapd):
    client = broker.connect_as("shop")
    slapd.stop()

    assert role_or_status(broker, "ada") == 503
    until(lambda: role_or_status(broker, "shop") == 503)
    assert role_or_status(broker, "admin") == "admin"
    client.send("orders", "m")
    slapd.start()
    until(lambda: role_or_status(broker, "ada") == "admin")


class PamStack:
    """A PAM service whose users are standard Debian accounts, each in a group of its own."""

    def __init__(self, folder):
        self.folder = folder
        (module,) = pathlib.Path("/usr/lib").glob("*/pam_wrapper/pam_matrix.so")
        line = f"required {module} passdb={folder}/users\n"
        (folder / "penstock").write_text(f"auth {line}account {line}")
        self.admit(daemon="penstock", bin="penstock", sys="penstock", games="elsewhere")
        self.settings = {
            "auth.source": "pam, local",
            "pam.directory": folder,
            "directory.admin_groups": "daemon, games",
            "directory.app_groups": "bin",
            "directory.recheck_ms": 100,
        }

    def admit(self, **services):
        (self.folder / "draft").write_text(
            "".join(f"{user}:{PASSWORD}:{service}\n" for user, service in services.items())
        )
        (self.folder / "draft").replace(self.folder / "users")


def test_pam_checks_the_password_and_the_account_and_groups_give_the_roles(start_broker, tmp_path):
    stack = PamStack(tmp_path)
    broker = start_broker()
    broker.cli("config", "set", *as_options(stack.settings))
    expected = {"daemon": "admin", "bin": "app", "sys": 403, "games": 401, "admin": "admin"}

    assert {user: role_or_status(broker, user) for user in expected} == expected
    assert role_or_status(broker, "daemon", "wrong") == 401
    client = broker.connect_as("bin")
    stack.admit(bin="elsewhere")
    assert client.error()["code"] == "unauthorized"


@pytest.mark.parametrize(
    ("stack", "cause"),
    [
        (None, "No such file"),
        ("auth required pam_missing.so\n", "Module is unknown"),
        (
            "auth required pam_permit.so\naccount required pam_permit.so\n",
            "a user that does not exist",
        ),
    ],
)
def test_a_bad_pam_service_is_refused_by_name(start_broker, tmp_path, stack, cause):
    broker = start_broker()
    if stack:
        (tmp_path / "penstock").write_text(stack)

    refusal = broker.cli("config", "set", "auth.source=pam", f"pam.directory={tmp_path}", status=1)

    assert f"{tmp_path}/penstock" in refusal and cause in refusal
    assert role_or_status(broker, "admin") == "admin"


def test_the_next_ldap_server_is_tried_when_one_is_down_or_silent(broker, slapd):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        urls = [f"ldaps://127.0.0.1:{port}" for port in (free_port(), silent.getsockname()[1])]

        broker.cli(
            "config", "set", f"ldap.url={', '.join(urls)}, {slapd.tls_url}", "ldap.timeout_ms=1000"
        )

        assert role_or_status(broker, "ada") == "admin"
