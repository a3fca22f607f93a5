"""A record of what clients did and saw, and its checker.

A body is QUEUE/PRODUCER/NUMBER, or for MQTT QOS/PUBLISHER/NUMBER.
"""

import collections

from support.waiting import until


def is_operated_on(body):
    return body.startswith("busy")


class History:
    def __init__(self):
        self.events = []

    def note(self, verb, body, flagged=False):
        """Records an event: offered, confirmed, delivered, settling or settled.

        One client's events keep their order. `flagged` is a delivery's redelivered flag.
        """
        self.events.append((verb, body, flagged))

    def await_more(self, count):
        enough = len(self.events) + count
        until(lambda: len(self.events) >= enough)

    def bodies(self, verb):
        return [body for said, body, _ in list(self.events) if said == verb]

    def outstanding(self):
        return set(self.bodies("confirmed")) - set(self.bodies("settling"))

    def misordered(self):
        """Yields bodies that came out of order on a queue with one consumer and no repairs."""
        confirmed, last, seen = set(self.bodies("confirmed")), {}, set()
        for body in self.bodies("delivered"):
            line, number = body.rsplit("/", 1)
            if body in confirmed and body not in seen and not is_operated_on(body):
                if int(number) < last.get(line, 0):
                    yield body
                last[line] = int(number)
            seen.add(body)

    def torn(self):
        """Returns bodies that never arrived, though another send of their transaction did."""
        delivered = set(self.bodies("delivered"))
        stored = {body.split("/", 1)[1] for body in delivered if "/together/" in body}
        return {
            body for body in self.bodies("offered") if body.split("/", 1)[1] in stored
        } - delivered

    def faults(self):
        """Returns the offending bodies by kind of fault. Call once every queue is empty."""
        settled = collections.Counter(self.bodies("settled"))
        # A move starts the count of deliveries again.
        unflagged = collections.Counter(
            body
            for verb, body, flagged in self.events
            if verb == "delivered" and not flagged and not is_operated_on(body)
        )
        found = {
            "lost": self.outstanding(),
            "doubled": {
                body for counts in (settled, unflagged) for body in counts if counts[body] > 1
            },
            "invented": set(self.bodies("delivered")) - set(self.bodies("offered")),
            "torn": self.torn(),
            "misordered": set(self.misordered()),
        }
        return {kind: sorted(bodies) for kind, bodies in found.items() if bodies}


class MqttHistory:
    """Every message goes to each receiver, which is a session or a group of sessions."""

    def __init__(self, receivers):
        """`receivers` has the QoS of each. The name of a group starts with `$share`."""
        self.receivers = receivers
        self.offered, self.confirmed, self.forgotten = [], [], []
        self.delivered = {name: [] for name in receivers}

    def progress(self):
        return len(self.confirmed) + sum(map(len, self.delivered.values()))

    def await_more(self, count):
        enough = self.progress() + count
        until(lambda: self.progress() >= enough)

    def lost(self, receiver):
        return set(self.confirmed) - set(self.delivered[receiver])

    def doubled(self, receiver):
        counts = collections.Counter(self.delivered[receiver] * (self.receivers[receiver] == 2))
        return {body for body in counts if counts[body] > 1 and body.startswith("2/")}

    def invented(self, receiver):
        return set(self.delivered[receiver]) - set(self.offered)

    def misordered(self, receiver):
        """Yields the bodies that first came after a later one. A group keeps no order."""
        last = {}
        for body in dict.fromkeys(self.delivered[receiver]):
            line, number = body.rsplit("/", 1)
            if int(number) < last.get(line, 0) and not receiver.startswith("$share"):
                yield body
            last[line] = int(number)

    def faults(self):
        """Returns the offending bodies by kind of fault. Call once every backlog is empty."""
        found = {
            check.__name__: [f"{name}: {body}" for name in self.receivers for body in check(name)]
            for check in (self.lost, self.doubled, self.invented, self.misordered)
        } | {"forgotten": self.forgotten}
        return {kind: sorted(bodies) for kind, bodies in found.items() if bodies}
