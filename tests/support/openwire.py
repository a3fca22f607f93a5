"""An OpenWire client in the loose encoding, which can send what no Java client would."""

import dataclasses
import io
import socket
import struct

from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS

NULL = b"\0"
CONNECTION_ERROR, DISPATCH, RESPONSE, EXCEPTION = 16, 21, 30, 31
BYTES, MAP, OBJECT, STREAM, TEXT = 24, 25, 26, 27, 28


INTEGER_RESPONSE = 34


def int32(number):
    return struct.pack(">i", number)


def int64(*numbers):
    return struct.pack(f">{len(numbers)}q", *numbers)


def short_bytes(data):
    return struct.pack(">H", len(data)) + data


def short_text(text):
    return short_bytes(text.encode())


def string(text):
    return b"\1" + short_text(text)


def sized(data):
    return b"\1" + int32(len(data)) + data


def nested(kind, *fields):
    return bytes([1, kind]) + b"".join(fields)


def command(kind, *fields, answered=True):
    body = bytes([kind]) + int32(1) + bytes([answered]) + b"".join(fields)
    return int32(len(body)) + body


def primitive(value):
    """Encodes a typed value. Bytes, and the keys of a dict, are strings already encoded."""
    if isinstance(value, bool):
        return bytes([1, value])
    if isinstance(value, int):
        return b"\6" + int64(value)
    if isinstance(value, dict):
        return b"\x0b" + primitive_map(value)
    return b"\x09" + short_bytes(value)


def primitive_map(members):
    return int32(len(members)) + b"".join(short_bytes(k) + primitive(v) for k, v in members.items())


def offer(version=12, options=b"\0\0\0\0"):
    body = b"\1ActiveMQ" + int32(version) + sized(options)
    return int32(len(body)) + body


def queue(name):
    return nested(100, string(name))


def session_id(number):
    return nested(121, string("ID:c"), int64(number))


def consumer_id(session, number):
    return nested(122, string("ID:c"), int64(session, number))


def producer_id(session, number):
    return nested(123, string("ID:c"), int64(number, session))


def local_id(number):
    return nested(111, int64(number), NULL)


def message_id(tag=0):
    return nested(110, NULL, producer_id(1, 1), int64(1, tag))


def login(user="admin", client_id=NULL, failover=False):
    identity = nested(120, string("ID:c")), client_id, string(PASSWORD), string(user)
    return command(3, *identity, NULL * 4, bytes([failover]), NULL * 2)


def open_consumer(name, session=1, browser=False, selector=NULL, priority=0):
    destination = queue(name) if isinstance(name, str) else name
    fields = [
        consumer_id(session, 1),
        bytes([browser]),
        destination,
        int32(10),
        int32(0),
        NULL + selector + NULL * 5,
        bytes([priority]) + NULL * 6,
    ]
    return command(5, *fields)


def xid_of(name):
    return nested(112, int32(1), sized(name.encode()), sized(b"branch"))


def message(kind, content, *, producer=None, transaction=NULL, properties=None, **more):
    return command(
        kind,
        producer or producer_id(1, 1),
        more.get("destination", queue("orders")),
        transaction + more.get("original_destination", NULL),
        message_id() + NULL + NULL + int32(0),
        more.get("correlation_id", NULL),
        b"\1" + int64(0) + b"\4" + NULL + int64(0) + NULL,
        sized(content) + (sized(properties) if properties else NULL),
        more.get("data", NULL) + NULL + bytes([more.get("compressed", False)]),
        int32(0) + NULL + int64(0) + more.get("user", NULL) + NULL * 3 + int64(0, 0) + NULL,
    )


def acknowledgement(consumer, kind=2, cause=NULL, last=None):
    last = last or message_id()
    return command(22, NULL, NULL, consumer, bytes([kind]), NULL, last, int32(1), cause)


class Input(io.BytesIO):
    def number(self, width):
        return int.from_bytes(self.read(width))

    def optional(self, width):
        return self.read(self.number(width)) if self.number(1) else None

    def named(self, longs=0):
        """Reads a destination, or an id that has `longs` numbers after its string."""
        if not self.number(1):
            return None
        self.read(1)
        return self.optional(2), *(self.number(8) for _ in range(longs))

    def primitive(self):
        """Reads a typed value in the form that primitive() encodes; a byte array as a bytearray."""
        tag = self.number(1)
        if tag == 11:
            return self.primitive_map()
        if tag == 10:
            return bytearray(self.read(self.number(4)))
        if tag in (9, 13):
            return self.read(self.number(2 if tag == 9 else 4))
        return self.number({1: 1, 5: 4, 6: 8}[tag])

    def primitive_map(self):
        return {self.read(self.number(2)): self.primitive() for _ in range(self.number(4))}


@dataclasses.dataclass
class Dispatch:
    """The message of a MessageDispatch, with every string as it is on the wire."""

    kind: int
    encoded_id: bytes
    text_view: bytes
    numbered_id: bytes  # all that the C++ and .NET clients show
    correlation_id: bytes
    content: bytes
    properties: dict
    redeliveries: int

    @classmethod
    def decode(cls, frame):
        data = Input(frame[6:])
        data.named(2), data.named()
        kind = data.read(2)[1]
        data.read(5), data.named(2), data.named(), data.read(2)
        start = data.tell()
        data.read(2)
        text_view, (connection, value, session) = data.optional(2), data.named(2)
        numbered_id = b"%s:%d:%d:%d" % (connection, session, value, data.number(8))
        data.read(8)
        encoded_id = data.getvalue()[start : data.tell()]
        data.read(1), data.optional(2), data.read(4)
        correlation_id = data.optional(2)
        data.read(10), data.named(), data.read(8), data.optional(2)
        content, properties = data.optional(4), Input(data.optional(4)).primitive_map()
        data.read(3)
        ids = encoded_id, text_view, numbered_id, correlation_id
        return cls(kind, *ids, content, properties, data.number(4))


class OpenWireClient:
    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.input = self.socket.makefile("rb")

    def vanish(self):
        self.input.close()
        self.socket.close()

    def write(self, data):
        self.socket.sendall(data)

    def read(self):
        """Returns the next command without its length, or nothing once the broker has closed."""
        size = self.input.read(4)
        return size and self.input.read(struct.unpack(">i", size)[0])

    def read_until(self, *kinds):
        while (frame := self.read())[0] not in kinds:
            continue
        return frame

    def ask(self, data):
        """Sends a command, and returns the text of the broker's exception, or None on success."""
        self.write(data)
        answer = self.read_until(RESPONSE, EXCEPTION, INTEGER_RESPONSE)
        return answer.decode(errors="replace") if answer[0] == EXCEPTION else None

    def open(self, user="admin", client_id=NULL, offered=None, failover=False):
        """Logs in, and opens session 1 with producer 1."""
        self.write(offered or offer())
        producer = command(6, producer_id(1, 1), NULL * 3, int32(0))
        for step in [login(user, client_id, failover), command(4, session_id(1)), producer]:
            assert self.ask(step) is None
        return self

    def consume(self, name, **options):
        self.write(open_consumer(name, **options))
        return self

    def receive(self):
        return Dispatch.decode(self.read_until(DISPATCH))

    def prepare_send(self, name):
        """Leaves a prepared XA branch that sends one message to the queue."""
        xid = xid_of(name)
        send = message(24, b"undecided", transaction=xid, destination=queue(name))
        begin, end, prepare = (command(7, NULL, xid, bytes([step])) for step in (0, 7, 1))
        for step in [begin, send, end]:
            assert self.ask(step) is None
        self.write(prepare)
        self.read_until(INTEGER_RESPONSE)

    def connection_error(self):
        """Returns the text of the ConnectionError with which the broker closes."""
        frames = list(iter(self.read, b""))
        return "".join(f.decode(errors="replace") for f in frames if f[0] == CONNECTION_ERROR)
