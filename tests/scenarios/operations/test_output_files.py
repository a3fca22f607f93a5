"""What `message export` and `store backup` do to whatever is at the path that they write."""

import contextlib
import json
import os

import pytest

from support.broker import penstock
from support.postgres import fresh_url


def test_an_export_is_written_through_a_fifo_and_a_link_to_one(broker, tmp_path):
    broker.send("q", "a")
    fifo, link = tmp_path / "fifo", tmp_path / "link"
    os.mkfifo(fifo)
    link.symlink_to(fifo)

    with open(os.open(fifo, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        for path in [fifo, link]:
            broker.cli("message", "export", "q", "--output", path)
            assert json.loads(reader.read())["body"] == "a"
    assert fifo.is_fifo() and link.is_symlink()


@pytest.mark.parametrize("command", ["message export q --output", "store backup"])
def test_links_are_followed_to_a_file_that_is_created_and_then_replaced(broker, tmp_path, command):
    broker.send("q", "a")
    (tmp_path / "folder").mkdir()
    link, target = tmp_path / "link", tmp_path / "folder/target"
    link.symlink_to("folder/middle")
    (tmp_path / "folder/middle").symlink_to("target")

    broker.cli(*command.split(), link)
    first = target.stat()
    broker.cli(*command.split(), link)

    assert first.st_size and target.stat().st_ino != first.st_ino
    assert link.is_symlink() and link.resolve() == target


def test_a_dash_is_standard_output(broker, tmp_path):
    broker.send("q", "a")

    with contextlib.chdir(tmp_path):
        assert json.loads(broker.cli("message", "export", "q", "--output", "-"))["body"] == "a"
        assert "not standard output" in broker.cli("store", "backup", "-", status=1)
    assert not (tmp_path / "-").exists()


def test_a_backup_refuses_a_fifo(broker, tmp_path):
    os.mkfifo(tmp_path / "fifo")

    assert "FIFO" in broker.cli("store", "backup", tmp_path / "fifo", status=1)
    assert (tmp_path / "fifo").is_fifo()


@pytest.mark.only_on("sqlite")
@pytest.mark.parametrize("running", [False, True])
def test_a_backup_that_fails_its_check_replaces_nothing(broker, tmp_path, running):
    good, new, store = tmp_path / "good", tmp_path / "new", broker.data / "penstock.db"
    (damaged,) = broker.send("q", "the body")
    broker.cli("store", "backup", good)
    sound = good.read_bytes()
    broker.stop()
    store.write_bytes(store.read_bytes().replace(b"the body", b"thf body"))
    if running:
        broker.start()

    result = penstock(broker.home, "store", "backup", good)

    assert (result.returncode, result.stdout) == (1, f"Message {damaged} fails its checksum.\n")
    assert "is unchanged" in result.stderr
    assert good.read_bytes() == sound and not list(tmp_path.glob("good.*"))
    assert "fails its check" in broker.cli("store", "backup", new, status=1)
    advice = broker.cli("store", "check", new, status=1)
    assert "use another backup" in advice and "--salvage" not in advice


@pytest.mark.only_on("sqlite")
def test_a_stores_own_file_is_refused_and_nothing_is_left_beside_it(broker):
    broker.stop()
    store, before = broker.data / "penstock.db", sorted(broker.data.iterdir())

    assert "is not a backup" in broker.cli("store", "backup", store, status=1)
    assert "own file" in broker.cli("store", "check", store, status=1)
    assert "own file" in broker.cli("store", "restore", store, "--force", status=1)
    assert sorted(broker.data.iterdir()) == before


@pytest.mark.slow
@pytest.mark.only_on("sqlite")
def test_the_store_that_a_migration_left_behind_is_not_taken_for_current(broker, tmp_path):
    url, out = fresh_url(), tmp_path / "out"
    broker.stop()
    broker.cli("store", "migrate", "--to", url)
    broker.settings = [f"store.url={url}"]
    broker.start()
    broker.stop()

    for words in [["backup", out], ["check"], ["check", "--repair"], ["check", "--salvage", out]]:
        assert "out of date" in broker.cli("store", *words, status=1)
    assert not out.exists()
    broker.cli("store", "backup", out, f"--set=store.url={url}")
    broker.cli("store", "drop", "--force")


def test_a_missing_backup_is_not_put_down_to_the_disk(tmp_path):
    refusal = penstock(tmp_path, "store", "check", tmp_path / "nope").stderr

    assert "No such file or directory; check the path" in refusal


@pytest.mark.parametrize("verb", ["restore", "migrate", "drop"])
def test_the_help_of_a_store_command_is_about_stores(tmp_path, verb):
    text = penstock(tmp_path, "store", verb, "--help").stdout

    assert "--force" in text and "consumers" not in text and "queue" not in text
