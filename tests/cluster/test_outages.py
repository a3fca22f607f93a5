"""An unreachable or slow PostgreSQL server is reported everywhere, and never blocks a stop."""

import contextlib
import signal
import subprocess

import pytest

from support.broker import Broker, environment
from support.outage import await_outage, await_recovery, metric, warnings
from support.postgres import open_transaction, proxy_to, server_setting, standby_gone, url_through
from support.waiting import PATIENCE_SECONDS, until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]
HELD = "SELECT 1 FROM pg_stat_activity WHERE wait_event = 'SyncRep'"


@pytest.fixture
def broker(server, start_broker):
    return start_broker(f"store.url={server.url()}")


def test_a_database_that_is_down_shows_everywhere(server, broker):
    assert (metric(broker, "store_up"), metric(broker, "store_outages_total")) == (1, 0)

    server.stop()
    assert "Cannot use the store" in await_outage(broker, "store_away")
    assert str(server.folder) not in broker.request("GET", "/readyz").json.detail
    server.start()

    await_recovery(broker)
    assert metric(broker, "store_outages_total") == 1


def test_a_database_that_is_down_shows_on_every_node(server, start_cluster):
    cluster = start_cluster(names="ab", url=server.url())

    server.stop()
    for node in cluster:
        await_outage(node, "store_away")
        until(lambda node=node: "has not renewed its lease" in node.log())
        assert "store_away" in warnings(node)
        assert metric(node, "store_up") == 0
    server.start()

    for node in cluster:
        await_recovery(node)


def test_a_commit_that_waits_for_a_standby_shows_everywhere(server, broker):
    client = broker.connect()

    with standby_gone(server):
        receipt = client.post("orders", "held")
        assert "synchronous standby" in await_outage(broker, "store_slow")

    client.await_receipt(receipt)
    await_recovery(broker)
    assert broker.bodies("orders") == ["held"]


def test_a_server_that_does_not_answer_shows_while_nothing_is_sent(server, tmp_path):
    with (
        contextlib.closing(proxy_to(server)) as db_proxy,
        Broker(tmp_path, f"store.url={url_through(db_proxy)}") as broker,
    ):
        broker.send("orders", "before")
        until(lambda: server.sql("SELECT 1 FROM penstock.beats WHERE beat > 0"))
        with db_proxy.held():
            await_outage(broker, "store_slow")
        await_recovery(broker)


def test_a_lock_that_keeps_the_lease_from_being_renewed_shows(server, broker):
    with open_transaction(server, "LOCK penstock.beats"):
        await_outage(broker, "store_slow")

    await_recovery(broker)


def test_a_server_that_refuses_only_commits_is_one_outage_until_it_takes_them(server, broker):
    beat = "SELECT beat FROM penstock.beats"
    server.sql(
        "CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS"
        " $$ BEGIN RAISE disk_full USING MESSAGE = 'no space left'; END $$;"
        "CREATE TRIGGER full_disk BEFORE INSERT ON penstock.messages EXECUTE FUNCTION refuse()"
    )
    client = broker.connect()

    receipt = client.post("orders", "waits")
    assert "no space left" in await_outage(broker, "store_away")
    renewals = int(server.sql(beat))
    until(lambda: int(server.sql(beat)) > renewals + 2)

    assert "The store is back." not in broker.log()
    server.sql("DROP TRIGGER full_disk ON penstock.messages")
    client.await_receipt(receipt)
    await_recovery(broker)
    assert metric(broker, "store_outages_total") == 1


def test_a_server_that_is_fenced_as_read_only_is_an_outage(server, broker):
    client = broker.connect()

    with server_setting(server, "default_transaction_read_only", "on"):
        receipt = client.post("orders", "waits")
        assert "read-only" in await_outage(broker, "store_away")

    client.await_receipt(receipt)


def test_a_broker_whose_commit_is_held_can_be_stopped(server, broker):
    broker.send("orders", "confirmed")

    with standby_gone(server):
        broker.connect().post("orders", "never confirmed")
        until(lambda: server.sql(HELD))
        assert broker.end(signal.SIGTERM) == 1

    assert "without waiting longer for the store" in broker.log()
    with broker:
        assert broker.bodies("orders")[0] == "confirmed"


def test_a_broker_that_cannot_give_up_its_lease_can_be_stopped(server, broker):
    with open_transaction(server, "SELECT FROM penstock.store FOR UPDATE"):
        assert broker.end(signal.SIGTERM) == 1

    assert "The store is slow to close" in broker.log()


def test_a_start_that_is_held_says_so_and_can_be_stopped(server, tmp_path):
    broker = Broker(tmp_path, f"store.url={server.url()}")

    with standby_gone(server), open(tmp_path / "log", "w") as log:
        process = subprocess.Popen(broker.words(), env=environment(tmp_path), stderr=log)
        try:
            until(lambda: server.sql(HELD))
            process.terminate()
            assert process.wait(PATIENCE_SECONDS) == 1
        finally:
            process.kill()
            process.wait()

    assert "The store is slow to open" in broker.log()


def test_a_node_whose_commit_is_held_can_be_stopped(server, start_cluster):
    a, b = cluster = start_cluster(names="ab", url=server.url())
    queue = cluster.queue_on(a)
    a.send(queue, "confirmed")

    with standby_gone(server):
        a.connect().post(queue, "never confirmed")
        until(lambda: server.sql(HELD))
        assert a.end(signal.SIGTERM) == 1

    assert b.bodies(queue)[0] == "confirmed"
