"""An OpenWire client in the loose encoding, which can say what no Java client would."""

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


def short_text(text):
    return struct.pack(">H", len(text.encode())) + text.encode()


def string(text):
    return b"\1" + short_text(text)


def sized(data):
    return b"\1" + int32(len(data)) + data


def nested(kind, *fields):
    return bytes([1, kind]) + b"".join(fields)


def command(kind, *fields, answered=True):
    body = bytes([kind]) + int32(1) + bytes([answered]) + b"".join(fields)
    return int32(len(body)) + body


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


def login(user="admin", client_id=NULL):
    return command(
        3, nested(120, string("ID:c")), client_id, string(PASSWORD), string(user), NULL * 7
    )


def open_consumer(name, session=1, browser=False):
    destination = queue(name) if isinstance(name, str) else name
    fields = [
        consumer_id(session, 1),
        bytes([browser]),
        destination,
        int32(10),
        int32(0),
        NULL * 14,
    ]
    return command(5, *fields)


def xid_of(name):
    return nested(112, int32(1), sized(name.encode()), sized(b"branch"))


def message(kind, content, *, producer=None, transaction=NULL, properties=None, **more):
    return command(
        kind,
        producer or producer_id(1, 1),
        more.get("destination", queue("orders")),
        transaction + NULL + message_id() + NULL + NULL + int32(0) + NULL,
        b"\1" + int64(0) + b"\4" + NULL + int64(0) + NULL,
        sized(content) + (sized(properties) if properties else NULL),
        more.get("data", NULL) + NULL + bytes([more.get("compressed", False)]),
        int32(0) + NULL + int64(0) + NULL * 4 + int64(0, 0) + NULL,
    )


def acknowledgement(consumer, kind=2, cause=NULL):
    return command(22, NULL, NULL, consumer, bytes([kind]), NULL, message_id(), int32(1), cause)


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
        """A command from its type on, or nothing once the broker has closed."""
        size = self.input.read(4)
        return size and self.input.read(struct.unpack(">i", size)[0])

    def read_until(self, *kinds):
        while (frame := self.read())[0] not in kinds:
            continue
        return frame

    def ask(self, data):
        """Returns the text of the exception, or None."""
        self.write(data)
        answer = self.read_until(RESPONSE, EXCEPTION, INTEGER_RESPONSE)
        return answer.decode(errors="replace") if answer[0] == EXCEPTION else None

    def open(self, user="admin", client_id=NULL):
        """Logs in, and opens session 1 with producer 1."""
        self.write(offer())
        producer = command(6, producer_id(1, 1), NULL * 3, int32(0))
        for step in [login(user, client_id), command(4, session_id(1)), producer]:
            assert self.ask(step) is None
        return self

    def prepare_send(self, name):
        """Leaves a prepared XA branch that sends one message to the queue."""
        xid = xid_of(name)
        send = message(24, b"undecided", transaction=xid, destination=queue(name))
        begin, end, prepare = (command(7, NULL, xid, bytes([step])) for step in (0, 7, 1))
        for step in [begin, send, end]:
            assert self.ask(step) is None
        self.write(prepare)
        self.read_until(INTEGER_RESPONSE)

    def last_words(self):
        """The text of the ConnectionError with which the broker closes."""
        frames = list(iter(self.read, b""))
        return "".join(f.decode(errors="replace") for f in frames if f[0] == CONNECTION_ERROR)
