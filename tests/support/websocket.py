"""A minimal WebSocket client, which can send frames that no library would."""

import socket
import struct

from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS

CONTINUATION, TEXT, BINARY, CLOSE, PING, PONG = 0, 1, 2, 8, 9, 10
MASK = b"\x12\x34\x56\x78"
CONNECT = f"CONNECT\naccept-version:1.2\nlogin:admin\npasscode:{PASSWORD}\n\n\0".encode()


def upgrade(**more):
    headers = {
        "Host": "broker",
        "Upgrade": "websocket",
        "Connection": "Upgrade",
        "Sec-WebSocket-Key": "dGhlIHNhbXBsZSBub25jZQ==",
        "Sec-WebSocket-Version": 13,
        "Sec-WebSocket-Protocol": "v10.stomp, v12.stomp",
        **{name.replace("_", "-"): value for name, value in more.items()},
    }
    lines = "".join(f"{name}: {value}\r\n" for name, value in headers.items() if value)
    return f"GET /ws HTTP/1.1\r\n{lines}\r\n".encode()


def frame(opcode, payload=b"", final=True):
    size = len(payload)
    length = bytes([128 | size]) if size < 126 else struct.pack(">BQ", 255, size)
    masked = bytes(byte ^ MASK[i % 4] for i, byte in enumerate(payload))
    return bytes([final << 7 | opcode]) + length + MASK + masked


class WebSocket:
    def __init__(self, port, request):
        self.socket = socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS)
        self.stream = self.socket.makefile("rb")
        self.socket.sendall(request)
        self.response = b"".join(iter(lambda: self.stream.readline() or b"\r\n", b"\r\n")).decode()

    def write(self, *frames):
        self.socket.sendall(b"".join(frames))
        return self

    def read(self):
        first, size = self.stream.read(2)
        if size >= 126:
            size = int.from_bytes(self.stream.read(2 if size == 126 else 8), "big")
        assert first & 128
        return first & 15, self.stream.read(size)

    def vanish(self):
        self.stream.close()
        self.socket.close()
