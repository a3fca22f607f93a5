"""Sessions outlast a restart, and what has ended one ends it for good."""

import pytest

from support.rest import PASSWORD

CONSOLE = {"X-Penstock-Console": "1"}


def log_in(broker, name="admin"):
    return broker.as_user(name).call("POST", "session").token


@pytest.mark.only_on("sqlite", "postgresql")
def test_a_session_outlasts_a_crash_and_a_logout_does_too(broker):
    kept, closed = log_in(broker), log_in(broker)
    broker.with_token(closed).call("DELETE", "session")

    broker.crash()

    assert [broker.with_token(token).session_status() for token in (kept, closed)] == [200, 401]


def test_a_change_of_its_account_ends_a_session_for_good(broker):
    names = ["kept", "renewed", "replaced"]
    for name in names:
        broker.add_user(name, "operator")
    tokens = [log_in(broker, name) for name in names]
    broker.call("PATCH", "users/kept", {"role": "viewer"})
    for password in ["another one", PASSWORD]:
        broker.call("PATCH", "users/renewed", {"password": password})
    broker.call("DELETE", "users/replaced")
    broker.add_user("replaced", "operator")

    broker.restart()

    assert [broker.with_token(token).session_status() for token in tokens] == [200, 401, 401]
    assert broker.with_token(tokens[0]).call("GET", "session").role == "viewer"


@pytest.mark.slow
@pytest.mark.only_on("sqlite", "postgresql")
def test_a_backup_has_no_secret_of_a_session_and_revives_none(broker, tmp_path):
    token = log_in(broker)
    broker.create("durable")
    broker.cli("store", "backup", tmp_path / "backup")
    broker.with_token(token).call("DELETE", "session")
    broker.stop()
    assert token.encode() not in (tmp_path / "backup").read_bytes()

    broker.cli("store", "restore", tmp_path / "backup", "--force")
    broker.start()
    assert broker.with_token(token).session_status() == 401
    broker.restart()
    assert broker.with_token(token).session_status() == 401


def test_two_brokers_on_one_host_name_their_cookies_differently(start_broker):
    def cookie_name(broker):
        answer = broker.request("POST", "session", headers=CONSOLE)
        return answer.headers["Set-Cookie"].partition("=")[0]

    one, other = start_broker(), start_broker()

    assert cookie_name(one) == cookie_name(one) != cookie_name(other)
