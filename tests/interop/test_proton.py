"""Proton's stock Python client, with its own event loop. The scenarios drive only its engine."""

import contextlib

from proton import Message
from proton.reactor import Selector
from proton.utils import BlockingConnection

from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS


def test_it_logs_in_by_its_own_choice_sends_selects_and_settles(broker):
    url = f"amqp://127.0.0.1:{broker.port}"
    connection = BlockingConnection(url, PATIENCE_SECONDS, user="admin", password=PASSWORD)
    with contextlib.closing(connection):
        sender = connection.create_sender("orders")
        for n in range(3):
            sender.send(Message(f"order {n}", durable=True, properties={"n": n}))
        receiver = connection.create_receiver("orders", options=Selector("n > 0"))

        assert receiver.receive().body == "order 1"
        receiver.accept()
        assert receiver.receive().body == "order 2"
        receiver.reject()
    broker.crash()

    assert (broker.bodies("orders"), broker.bodies("DLQ")) == (["order 0"], ["order 2"])
