"""Backups on a schedule: when they run, what is kept, and the role that may only back up."""

import pathlib
import re
import shlex
import shutil

import pytest

from support.backups import (
    Faults,
    await_end,
    backup_warnings,
    kept_names,
    names,
    run_now,
    state,
)
from support.broker import ROOT, Broker, penstock
from support.rest import grant
from support.waiting import until

NIGHTLY = "backup.schedule=0 2 * * *"
alone = pytest.mark.only_on("sqlite", "postgresql")


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "バック アップ"


@pytest.fixture
def faults(tmp_path):
    return Faults(tmp_path)


def metrics(broker):
    text = broker.request("GET", "/metrics").raw.decode()
    return {k: float(v) for k, v in re.findall(r"^penstock_backup_(\w+) (.*)", text, re.M)}


def test_the_manuals_commands_give_a_private_backup_that_restores(broker, folder, tmp_path):
    page = (ROOT / "docs/backups.md").read_text()
    lines = re.search(r"## Backups on a schedule\s+```sh\n(.*?)```", page, re.S)[1].splitlines()
    broker.send("orders", "a", "b")

    for line in lines:
        words = shlex.split(line, comments=True)[1:]
        printed = broker.cli(*(it.replace("/var/backups/penstock", f"{folder}/") for it in words))

    [file] = folder.iterdir()
    assert str(file) in printed and "30 2 * * *" in printed and "succeeded" in printed
    assert (folder.stat().st_mode & 0o777, file.stat().st_mode & 0o777) == (0o700, 0o600)
    assert metrics(broker)["size_bytes"] == file.stat().st_size == state(broker).last.bytes
    assert "was started" in broker.items("audit", action="backup")[0].detail
    restored = Broker(tmp_path / "restored")
    restored.cli("store", "restore", file)
    with restored:
        assert restored.bodies("orders") == ["a", "b"]


@alone
def test_a_backup_runs_at_its_time_and_once_for_all_that_were_missed(start_broker, folder, faults):
    broker = start_broker(NIGHTLY, f"backup.directory={folder}", variables=faults.variables)
    until(folder.exists)
    assert (state(broker).next_at, state(broker).last) == ("2030-01-11T02:00:00.000Z", None)

    faults.set_clock(1, 2)
    first = await_end(broker)
    assert first.last.started_at.startswith("2030-01-11T02:00")
    assert first.next_at == "2030-01-12T02:00:00.000Z"
    broker.restart()
    assert state(broker) == first

    broker.kill()
    faults.set_clock(5, 9)
    broker.start()
    assert await_end(broker, first.last).next_at == "2030-01-16T02:00:00.000Z"
    assert len(names(folder)) == 2 and backup_warnings(broker) == {}


@alone
def test_the_schedule_follows_its_setting_the_time_zone_and_the_clock(start_broker, folder, faults):
    in_tokyo = {**faults.variables, "TZ": "JST-9"}
    broker = start_broker(f"backup.directory={folder}", "backup.keep=1", variables=in_tokyo)
    assert state(broker).next_at is None

    broker.cli("config", "set", "backup.schedule=@Daily")
    assert state(broker).next_at == "2030-01-10T15:00:00.000Z"
    run_now(broker)

    faults.set_clock(-5, 12)
    until(lambda: state(broker).next_at == "2030-01-05T15:00:00.000Z")
    run_now(broker)
    assert ["2030-01-05" in name for name in names(folder)] == [True]

    broker.cli("config", "set", "backup.schedule=")
    assert state(broker).next_at is None


@alone
def test_a_failed_backup_is_retried_and_then_overdue(start_broker, folder, faults):
    broker = start_broker(
        NIGHTLY, f"backup.directory={folder}/in", "attention.after_ms=1", variables=faults.variables
    )
    assert "does not exist" in until(lambda: backup_warnings(broker))["backup_directory"]

    faults.set_clock(1, 2)
    failed = await_end(broker)
    assert failed.next_at.startswith("2030-01-11T02:05")
    assert list(backup_warnings(broker)) == ["backup_failed"]

    faults.set_clock(1, 4)
    failed = await_end(broker, failed.last)
    broker.crash()
    assert failed.next_at.startswith("2030-01-11T04:10")
    assert list(backup_warnings(broker)) == ["backup_failed", "backup_overdue"]
    assert metrics(broker).items() >= {"failed": 1, "overdue": 1}.items()

    folder.mkdir()
    faults.set_clock(1, 5)
    assert await_end(broker, failed.last).last.error is None
    assert backup_warnings(broker) == {}
    assert metrics(broker).items() >= {"failed": 0, "overdue": 0}.items()


@alone
def test_only_the_brokers_own_oldest_backups_are_deleted(start_broker, folder, tmp_path):
    broker = start_broker()
    broker.cli("config", "set", f"backup.directory={folder}", "backup.keep=2")
    first = pathlib.Path(run_now(broker).kept[0].file)
    older = re.sub(r"-\d{4}-", "-2001-", first.name)
    for name in ["notes", f"{older}.gz", f"x{older}", "penstock-2001-01-01.backup"]:
        (folder / name).write_text("mine")
    (folder / older).symlink_to("notes")
    twin = Broker(tmp_path / "twin")
    twin.cli("store", "restore", first)
    others = set(names(folder)) - {first.name}
    with twin:
        others |= set(kept_names([run_now(twin) for _ in range(3)][-1]))
    assert first.exists()

    second, third = run_now(broker), run_now(broker)

    assert [it.taken_at for it in third.kept] == [third.last.started_at, second.last.started_at]
    assert len(others) == 7 and set(names(folder)) == others | set(kept_names(third))


@pytest.mark.only_on("sqlite")
def test_a_salvaged_store_deletes_no_backup_from_before_the_damage(broker, folder, tmp_path):
    broker.cli("config", "set", f"backup.directory={folder}", "backup.keep=1")
    before = kept_names(run_now(broker))
    broker.stop()
    saved = Broker(tmp_path / "saved")
    broker.cli("store", "check", "--salvage", saved.data)

    with saved:
        after = kept_names(run_now(saved))

    assert names(folder) == sorted(before + after)


def test_a_directory_that_held_backups_is_not_created_again(broker, folder):
    broker.cli("config", "set", f"backup.directory={folder}")
    run_now(broker)
    folder.rename(folder.with_name("unmounted"))

    assert "create or mount it" in broker.cli("backup", "run", status=1)
    assert not folder.exists()


@alone
@pytest.mark.parametrize("remedy", ["mount", "copy", "accept"])
def test_a_replaced_directory_warns_until_it_is_dealt_with(broker, folder, remedy):
    broker.cli("config", "set", f"backup.directory={folder}", "backup.keep=1")
    run_now(broker)
    disk = folder.rename(folder.with_name("unmounted"))
    folder.mkdir()

    assert "The earlier backups are gone" in broker.cli("backup", "run")
    broker.restart()
    assert kept_names(run_now(broker)) == names(folder) != []
    assert "mount its disk again" in backup_warnings(broker)["backup_directory"]

    if remedy == "mount":
        folder.rename(folder.with_name("mount point"))
        disk.rename(folder)
    elif remedy == "copy":
        shutil.copytree(disk, folder, dirs_exist_ok=True)
    else:
        broker.cli("config", "set", "backup.directory=")
        broker.cli("config", "set", f"backup.directory={folder}")
    assert [run_now(broker).directory_error for _ in range(2)] == [None, None]


def test_backups_that_are_moved_away_cause_no_warning(broker, folder, tmp_path):
    broker.cli("config", "set", f"backup.directory={folder}")
    shutil.move(run_now(broker).kept[0].file, tmp_path)

    assert run_now(broker).directory_error is None


def test_the_command_warns_of_a_directory_that_cannot_be_used(broker, folder, tmp_path):
    def warning_of(setting):
        tag = broker.request("GET", "settings").headers["ETag"]
        result = penstock(broker.home, "config", "set", setting, "--if-match", tag)
        assert result.returncode == 0
        return result.stderr

    (tmp_path / "file").touch()

    assert "nowhere to go" in warning_of(NIGHTLY)
    assert "does not exist" in warning_of(f"backup.directory={tmp_path}/no/such")
    assert "leads to a file" in warning_of(f"backup.directory={tmp_path}/file")
    assert "does not expand the ~" in warning_of("backup.directory=~")
    assert warning_of(f"backup.directory={folder}") == ""


def test_a_repeated_request_takes_one_backup(broker, folder):
    broker.cli("config", "set", f"backup.directory={folder}")
    first = broker.request("POST", "backups", headers={"Idempotency-Key": "k"})
    ended = await_end(broker)

    repeat = broker.request("POST", "backups", headers={"Idempotency-Key": "k"})

    assert (repeat.status, repeat.raw) == (202, first.raw)
    assert state(broker) == ended


def test_bad_settings_are_refused_or_warned_of(broker):
    for setting, cause in [
        ("backup.schedule=nightly", "must have five fields"),
        ("backup.schedule=0 24 * * *", '"24" as its hour'),
        ("backup.schedule=0 0 30 2 *", "do not have"),
        ("backup.keep=0", "from 1 to 1000"),
    ]:
        assert cause in broker.cli("config", "set", setting, status=1)
    assert "set backup.directory" in broker.cli("backup", "run", status=1)
    assert "No backup is scheduled" in broker.cli("backup", "list")

    broker.cli("config", "set", NIGHTLY)
    assert "set backup.directory" in until(lambda: backup_warnings(broker))["backup_directory"]
    broker.cli("config", "reset", "backup.schedule")
    until(lambda: not backup_warnings(broker))


def test_a_token_with_the_role_backup_can_only_download_one(broker, tmp_path):
    broker.send("orders", "a")
    broker.call("PUT", "factories/plain", {})
    token = broker.call("POST", "tokens", {"name": "offsite", "role": "backup"})
    broker.restart()
    words = ["store", "backup", "--url", broker.url, tmp_path / "copy"]

    result = penstock(tmp_path, *words, PENSTOCK_TOKEN=token.token)

    assert result.returncode == 0, result.stderr
    assert "Waiting messages: 1." in broker.cli("store", "check", tmp_path / "copy")
    assert token.effective.rights == ["backup"]
    holder = broker.with_token(token.token)
    for request in [("POST", "backups"), ("GET", "broker"), ("GET", "queues/orders/messages")]:
        assert holder.try_call(*request).code == "forbidden"
    assert b"orders" not in holder.request("GET", "factories/plain/jndi.properties").raw


def test_the_role_backup_takes_no_grants_and_no_lesser_user_can_give_it(broker):
    limited = {"name": "t", "role": "backup", "grants": [grant("orders")]}
    operator = broker.add_user("olga", "operator")

    assert "takes no grants" in broker.try_call("POST", "tokens", limited).detail
    refusal = operator.try_call("POST", "tokens", {"name": "t", "role": "backup"})
    assert "may not" in refusal.detail
