"""Acts out three mishaps on a running broker, for an operator to investigate and put right.

Usage: demo_stories.py CONSOLE_URL MESSAGING_PORT PASSWORD
"""

import base64
import contextlib
import json
import queue
import sys
import time
import urllib.parse
import urllib.request
from collections.abc import Iterator
from dataclasses import dataclass

import stomp

DAY_MS = 24 * 3600 * 1000
PATIENCE_SECONDS = 30
ROLES = {"shop": "app", "gateway": "app", "billing": "app", "sam": "operator"}
GRANTS = [{"pattern": ">", "rights": ["send", "consume"]}]
TOUR = """
Three things have also gone wrong:
1. A partner says that order 7001 never came. Under "Find a message", look for  order-7001
2. The release billing-2.4 botched payments. Open the queue `payments.settlement`, and under
   "Retained" replay those that  billing-2.4  consumed.
3. Sam purged `refunds` instead of `refunds.test`. Restore its messages under "Trash".
"""


class Inbox(stomp.ConnectionListener):
    def __init__(self) -> None:
        self.frames: queue.Queue[stomp.utils.Frame] = queue.Queue()

    def on_message(self, frame: stomp.utils.Frame) -> None:
        self.frames.put(frame)


@dataclass
class Broker:
    """Every user of the stories has the admin's password."""

    url: str
    address: tuple[str, int]
    password: str

    def call(self, user: str, method: str, path: str, body: object) -> dict:
        login = base64.b64encode(f"{user}:{self.password}".encode()).decode()
        request = urllib.request.Request(
            urllib.parse.urljoin(self.url, f"/api/v1/{path}"),
            json.dumps(body).encode(),
            {"Authorization": f"Basic {login}", "Content-Type": "application/json"},
            method=method,
        )
        without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        with without_proxy.open(request, timeout=PATIENCE_SECONDS) as response:
            return json.loads(response.read() or "{}")

    @contextlib.contextmanager
    def client(self, user: str, client_id: str) -> Iterator[stomp.Connection12]:
        connection = stomp.Connection12([self.address])
        connection.connect(user, self.password, wait=True, headers={"client-id": client_id})
        yield connection
        connection.disconnect(receipt="done")

    def send(self, name: str, bodies: list[dict]) -> None:
        """Sends as the shop. Each message's correlation id names its order."""
        with self.client("shop", "web-shop") as shop:
            for body in bodies:
                headers = {"correlation-id": f"order-{body['order']}", "persistent": "true"}
                shop.send(f"/queue/{name}", json.dumps(body), "application/json", headers)

    def consume(self, name: str, count: int, client_id: str, seconds_each: float = 0) -> None:
        with self.client("billing", client_id) as billing:
            billing.set_listener("", inbox := Inbox())
            billing.subscribe(f"/queue/{name}", "1", "client-individual")
            for _ in range(count):
                frame = inbox.frames.get(timeout=PATIENCE_SECONDS)
                time.sleep(seconds_each)
                billing.ack(frame.headers["ack"])

    def purge(self, name: str, reason: str) -> None:
        path = f"queues/{name}/purge?wait={PATIENCE_SECONDS}"
        self.call("sam", "POST", path, {"reason": reason})


def lose_an_order(broker: Broker) -> None:
    """Order 7001 is invoiced, fails twice on its way to the partner, and is cleared away."""
    path = "queues/partner.orders"
    retries = {"max_redeliveries": 1, "redelivery_delay_ms": 300}
    broker.call("admin", "PUT", path, retries | {"dead_letter_queue": "partner.dead"})
    broker.send("partner.orders", [{"order": 7001, "item": "SKU-012", "postcode": "EC1A 1BB"}])
    broker.send("invoices", [{"order": 7001, "amount": 84.5}])
    broker.consume("invoices", 1, "invoicing", seconds_each=0.1)
    for _ in range(2):
        lease = broker.call("gateway", "POST", f"{path}/receive?wait=9", {})["lease"]
        time.sleep(0.15)
        failure = {"outcome": "nack", "cause": "The partner's API answered 503"}
        broker.call("gateway", "POST", f"{path}/settle", failure | {"lease": lease})
    time.sleep(0.2)
    broker.purge("partner.dead", "Clearing old dead letters")


def botch_payments(broker: Broker) -> None:
    """A bad release consumes 60 payments, between two good ones."""
    name = "payments.settlement"
    broker.call("admin", "PUT", f"queues/{name}", {"retain_ms": DAY_MS})
    for release, orders in [
        ("billing-2.3", range(5001, 5021)),
        ("billing-2.4", range(5021, 5081)),
        ("billing-2.5", range(5081, 5091)),
    ]:
        broker.send(name, [{"order": order, "amount": order % 97 + 0.5} for order in orders])
        broker.consume(name, len(orders), release)


def purge_the_wrong_queue(broker: Broker) -> None:
    broker.send("refunds.test", [{"order": 1, "refund": 0}])
    broker.send("refunds", [{"order": order, "refund": order % 89} for order in range(6001, 6041)])
    broker.purge("refunds", "Clearing test data")


def act_out(broker: Broker) -> None:
    for user, role in ROLES.items():
        rights = {"role": role, "grants": GRANTS} if role == "app" else {"role": role}
        broker.call("admin", "PUT", f"users/{user}", rights | {"password": broker.password})
    lose_an_order(broker)
    botch_payments(broker)
    purge_the_wrong_queue(broker)


if __name__ == "__main__":
    url, port, password = sys.argv[1:]
    act_out(Broker(url, (urllib.parse.urlsplit(url).hostname, int(port)), password))
