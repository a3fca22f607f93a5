"""Many logins at once, as after a restart."""

import collections
import signal
import socket

import pytest

from support.rest import PASSWORD

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]


def log_in_at_once(broker, credentials):
    """Counts the outcomes of logins that all reach the broker while it is stopped."""
    clients = [broker.open_socket() for _ in credentials]
    broker.quiesce()
    broker.send_signal(signal.SIGSTOP)
    for client, (name, password) in zip(clients, credentials, strict=True):
        client.write("CONNECT", {"login": name, "passcode": password})
    broker.send_signal(signal.SIGCONT)
    return collections.Counter(client.read().headers.get("code", "in") for client in clients)


def test_the_clients_of_many_users_at_one_address_all_get_in(broker):
    names = [f"user{number}" for number in range(60)]
    for name in names:
        broker.add_user(name, "app")

    assert log_in_at_once(broker, [(name, PASSWORD) for name in names * 4]) == {"in": 240}


def test_guesses_that_wait_for_their_check_count_against_the_throttle(broker):
    strangers = [(f"stranger{number}", "wrong") for number in range(40)]
    guesses = [("admin", f"guess {number}") for number in range(50)]

    outcomes = log_in_at_once(broker, strangers + guesses)

    assert outcomes == {"unauthorized": 40 + 5, "too_many_requests": 45}


def test_guesses_that_are_refused_a_check_count_if_the_right_password_is_cached(start_broker):
    with socket.create_server(("127.0.0.1", 0)) as silent_directory:
        broker = start_broker(
            "limits.login_ms=1000",
            "auth.source=local,ldap",
            f"ldap.url=ldap://127.0.0.1:{silent_directory.getsockname()[1]}",
            "ldap.base=dc=example",
            "ldap.timeout_ms=20000",
            "directory.app_groups=apps",
        )
        for name in "ann", "bob", "eve":
            broker.add_user(name, "app")
        assert log_in_at_once(broker, [("ann", PASSWORD), ("bob", PASSWORD)]) == {"in": 2}
        strangers = [(f"stranger{number}", "wrong") for number in range(20)]
        assert log_in_at_once(broker, strangers) == {"unavailable": 20}

        def refusal_after(name, guesses):
            log_in_at_once(broker, [(name, guess) for guess in guesses])
            client = broker.open_socket()
            client.write("CONNECT", {"login": name, "passcode": PASSWORD})
            return client.read().headers.get("message", "none")

        # The first wait lasts a second, which a busy machine can spend before the next login.
        rounds = "abcdefgh", "ijklmnop"
        assert any("Too many wrong passwords" in refusal_after("ann", each) for each in rounds)
        assert refusal_after("bob", ["outdated"] * 8) == "none"
        assert "waiting to be checked" in refusal_after("eve", "abcdefgh")


def test_a_client_whose_check_outlasts_the_time_for_a_login_is_told_to_try_again(start_broker):
    with socket.create_server(("127.0.0.1", 0)) as silent_directory:
        broker = start_broker(
            "limits.login_ms=2000",
            "auth.source=local,ldap",
            f"ldap.url=ldap://127.0.0.1:{silent_directory.getsockname()[1]}",
            "ldap.base=dc=example",
            "ldap.timeout_ms=20000",
            "directory.app_groups=apps",
        )

        assert "could not be checked within 2000 ms" in broker.try_connect_as("ann").text
