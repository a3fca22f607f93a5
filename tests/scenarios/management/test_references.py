"""A stored body has one reference for each entry that needs it, and `store check` compares them."""

import pytest

from support.broker import STORE, Broker, penstock
from support.postgres import fresh_url, shared_server
from support.rest import subscription, topic
from support.store import connect

pytestmark = pytest.mark.only_on("sqlite", "postgresql")
WILDCARD = subscription("prices.>", "all")


def run_sql(broker, statement):
    """Runs SQL on a stopped broker's store, and returns the result's first value, if any."""
    if STORE == "postgresql":
        schema = broker.store_url().split("schema=")[1]
        return shared_server().sql(f"SET search_path = {schema}; {statement}")
    with connect(broker) as store:
        rows = store.execute(statement).fetchall()
        return str(rows[0][0]) if rows else ""


def stored_bodies(broker):
    return int(run_sql(broker, "SELECT count(*) FROM messages"))


def set_references(broker, message, count):
    if STORE == "postgresql":
        run_sql(broker, f"UPDATE messages SET claims = {count} WHERE id = {message}")
    else:
        run_sql(broker, f"REPLACE INTO claims VALUES ({message}, {count}, 0)")


@pytest.mark.parametrize("end", [Broker.stop, Broker.kill])
def test_a_send_that_evicts_its_own_first_copy_leaves_no_body_behind(broker, end):
    broker.create(topic("prices.>"), max_messages=1, limit_behavior="remove_oldest")
    broker.call("PUT", "topics/prices.%3E/subscriptions/all", {})

    broker.connect().send("/topic/prices.east,/topic/prices.west", "1.10", persistent="true")

    assert broker.bodies(WILDCARD) == ["1.10"]
    end(broker)
    assert "is sound. Waiting messages: 1." in broker.cli("store", "check")
    broker.start()
    broker.purge(WILDCARD, permanent=True)
    broker.stop()
    assert stored_bodies(broker) == 0


@pytest.fixture
def leaky(broker):
    """A stopped broker with one body that no entry needs, and one with a spare reference."""
    broker.create(topic("new"), forward_to=["orders", "copies"])
    broker.orphan, broker.spare, _ = broker.send(topic("new"), "orphan", "spare", "exact")
    broker.purge("copies", permanent=True)
    broker.stop()
    set_references(broker, broker.orphan, 2)
    set_references(broker, broker.spare, 3)
    run_sql(broker, f"DELETE FROM entries WHERE id = {broker.orphan}")
    if STORE == "sqlite":
        run_sql(broker, "UPDATE commits SET rows = rows - 1")
    return broker


def test_check_names_each_message_with_spare_references_in_a_store_and_its_backup(leaky, tmp_path):
    leaky.cli("store", "backup", tmp_path / "backup")

    for operands in [(), (tmp_path / "backup",)]:
        result = penstock(leaky.home, "store", "check", *operands)

        assert result.returncode == 1 and "--repair" in result.stderr
        assert f"Message {leaky.orphan} has more references (2) than entries (0)." in result.stdout
        assert f"Message {leaky.spare} has more references (3) than entries (1)." in result.stdout
        assert "never be deleted: 2," in result.stdout and "sound" not in result.stdout


def test_repair_deletes_the_orphan_and_lets_the_other_go_with_its_entry(leaky):
    assert "corrected: 2." in leaky.cli("store", "check", "--repair")

    assert "is sound. Waiting messages: 2." in leaky.cli("store", "check")
    assert stored_bodies(leaky) == 2
    leaky.start()
    assert leaky.bodies("orders") == ["spare", "exact"]
    leaky.purge("orders", permanent=True)
    leaky.stop()
    assert stored_bodies(leaky) == 0


def test_a_killed_brokers_store_is_repaired_with_its_last_commits(leaky):
    leaky.start()
    leaky.end_lease("orders", leaky.receive("orders"), outcome="ack")
    leaky.send("orders", "late")
    assert "Another broker" in leaky.cli("store", "check", "--repair", status=1)
    leaky.kill()

    assert "corrected: 2." in leaky.cli("store", "check", "--repair")

    assert stored_bodies(leaky) == 2
    leaky.start()
    assert leaky.bodies("orders") == ["exact", "late"]


def test_a_store_with_spare_references_is_backed_up_and_restored(leaky, tmp_path):
    leaky.start()
    leaky.cli("store", "backup", tmp_path / "backup")
    restored = Broker(tmp_path / "restored")

    assert "more references" in restored.cli("store", "restore", tmp_path / "backup")

    with restored:
        assert restored.bodies("orders") == ["spare", "exact"]


@pytest.mark.slow
def test_a_store_with_spare_references_is_migrated(leaky):
    target = fresh_url() if STORE == "sqlite" else "sqlite"

    assert "more references" in leaky.cli("store", "migrate", "--to", target)

    leaky.settings.append(f"store.url={target}")
    leaky.start()
    assert leaky.bodies("orders") == ["spare", "exact"]


def test_too_few_references_are_a_fault_that_repair_leaves_alone(broker):
    for name in ["one", "two"]:
        broker.call("PUT", f"topics/prices/subscriptions/{name}", {})
    (shared,) = broker.send(topic("prices"), "1.10")
    broker.stop()
    set_references(broker, shared, 1)

    for options in [(), ("--repair",)]:
        result = penstock(broker.home, "store", "check", *options)

        assert result.returncode == 1 and "has 1 fault" in result.stderr
        assert f"Message {shared} has fewer references (1) than entries (2)" in result.stdout


def test_repair_keeps_the_body_of_an_entry_that_cannot_be_read(broker):
    broker.send("orders", "precious")
    broker.stop()
    run_sql(broker, "UPDATE entries SET checksum = 0")

    assert "has 1 fault" in broker.cli("store", "check", "--repair", status=1)

    assert stored_bodies(broker) == 1
