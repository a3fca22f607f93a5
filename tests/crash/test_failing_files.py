"""The real binary meets files that it cannot read or write."""

import contextlib
import os
import resource
import sqlite3
import subprocess

import pytest

from support.broker import BINARY, Broker, environment, penstock
from support.store import await_applied
from support.waiting import PATIENCE_SECONDS

pytestmark = pytest.mark.slow
BODIES = [f"{number} " + "x" * 30_000 for number in range(100)]


@pytest.fixture
def stopped(broker):
    broker.send("orders", *BODIES)
    broker.stop()
    return broker


def run(broker, *words, before=(), stdin=None):
    return subprocess.run(
        [*before, BINARY, *words],
        env=environment(broker.home),
        cwd=broker.home,
        stdin=stdin,
        capture_output=True,
        text=True,
        timeout=PATIENCE_SECONDS,
    )


def refusal_with_small_files(broker, *words):
    result = run(broker, *words, before=["prlimit", "--fsize=1000000"])
    assert result.returncode == 1, result.stderr
    return result.stderr


def await_exit(broker):
    broker.process.wait(PATIENCE_SECONDS)
    assert broker.end(0) == 1


def assert_whole(broker):
    with broker:
        assert broker.bodies("orders") == BODIES


def test_a_copy_that_cannot_be_written_is_refused_and_the_store_stays(stopped):
    assert run(stopped, "store", "backup", "whole").returncode == 0

    assert "Cannot write cut" in refusal_with_small_files(stopped, "store", "backup", "cut")
    assert "Cannot write" in refusal_with_small_files(
        stopped, "store", "restore", "whole", "--force"
    )
    assert "saved" in refusal_with_small_files(stopped, "store", "check", "--salvage", "saved")

    assert not list(stopped.home.glob("cut*"))
    assert_whole(stopped)


def test_a_backup_fills_an_empty_file_and_is_restored_from_standard_input(stopped, tmp_path):
    (backup := tmp_path / "backup").touch()
    stopped.cli("store", "backup", backup)
    restored = Broker(tmp_path / "restored")

    assert "Is a directory" in restored.cli("store", "restore", tmp_path, status=1)
    with open(backup) as stdin:
        assert run(restored, "store", "restore", "-", stdin=stdin).returncode == 0

    assert_whole(restored)


def test_a_count_of_commits_that_cannot_be_opened_is_named(stopped, tmp_path):
    stopped.cli("store", "backup", tmp_path / "backup")
    (count := stopped.data / "penstock.commits").unlink()
    count.mkdir()

    assert count.name in stopped.try_start()
    for words in [
        ["check"],
        ["backup", tmp_path / "b"],
        ["restore", tmp_path / "backup", "--force"],
    ]:
        assert count.name in stopped.cli("store", *words, status=1)
    count.rmdir()
    assert_whole(stopped)


def test_an_upgrade_that_cannot_back_up_first_changes_nothing(stopped):
    with contextlib.closing(sqlite3.connect(store := stopped.data / "penstock.db")) as database:
        database.executescript("DROP TABLE pages; PRAGMA user_version = 3")
    (stopped.data / "format-3.backup").mkdir()
    before = store.read_bytes()

    assert "format-3.backup" in stopped.try_start()
    assert store.read_bytes() == before


def test_check_counts_more_faults_than_it_names(stopped):
    with contextlib.closing(sqlite3.connect(stopped.data / "penstock.db")) as database, database:
        database.execute("UPDATE messages SET body_checksum = 0")
        database.execute("UPDATE entries SET checksum = 0")

    result = penstock(stopped.home, "store", "check")

    assert "has 200 faults" in result.stderr and 0 < result.stdout.count("\n") < 200


def test_a_backup_with_nowhere_to_go_is_refused_and_the_broker_goes_on(broker):
    (broker.data / "backup.partial").mkdir()

    assert "Is a directory" in broker.try_call("GET", "backup").detail
    assert broker.send("orders", "m")


def test_a_failed_write_ends_the_broker_unconfirmed(stopped):
    stopped.start()
    resource.prlimit(stopped.process.pid, resource.RLIMIT_FSIZE, (1_000_000, 1_000_000))

    stopped.connect().post("orders", "x" * 2_000_000)

    await_exit(stopped)
    assert "Cannot write to the store" in stopped.log()
    assert_whole(stopped)


def test_a_store_cut_short_under_the_broker_yields_no_wrong_body(stopped):
    stopped.start()
    await_applied(stopped)
    os.truncate(stopped.data / "penstock.db", 1_000_000)

    found = [message.get("damaged") or message.body for message in stopped.messages("orders")]

    assert True in found
    assert all(each in (True, body) for each, body in zip(found, BODIES, strict=True))
