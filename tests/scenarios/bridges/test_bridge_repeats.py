"""Which pulled messages a bridge takes for repeats.

The source is scripted, so that each test decides what comes on which link, and with which flag.
`make peers` has the real brokers.
"""

import contextlib
import socket

import pytest
from proton import Connection, Message, Transport

from support.waiting import PATIENCE_SECONDS, until

pytestmark = pytest.mark.only_on("sqlite", "postgresql")
both = pytest.mark.parametrize("scheme", ["amqp", "stomp"])


class Source:
    """Stands for a broker of another make, whose senders choose the ids of their messages."""

    def __init__(self, broker, scheme, product="ActiveMQ"):
        self.scheme, self.product = scheme, product
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.listener.settimeout(PATIENCE_SECONDS)
        url = f"{scheme}://127.0.0.1:{self.listener.getsockname()[1]}"
        bridge = {"url": url, "remote": "far", "local": "near", "reconnect_delay_ms": 10}
        broker.call("PUT", "bridges/b", bridge)

    def close(self):
        self.listener.close()

    def deliver(self, *labels, redelivered=False):
        """Sends, on a link of their own, messages that differ only in the property `label`."""
        with self.listener.accept()[0] as link:
            link.settimeout(PATIENCE_SECONDS)
            getattr(self, f"deliver_by_{self.scheme}")(link, labels, redelivered)

    def deliver_by_stomp(self, link, labels, redelivered):
        frames = [f"CONNECTED\nversion:1.2\nserver:{self.product}\n\n\0"]
        frames += [
            f"MESSAGE\nmessage-id:1\namqp-message-id:1\nack:{number}\nlabel:{label}\n"
            f"redelivered:{str(redelivered).lower()}\n\nsame\0"
            for number, label in enumerate(labels)
        ]
        link.sendall("".join(frames).encode())
        answers = b""
        while answers.count(b"ACK\n") < len(labels):
            answers += receive(link)

    def deliver_by_amqp(self, link, labels, redelivered):
        connection, transport = Connection(), Transport(Transport.SERVER)
        transport.sasl().allowed_mechs("ANONYMOUS")
        transport.bind(connection)

        def exchange_until(condition):
            while not condition():
                while (pending := transport.pending()) > 0:
                    link.sendall(transport.peek(pending))
                    transport.pop(pending)
                if not condition():
                    transport.push(receive(link))

        exchange_until(lambda: connection.link_head(0))
        sender = connection.link_head(0)
        sender.source.address = "far"
        for endpoint in [connection, sender.session, sender]:
            endpoint.open()
        exchange_until(lambda: sender.credit)
        messages = [Message("same", id="1", properties={"label": label}) for label in labels]
        for message in messages:
            message.durable, message.delivery_count = True, int(redelivered)
        deliveries = [sender.send(message) for message in messages]
        exchange_until(lambda: all(delivery.settled for delivery in deliveries))


def receive(link):
    data = link.recv(4096)
    assert data, "the bridge closed the link"
    return data


@pytest.fixture
def open_source(broker):
    with contextlib.ExitStack() as stack:
        yield lambda *words: stack.enter_context(contextlib.closing(Source(broker, *words)))


def labels(broker):
    return "".join(message.properties.label for message in broker.messages("near"))


@both
@pytest.mark.parametrize("sent", ["abc", "aaa"])
def test_messages_with_one_id_and_body_on_one_link_are_all_stored(
    broker, open_source, scheme, sent
):
    open_source(scheme).deliver(*sent)

    assert labels(broker) == sent


@both
@pytest.mark.parametrize("redelivered", [True, False])
def test_only_the_message_that_was_stored_is_a_repeat_on_the_next_link(
    broker, open_source, scheme, redelivered
):
    source = open_source(scheme)
    source.deliver("a")

    source.deliver("b", "a", "a", redelivered=redelivered)

    assert labels(broker) == "aba"
    assert broker.call("GET", "bridges/b").totals.repeats == 1
    until(lambda: 'Discarded 1 message for queue "near"' in broker.log())


def test_message_whose_source_does_not_say_whether_it_is_persistent_is_kept(broker, open_source):
    open_source("stomp").deliver("a")

    broker.crash()

    assert labels(broker) == "a"


def test_none_of_several_equal_messages_is_taken_for_a_repeat_even_after_a_crash(
    broker, open_source
):
    source = open_source("stomp")
    source.deliver("a", "a")
    broker.call("POST", "bridges/b/pause")
    broker.crash()
    source = open_source("stomp")
    broker.call("POST", "bridges/b/resume")

    source.deliver("a", redelivered=True)

    assert labels(broker) == "aaa"


@pytest.mark.parametrize(("redelivered", "stored"), [(True, "a"), (False, "aa")])
def test_source_that_always_flags_a_redelivery_is_believed(
    broker, open_source, redelivered, stored
):
    source = open_source("stomp", "RabbitMQ")
    source.deliver("a")

    source.deliver("a", redelivered=redelivered)

    assert labels(broker) == stored


@pytest.mark.slow
@both
def test_new_penstock_that_issues_the_same_ids_loses_nothing(broker, start_broker, scheme):
    for count in (1, 2):
        far = start_broker()
        far.send("far", "same")
        url = f"{scheme}://127.0.0.1:{far.port}"
        login = {"user": "admin", "password": far.password}
        broker.call(
            "PUT", "bridges/b", {"url": url, "remote": "/queue/far", "local": "near", **login}
        )

        until(lambda far=far: far.show("far").depth == 0)
        assert broker.show("near").depth == count
