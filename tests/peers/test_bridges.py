"""Bridges to real brokers, while each side is killed. `make peers` runs it."""

import contextlib
import os
import signal

import pytest

from support.peer_brokers import ActiveMq6, ArtemisWithAmqp, Rabbit, WithAmqp, await_frame
from support.rest import PASSWORD
from support.stomp_client import StompClient
from support.waiting import until

COUNT = int(os.environ.get("PENSTOCK_BRIDGE_MESSAGES", 100_000))
NUMBERS = list(map(str, range(COUNT)))
CHUNK, KILLS = 500, 4


class ActiveMqWithAmqp(WithAmqp, ActiveMq6):
    pass


PEERS = {
    "activemq-amqp": (ActiveMqWithAmqp, "amqp"),
    "activemq-stomp": (ActiveMq6, "stomp"),
    "artemis-amqp": (ArtemisWithAmqp, "amqp"),
    "rabbitmq-stomp": (Rabbit, "stomp"),
}


class Far:
    def __init__(self, peer, scheme):
        self.peer, self.queue = peer, peer.queue_prefix + "left"
        port, remote = (peer.amqp_port, "left") if scheme == "amqp" else (peer.port, self.queue)
        self.attributes = {"url": f"{scheme}://127.0.0.1:{port}", "remote": remote, "local": "near"}
        self.attributes |= {"user": "admin", "password": PASSWORD, "reconnect_max_delay_ms": 1000}
        self.start()

    def start(self):
        self.peer.launch()
        await_frame(self.peer, b"CONNECTED")

    def crash(self):
        self.peer.process.send_signal(signal.SIGKILL)
        self.peer.process.wait()
        self.start()

    @contextlib.contextmanager
    def client(self):
        client = StompClient(self.peer.port, None)
        client.connect("1.2", {"host": "/", "login": "admin", "passcode": PASSWORD})
        yield client
        client.vanish()

    def send(self, bodies):
        """RabbitMQ and Artemis give a message no id unless its sender does. RabbitMQ confirms
        only outside a transaction, and the others are slow outside one."""
        with self.client() as client:
            work = {"transaction": "t"} if self.peer.speaks_openwire else {}
            if work:
                client.write("BEGIN", work)
            for body in bodies:
                headers = {"destination": self.queue, "persistent": "true", **work}
                ids = dict.fromkeys(["amqp-message-id", "NATIVE_MESSAGE_ID"], f"ID:{body}")
                receipt = client.ask("SEND", headers | ids, body.encode())
            client.await_receipt(client.ask("COMMIT", work) if work else receipt)

    def drain(self):
        self.send(["last"])
        with self.client() as client:
            client.write("SUBSCRIBE", {"id": 1, "destination": self.queue})
            return list(iter(lambda: client.read().text, "last"))


@pytest.fixture(params=PEERS)
def far(request, tmp_path):
    kind, scheme = PEERS[request.param]
    (tmp_path / "far").mkdir()
    with contextlib.closing(kind(tmp_path / "far")) as peer:
        yield Far(peer, scheme)


def kill_each_side_meanwhile(broker, far, progress):
    """The kills fall in the first part, so that each has messages in flight."""
    for step in range(1, 101):
        until(lambda step=step: progress() >= COUNT * step // 100)
        if step % 10 == 0 and step <= 10 * KILLS:
            assert progress() < COUNT, "it was over before the kill"
            (broker if step % 20 else far).crash()


def test_pushing_loses_nothing(broker, far):
    for start in range(0, COUNT, CHUNK):
        broker.send("near", *NUMBERS[start : start + CHUNK])
    broker.call("PUT", "bridges/b", {**far.attributes, "direction": "push"})

    kill_each_side_meanwhile(broker, far, lambda: COUNT - broker.show("near").depth)

    arrived = far.drain()
    print(f"{len(arrived) - COUNT} repeats")
    assert list(dict.fromkeys(arrived)) == NUMBERS


def test_pulling_loses_nothing_and_doubles_nothing(broker, far):
    for start in range(0, COUNT, CHUNK):
        far.send(NUMBERS[start : start + CHUNK])
    broker.create("near")
    broker.call("PUT", "bridges/b", {**far.attributes, "direction": "pull"})

    kill_each_side_meanwhile(broker, far, lambda: broker.show("near").depth)

    until(lambda: far.peer.depth("left") == 0)
    arrived = broker.bodies("near")
    if isinstance(far.peer, Rabbit):
        # It has no client ids, so a new connection can overtake what a lost one still holds.
        arrived.sort(key=int)
    assert arrived == NUMBERS
