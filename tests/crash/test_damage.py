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
from support.store import await_folding

pytestmark = pytest.mark.slow
PAGE = 4096
PLACES = ["a", "b", subscription("t", "s")]
DATA_FILES = ["penstock.db", "penstock.db-wal", "penstock.db-intake0", "penstock.db-intake1"]
FILES = [*DATA_FILES, "penstock.db-shm", "penstock.commits"]


def contents(broker, places=PLACES):
    """By id, the body, or None for one that is set aside."""
    found = [message for place in places for message in broker.messages(place)]
    assert len(found) == len({message.id for message in found})
    return {message.id: None if message.get("damaged") else message.body for message in found}


def fill(broker, count):
    for place in ["a", "b", topic("t")]:
        broker.send(place, *(f"{place} {n} " + "x" * (n % 40) ** 2 * 4 for n in range(count)))


@pytest.fixture
def victim(start_broker):
    """It was killed with messages in the database, in its log and in the intake."""
    broker = start_broker()
    broker.create(PLACES[2])
    fill(broker, 100)
    broker.restart()
    fill(broker, 30)
    await_folding(broker)
    fill(broker, 10)
    fill(broker, 10)
    broker.open_wire().open().prepare_send("a")
    broker.expected = contents(broker)
    broker.kill()
    return broker


def copy_of(victim, home):
    broker = Broker(home)
    shutil.copytree(victim.data, broker.data, ignore=shutil.ignore_patterns("*.sock", "*.reserve"))
    return broker


def flip(path, dice):
    """The start of a page says where its rows are, so it gets more than its share."""
    data = bytearray(path.read_bytes())
    anywhere = dice.randrange(len(data))
    offset = dice.choice(
        [
            anywhere,
            anywhere // PAGE * PAGE + dice.randrange(16),
            dice.randrange(6) * PAGE + dice.randrange(16),
        ]
    )
    data[offset % len(data)] ^= 1 << dice.randrange(8)
    path.write_bytes(data)


def truncate(path, dice):
    os.truncate(path, dice.randrange(path.stat().st_size))


def delete(path, _dice):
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
    """What a broker on the salvaged store holds, anywhere."""
    saved = Broker(broker.home / "saved")
    result = penstock(broker.home, "store", "check", "--salvage", saved.data)
    if "Nothing can be saved" in result.stderr:
        return {}
    assert result.returncode == 0, result.stderr
    with saved:
        assert "is paused" in saved.banner
        saved.restart()
        queues = [each.name for each in saved.items("destinations", type="queue")]
        found = contents(saved, queues + [PLACES[2]] * saved.exists(PLACES[2]))
        saved.cli("broker", "resume")
        assert saved.send("new", "m")[0] not in found
    assert f"Messages saved: {len(found)}." in result.stdout
    assert "is sound" in saved.cli("store", "check")
    return found


@pytest.mark.parametrize("name", FILES)
@pytest.mark.parametrize("harm", [flip, truncate, delete])
def test_damage_is_never_passed_over_in_silence(victim, tmp_path, name, harm):
    is_data = name in DATA_FILES and harm is not delete
    for round_ in range(effort(4, 200 if harm is flip else 20) if is_data else 1):
        broker = copy_of(victim, tmp_path / f"round-{round_}")
        harm(broker.data / name, random.Random(f"{SEED} {round_}"))

        if try_to_start(broker):
            found = contents(broker)
            broker.stop()
            assert found.keys() == victim.expected.keys()
            assert all(body in (None, victim.expected[id_]) for id_, body in found.items())
            assert found == victim.expected or "damaged" in broker.log()
        if not broker.banner or found != victim.expected:
            broker.cli("store", "check", status=1)
            assert salvage(broker).items() <= victim.expected.items()
        shutil.rmtree(broker.home)


def settle(victim):
    victim.start()
    victim.stop()
    return victim.data / "penstock.db"


def query(path, sql):
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        return store.execute(sql).fetchall()


def test_a_row_that_has_vanished_is_noticed(victim):
    path = settle(victim)
    [(page,)] = query(
        path, "SELECT max(pageno) FROM dbstat WHERE name = 'entries' AND pagetype = 'leaf'"
    )
    with open(path, "r+b") as store:
        store.seek((page - 1) * PAGE + 3)
        store.write(b"\0\1")

    assert "lost track of some messages" in victim.try_start()


@pytest.mark.parametrize("table", ["messages", "entries"])
def test_a_broken_page_costs_only_the_rows_on_it(victim, table):
    path = settle(victim)
    pages = query(
        path,
        f"SELECT pageno, ncell FROM dbstat WHERE name = '{table}' AND pagetype = 'leaf'",
    )
    page, rows = pages[len(pages) // 2]
    with open(path, "r+b") as store:
        store.seek((page - 1) * PAGE)
        store.write(bytes(PAGE))
    before = path.read_bytes()

    saved = salvage(victim)

    assert saved.items() <= victim.expected.items() and len(saved) == len(victim.expected) - rows
    assert path.read_bytes() == before


def test_messages_outlive_the_loss_of_every_record(victim):
    query(settle(victim), "DELETE FROM records WHERE kind NOT IN (4, 10)")

    assert salvage(victim) == victim.expected


@pytest.mark.parametrize(
    "harm",
    [
        "UPDATE records SET checksum = checksum + 1 WHERE kind = 1",
        "UPDATE entries SET checksum = checksum + 1 WHERE id = (SELECT min(id) FROM entries)",
    ],
)
def test_a_row_that_fails_its_checksum_is_named_and_the_rest_is_saved(victim, harm):
    query(settle(victim), harm)

    assert "fails its checksum" in victim.try_start()
    assert "fails its checksum" in penstock(victim.home, "store", "check").stdout
    saved = salvage(victim)
    assert saved.items() <= victim.expected.items() and len(saved) >= len(victim.expected) - 1


def test_a_changed_head_sets_that_message_aside(victim):
    query(
        settle(victim),
        "UPDATE messages SET head = head || x'00' WHERE id = (SELECT min(id) FROM messages)",
    )

    assert "fails its checksum" in penstock(victim.home, "store", "check").stdout
    with victim:
        assert contents(victim) == victim.expected | {min(victim.expected, key=int): None}
