"""Operators list and cancel schedules."""

from datetime import UTC, datetime, timedelta

import pytest

from support.rest import destination_ref, grant, topic
from support.waiting import until

HOUR_MS = 3_600_000
QUEUE = "Penstock.Schedules"


def schedule(broker, destination, **properties):
    """Sends a message with the AMQ_SCHEDULED_ properties given, by default an hourly one."""
    properties = properties or {"period": HOUR_MS, "repeat": 5}
    headers = {f"AMQ_SCHEDULED_{name.upper()}": value for name, value in properties.items()}
    client = broker.connect()
    client.send(destination, "the secret", headers=headers)
    client.disconnect()


def names(user, **query):
    return [each.destination.name for each in user.items("schedules", **query)]


def test_each_kind_of_schedule_is_listed_and_a_delayed_message_is_not(broker):
    assert broker.items("schedules") == []
    schedule(broker, "counted")
    schedule(broker, "endless", period=HOUR_MS, repeat=-1)
    schedule(broker, "yearly", cron="30 12 15 6 *")
    schedule(broker, "/topic/news", delay=HOUR_MS)
    schedule(broker, "delayed", delay=HOUR_MS)

    found = broker.items("schedules")

    assert [(it.destination, it.cron, it.period_ms, it.repeats, it.state) for it in found] == [
        (destination_ref("counted"), None, HOUR_MS, 5, "scheduled"),
        (destination_ref("endless"), None, HOUR_MS, None, "scheduled"),
        (destination_ref("yearly"), "30 12 15 6 *", None, None, "scheduled"),
        (topic("news"), None, None, 0, "scheduled"),
    ]
    wait = datetime.fromisoformat(found[0].next_at) - datetime.now(UTC)
    assert timedelta(minutes=50) < wait <= timedelta(hours=1)
    assert b"the secret" not in broker.request("GET", "schedules").raw


def test_pages_cover_every_schedule_once_after_a_restart(broker):
    for number in range(7):
        schedule(broker, f"q{number}")
    broker.restart()

    assert names(broker, limit=2) == [f"q{number}" for number in range(7)]


def test_a_cancellation_is_audited_and_survives_a_crash(broker):
    schedule(broker, "kept")
    schedule(broker, "dropped")
    dropped = broker.items("schedules")[1].id

    broker.call("DELETE", f"schedules/{dropped}", reason="Replaced")
    broker.crash()

    assert names(broker) == ["kept"]
    (entry,) = broker.items("audit", action="cancel")
    assert entry.detail == f'Schedule {dropped} for queue "dropped" was cancelled'
    assert entry.reason == "Replaced"
    assert broker.try_call("DELETE", f"schedules/{dropped}").code == "not_found"


def test_grants_on_the_destination_decide_who_sees_and_cancels(broker):
    user = broker.add_user("olga", "operator", grant("mine", "manage"), grant("watched"))
    for name in ["hidden", "mine", "watched"]:
        schedule(broker, name)
    hidden, mine, watched = (f"schedules/{it.id}" for it in broker.items("schedules"))

    assert names(user, limit=1) == ["mine", "watched"]
    assert user.try_call("DELETE", hidden).code == "not_found"
    assert user.try_call("DELETE", watched).code == "forbidden"
    user.call("DELETE", mine)
    assert names(broker) == ["hidden", "watched"]


@pytest.mark.only_on("sqlite", "postgresql")  # A cluster makes one schedule for each member.
def test_a_schedule_for_a_list_needs_a_grant_on_each_member(broker):
    user = broker.add_user("olga", "operator", grant("mine.>", "manage"))
    schedule(broker, "mine.a,hidden")
    schedule(broker, "mine.a,mine.b")

    assert names(user) == ["mine.a,mine.b"]
    assert user.try_call("DELETE", f"schedules/{broker.items('schedules')[0].id}").status == 404


def test_the_queue_of_schedules_needs_attention_only_while_one_cannot_fire(start_broker):
    broker = start_broker("attention.after_ms=1")
    schedule(broker, "hourly")
    assert not broker.diagnosis(QUEUE, "schedules").attention

    broker.create("often")
    schedule(broker, "often", period=50, repeat=-1)
    broker.pause("often")

    assert broker.diagnosis(QUEUE, "schedule_blocked").attention
    until(lambda: broker.items("schedules")[1].state == "retrying")
    broker.resume("often")
    assert broker.diagnosis(QUEUE, "schedules").messages == 2


def test_the_command_line_lists_and_cancels(broker):
    schedule(broker, "reports", cron="30 12 15 6 *")

    row = broker.cli("schedule", "list").splitlines()[1]
    broker.cli("schedule", "cancel", row.split()[0], "--yes")

    assert "queue reports" in row
    assert "30 12 15 6 *" in row
    assert "There is no schedule" in broker.cli("schedule", "list")


def test_the_command_line_shows_a_period_exactly(broker):
    periods = {300: "300 ms", 1500: "1500 ms", 150_000: "150 s", 9_000_000: "150 min"}
    for period in periods:
        schedule(broker, "q", delay=HOUR_MS, period=period, repeat=-1)

    rows = broker.cli("schedule", "list").splitlines()[1:]

    assert [" ".join(row.split()[-3:]) for row in rows] == [
        f"{text} endless" for text in periods.values()
    ]


def test_a_schedule_names_its_sender_after_firings_and_a_restart(broker):
    broker.add_user("shop", "app")
    headers = {"AMQ_SCHEDULED_PERIOD": 100, "AMQ_SCHEDULED_REPEAT": -1, "JMSXUserID": "admin"}
    broker.connect_as("shop").send("often", "m", headers=headers)
    broker.send(topic("news"), "m", properties={"AMQ_SCHEDULED_DELAY": HOUR_MS})
    broker.consumer("often").take(2)
    broker.restart()

    assert [it.sender for it in broker.items("schedules")] == ["shop", "admin"]
    assert " shop " in broker.cli("schedule", "list")
