"""JMS, STOMP and REST clients and an operator, which work through faults and record a history."""

import contextlib
import http.client
import itertools
import random
import subprocess
import threading
import time

from support.broker import ROOT
from support.effort import SEED
from support.history import History
from support.proxy import Proxy
from support.rest import PASSWORD, Rest
from support.stomp_client import StompClient
from support.waiting import until

SENT_TO = ["for-stomp", "for-rest", "for-jms", "busy"]
QUEUES = [*SENT_TO, "busy.aside"]


class Clients:
    def __init__(self, broker):
        """Starts the clients. `broker` is called for each connection, and returns its broker."""
        self.history, self.rng = History(), random.Random(SEED)
        self.proxies = Proxy(lambda: broker().port), Proxy(lambda: broker().http_port)
        self.rest = Rest()
        self.rest.http_port = self.proxies[1].port
        self.numbers = itertools.count()
        self.producing, self.consuming = True, True
        jms = ROOT / "build/jms/jakarta"
        words = [
            "-XX:TieredStopAtLevel=1",
            "-cp",
            f"{jms}/classes:{(jms / 'classpath').read_text()}",
            "penstock.WorkloadClient",
        ]
        self.java = subprocess.Popen(
            ["java", *words, f"tcp://127.0.0.1:{self.proxies[0].port}"],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True,
        )  # fmt: skip
        self.producers = [
            self.keep_trying(each, "producing")
            for each in (self.send_stomp, self.send_rest, self.send_together, self.operate)
        ]
        self.consumers = [
            self.keep_trying(each, "consuming")
            for each in (self.take_stomp, self.take_rest, self.record_java_events)
        ]

    def keep_trying(self, work, flag):
        """Repeats `work` in a thread while the attribute `flag` is true, ignoring failures.

        A refusal, such as `unavailable`, arrives as an AssertionError.
        """

        def run():
            while getattr(self, flag):
                with contextlib.suppress(
                    OSError, EOFError, ValueError, AssertionError, http.client.HTTPException
                ):
                    work()
                time.sleep(0.01)

        thread = threading.Thread(target=run, daemon=True)
        thread.start()
        return thread

    def record_java_events(self):
        for line in self.java.stdout:
            self.history.note(*line.split())

    @contextlib.contextmanager
    def stomp(self):
        client = StompClient(self.proxies[0].port, None)
        try:
            client.connect("1.2", {"login": "admin", "passcode": PASSWORD})
            yield client
        finally:
            client.vanish()

    def send(self, producer, sender):
        queue = self.rng.choice(SENT_TO)
        body = f"{queue}/{producer}/{next(self.numbers)}"
        self.history.note("offered", body)
        sender.send(queue, body)
        self.history.note("confirmed", body)

    def send_stomp(self):
        with self.stomp() as client:
            while self.producing:
                self.send("stomp", client)

    def send_rest(self):
        self.send("rest", self.rest)

    def send_together(self):
        with self.stomp() as client:
            while self.producing:
                number = next(self.numbers)
                bodies = [f"{queue}/together/{number}" for queue in SENT_TO]
                client.begin("all")
                for queue, body in zip(SENT_TO, bodies, strict=True):
                    self.history.note("offered", body)
                    client.post(queue, body, transaction="all")
                client.commit("all")
                client.receipts.clear()
                for body in bodies:
                    self.history.note("confirmed", body)
                time.sleep(0.02)

    def take(self, body, flagged, settle):
        self.history.note("delivered", body, flagged)
        self.history.note("settling", body)
        settle()
        self.history.note("settled", body)

    def take_stomp(self):
        with self.stomp() as client:
            client.subscribe("for-stomp,busy", prefetch=10)
            while True:
                frame = client.receive()
                self.take(frame.text, frame.redelivered, lambda frame=frame: client.ack(frame))

    def take_rest(self):
        """Waits out a lease that a cut left open, since the next would overtake its messages."""
        if self.rest.show("for-rest").counts.in_flight:
            return
        lease = self.rest.receive("for-rest", limit=50, lease_ms=1000)
        for message in lease["items"]:
            self.take(
                message.body,
                message.redelivered,
                lambda id_=message.id: self.rest.end_lease("for-rest", lease, ids=[id_]),
            )

    def operate(self):
        source, target = self.rng.sample(["busy", "busy.aside"], 2)
        self.rest.move(source, target, auto_pause=True, rate=2000, release=self.rng.random() < 0.2)
        self.rest.reprioritize(target, self.rng.randrange(10), filter={"limit": 20})

    def stop_producing(self):
        self.producing = False
        print(file=self.java.stdin, flush=True)
        for thread in self.producers:
            thread.join()
        until(lambda: self.history.bodies("finished"))

    def close(self):
        self.producing = self.consuming = False
        self.java.stdin.close()
        self.java.wait()
        for proxy in self.proxies:
            proxy.close()
        for thread in self.consumers:
            thread.join()

    def await_start(self):
        until(lambda: any("for-jms/" in body for body in self.history.bodies("settled")))

    def finish(self, broker):
        """Stops the producers, and waits until the consumers have emptied every queue."""
        self.stop_producing()
        for job in broker.call("GET", "jobs", limit=5)["items"]:
            broker.finish(job)
        broker.move("busy.aside", "busy", auto_pause=True)
        drain(broker)

    def all_have_worked(self):
        lines = {body.rsplit("/", 1)[0] for body in self.history.bodies("settled")}
        producers = ["stomp", "rest", "jms", "together"]
        return lines == {f"{queue}/{producer}" for queue in SENT_TO for producer in producers}


def drain(broker):
    """Waits for the queues to empty. The time limit starts again whenever the backlog shrinks."""

    def measure():
        return sum(broker.show(queue).depth for queue in QUEUES)

    print(depth := measure(), "left to drain")
    while depth:
        until(lambda before=depth: measure() < before)
        depth = measure()
