"""Replacing a node that froze with locks held, under each way of giving nodes their logins."""

import contextlib
import signal

import pytest

from support.cluster import Node, is_balanced
from support.outage import warnings
from support.postgres import open_transaction
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]


@pytest.fixture
def node(server, tmp_path):
    """Makes a node with that login. Each login acts as the role that owns the store."""
    server.sql("CREATE ROLE owner; GRANT CREATE ON DATABASE postgres TO owner")
    for login in ["ann", "bob"]:
        server.sql(f"CREATE ROLE {login} LOGIN IN ROLE owner; ALTER ROLE {login} SET role = owner")

    def make(name, login):
        url = server.url().replace("penstock@", f"{login}@")
        return Node(tmp_path / name, name, url, "cluster.lease_ms=1500")

    return make


@contextlib.contextmanager
def frozen_in_a_commit(server, node, login):
    """A session under the name of the node's writer holds the lock that a commit takes first."""
    lease = f"FROM penstock.leases WHERE name = '{node.name}'"
    identity, epoch = (
        server.sql("SELECT identity FROM penstock.store"),
        server.sql(f"SELECT epoch {lease}"),
    )
    writer = f"penstock {identity} {epoch} writer"
    with open_transaction(server, f"SELECT {lease} FOR UPDATE", login, writer):
        node.send_signal(signal.SIGSTOP)
        try:
            yield
        finally:
            node.kill()


def is_replaced(server, node):
    return server.sql(f"SELECT live FROM penstock.leases WHERE name = '{node.name}'") == "f"


@pytest.mark.parametrize("second_login", ["ann", "bob"])
def test_a_frozen_node_is_replaced(server, node, second_login):
    if second_login == "bob":
        server.sql("GRANT pg_signal_backend TO ann, bob")
    with node("a", "ann") as a, node("b", second_login) as b:
        until(lambda: is_balanced(b, 2))

        with frozen_in_a_commit(server, a, "ann"):
            until(lambda: is_replaced(server, a))
            until(lambda: is_balanced(b, 1))


@pytest.mark.parametrize("granted", ["", "ann", "bob"])
def test_a_node_that_could_not_replace_another_or_be_replaced_is_refused(server, node, granted):
    if granted:
        server.sql(f"GRANT pg_signal_backend TO {granted}")

    with node("a", "ann"):
        assert "GRANT pg_signal_backend TO" in node("b", "bob").try_start()


def test_a_superuser_beside_another_login_is_refused(server, node):
    server.sql("GRANT pg_signal_backend TO ann")

    with node("a", "ann"):
        assert "Only a superuser" in node("b", "penstock").try_start()


def test_a_login_without_rights_on_the_store_is_told_so(server, node):
    server.sql("CREATE ROLE outsider LOGIN")

    with node("a", "ann"):
        assert "member of the role that owns the store" in node("b", "outsider").try_start()


def test_a_takeover_that_lacks_a_right_says_so_until_it_is_granted(server, node):
    server.sql("GRANT pg_signal_backend TO ann, bob")
    with node("a", "ann") as a, node("b", "bob") as b:
        until(lambda: is_balanced(b, 2))
        server.sql("REVOKE pg_signal_backend FROM bob")

        with frozen_in_a_commit(server, a, "ann"):
            assert "pg_signal_backend" in until(lambda: warnings(b).get("store_unsafe"))
            assert b.log().count("cannot be replaced") == 1
            server.sql("GRANT pg_signal_backend TO bob")
            until(lambda: is_replaced(server, a))

        until(lambda: "store_unsafe" not in warnings(b))


def test_a_login_that_sets_a_role_ends_its_own_stale_connection(server, node):
    writers = "FROM pg_stat_activity WHERE application_name LIKE 'penstock % writer'"
    with node("a", "ann") as a:
        name, pid = server.sql(f"SELECT application_name, pid {writers}").split("|")

        with open_transaction(server, "SELECT", "ann", name):
            server.sql(f"SELECT pg_terminate_backend({pid})")
            a.send("orders", "after")

            until(lambda: server.sql(f"SELECT count(*) {writers}") == "1")
