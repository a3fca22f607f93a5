"""A bridge's password is in no backup, and still outlasts what an operator does to the store."""

import shutil

import pytest

from support.broker import Broker
from support.postgres import fresh_url
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite", "postgresql")]

SECRET = "the other broker's password"


@pytest.fixture
def far(start_broker):
    far = start_broker()
    far.call("PUT", "users/courier", {"role": "app", "password": SECRET})
    return far


@pytest.fixture
def near(start_broker, far):
    near = start_broker()
    login = {"url": f"amqp://127.0.0.1:{far.port}", "user": "courier", "password": SECRET}
    near.call("PUT", "bridges/b", {**login, "direction": "pull", "remote": "far", "local": "near"})
    return near


def await_connection(broker):
    until(lambda: broker.call("GET", "bridges/b").state == "running")


def restore(backup, broker):
    (broker.home / "backup").write_bytes(backup)
    broker.cli("store", "restore", broker.home / "backup", "--force")


def test_no_backup_export_or_file_of_the_store_has_the_password(near):
    near.call("POST", "bridges/b/pause")
    taken = [near.request("GET", path).raw for path in ["backup", "definitions", "audit"]]
    near.stop()
    near.cli("store", "backup", near.home / "offline")
    files = [near.home / "offline", *filter(lambda path: path.is_file(), near.data.iterdir())]

    assert not any(SECRET.encode() in each for each in [*taken, *(f.read_bytes() for f in files)])
    assert (near.data / "secrets.key").stat().st_mode & 0o077 == 0


def test_the_password_outlasts_a_crash_and_a_restore_in_the_same_directory(near):
    backup = near.request("GET", "backup").raw
    near.crash()
    await_connection(near)

    near.stop()
    restore(backup, near)
    near.start()

    await_connection(near)


@pytest.mark.parametrize("remedy", ["key", "password"])
def test_after_a_restore_elsewhere_the_bridge_says_what_it_lacks(near, tmp_path, remedy):
    other = Broker(tmp_path / "other")
    restore(near.request("GET", "backup").raw, other)
    near.stop()
    with other:
        assert "secrets.key" in until(lambda: other.call("GET", "bridges/b").last_error)
        assert "secrets.key" in other.try_call("POST", "bridges/b/test").detail
        assert (
            "give password again"
            in other.try_call("PATCH", "bridges/b", {"url": "amqp://a"}).detail
        )
        other.call("PATCH", "bridges/b", {"window": 5})

        if remedy == "key":
            shutil.copy(near.data / "secrets.key", other.data)
            other.restart()
        else:
            other.call("PATCH", "bridges/b", {"password": SECRET})

        await_connection(other)


@pytest.mark.only_on("sqlite")
def test_the_password_follows_a_migration_to_other_nodes_and_back(near, tmp_path):
    url = fresh_url()
    near.stop()
    near.cli("store", "migrate", "--to", url)
    near.settings = [f"store.url={url}"]
    near.start()
    near.stop()

    with Broker(tmp_path / "other", f"store.url={url}") as other:
        await_connection(other)
    other.cli("store", "migrate", "--to", "sqlite", PENSTOCK_STORE_URL=url)
    other.settings = []

    with other:
        await_connection(other)
