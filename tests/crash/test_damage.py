"""Flips a bit in, truncates or deletes each file of a store, and salvages what is left."""

import contextlib
import os
import random
import re
import shutil
import sqlite3

import pytest

from support.broker import Broker, penstock
from support.effort import SEED, effort
from support.rest import subscription, topic
from support.store import await_applied

pytestmark = pytest.mark.slow
PAGE = 16384
DESTINATIONS = ["a", "b", subscription("t", "s")]
DATA_FILES = ["penstock.db", "penstock.db-wal", "penstock.db-intake0", "penstock.db-intake1"]
FILES = [*DATA_FILES, "penstock.db-shm", "penstock.commits"]


def contents(broker, destinations=DESTINATIONS):
    """Returns each message's body by its id, or None for a damaged message."""
    found = [message for destination in destinations for message in broker.messages(destination)]
    assert len(found) == len({message.id for message in found})
    return {message.id: None if message.get("damaged") else message.body for message in found}


def fill(broker, count):
    for destination in ["a", "b", topic("t")]:
        broker.send(
            destination, *(f"{destination} {n} " + "x" * (n % 40) ** 2 * 4 for n in range(count))
        )


@pytest.fixture
def killed(start_broker):
    """A broker killed with messages in its tables, in SQLite's WAL and in the commit log."""
    broker = start_broker()
    broker.create(DESTINATIONS[2])
    fill(broker, 100)
    broker.restart()
    fill(broker, 30)
    await_applied(broker)
    fill(broker, 10)
    fill(broker, 10)
    broker.open_wire().open().prepare_send("a")
    broker.expected = contents(broker)
    broker.kill()
    return broker


def copy_of(killed, home):
    broker = Broker(home)
    shutil.copytree(killed.data, broker.data, ignore=shutil.ignore_patterns("*.sock", "*.reserve"))
    return broker


def flip(path, rng):
    """Flips one bit, favouring page headers, which say where the rows are."""
    data = bytearray(path.read_bytes())
    anywhere = rng.randrange(len(data))
    offset = rng.choice(
        [
            anywhere,
            anywhere // PAGE * PAGE + rng.randrange(16),
            rng.randrange(6) * PAGE + rng.randrange(16),
        ]
    )
    data[offset % len(data)] ^= 1 << rng.randrange(8)
    path.write_bytes(data)


def truncate(path, rng):
    os.truncate(path, rng.randrange(path.stat().st_size))


def delete(path, _rng):
    path.unlink()


def try_to_start(broker):
    try:
        broker.start()
    except AssertionError:
        broker.process.stdout.close()
        assert broker.process.wait() == 1, broker.log()
        assert re.search("; (restore|run|choose|check) ", broker.log())
        broker.process = None
    return broker.process


def salvage(broker):
    """Salvages the store, and returns the contents of all destinations of the result."""
    saved = Broker(broker.home / "saved")
    result = penstock(broker.home, "store", "check", "--salvage", saved.data)
    if "Nothing can be saved" in result.stderr:
        return {}
    assert result.returncode == 0, result.stderr
    with saved:
        assert "is paused" in saved.banner
        saved.restart()
        queues = [each.name for each in saved.items("destinations", type="queue")]
        found = contents(saved, queues + [DESTINATIONS[2]] * saved.exists(DESTINATIONS[2]))
        saved.cli("broker", "resume")
        assert saved.send("new", "m")[0] not in found
    assert f"Messages saved: {len(found)}." in result.stdout
    assert "is sound" in saved.cli("store", "check")
    return found


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("damage", [flip, truncate, delete])
def test_damage_is_never_passed_over_in_silence(killed, tmp_path, name, damage):
    is_data = name in DATA_FILES and damage is not delete
    for round_ in range(effort(4, 200 if damage is flip else 20) if is_data else 1):
        broker = copy_of(killed, tmp_path / f"round-{round_}")
        damage(broker.data / name, random.Random(f"{SEED} {round_}"))

        if try_to_start(broker):
            found = contents(broker)
            broker.stop()
            assert found.keys() == killed.expected.keys()
            assert all(body in (None, killed.expected[id_]) for id_, body in found.items())
            assert found == killed.expected or "damaged" in broker.log()
        if not broker.banner or found != killed.expected:
            broker.cli("store", "check", status=1)
            assert salvage(broker).items() <= killed.expected.items()
        shutil.rmtree(broker.home)


def stop_cleanly(killed):
    killed.start()
    killed.stop()
    return killed.data / "penstock.db"


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        return store.execute(sql).fetchall()


def test_a_row_that_has_vanished_is_noticed(killed):
    path = stop_cleanly(killed)
    [(page,)] = query(
        path, "SELECT max(pageno) FROM dbstat WHERE name = 'entries' AND pagetype = 'leaf'"
    )
    with open(path, "r+b") as store:
        store.seek((page - 1) * PAGE + 3)
        store.write(b"\0\1")

    assert "lost track of some messages" in killed.try_start()


@pytest.mark.parametrize("table", ["messages", "entries"])
def test_a_broken_page_costs_only_the_rows_on_it(killed, table):
    path = stop_cleanly(killed)
    pages = query(
        path,
        f"SELECT pageno, ncell FROM dbstat WHERE name = '{table}' AND pagetype = 'leaf'",
    )
    page, rows = pages[len(pages) // 2]
    with open(path, "r+b") as store:
        store.seek((page - 1) * PAGE)
        store.write(bytes(PAGE))
    before = path.read_bytes()

    saved = salvage(killed)

    assert saved.items() <= killed.expected.items() and len(saved) == len(killed.expected) - rows
    assert path.read_bytes() == before


def test_messages_outlive_the_loss_of_every_record(killed):
    query(stop_cleanly(killed), "DELETE FROM records WHERE kind NOT IN (4, 10)")

    assert salvage(killed) == killed.expected


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE records SET checksum = checksum + 1 WHERE kind = 1",
        "UPDATE entries SET checksum = checksum + 1 WHERE id = (SELECT min(id) FROM entries)",
    ],
)
def test_a_row_that_fails_its_checksum_is_named_and_the_rest_is_saved(killed, damage):
    query(stop_cleanly(killed), damage)

    assert "fails its checksum" in killed.try_start()
    assert "fails its checksum" in penstock(killed.home, "store", "check").stdout
    saved = salvage(killed)
    assert saved.items() <= killed.expected.items() and len(saved) >= len(killed.expected) - 1


def test_a_changed_head_sets_that_message_aside(killed):
    query(
        stop_cleanly(killed),
        "UPDATE messages SET head = head || x'00' WHERE id = (SELECT min(id) FROM messages)",
    )

    assert "fails its checksum" in penstock(killed.home, "store", "check").stdout
    with killed:
        assert contents(killed) == killed.expected | {min(killed.expected, key=int): None}
