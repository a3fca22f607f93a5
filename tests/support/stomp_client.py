"""A STOMP client that does one thing at a time, so that a test decides every byte and moment."""

import collections
import dataclasses
import itertools
import re
import socket

from support.waiting import PATIENCE_SECONDS

ESCAPES = {"\\": "\\\\", "\n": "\\n", ":": "\\c", "\r": "\\r"}
UNESCAPES = {escape: character for character, escape in ESCAPES.items()}


@dataclasses.dataclass
class Frame:
    command: str
    headers: dict
    body: bytes
    head: bytes  # as it was on the wire

    def __getitem__(self, name):
        return self.headers[name]

    @property
    def text(self):
        return self.body.decode()

    @property
    def redelivered(self):
        return self.headers.get("redelivered") == "true"

    @property
    def count(self):
        return int(self["JMSXDeliveryCount"])


def texts(frames):
    return [frame.text for frame in frames]


def address_of(destination):
    """Returns the STOMP destination. A name without a leading slash is a queue's."""
    return destination if destination.startswith("/") else f"/queue/{destination}"


class StompClient:
    def __init__(self, port, quiesce_broker, tls=None):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_hostname="127.0.0.1")
        self.stream = self.socket.makefile("rb")
        self.quiesce_broker = quiesce_broker
        self.version = "1.0"
        self.numbers = itertools.count(1)
        self.delivered = collections.deque()
        self.receipts = []

    def escape(self, text):
        special = {"1.0": "", "1.1": "\\\n:", "1.2": "\\\n:\r"}[self.version]
        return "".join(ESCAPES[c] if c in special else c for c in str(text))

    def unescape(self, text):
        return text if self.version == "1.0" else re.sub(r"\\.", lambda m: UNESCAPES[m[0]], text)

    def encode(self, command, headers, body=b""):
        lines = (
            f"{self.escape(k)}:{self.escape(v)}\n" for k, v in headers.items() if v is not None
        )
        return f"{command}\n{''.join(lines)}\n".encode() + body + b"\0"

    def write(self, command, headers, body=b""):
        self.socket.sendall(self.encode(command, headers, body))

    def read(self):
        """Returns the next frame. Raises EOFError once the broker has closed."""
        head = b""
        while not head.endswith(b"\n\n"):
            line = self.stream.readline()
            if not line.endswith(b"\n"):
                raise EOFError
            head = (head + line).lstrip(b"\n")
        command, *lines = head.decode().split("\n")[:-2]
        headers = {}
        for line in lines:
            headers.setdefault(*map(self.unescape, line.split(":", 1)))
        body = self.stream.read(int(headers.get("content-length", 0)) + 1)
        if "content-length" not in headers and body not in (b"", b"\0"):
            body += self.read_through_nul()
        if len(body) <= int(headers.get("content-length", 0)):
            raise EOFError
        assert body.endswith(b"\0")
        return Frame(command, headers, body[:-1], head)

    def read_through_nul(self):
        text = bytearray()
        while not text.endswith(b"\0"):
            buffered = self.stream.peek()
            if not buffered:
                raise EOFError
            text += self.stream.read(buffered.find(b"\0") + 1 or len(buffered))
        return bytes(text)

    def pump(self):
        """Reads and returns the next frame, recording it if it is a MESSAGE or a RECEIPT."""
        frame = self.read()
        if frame.command == "MESSAGE":
            self.delivered.append(frame)
        elif frame.command == "RECEIPT":
            self.receipts.append(frame["receipt-id"])
        return frame

    def pump_until(self, condition):
        while not condition():
            frame = self.pump()
            assert frame.command != "ERROR", frame.text

    def error(self):
        """Reads up to an ERROR frame and returns it. The broker must then close."""
        while (frame := self.pump()).command != "ERROR":
            pass
        assert self.stream.read() in (b"", b"\n")
        return frame

    def ask(self, command, headers, body=b""):
        """Sends a frame that asks for a receipt, and returns the receipt's id without waiting."""
        receipt = f"r{next(self.numbers)}"
        self.write(command, {**headers, "receipt": receipt}, body)
        return receipt

    def await_receipt(self, receipt):
        self.pump_until(lambda: receipt in self.receipts)
        self.receipts.remove(receipt)

    def confirm(self, command, headers, body=b""):
        self.await_receipt(self.ask(command, headers, body))

    def connect(self, version, headers):
        self.write("CONNECT", {"accept-version": None if version == "1.0" else version, **headers})
        self.connected = self.read()
        assert self.connected.command == "CONNECTED", self.connected.text
        self.version = self.connected["version"]

    def post(self, destination, body, headers=None, **more):
        body = body.encode() if isinstance(body, str) else body
        length = len(body) if b"\0" in body else None
        fixed = {"destination": address_of(destination), "content-length": length}
        return self.ask("SEND", {**fixed, **(headers or {}), **more}, body)

    def send(self, destination, *bodies, headers=None, **more):
        for receipt in [self.post(destination, body, headers, **more) for body in bodies]:
            self.await_receipt(receipt)

    def try_send(self, destination, body, headers=None, **more):
        self.post(destination, body, headers, **more)
        return self.error()

    def ask_to_subscribe(
        self,
        destination,
        ack="client-individual",
        prefetch=None,
        durable=None,
        headers=None,
        **more,
    ):
        fixed = {
            "destination": address_of(destination),
            "id": destination,
            "ack": ack,
            "activemq.prefetchSize": prefetch,
            "activemq.subscriptionName": durable,
        }
        return self.ask("SUBSCRIBE", {**fixed, **(headers or {}), **more})

    def subscribe(self, destination, **options):
        self.await_receipt(self.ask_to_subscribe(destination, **options))

    def try_subscribe(self, destination, **options):
        self.ask_to_subscribe(destination, **options)
        return self.error()

    def take(self, count):
        self.pump_until(lambda: len(self.delivered) >= count)
        return [self.delivered.popleft() for _ in range(count)]

    def receive(self):
        return self.take(1)[0]

    def drain(self):
        """Returns every message that the broker will deliver in its present state."""
        self.quiesce_broker()
        self.begin("drain")
        self.abort("drain")
        return self.take(len(self.delivered))

    def settlement(self, message):
        if self.version == "1.2":
            return {"id": message["ack"]}
        return {"message-id": message["message-id"], "subscription": message["subscription"]}

    def ack(self, *messages, transaction=None):
        for message in messages:
            self.confirm("ACK", {**self.settlement(message), "transaction": transaction})

    def nack(self, message, transaction=None):
        self.confirm("NACK", {**self.settlement(message), "transaction": transaction})

    def begin(self, name):
        self.confirm("BEGIN", {"transaction": name})

    def commit(self, name):
        self.confirm("COMMIT", {"transaction": name})

    def abort(self, name):
        self.confirm("ABORT", {"transaction": name})

    def disconnect(self):
        self.confirm("DISCONNECT", {})
        self.vanish()

    def vanish(self):
        self.stream.close()
        self.socket.close()
