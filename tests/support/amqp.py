"""AMQP clients that do one thing at a time: one on Proton's engine, and one for raw frames."""

import collections
import itertools
import socket
import struct

import cproton
import proton
from proton import Delivery, Described, Endpoint, Message, symbol, uint, ulong

from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS

PLAIN_HEADER, SASL_HEADER = b"AMQP\0\1\0\0", b"AMQP\3\1\0\0"
OPEN, BEGIN, ATTACH, FLOW, TRANSFER, DISPOSITION, DETACH, END, CLOSE = range(0x10, 0x19)
DECLARE, DISCHARGE, DECLARED, IN_TRANSACTION = range(0x31, 0x35)
SOURCE, TARGET = 0x28, 0x29
SASL_INIT, SASL_CHALLENGE, SASL_RESPONSE, SASL_OUTCOME = range(0x41, 0x45)
HEADER, INSTRUCTIONS, ANNOTATIONS, PROPERTIES, APPLICATION, DATA, SEQUENCE, VALUE, FOOTER = range(
    0x70, 0x79
)


def described(code, value):
    return Described(ulong(code), value)


def encode(*values):
    data = proton.Data()
    for value in values:
        data.put_object(value)
    return data.encode()


def decode(encoded):
    """Returns the list of AMQP values that the bytes encode."""
    values = []
    while encoded:
        data = proton.Data()
        encoded = encoded[data.decode(encoded) :]
        data.rewind()
        data.next()
        values.append(data.get_object())
    return values


def symbols(*names):
    return proton.Array(proton.UNDESCRIBED, proton.Data.SYMBOL, *map(symbol, names))


def selector_filter(text):
    return {symbol("jms-selector"): described(0x468C00000004, text)}


class Refused(Exception):
    """A refusal by the broker, with its error condition and description."""

    def __init__(self, condition):
        super().__init__(condition)
        self.name, self.sentence = condition.name, condition.description
        self.code = (condition.info or {}).get("code")


def refused(action, *arguments, **options):
    try:
        action(*arguments, **options)
    except Refused as refusal:
        return refusal
    raise AssertionError("it was not refused")


class Received:
    def __init__(self, delivery, encoded):
        self.delivery, self.encoded, self.message = delivery, encoded, Message()
        self.message.decode(encoded)
        self.body, self.count = self.message.body, self.message.delivery_count


def bodies(received):
    return [each.body for each in received]


class AmqpClient:
    def __init__(
        self,
        port,
        user="admin",
        password=PASSWORD,
        mechanisms="PLAIN",
        tls=None,
        container="test",
        sole=False,
        idle=0,
        properties=None,
        hostname=None,
    ):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="127.0.0.1")
        self.numbers = itertools.count(1)
        self.inboxes = collections.defaultdict(collections.deque)
        self.links, self.coordinator, self.ended = [], None, False
        self.connection, self.transport = proton.Connection(), proton.Transport()
        self.connection.container = container
        self.connection.properties, self.connection.hostname = properties, hostname
        self.transport.idle_timeout = idle
        if sole:
            self.connection.desired_capabilities = symbols("sole-connection-for-container")
        if mechanisms:
            self.transport.sasl().allow_insecure_mechs = True
            self.transport.sasl().allowed_mechs(mechanisms)
        if mechanisms and user:
            self.connection.user, self.connection.password = user, password
        self.transport.bind(self.connection)
        self.connection.open()
        self.session = self.connection.session()
        self.session.open()

    def open(self):
        self.until(lambda: self.session.state & Endpoint.REMOTE_ACTIVE)
        return self

    def flush(self):
        while (pending := self.transport.pending()) > 0:
            self.socket.sendall(self.transport.peek(pending))
            self.transport.pop(pending)

    def pump(self):
        self.flush()
        data = b"" if self.transport.condition else self.socket.recv(65536)
        self.ended = not data
        while data and self.transport.capacity() > 0:
            room = self.transport.capacity()
            self.transport.push(data[:room])
            data = data[room:]
        for link in self.links:
            while link.is_receiver and (delivery := link.current) and not delivery.partial:
                self.inboxes[link].append(Received(delivery, link.recv(delivery.pending)))
                link.advance()

    def until(self, condition, link=None):
        while not condition():
            for end in filter(None, [link, self.connection]):
                if end.remote_condition:
                    raise Refused(end.remote_condition)
            if self.ended or self.transport.condition:
                raise Refused(self.transport.condition or proton.Condition("closed"))
            self.pump()

    def refusal(self, link=None):
        """Reads on until the broker ends the link or the connection."""
        try:
            self.until(lambda: False, link)
        except Refused as refused:
            return refused

    def attach(self, link, node, address, capabilities, dynamic):
        node.address, node.dynamic = address, dynamic
        if capabilities:
            node.capabilities.put_object(symbols(*capabilities))
        self.links.append(link)
        link.open()
        theirs = link.remote_target if link.is_sender else link.remote_source
        self.until(lambda: theirs.type != proton.Terminus.UNSPECIFIED, link)
        return link

    def sender(self, address, *capabilities, dynamic=False, name=None):
        link = self.session.sender(name or f"link-{next(self.numbers)}")
        return self.attach(link, link.target, address, capabilities, dynamic)

    def receiver(
        self,
        address,
        *capabilities,
        credit=100,
        name=None,
        dynamic=False,
        filters=None,
        durable=False,
        settled=False,
        copy=False,
        properties=None,
        session=None,
    ):
        link = (session or self.session).receiver(name or f"link-{next(self.numbers)}")
        link.properties = properties
        if filters:
            link.source.filter.put_dict(filters)
        if durable:
            link.source.durability = proton.Terminus.DELIVERIES
            link.source.expiry_policy = proton.Terminus.EXPIRE_NEVER
        if settled:
            link.snd_settle_mode = link.SND_SETTLED
        if copy:
            link.source.distribution_mode = proton.Terminus.DIST_MODE_COPY
        self.attach(link, link.source, address, capabilities, dynamic).flow(credit)
        self.flush()
        return link

    def ready_receiver(self, address, credit=100, **options):
        """Returns once the receiver can be served, which a cluster delays for a new consumer."""
        link = self.receiver(address, credit=0, **options)
        assert self.drain(link) == []
        link.flow(credit)
        self.round_trip()
        return link

    def detach(self, link, close=True):
        link.close() if close else link.detach()
        self.round_trip()
        if close:
            self.until(lambda: link.state & Endpoint.REMOTE_CLOSED)
        if link.remote_condition:
            raise Refused(link.remote_condition)

    def post(self, link, message, transaction=None, settled=False):
        """Sends without waiting. A string is a durable message's body; bytes are an encoding."""
        if isinstance(message, str):
            message = Message(message, durable=True)
        self.until(lambda: link.credit, link)
        delivery = link.delivery(str(next(self.numbers)))
        if transaction:
            delivery.local.data = [transaction]
            delivery.update(IN_TRANSACTION)
        link.stream(message if isinstance(message, bytes) else message.encode())
        link.advance()
        if settled:
            delivery.settle()
        self.flush()
        return delivery

    def confirm(self, delivery):
        self.until(lambda: delivery.settled, delivery.link)
        if delivery.remote_state == Delivery.REJECTED:
            raise Refused(delivery.remote.condition)
        return delivery

    def send(self, link, *messages, transaction=None):
        link = self.sender(link) if isinstance(link, str) else link
        for delivery in [self.post(link, message, transaction) for message in messages]:
            assert self.confirm(delivery).remote_state == (
                IN_TRANSACTION if transaction else Delivery.ACCEPTED
            )

    def take(self, link, count):
        self.until(lambda: len(self.inboxes[link]) >= count, link)
        return [self.inboxes[link].popleft() for _ in range(count)]

    def receive(self, link):
        return self.take(link, 1)[0]

    def drain(self, link, credit=1000):
        """Returns every message that the broker will deliver on the link in its present state."""
        link.drain(credit)
        self.until(lambda: not link.draining(), link)
        link.drain_mode = False
        return self.take(link, len(self.inboxes[link]))

    def settle(self, received, outcome=Delivery.ACCEPTED, transaction=None, **state):
        """Returns once the broker has answered, which it does when the outcome is durable."""
        self.give_outcome(received, outcome, transaction, **state)
        received.delivery.settle()

    def give_outcome(self, received, outcome=Delivery.ACCEPTED, transaction=None, **state):
        """As settle(), but our end of the delivery stays unsettled."""
        delivery = received.delivery
        for name, value in state.items():
            setattr(delivery.local, name, value)
        if transaction:
            delivery.local.data = [transaction, described(int(outcome), [])]
        # Proton's binding would append the new state to that of an earlier transaction.
        cproton.pn_data_clear(cproton.pn_disposition_data(delivery.local._impl))
        delivery.update(IN_TRANSACTION if transaction else outcome)
        self.until(
            lambda: (
                delivery.settled or (transaction and delivery.remote.data == delivery.local.data)
            ),
            delivery.link,
        )

    def fail(self, received):
        self.settle(received, Delivery.MODIFIED, failed=True)

    def coordinate(self, code, *fields):
        if not self.coordinator:
            self.coordinator = self.session.sender("coordinator")
            self.coordinator.target.type = proton.Terminus.COORDINATOR
            self.attach(self.coordinator, self.coordinator.target, None, [], False)
        return self.confirm(self.post(self.coordinator, Message(described(code, list(fields)))))

    def begin(self):
        return self.coordinate(DECLARE, None).remote.data[0]

    def commit(self, transaction):
        self.coordinate(DISCHARGE, transaction, False)

    def roll_back(self, transaction):
        self.coordinate(DISCHARGE, transaction, True)

    def round_trip(self):
        session = self.connection.session()
        session.open()
        self.until(lambda: session.state & Endpoint.REMOTE_ACTIVE)
        session.close()

    def close(self):
        self.connection.close()
        self.until(lambda: self.connection.state & Endpoint.REMOTE_CLOSED)
        self.vanish()

    def vanish(self):
        self.socket.close()


def raw_frame(body, kind=0, channel=0):
    return struct.pack(">IBBH", 8 + len(body), 2, kind, channel) + body


def frame(code, *fields, payload=b"", channel=0):
    return raw_frame(encode(described(code, list(fields))) + payload, code >= 0x40, channel)


def login():
    return SASL_HEADER + frame(SASL_INIT, symbol("PLAIN"), f"\0admin\0{PASSWORD}".encode())


def begin(channel=0, window=1000):
    return frame(BEGIN, None, uint(0), uint(window), uint(1000), channel=channel)


def opening():
    return login() + PLAIN_HEADER + frame(OPEN, "raw") + begin()


def attach(handle, address="q", receives=False, channel=0, name=None):
    ends = described(SOURCE, [address]), described(TARGET, [address])
    return frame(
        ATTACH,
        name or f"link-{handle}",
        uint(handle),
        receives,
        None,
        None,
        *ends,
        None,
        None,
        uint(0),
        channel=channel,
    )


def transfer(handle, number, payload, more=False, settled=False, aborted=False, state=None):
    number = None if number is None else uint(number)
    return frame(
        TRANSFER,
        uint(handle),
        number,
        b"tag",
        uint(0),
        settled,
        more,
        None,
        state,
        None,
        aborted,
        payload=payload,
    )


class RawAmqp:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.stream = self.socket.makefile("rb")

    def write(self, *parts):
        self.socket.sendall(b"".join(parts))
        return self

    def read(self):
        """Returns a performative's code, 0 for a heart-beat, and fields. EOFError at the end."""
        while (head := self.stream.read(8)).startswith(b"AMQP"):
            pass
        if len(head) < 8:
            raise EOFError
        if not (body := self.stream.read(struct.unpack(">I", head[:4])[0] - 8)):
            return 0, []
        data = proton.Data()
        data.decode(body)
        performative = data.get_object()
        return performative.descriptor, performative.value

    def read_until(self, *codes):
        while (found := self.read())[0] not in codes:
            pass
        return found

    def error(self, code=CLOSE):
        """Returns the condition and description with which the broker closes or detaches."""
        return tuple(self.read_until(code)[1][-1].value[:2])

    def vanish(self):
        self.stream.close()
        self.socket.close()
