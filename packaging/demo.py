"""Runs a broker with sample traffic, a stuck queue and three mishaps, in a directory of its own.

Usage: demo.py BINARY [ARGUMENTS OF serve]...
"""

import contextlib
import itertools
import json
import os
import random
import re
import secrets
import signal
import subprocess
import sys
import tempfile
import threading
import time

import demo_stories
import stomp

REGIONS = ["east", "west", "north"]
CUSTOMERS = ["Acme Tools", "Birch & Sons", "Cobalt Foods", "Delta Freight", "山田商事"]
SETTINGS = ["--set=log.level=warning", "--set=attention.after_ms=3000"]
TOUR = f"""
The queue `orders` is stuck: its consumer is down. A worker for the east is up, on `orders.east`.
On the overview, press "Move them", name `orders.east`, and give the selector  region = 'east'
{demo_stories.TOUR}
Log in as admin with the password {{password}}
Ctrl-C ends the demo and deletes its data.
"""

stopping = threading.Event()


class Worker(stomp.ConnectionListener):
    """Acknowledges whatever it gets, apart from a declined payment."""

    def __init__(self, connection: stomp.Connection12) -> None:
        self.connection = connection

    def on_message(self, frame: stomp.utils.Frame) -> None:
        settle = self.connection.nack if "declined" in frame.body else self.connection.ack
        with contextlib.suppress(stomp.exception.NotConnectedException, OSError):
            settle(frame.headers["ack"])


def connect(address: tuple[str, int], password: str, client_id: str) -> stomp.Connection12:
    connection = stomp.Connection12([address])
    connection.set_listener("", Worker(connection))
    connection.connect("admin", password, wait=True, headers={"client-id": client_id})
    return connection


def send(shop: stomp.Connection12, destination: str, body: dict, **headers: str) -> None:
    shop.send(destination, json.dumps(body, ensure_ascii=False), "application/json", headers)


def send_order(shop: stomp.Connection12, number: int) -> None:
    region, total = random.choice(REGIONS), round(random.uniform(8, 900), 2)
    order = {"order": number, "region": region, "customer": random.choice(CUSTOMERS)}
    card = "declined" if number % 97 == 0 else "accepted"
    send(shop, "/queue/orders", order | {"total": total}, region=region)
    send(shop, "/queue/payments", {"order": number, "amount": total, "card": card})
    send(shop, "/topic/stock.changed", {"item": f"SKU-{number % 40:03}", "change": -1})


def run_traffic(
    address: tuple[str, int], password: str, broker: subprocess.Popen, tour: str
) -> None:
    durable = {"activemq.subscriptionName": "stock"}
    connect(address, password, "east").subscribe("/queue/orders.east", "1", "client-individual")
    connect(address, password, "billing").subscribe("/queue/payments", "1", "client-individual")
    for name in ["search", "reports"]:
        reader = connect(address, password, name)
        reader.subscribe("/topic/stock.changed", "1", "client-individual", durable)
    reader.disconnect()

    shop = connect(address, password, "shop")
    print(tour.format(password=password), flush=True)
    for number in itertools.count(1):
        send_order(shop, number)
        if number > 1200:
            time.sleep(0.5)
        if stopping.is_set() or broker.poll() is not None:
            return


def read_banner(broker: subprocess.Popen) -> tuple[str, tuple[str, int]]:
    """Passes the broker's banner on, and returns the console's URL and the messaging address."""
    url = ""
    for line in broker.stdout:
        print(line, end="")
        if found := re.match(r" *Console +(http://[^\s,]+)", line):
            url = found[1]
        if found := re.match(r" *Messaging +\[?([^ ,]*?)\]?:(\d+)(,|$)", line):
            return url, (found[1], int(found[2]))
    sys.exit(broker.wait())


def interrupt(*_: object) -> None:
    """Sets a flag as well, because stomp.py catches every exception in parts of a send."""
    stopping.set()
    raise KeyboardInterrupt


def main(binary: str, *arguments: str) -> None:
    password = os.environ.get("PENSTOCK_ADMIN_PASSWORD") or secrets.token_urlsafe(9)
    signal.signal(signal.SIGINT, interrupt)
    signal.signal(signal.SIGTERM, interrupt)
    with (
        tempfile.TemporaryDirectory(prefix="penstock-demo-") as data,
        subprocess.Popen(
            [binary, "serve", "--data", data, *SETTINGS, *arguments],
            env=os.environ | {"PENSTOCK_ADMIN_PASSWORD": password},
            stdout=subprocess.PIPE,
            text=True,
        ) as broker,
    ):
        try:
            with contextlib.suppress(KeyboardInterrupt):
                url, address = read_banner(broker)
                demo_stories.act_out(demo_stories.Broker(url, address, password))
                run_traffic(address, password, broker, TOUR)
        finally:
            broker.terminate()


if __name__ == "__main__":
    main(*sys.argv[1:])
