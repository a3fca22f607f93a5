"""A TCP proxy that keeps its port while its target restarts, and can cut or stall traffic."""

import contextlib
import select
import socket
import threading


class Proxy:
    def __init__(self, target_port):
        """`target_port` is called for each connection, and returns a port or a socket's path."""
        self.target_port = target_port
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.cuts = 0
        self.flowing = threading.Event()
        self.flowing.set()
        threading.Thread(target=self.accept, daemon=True).start()

    def accept(self):
        with contextlib.suppress(OSError):
            while True:
                threading.Thread(
                    target=self.carry, args=self.listener.accept()[:1], daemon=True
                ).start()

    def carry(self, near):
        cuts, target = self.cuts, self.target_port()
        is_port = isinstance(target, int)
        far = socket.socket(socket.AF_INET if is_port else socket.AF_UNIX)
        with contextlib.suppress(OSError), near, far:
            far.connect(("127.0.0.1", target) if is_port else target)
            for end in (near, far) if is_port else (near,):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while self.cuts == cuts:
                for source in select.select([near, far], [], [], 0.05)[0]:
                    data = source.recv(65536)
                    self.flowing.wait()
                    if not data or self.cuts != cuts:
                        return
                    (far if source is near else near).sendall(data)

    def cut(self):
        """Closes every open connection. Data in flight is lost, in both directions."""
        self.cuts += 1

    @contextlib.contextmanager
    def held(self):
        """Stalls all traffic within the context, closing nothing. The data arrives afterwards."""
        self.flowing.clear()
        try:
            yield
        finally:
            self.flowing.set()

    def close(self):
        self.cut()
        self.listener.shutdown(socket.SHUT_RDWR)
        self.listener.close()
