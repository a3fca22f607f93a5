"""The memory for knowing repeated sends is shared fairly."""

import pytest

from support.waiting import until

KEYS_THAT_DO_NOT_FIT = 300


@pytest.fixture
def broker(start_broker):
    return start_broker("memory.resend_bytes=32KiB")


def pay(broker):
    broker.connect().send("pay", "once", headers={"Idempotency-Key": "k"})


def flood(client, queue_of):
    for number in range(KEYS_THAT_DO_NOT_FIT):
        receipt = client.post(queue_of(number), "a", {"Idempotency-Key": number})
    client.await_receipt(receipt)


@pytest.mark.parametrize("restarts", [False, True])
def test_busy_queue_does_not_use_up_the_window_of_another(broker, restarts):
    pay(broker)
    if restarts:
        broker.crash()

    flood(broker.connect(), lambda _: "busy")

    pay(broker)
    assert broker.bodies("pay") == ["once"]


def test_busy_user_does_not_use_up_the_window_of_another(broker):
    broker.add_user("busy", "app")
    pay(broker)

    flood(broker.connect_as("busy"), lambda number: ["pay", f"q{number}"][number % 2])

    pay(broker)
    assert broker.bodies("pay").count("once") == 1


@pytest.mark.only_on("sqlite", "postgresql")
def test_forgetting_early_is_counted_and_logged_without_filling_the_log(broker):
    flood(broker.connect(), lambda _: "busy")

    assert until(lambda: broker.call("GET", "broker").resends_forgotten > 200)
    assert b"\npenstock_resends_forgotten_total 2" in broker.request("GET", "/metrics").raw
    assert broker.log().count('A send of user "admin" to busy was forgotten after only') == 1
