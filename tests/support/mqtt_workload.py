"""MQTT publishers and subscribers, which resume their sessions after faults and record a history.

Each keeps the state that the specification asks of a client, and no more. So a message is delivered
twice, or never, exactly if it would be to an application.
"""

import contextlib
import itertools
import threading
import time

from support.history import MqttHistory
from support.mqtt_client import (
    NEVER,
    PUBACK,
    PUBCOMP,
    PUBLISH,
    PUBREC,
    PUBREL,
    MqttClient,
    decode,
    read_varint,
)
from support.mqtt_stages import backlog
from support.proxy import Proxy
from support.rest import PASSWORD, subscription
from support.waiting import until

WINDOW = 8
GROUP = "$share/workers/work/#"


class Connection(MqttClient):
    def read(self):
        """Raises an error at the end of the stream, which may come in the middle of a packet."""
        first, length = self.stream.read(1)[0], read_varint(self.stream)
        body = self.stream.read(length)
        if len(body) < length:
            raise EOFError
        return decode(first, body, self.version)


class Device:
    """A client with a lasting session, which connects again and again until it has finished."""

    def __init__(self, name, version, qos, history):
        self.name, self.version, self.qos, self.history = name, version, qos, history
        self.has_session = self.is_stopped = False

    def run(self, port):
        while not self.is_stopped:
            with contextlib.suppress(OSError, EOFError, IndexError), self.connect(port) as link:
                self.resume(link)
                while not self.is_stopped:
                    self.step(link)
            time.sleep(0.01)

    @contextlib.contextmanager
    def connect(self, port):
        link = Connection(port, version=self.version)
        try:
            terms = {"clean": False, "session_expiry": NEVER, "receive_maximum": 2 * WINDOW}
            if link.try_connect(self.name, "admin", PASSWORD, **terms).reason:
                raise ConnectionRefusedError
            if self.has_session and not link.connack.session_present:
                self.history.forgotten.append(self.name)
            yield link
        finally:
            link.vanish()


class Publisher(Device):
    """It reuses each packet id at once, so a message is lost if the broker keeps one too long."""

    def __init__(self, *arguments):
        super().__init__(*arguments)
        self.numbers = itertools.count()
        self.unfinished = {}  # by packet id: the body, or None once PUBREL is due
        self.is_producing = True

    def write(self, link, packet_id, dup):
        topic, body = f"work/{self.name}", self.unfinished[packet_id]
        link.write(link.publish_packet(topic, body, self.qos, packet_id=packet_id, dup=dup))

    def resume(self, link):
        self.has_session = True
        for packet_id, body in self.unfinished.items():
            if body:
                self.write(link, packet_id, dup=True)
            else:
                link.answer(PUBREL, packet_id)

    def step(self, link):
        free_ids = [n for n in range(1, WINDOW + 1) if n not in self.unfinished]
        for packet_id in free_ids if self.is_producing else []:
            self.unfinished[packet_id] = f"{self.qos}/{self.name}/{next(self.numbers)}"
            self.history.offered.append(self.unfinished[packet_id])
            self.write(link, packet_id, dup=False)
        if self.unfinished:
            self.handle(link, link.read())
        else:
            self.is_stopped = True

    def handle(self, link, answer):
        is_accepted = answer.kind in (PUBACK, PUBREC) and answer.reason < 0x80
        if is_accepted:
            self.history.confirmed.append(self.unfinished[answer.packet_id])
        if is_accepted and answer.kind == PUBREC:
            self.unfinished[answer.packet_id] = None
            link.answer(PUBREL, answer.packet_id)
        elif answer.kind in (PUBACK, PUBREC, PUBCOMP):
            del self.unfinished[answer.packet_id]


class Subscriber(Device):
    def __init__(self, *arguments, shared=False):
        super().__init__(*arguments)
        self.filter = GROUP if shared else "work/#"
        self.receiver = GROUP if shared else self.name
        self.unreleased_ids = set()
        self.count = 0

    def resume(self, link):
        if not self.has_session:
            link.subscribe(self.filter, qos=self.qos)
        self.has_session = True

    def step(self, link):
        packet = link.unclaimed.popleft() if link.unclaimed else link.read()
        if packet.kind == PUBREL:
            self.unreleased_ids.discard(packet.packet_id)
            link.answer(PUBCOMP, packet.packet_id)
        if packet.kind != PUBLISH:
            return
        if packet.qos == 1 or packet.packet_id not in self.unreleased_ids:
            self.history.delivered[self.receiver].append(packet.text)
            self.count += 1
        if packet.qos == 2:
            self.unreleased_ids.add(packet.packet_id)
        link.answer(PUBREC if packet.qos == 2 else PUBACK, packet.packet_id)


class MqttClients:
    def __init__(self, broker):
        """Starts the subscribers. `broker` returns the broker for each new connection."""
        self.proxy = Proxy(lambda: broker().port)
        history = self.history = MqttHistory({"new": 2, "old": 2, "plain": 1, GROUP: 2})
        self.subscribers = [
            Subscriber("new", 5, 2, history),
            Subscriber("old", 4, 2, history),
            Subscriber("plain", 5, 1, history),
            Subscriber("new-member", 5, 2, history, shared=True),
            Subscriber("old-member", 4, 2, history, shared=True),
        ]
        self.publishers = [
            Publisher("new-meter", 5, 2, history),
            Publisher("old-meter", 4, 2, history),
            Publisher("plain-meter", 4, 1, history),
        ]
        self.threads = []
        self.start(self.subscribers)

    def start(self, devices):
        for device in devices:
            thread = threading.Thread(target=device.run, args=[self.proxy.port], daemon=True)
            self.threads.append(thread)
            thread.start()

    def await_start(self):
        until(lambda: all(each.has_session for each in self.subscribers))
        self.start(self.publishers)
        until(self.all_have_worked)

    def all_have_worked(self):
        publishers = {body.split("/")[1] for body in self.history.confirmed}
        return len(publishers) == len(self.publishers) and all(s.count for s in self.subscribers)

    def finish(self, broker):
        """Stops the publishers, and waits until nothing more is on its way to a subscriber."""
        for publisher in self.publishers:
            publisher.is_producing = False
        until(lambda: all(publisher.is_stopped for publisher in self.publishers))
        waiting = [
            *(backlog(each.name) for each in self.subscribers),
            subscription("work.>", "$share/workers"),
        ]

        def depth():
            broker.quiesce()
            return sum(broker.show(each).depth for each in waiting)

        # A message between two nodes is in neither's depth, so one reading of 0 proves nothing.
        while left := depth() or depth():
            until(lambda left=left: depth() != left)

    def close(self):
        for device in [*self.publishers, *self.subscribers]:
            device.is_stopped = True
        self.proxy.close()
        for thread in self.threads:
            thread.join()
