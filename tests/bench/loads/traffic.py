"""Traffic in bulk, for STOMP clients that otherwise wait for the answer to each frame."""

import itertools
import selectors

from support.stomp_client import address_of
from support.waiting import PATIENCE_SECONDS

FRAMES_IN_A_WRITE = 500
STALL_SECONDS = 2


def send_frame(client, destination, size=50, headers=None, **more):
    fixed = {"destination": address_of(destination), "content-length": size}
    return client.encode("SEND", {**fixed, **(headers or {}), **more}, b"x" * size)


def write_all(client, frames):
    """Writes the frames, and returns once the broker has handled them all."""
    frames = iter(frames)
    while chunk := b"".join(itertools.islice(frames, FRAMES_IN_A_WRITE)):
        client.socket.sendall(chunk)
    client.begin("written")
    client.abort("written")


def fill(client, destination, count, size=50, headers=None, **more):
    frame = send_frame(client, destination, size, headers, **more)
    write_all(client, itertools.repeat(frame, count))


def send_in_transaction(client, destination, count):
    client.begin("bulk")
    fill(client, destination, count, transaction="bulk")
    client.commit("bulk")


def subscribe_all(client, destinations):
    headers = ({"id": number, "destination": name} for number, name in enumerate(destinations))
    write_all(client, (client.encode("SUBSCRIBE", each) for each in headers))


def add_offline_subscriptions(broker, topic, count):
    client = broker.connect(headers={"client-id": "offline"})
    write_all(
        client,
        (
            client.encode(
                "SUBSCRIBE", {"id": n, "destination": topic, "activemq.subscriptionName": f"s{n}"}
            )
            + client.encode("UNSUBSCRIBE", {"id": n})
            for n in range(count)
        ),
    )


def offer(clients, data, times=1, stall_seconds=STALL_SECONDS):
    """Writes `data` that many times on every client at once, as far as the broker takes it.

    Returns the number of whole copies written. A client whose connection is closed drops out.
    """
    written, view = dict.fromkeys(clients, 0), memoryview(data)
    with selectors.DefaultSelector() as selector:
        for client in clients:
            client.socket.setblocking(False)
            selector.register(client.socket, selectors.EVENT_WRITE, client)
        while selector.get_map() and (ready := selector.select(stall_seconds)):
            for key, _ in ready:
                try:
                    written[key.data] += key.fileobj.send(view[written[key.data] % len(data) :])
                    is_over = written[key.data] == times * len(data)
                except ConnectionError:
                    is_over = True
                if is_over:
                    selector.unregister(key.fileobj)
    for client in clients:
        client.socket.settimeout(PATIENCE_SECONDS)
    return sum(count // len(data) for count in written.values())


def is_confirmed(broker, queue):
    """Whether a new client's send is confirmed without a stall."""
    client = broker.connect()
    client.socket.settimeout(STALL_SECONDS)
    try:
        client.send(queue, "x")
    except TimeoutError:
        return False
    return True
