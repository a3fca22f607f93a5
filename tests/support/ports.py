"""Loopback ports for servers that must be told their port before they start."""

import socket


def free_port():
    """Leaves the port in TIME_WAIT, so that the kernel gives it to no other socket meanwhile."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        with socket.create_connection(server.getsockname()):
            server.accept()[0].close()
        return server.getsockname()[1]
