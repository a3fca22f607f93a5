"""What clients did and saw, and the checker of it. A body is QUEUE/PRODUCER/NUMBER."""

import collections

from support.waiting import until


def is_operated_on(body):
    return body.startswith("busy")


class History:
    def __init__(self):
        self.events = []

    def note(self, verb, body, flagged=False):
        """offered, confirmed, delivered, settling or settled. A client's keep their order."""
        self.events.append((verb, body, flagged))

    def await_more(self, count):
        enough = len(self.events) + count
        until(lambda: len(self.events) >= enough)

    def bodies(self, verb):
        return [body for said, body, _ in list(self.events) if said == verb]

    def outstanding(self):
        return set(self.bodies("confirmed")) - set(self.bodies("settling"))

    def misordered(self):
        """On a queue that one consumer has to itself, and no operator touches."""
        confirmed, last, seen = set(self.bodies("confirmed")), {}, set()
        for body in self.bodies("delivered"):
            line, number = body.rsplit("/", 1)
            if body in confirmed and body not in seen and not is_operated_on(body):
                if int(number) < last.get(line, 0):
                    yield body
                last[line] = int(number)
            seen.add(body)

    def torn(self):
        """What never came, though another send of its transaction did."""
        delivered = set(self.bodies("delivered"))
        stored = {body.split("/", 1)[1] for body in delivered if "/together/" in body}
        return {
            body for body in self.bodies("offered") if body.split("/", 1)[1] in stored
        } - delivered

    def faults(self):
        """Once every queue is empty."""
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
