"""Commits while another session of the database keeps an old snapshot, as pg_dump does."""

import pytest

from support.broker import Broker
from support.postgres import open_transaction
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]

SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1"
BROKER_SESSIONS = "SELECT 1 FROM pg_stat_activity WHERE application_name LIKE 'penstock%'"
# Renewals follow the clock and not the commits, so their table is left out.
BLOCKS_VISITED = """
SELECT sum(heap_blks_hit + heap_blks_read + coalesce(idx_blks_hit + idx_blks_read, 0))
FROM pg_statio_user_tables WHERE relname <> 'beats'
"""


def blocks_visited(server):
    """A session reports its statistics when it ends, at the latest."""
    until(lambda: not server.sql(BROKER_SESSIONS))
    return int(server.sql(BLOCKS_VISITED))


@pytest.mark.parametrize("settings", [[], ["cluster.listen=127.0.0.1:0"]], ids=["alone", "node"])
def test_a_commit_visits_no_more_blocks_as_a_snapshot_ages(server, tmp_path, settings):
    """The trace reuses keys until it seals a page, so its pages are made short for both runs."""
    broker = Broker(tmp_path, f"store.url={server.url()}", "trace.max_bytes=32KiB", *settings)

    def blocks_for_each(commits):
        before = blocks_visited(server)
        with broker:
            client = broker.connect()
            for _ in range(commits):
                client.send("orders", "x")
        return (blocks_visited(server) - before) / commits

    with broker:
        broker.create("orders")
    with open_transaction(server, SNAPSHOT):
        early, late = blocks_for_each(200), blocks_for_each(2000)

    print(f"blocks for each commit: {early:.1f}, then {late:.1f}")
    assert late < 1.5 * early


def test_an_acknowledgement_visits_no_more_blocks_in_a_deep_queue(server, tmp_path):
    """The planner's statistics still say that the tables are empty."""
    server.sql("ALTER SYSTEM SET autovacuum = off")
    server.sql("SELECT pg_reload_conf()")
    broker = Broker(tmp_path, f"store.url={server.url()}")

    def blocks_for_acknowledging(depth):
        with broker:
            for _ in range(depth // 1000):
                broker.send("orders", *["x"] * 1000)
        before = blocks_visited(server)
        with broker:
            pass
        started = blocks_visited(server)
        with broker:
            consumer = broker.consumer("orders", prefetch=200)
            consumer.ack(*consumer.take(200))
        return blocks_visited(server) - started - (started - before)

    shallow, deep = blocks_for_acknowledging(1000), blocks_for_acknowledging(20_000)

    assert 0 < deep < 2 * shallow
