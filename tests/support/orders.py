"""The stomp.py application of support/story.py, which the browser tests also run.

Usage: python -m support.orders send PORT | consume PORT RAISED_ORDER
"""

import json
import queue
import sys

import stomp

from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS

ORDERS = [{"order": n, "region": "east" if n % 3 else "west"} for n in range(1, 301)]


class Application(stomp.ConnectionListener):
    def __init__(self, port):
        self.messages, self.receipts = queue.Queue(), queue.Queue()
        self.connection = stomp.Connection12([("127.0.0.1", port)])
        self.connection.set_listener("", self)
        self.connection.connect("admin", PASSWORD, wait=True)

    def on_message(self, frame):
        self.messages.put(frame)

    def on_receipt(self, frame):
        self.receipts.put(frame)

    def leave(self):
        self.connection.disconnect(receipt="bye")
        while self.receipts.get(timeout=PATIENCE_SECONDS).headers["receipt-id"] != "bye":
            pass


def send(port):
    application = Application(port)
    for order in ORDERS:
        headers = {"region": order["region"], "receipt": str(order["order"])}
        application.connection.send("/queue/orders", json.dumps(order), "application/json", headers)
    application.leave()


def consume(port):
    """Returns each queue's order numbers, read up to a marker that is sent behind them."""
    application, numbers = Application(port), {}
    for name in ["orders", "orders.east"]:
        numbers[name] = []
        application.connection.send(f"/queue/{name}", "end", headers={"priority": "0"})
        application.connection.subscribe(f"/queue/{name}", name, "client-individual")
        while True:
            frame = application.messages.get(timeout=PATIENCE_SECONDS)
            application.connection.ack(frame.headers["ack"])
            if frame.body == "end":
                break
            numbers[name].append(json.loads(frame.body)["order"])
    application.leave()
    return numbers


def check_each_came_once(port, raised):
    def of_region(region):
        return [order["order"] for order in ORDERS if order["region"] == region]

    east = [raised] + [number for number in of_region("east") if number != raised]
    assert consume(port) == {"orders": of_region("west"), "orders.east": east}


if __name__ == "__main__":
    if sys.argv[1] == "send":
        send(int(sys.argv[2]))
    else:
        check_each_came_once(int(sys.argv[2]), raised=int(sys.argv[3]))
