"""What an administrator may have set up on a PostgreSQL server for other programs."""

import concurrent.futures
import contextlib

import pytest

from support.broker import Broker
from support.outage import metric
from support.postgres import (
    Postgres,
    RecentPostgres,
    open_transaction,
    server_setting,
    standby_gone,
)
from support.released import SCHEMA, unpack
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]
TIMEOUTS = [
    "transaction_timeout",
    "statement_timeout",
    "lock_timeout",
    "idle_in_transaction_session_timeout",
    "idle_session_timeout",
]
OTHER_SETTINGS = {
    "default_transaction_isolation": "serializable",
    "default_transaction_deferrable": "on",
    "client_encoding": "SJIS",
    "bytea_output": "escape",
    "search_path": "public",
    "standard_conforming_strings": "off",
    "client_min_messages": "debug5",
    "exit_on_error": "on",
    "array_nulls": "off",
    "transform_null_equals": "on",
    "plpgsql.extra_warnings": "all",
}


@pytest.fixture(scope="module")
def recent():
    with RecentPostgres() as server:
        yield server


def url_of_role(server, role, settings):
    server.sql(f"CREATE ROLE {role} LOGIN; GRANT CREATE ON DATABASE postgres TO {role}")
    for name, value in settings.items():
        server.sql(f"ALTER ROLE {role} SET {name} = '{value}'")
    return server.url(role).replace("penstock@", f"{role}@")


@pytest.mark.parametrize("timeout", TIMEOUTS)
def test_no_time_limit_of_the_role_ends_a_session(recent, tmp_path, timeout):
    role, logged = f"has_{timeout}", len((recent.folder / "log").read_text())
    waiting = (
        f"SELECT 1 FROM pg_stat_activity WHERE usename = '{role}' AND wait_event_type = 'Lock'"
        " AND now() - xact_start > '1500ms'"
    )
    with Broker(tmp_path, f"store.url={url_of_role(recent, role, {timeout: '500ms'})}") as broker:
        client = broker.connect()

        with open_transaction(recent, f"LOCK {role}.messages"):
            receipt = client.post("orders", "slow")
            until(lambda: recent.sql(waiting) or broker.process.poll() is not None)
        client.await_receipt(receipt)
        broker.cli("store", "backup", tmp_path / "backup")

        assert "due to" not in (recent.folder / "log").read_text()[logged:]
        assert "Cannot use the store" not in broker.log()


def test_a_cluster_runs_whatever_else_the_role_has_set(recent, start_cluster):
    a, b = start_cluster(names=["東", "𠮷"], url=url_of_role(recent, "odd", OTHER_SETTINGS))
    body = "a\\b 注文 𠮷"

    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda node: [node.send(f"q{n}", body) for n in range(20)], [a, b]))
    a.kill()

    assert [b.bodies(f"q{n}") for n in range(20)] == [[body, body]] * 20
    assert metric(b, "store_outages_total") == 0


def test_a_reload_of_the_server_does_not_weaken_a_commit(server, tmp_path):
    held = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"
    with contextlib.ExitStack() as stack:
        with server_setting(server, "synchronous_commit", "remote_apply"):
            client = stack.enter_context(Broker(tmp_path, f"store.url={server.url()}")).connect()

        with server_setting(server, "synchronous_commit", "off"), standby_gone(server):
            receipt = client.post("orders", "not on the standby")
            until(lambda: server.sql(held))
        client.await_receipt(receipt)


@pytest.fixture
def logical():
    with Postgres("wal_level=logical") as server:
        yield server


def test_a_cluster_runs_where_every_table_is_published(logical, start_cluster):
    logical.sql("CREATE PUBLICATION everything FOR ALL TABLES")
    a, b = start_cluster(names="ab", url=logical.url())

    a.send("orders", "one", "two")
    b.end_lease("orders", b.receive("orders"))

    assert b.bodies("orders") == ["two"]
    assert not logical.sql(
        "SELECT relname FROM pg_class c WHERE relnamespace = 'penstock'::regnamespace"
        " AND relkind = 'r' AND relreplident <> 'f'"
        " AND NOT EXISTS (SELECT FROM pg_index WHERE indrelid = c.oid AND indisprimary)"
    )


def test_a_released_store_runs_where_every_table_is_published(logical, tmp_path):
    logical.sql(unpack("postgresql", tmp_path).joinpath("dump.sql").read_text())
    logical.sql("CREATE PUBLICATION everything FOR ALL TABLES")

    with Broker(tmp_path, f"store.url={logical.url(SCHEMA)}") as broker:
        assert broker.bodies("edited") == ["second draft"]


def test_a_released_store_can_be_repaired_where_every_table_is_published(logical, tmp_path):
    logical.sql(unpack("postgresql", tmp_path).joinpath("dump.sql").read_text())
    logical.sql("CREATE PUBLICATION everything FOR ALL TABLES")

    Broker(tmp_path).cli(
        "store", "check", "--accept-loss", f"--set=store.url={logical.url(SCHEMA)}"
    )

    assert logical.sql(f"SELECT history FROM {SCHEMA}.store") == "1"
