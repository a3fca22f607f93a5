"""Jobs: their progress, cancellation and recovery."""

import concurrent.futures
import json
import socket

import pytest

from support.rest import PASSWORD, basic
from support.stomp_client import texts
from support.waiting import until

MANY = [str(number) for number in range(100)]


@pytest.fixture(autouse=True)
def _two_queues(broker):
    broker.create("orders")
    broker.create("retry")


def test_job_covers_the_messages_present_when_it_was_accepted(broker):
    broker.send("orders", *MANY)
    job = broker.run_job("orders", "purge", wait=0, rate=200)

    broker.send("orders", "newcomer")

    assert broker.finish(job).done == 100
    assert broker.bodies("orders") == ["newcomer"]


def test_answer_is_202_while_the_job_runs_and_200_once_it_has_ended(broker):
    broker.send("orders", *MANY)

    running = broker.request("POST", "queues/orders/purge", {"rate": 1})
    broker.cancel(running.json)

    assert (running.status, running.json.state) == (202, "running")
    ended = broker.request("GET", running.headers["Location"])
    assert (ended.status, ended.json.state) == (200, "cancelled")


def test_dry_run_gives_the_same_counts_and_changes_nothing(broker):
    broker.send("orders", "a", "b", "c")
    broker.consumer("orders", prefetch=1).receive()
    before = broker.messages("orders")

    rehearsal = broker.move("orders", to="retry", auto_pause=True, dry_run=True)

    assert broker.messages("orders") == before
    assert broker.items("jobs") == []
    job = broker.move("orders", to="retry", auto_pause=True)
    for counts in (rehearsal, job):
        assert (counts.matched, counts.done, counts.skipped) == (3, 2, {"in_flight": 1})


def test_dry_run_gives_the_same_refusals(broker):
    broker.send("orders", "a", "b")
    broker.configure("retry", max_messages=1)

    assert broker.try_move("orders", to="retry", dry_run=True).code == "not_paused"
    assert (
        broker.try_move("orders", to="retry", dry_run=True, auto_pause=True).code == "target_limit"
    )


@pytest.mark.parametrize("interruption", ["crash", "restart"])
def test_job_goes_on_by_itself_after_an_interruption(broker, interruption):
    broker.send("orders", *MANY)
    job = broker.start_slow_move("orders", to="retry", auto_pause=True, rate=150)

    getattr(broker, interruption)()

    job = broker.finish(job)
    assert (job.state, job.matched, job.done) == ("done", 100, 100)
    assert (broker.bodies("orders"), broker.bodies("retry")) == ([], MANY)


def test_limit_holds_across_a_crash(broker):
    broker.send("orders", *MANY)
    job = broker.start_slow_move("orders", "retry", auto_pause=True, rate=100, filter={"limit": 60})

    broker.crash()

    assert broker.finish(job).done == 60
    assert (broker.bodies("retry"), broker.bodies("orders")) == (MANY[:60], MANY[60:])


def test_job_goes_on_when_its_http_client_goes_away(broker):
    broker.send("orders", *MANY)
    body = json.dumps({"to": "retry", "auto_pause": True, "rate": 300})
    with socket.create_connection(("127.0.0.1", broker.http_port)) as client:
        client.sendall(
            f"POST /api/v1/queues/orders/move?wait=60 HTTP/1.1\r\nHost: x\r\n"
            f"Authorization: {basic('admin', PASSWORD)}\r\n"
            f"Content-Length: {len(body)}\r\n\r\n{body}".encode()
        )
        [job] = until(lambda: broker.items("jobs"))

    assert broker.finish(job).done == 100


def test_no_job_touches_a_held_message_nor_one_in_flight_without_release(broker):
    broker.send("orders", "held", "in flight")
    consumer = broker.consumer("orders")
    held, in_flight = consumer.take(2)
    consumer.begin("open")
    consumer.ack(held, transaction="open")

    assert broker.purge("orders").skipped == {"held": 1, "in_flight": 1}
    consumer.ack(in_flight)
    assert broker.purge("orders", release=True).skipped == {"held": 1}
    consumer.commit("open")
    assert broker.show("orders").depth == 0


def test_release_closes_only_the_connections_that_hold_selected_messages(broker):
    broker.send("orders", "selected", "spared")
    holder = broker.consumer("orders", prefetch=1)
    holder.receive()
    bystander = broker.consumer("orders")
    spared = bystander.receive()
    request = {"auto_pause": True, "release": True, "filter": {"text": "selected"}}

    rehearsal = broker.move("orders", to="retry", dry_run=True, **request)
    assert rehearsal.connections == [holder.connected["session"]]
    assert holder.drain() == []
    job = broker.move("orders", to="retry", **request)

    assert (job.done, job.connections) == (1, rehearsal.connections)
    assert f"job {job.id}" in holder.error().text
    bystander.ack(spared)


def test_release_closes_nothing_until_every_refusal_check_has_passed(broker):
    broker.send("orders", "a", "b")
    holder = broker.consumer("orders")
    messages = holder.take(2)
    broker.configure("retry", max_messages=1)

    assert broker.try_move("orders", "retry", auto_pause=True, release=True).code == "target_limit"

    holder.ack(*messages)


def test_released_messages_stay_flagged_and_count_no_failure(broker):
    broker.configure("orders", max_redeliveries=0)
    broker.send("orders", "a")
    broker.consumer("orders").receive()

    broker.move("orders", to="retry", auto_pause=True, release=True)

    message = broker.consumer("retry").receive()
    assert (message.redelivered, message.count) == (True, 1)


def test_released_messages_are_kept_from_other_consumers_until_the_job_ends(broker):
    broker.send("orders", *MANY)
    broker.consumer("orders").take(100)
    other = broker.consumer("orders")

    job = broker.run_job("orders", "reprioritize", wait=0, priority=9, release=True, rate=1)

    assert other.drain() == []
    broker.cancel(job)
    assert texts(other.take(100)) == MANY


def test_one_changing_job_runs_on_a_destination_at_a_time(broker):
    broker.send("orders", *MANY)
    broker.create("third")
    request = {"to": "retry", "auto_pause": True, "rate": 1}

    with concurrent.futures.ThreadPoolExecutor() as pool:
        answers = pool.map(lambda _: broker.request("POST", "queues/orders/move", request), "ab")

    assert sorted(answer.status for answer in answers) == [202, 409]
    assert broker.try_call("POST", "queues/retry/purge").code == "busy"
    assert broker.try_move("third", to="retry", auto_pause=True).code == "busy"


def test_same_idempotency_key_returns_the_first_job_also_after_a_crash(broker):
    broker.send("orders", "a", "b")
    request = {"filter": {"limit": 1}}
    options = {"headers": {"Idempotency-Key": "k"}, "wait": 30}
    first = broker.call("POST", "queues/orders/purge", request, **options)

    broker.crash()

    assert broker.call("POST", "queues/orders/purge", request, **options) == first
    assert broker.bodies("orders") == ["b"]
    assert "new key" in broker.try_call("POST", "queues/orders/purge", {}, **options).detail


@pytest.mark.parametrize(("limit", "moved"), [(0, 0), (2, 2), (3, 3), (4, 3)])
def test_limit_moves_exactly_the_smaller_number(broker, limit, moved):
    broker.send("orders", "b", "c")
    broker.send("orders", "a", priority=9)

    job = broker.move("orders", to="retry", auto_pause=True, filter={"limit": limit})

    assert job.done == moved
    assert broker.bodies("retry") == list("abc")[:moved]


def test_every_part_of_a_filter_has_to_match(broker):
    east = {"region": "east"}
    broker.send("elsewhere", "apple", properties=east)
    broker.move("elsewhere", to="orders", auto_pause=True)
    ids = broker.send("orders", "apple", "pear", properties=east)
    broker.send("orders", "apple", properties=east, delay_ms=3_600_000)
    broker.send("orders", "apple")

    def matched(**parts):
        return broker.purge("orders", dry_run=True, filter=parts).matched

    assert matched() == 5
    assert matched(text="apple") == 4
    assert matched(text="apple", selector="region = 'east'") == 3
    assert matched(text="apple", selector="region = 'east'", states=["READY"]) == 2
    assert matched(text="apple", ids=ids) == 1
    assert matched(ids=[]) == 0
    assert matched(origin="elsewhere") == 1
    assert (matched(before="2001-01-01"), matched(after="2001-01-01")) == (0, 5)
    assert (matched(before="2999-01-01T00:00+09:00"), matched(after="2999/01/01")) == (5, 0)


def test_null_ids_never_mean_every_message(broker):
    broker.send("orders", "a")

    assert broker.try_call("POST", "queues/orders/purge", {"filter": {"ids": None}}).status == 400


def test_jobs_are_listed_newest_first(broker):
    ids = [broker.purge("orders").id for _ in range(3)]

    assert [job.id for job in broker.items("jobs", limit=2)] == ids[::-1]


def test_other_destinations_go_on_while_a_job_runs(broker):
    broker.send("source", *map(str, range(200)))
    broker.create("target")
    job = broker.start_slow_move("source", "target", auto_pause=True)
    client = broker.consumer("other")

    client.send("other", "a")

    assert (client.receive().text, broker.job(job).state) == ("a", "running")
