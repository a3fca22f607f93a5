"""Backups while traffic flows, restores, `store check`, and the store's format."""

import concurrent.futures
import contextlib
import itertools
import os
import pathlib
import shutil
import signal
import sqlite3
import threading

import pytest

from support.broker import Broker, penstock
from support.waiting import until


def restore(tmp_path, backup, *settings):
    """Restores a backup, and returns a broker on it that has not started."""
    restored = Broker(tmp_path / "restored", *settings)
    restored.cli("store", "restore", backup)
    return restored


def run_sql(path, script):
    with contextlib.closing(sqlite3.connect(path)) as database:
        database.executescript(script)


def test_a_backup_under_load_has_every_message_confirmed_before_it_began(broker, tmp_path):
    confirmed, enough = [], threading.Event()
    broker.send("ballast", *["x" * 100_000] * 300)
    broker.create("right")

    def produce(client):
        for number in itertools.takewhile(lambda _: not enough.is_set(), itertools.count()):
            client.send("numbers", str(number))
            confirmed.append(str(number))

    def churn():
        while not enough.is_set():
            broker.send("left", *["y" * 5000] * 20)
            broker.move("left", "right", auto_pause=True)
            broker.purge("right")

    with concurrent.futures.ThreadPoolExecutor() as pool:
        load = [pool.submit(produce, broker.connect()), pool.submit(churn)]
        try:
            until(lambda: len(confirmed) > 50)
            before = list(confirmed)
            broker.cli("store", "backup", tmp_path / "backup")
        finally:
            enough.set()
        assert [each.result() for each in load] == [None, None]

    with restore(tmp_path, tmp_path / "backup") as restored:
        found = restored.bodies("numbers")
        assert len(found) >= len(before) and found == confirmed[: len(found)]
        assert restored.show("ballast").depth == 300
    assert (tmp_path / "backup").stat().st_mode & 0o077 == 0
    assert not list(broker.data.glob("backup*"))


def test_a_restored_broker_starts_paused_warns_and_lists_its_prepared_branches(broker, tmp_path):
    broker.send("orders", "consumed later")
    broker.open_wire().open().prepare_send("undecided")
    [branch] = broker.items("transactions")
    (tmp_path / "backup").write_bytes(broker.request("GET", "backup").raw)
    broker.crash()
    (later_id,) = broker.send("orders", "sent later")

    with restore(tmp_path, tmp_path / "backup") as restored:
        assert "is paused" in restored.banner
        assert f"Transaction {branch.id} of user" in restored.log()
        restored.crash()
        assert "will be delivered again" in restored.call("GET", "broker").pause.reason
        consumer = restored.consumer("orders")
        assert consumer.drain() == []
        restored.cli("broker", "resume")
        assert consumer.receive().text == "consumed later"
        assert int(restored.send("orders", "new")[0]) > int(later_id)
        restored.restart()
        assert "is serving" in restored.banner


def test_a_killed_brokers_store_is_backed_up_and_checked_with_its_log(broker, tmp_path):
    broker.send("orders", "a", "b")
    assert "Another broker" in broker.cli("store", "check", status=1)
    broker.kill()

    broker.cli("store", "backup", tmp_path / "backup")

    assert "Waiting messages: 2." in broker.cli("store", "check")
    with restore(tmp_path, tmp_path / "backup") as restored:
        assert restored.bodies("orders") == ["a", "b"]


@pytest.mark.only_on("sqlite")
def test_a_restore_needs_a_stopped_broker_and_force_and_keeps_what_it_replaces(broker, tmp_path):
    broker.send("orders", "old")
    broker.cli("store", "backup", tmp_path / "backup")
    broker.send("orders", "new")

    assert "Another broker" in broker.cli(
        "store", "restore", tmp_path / "backup", "--force", status=1
    )
    broker.kill()
    assert "--force" in broker.cli("store", "restore", tmp_path / "backup", status=1)
    broker.cli("store", "restore", tmp_path / "backup", "--force")

    broker.start()
    assert broker.bodies("orders") == ["old"]
    [kept] = broker.data.glob("replaced-*")
    assert "Waiting messages: 2." in broker.cli("store", "check", "--data", kept)


def cut(path):
    os.truncate(path, path.stat().st_size // 2)


SPOILED = {
    "missing": (pathlib.Path.unlink, "No such file"),
    "text": (lambda path: path.write_text("hello"), "not a backup"),
    "empty": (lambda path: path.write_text(""), "not a backup"),
    "cut": (cut, "cut short"),
    "flipped": (
        lambda path: path.write_bytes(path.read_bytes().replace(b"the body", b"thf body")),
        "has 1 fault",
    ),
    "bodiless": (lambda path: run_sql(path, "DELETE FROM messages"), "has 1 fault"),
    "unmarked": (
        lambda path: run_sql(
            path, "DELETE FROM records WHERE kind = 104; UPDATE commits SET rows = rows - 1"
        ),
        "a store's own file",
    ),
    "negative": (lambda path: run_sql(path, "PRAGMA user_version = -1"), "format"),
    "newer": (lambda path: run_sql(path, "PRAGMA user_version = 99"), "run the newer Penstock"),
}


@pytest.mark.parametrize(("spoil", "cause"), SPOILED.values(), ids=SPOILED)
def test_a_bad_backup_is_refused_and_the_store_stays(broker, tmp_path, spoil, cause):
    backup = tmp_path / "backup"
    broker.send("orders", "the body")
    broker.cli("store", "backup", backup)
    broker.stop()
    spoil(backup)
    before = sorted(broker.data.iterdir())

    for words in [("restore", backup, "--force"), ("check", backup)]:
        refusal = broker.cli("store", *words, status=1)
        assert cause in refusal and str(backup) in refusal
    assert sorted(broker.data.iterdir()) == before
    broker.start()
    assert "is serving" in broker.banner and broker.bodies("orders") == ["the body"]


@pytest.mark.only_on("sqlite")
def test_check_names_the_damaged_message(broker):
    (damaged, _) = broker.send("orders", "the body", "another")
    broker.stop()
    store = broker.data / "penstock.db"
    store.write_bytes(store.read_bytes().replace(b"the body", b"thf body"))

    result = penstock(broker.home, "store", "check")

    assert (result.returncode, result.stdout) == (1, f"Message {damaged} fails its checksum.\n")


@pytest.mark.only_on("sqlite")
def test_a_backup_replaces_only_another_backup(broker, tmp_path):
    (tmp_path / "notes").write_text("mine")

    for path in [tmp_path / "notes", broker.data / "penstock.db", tmp_path]:
        assert "is not a backup" in broker.cli("store", "backup", path, status=1)
    for _ in range(2):
        broker.cli("store", "backup", tmp_path / "nightly")
    assert "No such file" in broker.cli("store", "backup", tmp_path / "no/folder", status=1)


@pytest.mark.only_on("sqlite")
def test_a_backup_does_not_eat_the_disks_reserve(broker):
    broker.cli(
        "config", "set", f"limits.disk_free_bytes={2 * shutil.disk_usage(broker.data).total}"
    )

    assert broker.try_call("GET", "backup").code == "disk_full"
    assert not list(broker.data.glob("backup*"))


def test_of_two_backups_at_once_one_is_refused(broker):
    broker.send("ballast", *["x" * 100_000] * 500)
    connections = [broker.open_http(), broker.open_http()]
    broker.send_signal(signal.SIGSTOP)
    for each in connections:
        each.request("GET", "/api/v1/backup", headers={"Authorization": broker.authorization})
    broker.send_signal(signal.SIGCONT)

    assert sorted(each.getresponse().status for each in connections) == [200, 409]
    for each in connections:
        each.close()


def test_a_stop_in_the_middle_of_a_backup_is_clean(broker):
    broker.send("ballast", *["x" * 100_000] * 500)
    connection = broker.open_http()
    connection.request("GET", "/api/v1/backup", headers={"Authorization": broker.authorization})
    until(lambda: "A backup was asked for" in broker.log())

    broker.stop()

    connection.close()
    assert not list(broker.data.glob("backup*"))


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize(
    ("version", "cause"),
    [(1, "older than any release"), (2, "older than any release"), (5, "run the newer Penstock")],
)
def test_an_unknown_format_is_refused_untouched_by_every_command(broker, tmp_path, version, cause):
    broker.stop()
    store = broker.data / "penstock.db"
    run_sql(store, f"PRAGMA user_version = {version}")
    before = store.read_bytes()

    assert cause in broker.try_start()
    for words in [["check"], ["backup", tmp_path / "backup"]]:
        assert cause in broker.cli("store", *words, status=1)
    assert not list(broker.data.glob("format-*"))
    assert store.read_bytes() == before
