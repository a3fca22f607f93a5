"""Under random rules and jobs, each message is either consumed once or in exactly one queue."""

import random

import pytest

from support.waiting import until

QUEUES = ["work.a", "work.b"]
DESTINATIONS = [*QUEUES, "DLQ"]
CHOICES = {
    "ordered": [False, True],
    "max_messages": [None, 3, 20],
    "limit_behavior": ["flow_control", "remove_oldest", "remove_low_priority"],
    "max_redeliveries": [0, 1],
    "redelivery_delay_ms": [0, 10],
    "ack_timeout_ms": [None, 600_000],
}


class Play:
    """Takes random steps. The broker may refuse any step, and must then have changed nothing."""

    def __init__(self, broker, seed):
        self.broker = broker
        self.rng = random.Random(seed)
        self.unconsumed = set()
        self.leases = []

    def ask(self, method, path, body, **query):
        answer = self.broker.request(method, path, body, **query)
        assert answer.status < 500, answer.raw
        return answer.get("json", True) if answer.status < 300 else None

    def send(self):
        message = {
            "body": "m",
            "priority": self.rng.randrange(10),
            **self.rng.choice([{}, {}, {"ttl_ms": 20}, {"delay_ms": 10}]),
        }
        path = f"queues/{self.rng.choice(QUEUES)}/messages"
        if sent := self.ask("POST", path, [message] * self.rng.randint(1, 3)):
            self.unconsumed.update(sent.ids)

    def receive(self):
        queue = self.rng.choice(QUEUES)
        lease = self.ask("POST", f"queues/{queue}/receive", {"limit": 3, "lease_ms": 600_000})
        if lease and lease["items"]:
            self.leases.append((queue, lease))

    def settle(self):
        if not self.leases:
            return
        queue, lease = self.leases.pop(self.rng.randrange(len(self.leases)))
        outcome = self.rng.choice(["ack", "nack", "release"])
        self.broker.end_lease(queue, lease, outcome=outcome)
        if outcome == "ack":
            for message in lease["items"]:
                self.unconsumed.remove(message.id)

    def configure(self):
        name = self.rng.choice(list(CHOICES))
        path = self.rng.choice(["policies/work.*", "queues/work.a"])
        self.ask("PATCH", path, {name: self.rng.choice(CHOICES[name])})

    def repair(self):
        source, target = self.rng.sample(DESTINATIONS, 2)
        action, fields = self.rng.choice(
            [
                ("DLQ/retry", {}),
                (f"{source}/move", {"to": target, "auto_pause": True}),
                (f"{source}/reprioritize", {"priority": 7}),
            ]
        )
        self.ask("POST", f"queues/{action}", {"filter": {"limit": 3}, **fields})

    def crash(self):
        self.broker.crash()
        self.leases.clear()


@pytest.mark.parametrize("seed", range(3))
def test_no_rule_or_job_loses_or_doubles_a_message(broker, seed):
    broker.call("PUT", "policies/work.*", {"dead_letter_evicted": True})
    for destination in DESTINATIONS:
        broker.create(destination)
    play = Play(broker, seed)
    steps = [play.send, play.receive, play.settle, play.configure, play.repair, play.crash]

    for step in play.rng.choices(steps, [25, 25, 30, 8, 11, 1], k=800):
        step()

    # Messages still expire, and a listing of several queues is not one instant.
    until(
        lambda: (
            sorted(m.id for p in DESTINATIONS for m in broker.messages(p))
            == sorted(play.unconsumed)
        )
    )
