"""What alerts tell about backups, and what they do in a copied store and in a standby."""

import shutil

import pytest

from support.backups import Faults, await_end, backup_warnings, run_now
from support.broker import Broker
from support.postgres import fresh_url
from support.receivers import AT_ONCE
from support.standby import Standby
from support.waiting import until


def causes_told(broker, webhook):
    """Returns all news of backups so far. The news of a new pause comes after any that is owed."""
    marker = f"marker.{len(webhook.posts)}"
    broker.create(marker)
    broker.pause(marker)
    webhook.await_news("firing", marker)
    told = [(it.status, incident) for it in webhook.taken() for incident in it.incidents]
    return [(status, incident.cause) for status, incident in told if incident.kind == "backup"]


def await_sweeps(start_broker, webhook):
    """Returns once a further broker has made several sweeps, of which it tells nobody."""
    witness = start_broker("attention.after_ms=1")
    witness.call("PUT", "alerts/witness", {"url": webhook.url, "pattern": "witness"})
    witness.call("POST", "alerts/witness/silence", {"duration_ms": 3_600_000})
    witness.send("witness", "a")
    until(lambda: witness.call("GET", "alerts/witness").firing)


def test_a_failed_backup_fires_and_only_the_remedy_resolves(broker, webhook, put_alert, tmp_path):
    put_alert(subjects="backup, queue")
    broker.call("PATCH", "settings", {"backup.directory": f"{tmp_path}/disk/backups"})
    webhook.await_news("firing", "backup.directory")

    run_now(broker)

    (failed,) = webhook.await_taken(2)[1].incidents
    assert "create or mount it" in failed.text
    assert failed.link.endswith("/#/backups")
    firing = [("firing", "backup_directory"), ("firing", "backup_failed")]
    assert causes_told(broker, webhook) == firing

    broker.call("PATCH", "settings", {"backup.directory": f"{tmp_path}/backups"})
    webhook.await_news("resolved", "backup.directory")
    title = webhook.taken()[-1].title
    assert title == 'The backup no longer needs attention for "backup_directory"'
    run_now(broker)
    until(lambda: webhook.news().count(("resolved", "backup.directory")) == 2)
    assert causes_told(broker, webhook) == [*firing, *(("resolved", it) for _, it in firing)]


@pytest.mark.only_on("sqlite", "postgresql")
def test_a_restart_does_not_resolve_an_overdue_backup(start_broker, webhook, tmp_path):
    faults = Faults(tmp_path)
    settings = ["backup.schedule=0 2 * * *", f"backup.directory={tmp_path}/disk/backups"]
    broker = start_broker(*settings, "attention.after_ms=1", variables=faults.variables)
    rule = {"causes": "backup_overdue, paused"}
    broker.call("PUT", "alerts/ops", {"url": webhook.url, **AT_ONCE, **rule})
    until(lambda: backup_warnings(broker))
    faults.set_clock(1, 4)
    await_end(broker)
    webhook.await_news("firing", "backup.schedule")
    broker.settings = [*settings, "attention.after_ms=3600000"]

    broker.restart()

    assert causes_told(broker, webhook) == [("firing", "backup_overdue")]


@pytest.mark.only_on("sqlite")
def test_a_restored_store_waits_to_be_resumed_and_has_its_own_incidents(
    start_broker, broker, webhook, put_alert, tmp_path
):
    put_alert(subjects="queue, broker")
    broker.send("orders", "a")
    firing = webhook.await_news("firing", "orders")
    broker.send("purged", "a")
    webhook.await_news("firing", "purged")
    broker.stop()
    webhook.posts.clear()
    broker.cli("store", "backup", tmp_path / "copy")
    restored = Broker(tmp_path / "restored", "attention.after_ms=1")
    restored.cli("store", "restore", tmp_path / "copy")
    shutil.copy(broker.data / "secrets.key", restored.data)

    with restored:
        await_sweeps(start_broker, webhook)
        assert webhook.news() == []
        restored.purge("purged")
        restored.restart()
        restored.cli("broker", "resume")
        own = webhook.await_news("firing", "orders")
        restored.consume("orders")
        assert webhook.await_news("resolved", "orders").id == own.id != firing.id

    assert webhook.news() == [("firing", "orders"), ("resolved", "orders")]
    restored.cli("store", "check")


@pytest.mark.only_on("sqlite")
def test_a_standby_alerts_and_backs_up_only_after_it_takes_over(
    start_broker, broker, webhook, put_alert, tmp_path
):
    put_alert(subjects="backup, queue")
    broker.send("orders", "a")
    firing = webhook.await_news("firing", "orders")
    folder = tmp_path / "backups"

    with Standby(tmp_path / "standby", f"backup.directory={folder}", data=broker.data) as standby:
        await_sweeps(start_broker, webhook)
        assert not folder.exists()
        broker.stop()
        standby.await_takeover()
        until(folder.exists)
        standby.consume("orders")
        assert webhook.await_news("resolved", "orders").id == firing.id

    assert webhook.news() == [("firing", "orders"), ("resolved", "orders")]


@pytest.mark.only_on("sqlite")
def test_a_migration_keeps_incidents_secrets_and_the_series(broker, webhook, put_alert, tmp_path):
    put_alert()
    broker.send("orders", "a")
    firing = webhook.await_news("firing", "orders")
    broker.call("PATCH", "settings", {"backup.directory": str(tmp_path / "backups")})
    run_now(broker)
    broker.stop()
    url = fresh_url()

    broker.cli("store", "migrate", "--to", url)

    broker.settings = [*broker.settings, f"store.url={url}"]
    broker.start()
    assert len(run_now(broker).kept) == 2
    broker.consume("orders")
    assert webhook.await_news("resolved", "orders").id == firing.id
