"""Migration between SQLite and PostgreSQL, and the commands that make, copy and drop a store."""

import json
import signal
import subprocess

import pytest

from support.broker import BINARY, Broker, environment
from support.cluster import Cluster
from support.effort import effort
from support.postgres import fresh_url, shared_server
from support.rest import subscription, topic
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]
DESTINATIONS = ["orders", "moved", "DLQ", subscription("prices", "audit")]


def fill(broker, count):
    broker.add_user("ann", "operator")
    broker.call("PUT", "policies/small.%3E", {"max_messages": 5})
    broker.call("PUT", "topics/prices/subscriptions/audit", {"selector": "JMSPriority > 1"})
    broker.send(topic("prices"), "1.10", "1.20")
    broker.dead_letter("failing", "poison", cause="It was bad.")
    broker.create("orders")
    lines = (json.dumps({"body": f"order {n}", "priority": n % 10}) for n in range(count))
    broker.import_lines("orders", "\n".join(lines).encode(), in_batches=True)
    broker.create("moved")
    broker.move("orders", "moved", auto_pause=True, filter={"limit": 3})
    broker.end_lease("moved", broker.receive("moved"), outcome="nack", delay_ms=0)
    broker.pause("moved", reason="Under repair")
    broker.create("retaining", retain_ms=3_600_000)
    broker.send("retaining", "consumed", "purged", correlation_id="traced")
    broker.consume("retaining", limit=1)
    broker.purge("retaining")
    broker.open_wire().open().prepare_send("undecided")


def contents(broker):
    return {
        "messages": [broker.export(destination) for destination in DESTINATIONS],
        "pause": broker.show("moved").pause,
        "definitions": broker.call("GET", "definitions"),
        "audit": [entry for entry in broker.items("audit") if entry.action != "export"],
        **{path: broker.items(path) for path in ["transactions", "jobs", "users", "trash"]},
        "trace": broker.trace("traced"),
        "retained": broker.retained("retaining"),
        "trashed": [broker.items(f"trash/{item.id}/messages") for item in broker.items("trash")],
    }


def on(broker, url):
    broker.settings = [f"store.url={url}"] if url else []
    return broker


def store(broker, *words, status=0):
    """Runs a `penstock store` command with no time limit."""
    settings = [f"--set={setting}" for setting in broker.settings]
    result = subprocess.run(
        [BINARY, "store", *words, *settings],
        env=environment(broker.home),
        capture_output=True,
        text=True,
    )
    assert result.returncode == status, result
    return result.stdout + result.stderr


def test_to_postgresql_and_back_gives_an_identical_export(tmp_path):
    url, count = fresh_url(), effort(3000, 1_000_000)
    with Broker(tmp_path) as broker:
        fill(broker, count)
        before = contents(broker)
    assert before["messages"][0].count(b"\n") == count - 3
    assert [branch.state for branch in before["transactions"]] == ["prepared"]

    assert "verified by checksum" in store(broker, "migrate", "--to", url)
    with on(broker, url):
        assert contents(broker) == before
    assert "verified by checksum" in store(broker, "migrate", "--to", "sqlite")

    with on(broker, None):
        assert contents(broker) == before
        broker.call("POST", f"transactions/{before['transactions'][0].id}/commit")
        assert broker.bodies("undecided") == ["undecided"]


def test_a_cluster_takes_over_what_one_broker_stored_and_hands_it_back(tmp_path):
    url = fresh_url()
    with Broker(tmp_path / "alone") as broker:
        fill(broker, 100)
        before = contents(broker)
    store(broker, "migrate", "--to", url)

    with Cluster(tmp_path, url=url) as cluster:
        assert contents(cluster[2]) == before
        cluster[1].open_wire().open().prepare_send("orders")
        before = contents(cluster[2])
        assert "is running" in store(on(broker, url), "migrate", "--to", "sqlite", status=1)
    store(broker, "migrate", "--to", "sqlite")

    with on(broker, None):
        assert contents(broker) == before
        for branch in before["transactions"]:
            broker.call("POST", f"transactions/{branch.id}/commit")
        assert broker.bodies("undecided") == ["undecided"]
        assert broker.bodies("orders").count("undecided") == 1


def test_an_interrupted_migration_changes_nothing_and_can_be_run_again(tmp_path):
    url, server = fresh_url(), shared_server()
    with Broker(tmp_path) as broker:
        fill(broker, 20000)
        before = contents(broker)
    copying = (
        "SELECT 1 FROM pg_stat_activity WHERE backend_xid IS NOT NULL AND query ~ 'INSERT INTO'"
    )

    with subprocess.Popen(
        [BINARY, "store", "migrate", "--to", url], env=environment(tmp_path)
    ) as run:
        until(lambda: server.sql(copying))
        run.kill()
    assert run.returncode == -signal.SIGKILL

    assert "store migrate" in on(broker, url).try_start()
    store(on(broker, None), "migrate", "--to", url)
    store(broker, "migrate", "--to", url)
    with on(broker, url):
        assert contents(broker) == before


def test_the_source_is_left_intact(tmp_path):
    with Broker(tmp_path) as broker:
        broker.send("orders", "one")

    store(broker, "migrate", "--to", fresh_url())

    with broker:
        assert broker.bodies("orders") == ["one"]


def test_an_empty_store_is_refused_while_the_old_one_holds_data(tmp_path):
    first, second = fresh_url(), fresh_url()
    with Broker(tmp_path) as broker:
        broker.send("orders", "one")

    assert "penstock store migrate" in on(broker, first).try_start()
    store(broker, "migrate", "--to", first)
    with broker:
        broker.send("orders", "two")
    assert "penstock store migrate" in on(broker, second).try_start()
    assert "penstock store migrate" in on(broker, None).try_start()

    store(on(broker, second), "init")
    with broker:
        assert not broker.exists("orders")


def test_a_store_with_other_data_is_replaced_only_by_force(tmp_path):
    url = fresh_url()
    with Broker(tmp_path / "there", f"store.url={url}") as there, Broker(tmp_path / "here") as here:
        there.send("orders", "theirs")
        here.send("orders", "ours")

    assert "--force" in store(here, "migrate", "--to", url, status=1)
    store(here, "migrate", "--to", url, "--force")

    with on(here, url):
        assert here.bodies("orders") == ["ours"]


def test_backup_restore_check_and_drop(tmp_path):
    backup = str(tmp_path / "backup")
    with Cluster(tmp_path, names="ab") as cluster:
        cluster[0].send("orders", "kept")
        cluster[1].cli("store", "backup", backup)
        cluster[0].send("orders", "later")
    broker = Broker(cluster[0].home, f"store.url={cluster.url}")

    assert "Waiting messages: 2" in store(broker, "check")
    assert "--force" in store(broker, "drop", status=1)
    store(broker, "drop", "--force")
    assert "There is no store" in store(broker, "check", status=1)
    store(broker, "restore", backup)

    with cluster:
        assert cluster[1].bodies("orders") == ["kept"]
        assert cluster[1].call("GET", "broker").pause.by == "store restore"
