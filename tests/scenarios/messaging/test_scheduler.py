"""ActiveMQ's scheduler: delays, repeats, cron lines and management messages."""

import datetime
import time

import pytest

from support.rest import grant, topic
from support.stomp_client import texts
from support.waiting import until

SCHEDULES = "Penstock.Schedules"
MANAGEMENT = "/topic/ActiveMQ.Scheduler.Management"
HOUR_MS = 3_600_000


def scheduled(**values):
    return {f"AMQ_SCHEDULED_{name.upper()}": value for name, value in values.items()}


def await_no_schedule(broker):
    until(lambda: broker.show(SCHEDULES).depth == 0)


def fire_now(broker):
    assert broker.run_job(SCHEDULES, "deliver").done == 1


def manage(client, action, **more):
    client.send(MANAGEMENT, "", AMQ_SCHEDULER_ACTION=action, **more)


def browse(client, **more):
    client.subscribe("/temp-queue/jobs", ack="auto")
    manage(client, "BROWSE", headers={"reply-to": "/temp-queue/jobs"}, **more)
    jobs = client.drain()
    client.confirm("UNSUBSCRIBE", {"id": "/temp-queue/jobs"})
    return {job.text: job for job in jobs}


def test_a_delay_is_gone_on_delivery_and_the_life_of_the_message_starts_then(broker):
    expires_ms = int(time.time() * 1000) + 60_000
    broker.connect().send("q", "m", headers=scheduled(delay=HOUR_MS), expires=expires_ms)
    (waiting,) = broker.messages("q")

    broker.run_job("q", "deliver")

    message = broker.consumer("q").receive()
    assert "AMQ_SCHEDULED_DELAY" not in message.headers
    assert (int(message["expires"]), message["scheduledJobId"]) == (
        expires_ms + HOUR_MS,
        str(waiting.id),
    )


def test_each_repeat_is_a_new_message_without_the_schedule(broker):
    broker.connect().send("q", "m", headers=scheduled(period=10, repeat=3), own="kept", priority=7)
    await_no_schedule(broker)

    fired = broker.consumer("q").take(4)

    assert len({message.message_id for message in broker.messages("q")}) == 4
    assert len({(m.text, m["own"], m["priority"], m["scheduledJobId"]) for m in fired}) == 1
    assert [name for name in fired[0].headers if "AMQ_" in name or "Schedule" in name] == []
    assert broker.show("q").depth == 4


def test_no_firing_is_lost_or_doubled_by_crashes(broker):
    broker.connect().send("a,b", "m", headers=scheduled(period=5, repeat=299))

    for depth in [10, 60, 120]:
        until(lambda depth=depth: broker.show("a").depth >= depth)
        broker.crash()
    await_no_schedule(broker)

    until(lambda: broker.show("a").depth >= 300 and broker.show("b").depth >= 300)
    assert (broker.show("a").depth, broker.show("b").depth) == (300, 300)


def test_a_delayed_message_reaches_those_who_subscribe_to_its_topic_meanwhile(broker):
    broker.connect().send("/topic/t", "m", headers=scheduled(delay=HOUR_MS))
    late = broker.consumer("/topic/t")

    fire_now(broker)

    assert late.receive().text == "m"
    await_no_schedule(broker)


def test_a_schedule_starts_at_the_commit_and_not_after_a_rollback(broker):
    client = broker.connect()
    for name in ["kept", "dropped"]:
        client.begin(name)
        client.send("q", name, headers=scheduled(period=1, repeat=1), transaction=name)
    client.abort("dropped")
    client.commit("kept")

    assert texts(broker.consumer("q").take(2)) == ["kept", "kept"]
    await_no_schedule(broker)
    assert broker.show("q").depth == 2


def test_a_large_transaction_keeps_its_schedule(broker):
    client = broker.connect()
    client.begin("t")
    for _ in range(9000):
        client.write("SEND", {"destination": "/queue/bulk", "transaction": "t"})
    client.send("q", "m", headers=scheduled(period=1, repeat=1), transaction="t")
    client.commit("t")

    assert texts(broker.consumer("q").take(2)) == ["m", "m"]


def test_a_cron_line_is_due_at_its_next_tick_in_the_brokers_time_zone(start_broker):
    broker = start_broker(variables={"TZ": "JST-9"})
    broker.connect().send("q", "m", headers=scheduled(cron="30 9 1 1 *"))

    fire_now(broker)

    assert broker.consumer("q").receive().text == "m"
    (schedule,) = until(lambda: [m for m in broker.messages(SCHEDULES) if m.state == "scheduled"])
    due = datetime.datetime.fromisoformat(schedule.deliver_at)
    assert (due.month, due.day, due.hour, due.minute) == (1, 1, 0, 30)


def test_each_tick_of_a_cron_line_starts_its_repeats(broker):
    broker.connect().send("q", "m", headers=scheduled(cron="0 0 29 2 *", period=1, repeat=2))

    fire_now(broker)

    assert len(broker.consumer("q").take(3)) == 3
    until(lambda: broker.show(SCHEDULES).depth == 1)
    assert broker.show("q").depth == 3


def test_a_cron_line_may_be_evicted_by_the_repeats_that_it_starts(broker):
    broker.create(SCHEDULES, max_messages=1, limit_behavior="remove_oldest")
    broker.connect().send("q", "m", headers=scheduled(cron="0 0 29 2 *", period=1, repeat=1))

    fire_now(broker)

    assert texts(broker.consumer("q").take(2)) == ["m", "m"]
    await_no_schedule(broker)


@pytest.mark.parametrize("destination", [f"/queue/Old.{SCHEDULES}", f"/topic/{SCHEDULES}"])
def test_a_destination_that_is_named_much_like_the_schedules_gets_its_firings(broker, destination):
    consumer = broker.consumer(destination)

    broker.connect().send(destination, "m", headers=scheduled(period=1, repeat=1))

    assert texts(consumer.take(2)) == ["m", "m"]


def test_firings_that_wait_for_a_paused_topic_come_due_together_to_keep_their_order(broker):
    broker.create(topic("t"))
    broker.connect().send("/topic/t", "m", headers=scheduled(delay=HOUR_MS))
    broker.pause(topic("t"))

    fire_now(broker)

    (waiting,) = until(lambda: [m for m in broker.messages(SCHEDULES) if m.state == "retrying"])
    assert datetime.datetime.fromisoformat(waiting.deliver_at).microsecond == 0


def test_pausing_the_consumers_of_the_schedules_holds_every_firing(broker):
    broker.create(SCHEDULES)
    broker.pause(SCHEDULES, scope="consumers")
    consumer = broker.consumer("/topic/t")

    broker.connect().send("/topic/t", "m", headers=scheduled(delay=1))
    until(lambda: broker.messages(SCHEDULES)[0].state == "ready")

    assert consumer.drain() == []
    broker.resume(SCHEDULES)
    assert consumer.receive().text == "m"


def test_a_firing_waits_for_a_paused_queue_and_holds_up_no_other(broker):
    broker.create("paused")
    broker.pause("paused")
    client = broker.connect()

    for name in ["paused", "open"]:
        client.send(name, name, headers=scheduled(period=1, repeat=1))

    assert len(broker.consumer("open").take(2)) == 2
    assert broker.bodies("paused") == []
    broker.resume("paused")
    assert len(broker.consumer("paused").take(2)) == 2


def test_a_firing_that_its_queue_refuses_becomes_a_dead_letter(broker):
    broker.create("q", max_message_bytes=1)

    broker.connect().send("q", "too large", headers=scheduled(period=1, repeat=1))

    assert "max_message_bytes" in broker.consumer("DLQ").receive()["PenstockDeadLetterCause"]


@pytest.mark.parametrize(
    ("values", "named"),
    [
        ({"repeat": 3}, "AMQ_SCHEDULED_PERIOD"),
        ({"period": 0, "repeat": -1}, "flood"),
        ({"period": 1, "repeat": "often"}, "AMQ_SCHEDULED_REPEAT"),
        ({"period": -5}, "AMQ_SCHEDULED_PERIOD"),
        ({"cron": "0 0 12 * * ?"}, "five fields"),
        ({"cron": "0 12 * * MON"}, "weekday"),
        ({"cron": "0 0 30 2 *"}, "day"),
    ],
)
def test_a_bad_schedule_is_refused_by_name(broker, values, named):
    assert named in broker.try_send("q", "m", properties=scheduled(**values)).detail


def test_no_wildcard_consumer_or_policy_reaches_the_schedules(broker):
    broker.call("PUT", "policies/%3E", {"max_messages": 1, "limit_behavior": "remove_oldest"})
    broker.consumer(">")

    broker.connect().send("q", "a", "b", headers=scheduled(cron="0 0 29 2 *"))

    assert (broker.show(SCHEDULES).depth, broker.show(SCHEDULES).consumers) == (2, 0)
    assert "no consumer" in broker.connect().try_subscribe(SCHEDULES).text


def test_a_grant_cannot_forge_a_schedule_for_another_destination(broker):
    broker.add_user("shop", "app", grant("Penstock.>", "send"), grant("own", "send"))
    forged = {"PenstockScheduleDestination": "queue://payroll", **scheduled(period=1, repeat=1)}

    assert broker.connect_as("shop").try_send(SCHEDULES, "m", forged)["code"] == "forbidden"
    broker.connect_as("shop").send("own", "m", headers=forged)

    assert len(broker.consumer("own").take(2)) == 2
    assert not broker.exists("payroll")


def test_an_export_of_the_schedules_carries_them_to_another_broker(start_broker):
    old, new = start_broker(), start_broker()
    old.connect().send("q", "m", headers=scheduled(cron="0 0 29 2 *"))

    new.import_lines(SCHEDULES, old.export(SCHEDULES))
    fire_now(new)

    assert new.consumer("q").receive().text == "m"


def fill(client):
    client.send("east", "delayed", headers=scheduled(delay=HOUR_MS))
    client.send("west", "repeating", headers=scheduled(period=3 * HOUR_MS, repeat=-1))
    client.send("/topic/north", "published", headers=scheduled(delay=5 * HOUR_MS))
    client.send("east", "ready")


def test_browse_lists_each_job_and_remove_cancels_one(broker):
    fill(client := broker.connect())
    jobs = browse(client)

    for name in ["delayed", "repeating"]:
        manage(client, "REMOVE", scheduledJobId=jobs[name]["scheduledJobId"])
    broker.crash()

    assert {name: job["PenstockScheduleDestination"] for name, job in jobs.items()} == {
        "delayed": "queue://east",
        "repeating": "queue://west",
        "published": "topic://north",
    }
    assert jobs["repeating"]["AMQ_SCHEDULED_REPEAT"] == "-1"
    assert (list(browse(broker.connect())), broker.bodies("east")) == (["published"], ["ready"])


def test_times_bound_what_is_browsed_and_removed(broker):
    fill(client := broker.connect())
    in_two_hours_ms = int(time.time() * 1000) + 2 * HOUR_MS

    early = browse(client, ACTION_START_TIME=0, ACTION_END_TIME=in_two_hours_ms)
    manage(client, "REMOVEALL", ACTION_START_TIME=in_two_hours_ms)

    assert list(early) == list(browse(client)) == ["delayed"]


def test_management_reaches_only_the_jobs_that_grants_cover(broker):
    fill(admin := broker.connect())
    broker.add_user("shop", "app", grant("west", "consume"), grant("ActiveMQ.Scheduler.>", "send"))
    shop = broker.connect_as("shop")
    foreign = browse(admin)["published"]["scheduledJobId"]

    assert list(browse(shop)) == ["repeating"]
    manage(shop, "REMOVEALL")
    refusal = shop.try_send(MANAGEMENT, "", AMQ_SCHEDULER_ACTION="REMOVE", scheduledJobId=foreign)

    assert refusal["code"] == "forbidden"
    assert sorted(browse(admin)) == ["delayed", "published"]


@pytest.mark.parametrize("action", ["BROWSE", "REMOVEALL"])
def test_a_subscriber_cannot_manage_jobs_without_a_grant_for_that(broker, action):
    fill(admin := broker.connect())
    broker.add_user("reader", "app", grant("north", "consume", "browse"))

    refusal = broker.connect_as("reader").try_send(MANAGEMENT, "", AMQ_SCHEDULER_ACTION=action)

    assert refusal["code"] == "forbidden"
    assert len(browse(admin)) == 3


def test_a_producer_removes_the_jobs_of_the_destinations_that_it_sends_to(broker):
    fill(admin := broker.connect())
    broker.add_user("shop", "app", grant("north", "send"), grant("ActiveMQ.Scheduler.>", "send"))

    manage(broker.connect_as("shop"), "REMOVEALL")

    assert sorted(browse(admin)) == ["delayed", "repeating"]


def test_a_delayed_send_to_a_queue_that_forwards_is_one_job_and_is_routed_when_due(broker):
    broker.create("orders", forward_to=["audit", "topic://news"], forward_only=True)
    client = broker.connect()
    client.send("orders", "m", headers=scheduled(delay=HOUR_MS))
    assert browse(client)["m"]["original-destination"] == "/queue/orders"
    subscriber = broker.consumer("/topic/news")

    fire_now(broker)

    assert subscriber.receive().text == broker.consumer("audit").receive().text == "m"


def test_a_delayed_send_to_a_list_reaches_a_later_subscriber_of_its_topic(broker):
    broker.connect().send("/queue/audit,/topic/news", "m", headers=scheduled(delay=HOUR_MS))
    subscriber = broker.consumer("/topic/news")

    broker.run_job(SCHEDULES, "deliver")

    assert subscriber.receive().text == "m"


def test_browse_of_many_large_jobs_arrives_whole(broker):
    broker.send(topic("t"), *["x" * 5000] * 600, properties=scheduled(delay=HOUR_MS))
    client = broker.connect()
    client.subscribe("/temp-queue/jobs", ack="auto")

    manage(client, "BROWSE", headers={"reply-to": "/temp-queue/jobs"})

    assert len({job["scheduledJobId"] for job in client.take(600)}) == 600


@pytest.mark.parametrize(
    ("action", "named"), [("LIST", "BROWSE"), ("BROWSE", "reply-to"), ("REMOVE", "scheduledJobId")]
)
def test_an_incomplete_management_message_is_refused(broker, action, named):
    assert named in broker.connect().try_send(MANAGEMENT, "", AMQ_SCHEDULER_ACTION=action).text
