"""Scheduled backups on a directory that hangs, damages files, is read-only or fills up."""

import contextlib
import os
import pathlib
import shutil

import pytest

from support.backups import (
    Faults,
    await_draft,
    await_end,
    backup_warnings,
    kept_names,
    names,
    run_now,
    state,
)
from support.broker import Broker
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite", "postgresql")]
# From a user namespace, the socket of the tests' PostgreSQL may be out of reach.
with_mounts = pytest.mark.only_on("sqlite")
MEGABYTE = "x" * 1_000_000


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "backups").mkdir()
    return tmp_path / "backups"


@pytest.fixture
def faults(tmp_path):
    return Faults(tmp_path)


@pytest.fixture
def broker(start_broker, folder, faults):
    return start_broker(f"backup.directory={folder}", "backup.keep=1", variables=faults.variables)


def copy_bytes(broker):
    """The size of the unlinked copies of the store that the broker holds in its data directory."""
    sizes = []
    for link in pathlib.Path(f"/proc/{broker.process.pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if "/backup.partial" in os.readlink(link):
                sizes.append(link.stat().st_size)
    return sum(sizes)


def test_a_damaged_backup_gets_no_name_and_displaces_none(broker, folder, faults):
    good = run_now(broker)
    faults.damage()

    assert "fails its check" in broker.cli("backup", "run", status=1)

    assert names(folder) == kept_names(good) == kept_names(state(broker))
    assert state(broker).last_success_at == good.last_success_at
    assert "fails its check" in backup_warnings(broker)["backup_failed"]


def test_a_hanging_directory_holds_up_nothing_and_fails_the_backup(broker, folder, faults):
    faults.hang()
    broker.call("POST", "backups")
    await_draft(folder)

    broker.send("orders", "a")
    assert broker.request("GET", "backup").status == 200
    assert broker.try_call("POST", "backups").code == "busy"
    assert copy_bytes(broker) > 0

    broker.cli("config", "set", "backup.stall_ms=100")
    assert "does not answer" in await_end(broker).last.error
    until(lambda: copy_bytes(broker) == 0)
    assert "does not answer" in run_now(broker).last.error

    broker.cli("config", "reset", "backup.stall_ms")
    faults.hang(False)
    assert kept_names(run_now(broker)) == names(folder) != []


def test_a_backup_moves_on_from_a_hanging_directory_to_a_new_one(broker, folder, faults):
    faults.hang()
    broker.call("POST", "backups")
    await_draft(folder)

    broker.cli("config", "set", "backup.directory=elsewhere")
    await_draft(broker.data / "elsewhere")
    faults.hang(False)

    assert kept_names(await_end(broker)) == names(broker.data / "elsewhere") != []
    until(lambda: names(folder) == [])


@pytest.mark.parametrize("end", [Broker.stop, Broker.kill])
def test_an_interrupted_backup_is_cleared_away_and_taken_again(broker, folder, faults, end):
    faults.hang()
    broker.call("POST", "backups")
    draft = await_draft(folder)

    end(broker)
    assert draft.exists()
    faults.hang(False)
    broker.start()

    assert kept_names(await_end(broker)) == names(folder) != []


def test_a_backup_that_the_broker_never_survives_is_given_up(broker, folder, faults):
    faults.hang()
    broker.call("POST", "backups")
    drafts = set()
    for _ in range(3):
        drafts |= until(lambda seen=drafts: set(names(folder)) - seen)
        broker.crash()

    assert "each of 3 attempts" in await_end(broker).last.error
    until(lambda: names(folder) == [])


@pytest.mark.only_on("postgresql")
def test_a_copy_of_postgresql_leaves_room_in_the_data_directory(broker, folder):
    broker.send("orders", *[MEGABYTE] * 2)
    too_much = 2 * shutil.disk_usage(broker.data).total
    broker.cli("config", "set", f"limits.disk_free_bytes={too_much}")

    assert broker.try_call("GET", "backup").code == "disk_full"
    assert "free for messages" in run_now(broker).last.error
    assert names(folder) == [] and copy_bytes(broker) == 0


class BrokerWithMounts(Broker):
    """Runs in a mount namespace of its own, after a shell script has prepared that."""

    def __init__(self, home, script, *settings, **options):
        super().__init__(home, *settings, **options)
        self.script = f'{script} && exec "$@"'
        self.data.mkdir()

    def words(self):
        unshare = ["unshare", "--map-root-user", "--mount"]
        return [*unshare, "sh", "-c", self.script, "sh", *super().words()]

    def seen_inside(self, path):
        return pathlib.Path(f"/proc/{self.process.pid}/root{path}")


@with_mounts
def test_a_refusal_by_the_sandbox_names_the_remedy(tmp_path, folder):
    private = tmp_path / "systemd-private-1-penstock.service-2/tmp"
    private.mkdir(parents=True)
    script = f"mount -t tmpfs -o ro tmpfs {folder} && mount --bind {private} /var/tmp"

    with BrokerWithMounts(tmp_path, script, f"backup.directory={folder}") as broker:
        assert f"ReadWritePaths={folder} " in run_now(broker).last.error

        broker.cli("config", "set", "backup.directory=/var/tmp/penstock")
        assert "systemd empties /var/tmp/penstock" in run_now(broker).last.error


@with_mounts
def test_a_full_directory_keeps_its_backups(tmp_path, folder):
    script = f"mount -t tmpfs -o size=2m tmpfs {folder}"
    with BrokerWithMounts(tmp_path, script, f"backup.directory={folder}") as broker:
        good = run_now(broker)
        broker.send("orders", *[MEGABYTE] * 3)

        assert "is full" in run_now(broker).last.error
        assert names(broker.seen_inside(folder)) == kept_names(good) != []


def cramped(home, directory, **options):
    script = f"mount -t tmpfs -o size=64m tmpfs {home}/data"
    limits = ["limits.disk_free_bytes=8MiB", "memory.uncommitted_bytes=1MiB"]
    return BrokerWithMounts(home, script, f"backup.directory={directory}", *limits, **options)


@with_mounts
def test_backups_on_the_stores_disk_stop_before_sends_would_wait(tmp_path):
    with cramped(tmp_path, "backups") as broker:
        for _ in range(8):
            broker.send("orders", MEGABYTE)

        errors = [run_now(broker).last.error for _ in range(7)]

        assert errors[0] is None and "18 MiB free for messages" in errors[-1]
        assert not broker.call("GET", "broker").disk.full
        broker.send("orders", MEGABYTE)


@with_mounts
def test_a_hanging_backup_gives_its_space_to_producers(tmp_path, folder, faults):
    with cramped(tmp_path, folder, variables=faults.variables) as broker:
        for _ in range(8):
            broker.send("orders", MEGABYTE)
        faults.hang()
        broker.call("POST", "backups")
        await_draft(folder)

        while state(broker).running_since:
            broker.send("orders", MEGABYTE)

        assert "free for messages" in state(broker).last.error
        until(lambda: copy_bytes(broker) == 0)
        faults.hang(False)
