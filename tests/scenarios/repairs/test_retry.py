"""Retrying dead letters."""

import pytest

from support.rest import subscription, topic
from support.waiting import until


def test_retry_returns_each_dead_letter_to_its_own_origin_with_no_pause(broker):
    (first,) = broker.dead_letter("orders", "a")
    broker.dead_letter("invoices", "b")
    broker.send("orders", "later")

    job = broker.run_job("DLQ", "retry")
    broker.crash()

    assert (job.done, broker.bodies("DLQ"), broker.bodies("invoices")) == (2, [], ["b"])
    _, again = broker.messages("orders")
    assert (again.id, again.kind, again.delivery_count) == (first, "normal", 0)


def test_dead_letter_whose_origin_is_gone_stays_skipped_as_no_origin(broker):
    broker.dead_letter("orders", "a")
    broker.send("DLQ", "never failed")
    broker.delete("orders")

    job = broker.run_job("DLQ", "retry")

    assert (job.done, job.skipped) == (0, {"no_origin": 2})
    assert not broker.exists("orders")
    assert broker.bodies("DLQ") == ["a", "never failed"]


def test_message_that_failed_in_one_of_three_subscriptions_returns_to_that_one_alone(broker):
    broker.create(topic("news"), max_redeliveries=0)
    destinations = [subscription("news", name) for name in "abc"]
    for destination in destinations:
        broker.create(destination)
    broker.send(topic("news"), "m")
    for destination, outcome in zip(destinations, ["ack", "nack", "ack"], strict=True):
        broker.end_lease(destination, broker.receive(destination), outcome=outcome)

    broker.run_job("DLQ", "retry")

    assert [broker.bodies(destination) for destination in destinations] == [[], ["m"], []]


@pytest.mark.parametrize("dry_run", [False, True])
def test_retry_that_would_pass_a_limit_of_an_origin_moves_nothing(broker, dry_run):
    broker.dead_letter("orders", "a", "b")
    broker.configure("orders", max_messages=1)

    assert broker.try_call("POST", "queues/DLQ/retry", {"dry_run": dry_run}).code == "target_limit"
    assert broker.bodies("DLQ") == ["a", "b"]


def test_retry_goes_on_after_a_crash_while_production_goes_on(broker):
    bodies = [str(n) for n in range(40)]
    broker.dead_letter("orders", *bodies)
    job = broker.run_job("DLQ", "retry", wait=0, rate=40)
    until(lambda: broker.job(job).done)
    broker.send("orders", "new")

    broker.crash()

    assert broker.finish(job).done == len(bodies)
    assert [body for body in broker.bodies("orders") if body != "new"] == bodies


def test_command_line_retries(broker):
    broker.dead_letter("orders", "a")

    broker.cli("message", "retry", "DLQ")

    assert broker.bodies("orders") == ["a"]


def test_dead_letter_queue_is_created_on_need_even_with_auto_create_off(start_broker):
    broker = start_broker("destinations.auto_create=false")

    broker.dead_letter("orders", "a")

    assert broker.bodies("DLQ") == ["a"]
