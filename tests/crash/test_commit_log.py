"""Commits that a crash leaves in the commit log, before they are applied to the tables."""

import pytest

from support.broker import Broker, penstock
from support.store import await_applied, connect, killed_before_apply

pytestmark = pytest.mark.slow


@pytest.fixture
def killed(broker):
    """The tables have "taken" and "old"; the commit log removes "taken" and adds two more."""
    broker.send("orders", "taken", "old")
    consumer = broker.consumer("orders", prefetch=1)
    taken = consumer.receive()
    broker.pause("orders", scope="consumers")
    with killed_before_apply(broker):
        consumer.ack(taken)
        broker.ids = [*broker.send("orders", "second last"), *broker.send("orders", "very last")]
    return broker


def segments(broker):
    return sorted(broker.data.glob("penstock.db-intake*"))


def corrupt(broker, body):
    for path in segments(broker):
        path.write_bytes(path.read_bytes().replace(body, body.upper()))


def test_the_commit_log_is_replayed_at_the_next_start_and_gone_after_a_stop(killed):
    with killed:
        assert killed.bodies("orders") == ["old", "second last", "very last"]

    assert not segments(killed)


def test_the_loss_of_the_commit_log_is_noticed(killed):
    for path in segments(killed):
        path.unlink()

    assert "messages may be missing" in killed.try_start()
    assert "messages may be missing" in killed.cli("store", "check", status=1)


def test_a_torn_commit_that_was_not_confirmed_has_not_happened(killed):
    corrupt(killed, b"very last")
    (killed.data / "penstock.commits").unlink()

    with killed:
        assert killed.bodies("orders") == ["old", "second last"]


def test_a_wrong_body_in_a_confirmed_commit_costs_only_that_message(killed):
    corrupt(killed, b"second last")

    result = penstock(killed.home, "store", "check")

    assert result.stdout == f"Message {killed.ids[0]} fails its checksum.\n"
    with killed:
        found = [each.get("damaged") or each.body for each in killed.messages("orders")]
        assert found == ["old", True, "very last"]


def test_check_counts_unapplied_commits_and_changes_nothing(killed):
    files = [killed.data / "penstock.db", *segments(killed)]
    before = [path.read_bytes() for path in files]

    assert " 3" in killed.cli("store", "check")
    assert [path.read_bytes() for path in files] == before


def test_a_backup_and_a_salvage_have_unapplied_commits(killed, tmp_path):
    saved, restored = Broker(tmp_path / "saved"), Broker(tmp_path / "restored")

    killed.cli("store", "check", "--salvage", saved.data)
    killed.cli("store", "backup", tmp_path / "backup")
    restored.cli("store", "restore", tmp_path / "backup")

    for broker in saved, restored:
        with broker:
            assert broker.bodies("orders") == ["old", "second last", "very last"]


def test_a_restore_does_not_replay_the_old_commit_log(broker, tmp_path):
    broker.send("orders", "before")
    broker.cli("store", "backup", tmp_path / "backup")
    with killed_before_apply(broker):
        broker.send("orders", "after")

    broker.cli("store", "restore", tmp_path / "backup", "--force")

    with broker:
        assert broker.bodies("orders") == ["before"]


def test_a_message_that_is_soon_consumed_never_reaches_the_tables(broker):
    consumer = broker.consumer("orders")
    await_applied(broker)
    with connect(broker) as store:
        store.execute("CREATE TABLE seen (id)")
        store.execute(
            "CREATE TRIGGER watch AFTER INSERT ON messages BEGIN "
            "INSERT INTO seen VALUES (new.id); END"
        )
        [kept] = broker.send("elsewhere", "kept")
        for _ in range(20):
            broker.send("orders", "passing")
            consumer.ack(consumer.receive())
        await_applied(broker)

        seen = [str(id_) for (id_,) in store.execute("SELECT id FROM seen")]

    # A stall of the machine could let an apply come between a send and its acknowledgement.
    assert kept in seen and len(seen) < 10
