"""One broker on a PostgreSQL server that fails or is misconfigured."""

import contextlib
import signal

import pytest

from support.broker import Broker
from support.outage import warnings
from support.postgres import (
    Postgres,
    fresh_url,
    kill,
    proxy_to,
    standby_of,
    url_of_both,
    url_through,
    wait_for_standby,
)
from support.waiting import PATIENCE_SECONDS, until

pytestmark = pytest.mark.slow


def test_producers_wait_while_the_database_is_away(server, start_broker):
    broker = start_broker(f"store.url={server.url()}")
    client = broker.connect()
    client.send("orders", "before")

    server.stop(signal.SIGQUIT)
    receipt = client.post("orders", "meanwhile")
    until(lambda: "store_away" in warnings(broker))
    server.start()
    client.await_receipt(receipt)

    until(lambda: warnings(broker) == {})
    broker.crash()
    assert broker.bodies("orders") == ["before", "meanwhile"]


@pytest.mark.parametrize("has_arrived", [True, False])
def test_a_commit_whose_answer_is_lost_is_stored_once(server, start_broker, has_arrived):
    with contextlib.closing(proxy_to(server)) as db_proxy:
        broker = start_broker(f"store.url={url_through(db_proxy)}")
        client = broker.connect()
        client.send("orders", "first")
        waiting = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"

        if has_arrived:
            server.sql("ALTER SYSTEM SET synchronous_standby_names = 'absent'")
            server.sql("SELECT pg_reload_conf()")
            until(lambda: server.sql("SHOW synchronous_standby_names"))
        with contextlib.nullcontext() if has_arrived else db_proxy.held():
            receipt = client.post("orders", "second")
            until(lambda: server.sql(waiting) if has_arrived else broker.show("orders").depth == 2)
            db_proxy.cut()
        server.sql("ALTER SYSTEM RESET synchronous_standby_names")
        server.sql("SELECT pg_reload_conf()")
        client.await_receipt(receipt)

        broker.restart()
        assert broker.bodies("orders") == ["first", "second"]
        broker.stop()
        assert "Waiting messages: 2" in broker.cli("store", "check", f"--set={broker.settings[0]}")


def test_it_follows_a_promoted_standby(server, tmp_path):
    with standby_of(server) as standby:
        wait_for_standby(server)
        with Broker(tmp_path, f"store.url={url_of_both(standby, server)}") as broker:
            broker.send("orders", "before")

            kill(server)
            standby.sql("SELECT pg_promote()")
            broker.send("orders", "after")

            broker.crash()
            assert broker.bodies("orders") == ["before", "after"]


def test_it_stops_if_the_promoted_standby_lacks_confirmed_commits(server, tmp_path):
    with standby_of(server) as standby:
        wait_for_standby(server)
        broker = Broker(tmp_path, f"store.url={url_of_both(server, standby)}")
        broker.start()
        broker.send("orders", "on both")
        standby.stop()
        server.sql("ALTER SYSTEM RESET synchronous_standby_names")
        server.sql("SELECT pg_reload_conf()")
        broker.send("orders", "only on the primary")

        kill(server)
        standby.start()
        standby.sql("SELECT pg_promote()")
        broker.connect().post("orders", "never confirmed")

        assert broker.process.wait(PATIENCE_SECONDS) == 1
        broker.end(signal.SIGKILL)
        assert "is missing confirmed commits" in broker.log()
        assert "--accept-loss" in broker.try_start()
        broker.cli("store", "check", "--accept-loss", f"--set={broker.settings[0]}")
        with broker:
            assert broker.bodies("orders") == ["on both"]


def test_a_server_that_does_not_sync_is_refused(tmp_path):
    with Postgres("fsync=off") as server:
        assert "fsync" in Broker(tmp_path, f"store.url={server.url()}").try_start()


def test_a_server_that_may_tear_pages_is_warned_of(tmp_path):
    with (
        Postgres("full_page_writes=off") as server,
        Broker(tmp_path, f"store.url={server.url()}") as broker,
    ):
        assert "full_page_writes" in warnings(broker)["store_unsafe"]


def test_the_password_file_is_honoured_and_a_password_is_never_shown(server, tmp_path):
    server.sql("CREATE ROLE app LOGIN PASSWORD 'sesame'; GRANT CREATE ON DATABASE postgres TO app")
    (server.data / "pg_hba.conf").write_text("local all app scram-sha-256\nlocal all all trust\n")
    server.sql("SELECT pg_reload_conf()")
    passwords = tmp_path / "pgpass"
    passwords.write_text("*:*:*:app:sesame\n")
    passwords.chmod(0o600)
    url = server.url().replace("penstock@", "app@")

    refusal = Broker(tmp_path, f"store.url={url.replace('app@', 'app:wrong@')}").try_start()
    assert "password authentication failed" in refusal
    assert "wrong" not in refusal
    with Broker(tmp_path, f"store.url={url}", variables={"PGPASSFILE": str(passwords)}) as broker:
        broker.send("orders", "one")
    with Broker(tmp_path, f"store.url={url.replace('app@', 'app:sesame@')}") as broker:
        assert broker.bodies("orders") == ["one"]
        assert "sesame" not in str(broker.items("settings")) + broker.log() + broker.banner


def test_tls_that_the_url_requires_is_not_done_without(server, tmp_path):
    with contextlib.closing(proxy_to(server)) as db_proxy:
        url = url_through(db_proxy).replace("disable", "require")

        assert "SSL was required" in Broker(tmp_path, f"store.url={url}").try_start()


def test_brokers_share_a_database_each_in_its_own_schema(start_broker, tmp_path):
    first, second = (start_broker(f"store.url={fresh_url()}") for _ in range(2))

    first.send("orders", "first's")
    second.send("orders", "second's")

    assert (first.bodies("orders"), second.bodies("orders")) == (["first's"], ["second's"])
    assert "running alone" in Broker(tmp_path / "third", *first.settings, "node.name=x").try_start()


def test_a_stop_does_not_wait_for_ever_for_the_database(server, tmp_path):
    broker = Broker(tmp_path, f"store.url={server.url()}")
    broker.start()
    server.stop()

    assert broker.end(signal.SIGTERM) == 1
    assert "all that was confirmed is in the store" in broker.log()
    assert "Cannot use the store" in broker.try_start()
