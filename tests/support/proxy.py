"""A TCP proxy that keeps its port while the broker restarts, and can cut everyone off."""

import contextlib
import select
import socket
import threading


class Proxy:
    def __init__(self, target_port):
        """`target_port` is a function, since the broker's changes."""
        self.target_port = target_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.cuts = 0
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(
                    target=self.carry, args=self.listener.accept()[:1], daemon=True
                ).start()

    def carry(self, near):
        cuts = self.cuts
        with (
            contextlib.suppress(OSError),
            near,
            socket.create_connection(("127.0.0.1", self.target_port())) as far,
        ):
            for end in (near, far):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.cuts == cuts:
                for source in select.select([near, far], [], [], 0.05)[0]:
                    if not (data := source.recv(65536)) or self.cuts != cuts:
                        return
                    (far if source is near else near).sendall(data)

    def cut(self):
        """What is on its way is lost, in either direction."""
        self.cuts += 1

    def close(self):
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
