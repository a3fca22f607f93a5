"""Clients keep working while the broker is killed, restarted, frozen and cut off."""

import contextlib
import random
import signal
import time

import pytest

from support.effort import SEED, effort
from support.history import History
from support.workload import QUEUES, Clients

pytestmark = pytest.mark.slow


def freeze(broker):
    broker.send_signal(signal.SIGSTOP)
    time.sleep(0.1)
    broker.send_signal(signal.SIGCONT)


def test_no_message_is_lost_doubled_invented_or_misordered(start_broker):
    broker, rng = start_broker("memory.cache_bytes=16KiB"), random.Random(SEED)
    for queue in QUEUES:
        broker.create(queue, max_redeliveries=None)
    with contextlib.closing(Clients(lambda: broker)) as clients:
        history = clients.history
        disruptions = [
            broker.crash,
            broker.restart,
            lambda: freeze(broker),
            *(proxy.cut for proxy in clients.proxies),
        ]
        clients.await_start()
        for disrupt in rng.sample(disruptions * effort(5, 200), len(disruptions) * effort(5, 200)):
            history.await_more(rng.randrange(20, 400))
            disrupt()
        clients.finish(broker)

    assert history.faults() == {}
    assert clients.all_have_worked()
    print(len(history.bodies("confirmed")), "confirmed")


@pytest.mark.parametrize(
    ("fault", "seen"),
    [
        ("lost", "delivered 1 settling 1"),
        ("doubled", "settling 1 settling 2 settled 1 settled 1"),
        ("doubled", "delivered 1 delivered 1 settling 1 settling 2"),
        ("invented", "delivered 3 settling 1 settling 2"),
        ("misordered", "delivered 2 delivered 1 settling 1 settling 2"),
    ],
)
def test_the_checker_finds_each_kind_of_fault(fault, seen):
    history, words = History(), f"offered 1 confirmed 1 offered 2 confirmed 2 {seen}".split()
    for verb, number in zip(words[::2], words[1::2], strict=True):
        history.note(verb, f"q/p/{number}")

    assert list(history.faults()) == [fault]


def test_the_checker_finds_a_transaction_that_was_stored_in_part():
    history = History()
    for verb, body in [("offered", "a"), ("offered", "b"), ("delivered", "a")]:
        history.note(verb, f"{body}/together/1")

    assert history.faults() == {"torn": ["b/together/1"]}
