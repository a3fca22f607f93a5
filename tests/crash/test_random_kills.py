"""Kills the broker at random points under sends, acknowledgements and moves.

The seed fixes what is done and after how many confirms the kill comes. PENSTOCK_TEST_SEED sets it.
"""

import contextlib
import http.client
import itertools
import random
import threading

import pytest

from support.effort import SEED, effort
from support.waiting import PATIENCE_SECONDS

# The test goes on until it has made this many kills, and interrupted this many moves.
KILLS, INTERRUPTED_MOVES = effort((15, 3), (50, 5))
MAX_KILLS = 100
QUEUES = ["inbox", "left", "right", "outbox"]


class Expectations:
    """What the clients know. An operation that was not confirmed may or may not have happened."""

    def __init__(self):
        self.numbers = itertools.count()
        self.offered, self.confirmed = set(), set()
        self.settling, self.settled = set(), set()
        self.confirms = threading.Semaphore(0)

    def fresh_body(self, rng):
        body = f"{next(self.numbers)}:" + "x" * rng.choice([0, 100, 5000])
        self.offered.add(body)
        return body

    def confirm(self, group, bodies):
        group.update(bodies)
        self.confirms.release()

    def audit(self, broker):
        found = [body for name in QUEUES for body in broker.bodies(name)]
        present = set(found)
        assert len(found) == len(present), "a message was doubled"
        assert not self.confirmed - self.settling - present, "a confirmed message was lost"
        assert not self.settled & present, "an acknowledged message came back"
        assert present <= self.offered, "a message was changed"
        # What was in doubt is now known, and must stay so.
        self.settled |= self.offered - present
        self.settling = set(self.settled)
        self.confirmed |= present


def produce(broker, expected, rng):
    client = broker.connect()
    while True:
        bodies = [expected.fresh_body(rng) for _ in range(rng.randint(1, 20))]
        client.send(rng.choice(["inbox", "outbox"]), *bodies, priority=rng.randrange(10))
        expected.confirm(expected.confirmed, bodies)


def consume(broker, expected, rng):
    client = broker.consumer("outbox", prefetch=rng.choice([1, 50]))
    while True:
        message = client.receive()
        expected.settling.add(message.text)
        client.ack(message)
        expected.confirm(expected.settled, [message.text])


def forward_in_transactions(broker, _expected, rng):
    client = broker.consumer("inbox", prefetch=rng.choice([1, 50]))
    while True:
        message = client.receive()
        client.begin("t")
        client.ack(message, transaction="t")
        client.send("outbox", message.text, transaction="t")
        client.commit("t")


def shuffle(broker, expected, rng):
    while True:
        source, target = rng.sample(QUEUES, 2) if rng.random() < 0.2 else ("left", "right")
        if broker.show(source).depth < broker.show(target).depth:
            source, target = target, source
        limit = {"limit": 300 if {source, target} == {"left", "right"} else 20}
        broker.move(source, to=target, auto_pause=True, rate=5000, filter=limit)
        expected.confirms.release()


def run_until_killed(broker, expected, rng):
    killed, faults = threading.Event(), []

    def work(worker, own_rng):
        try:
            worker(broker, expected, own_rng)
        except (OSError, EOFError, ValueError, http.client.HTTPException) as fault:
            if not killed.is_set():
                faults.append(fault)
        except AssertionError as fault:
            faults.append(fault)

    workers = [produce, consume, forward_in_transactions, shuffle]
    threads = [
        threading.Thread(target=work, args=(w, random.Random(rng.random()))) for w in workers
    ]
    expected.confirms = threading.Semaphore(0)
    for thread in threads:
        thread.start()
    with contextlib.ExitStack() as ending:
        for thread in threads:
            ending.callback(thread.join)
        ending.callback(broker.kill)
        ending.callback(killed.set)
        for _ in range(rng.randint(1, 60)):
            assert expected.confirms.acquire(timeout=PATIENCE_SECONDS), faults
    assert not faults


@pytest.mark.slow
def test_after_each_kill_each_confirmed_message_is_in_exactly_one_place(start_broker):
    rng, expected = random.Random(SEED), Expectations()
    broker = start_broker("memory.cache_bytes=128KiB")
    for name in QUEUES:
        broker.create(name, max_redeliveries=None)
    stock = [expected.fresh_body(rng) for _ in range(600)]
    broker.send("left", *stock)
    expected.confirm(expected.confirmed, stock)
    interrupted_moves = 0

    for kills in range(1, MAX_KILLS + 1):
        run_until_killed(broker, expected, rng)
        ended_before = broker.log().count("ended as")
        broker.start()
        for job in broker.call("GET", "jobs", limit=2)["items"]:
            assert broker.finish(job).state == "done"
        interrupted_moves += broker.log().count("ended as") - ended_before
        expected.audit(broker)
        if kills >= KILLS and interrupted_moves >= INTERRUPTED_MOVES:
            break

    print(
        f"seed {SEED}: {len(expected.confirmed)} confirmed, {interrupted_moves} moves interrupted"
    )
    assert interrupted_moves >= INTERRUPTED_MOVES
    assert len(expected.settled & expected.confirmed) > KILLS
