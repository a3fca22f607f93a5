"""What selectors do is in unit/selector_test.c. This shows it through a consumer."""

from support import openwire
from support.stomp_client import texts


def test_not_in_selects_only_strings(broker):
    broker.send("q", "number", properties={"p": 7})
    broker.send("q", "string", properties={"p": "c"})

    assert texts(broker.consumer("q", selector="p NOT IN ('a','b')").drain()) == ["string"]


def test_jms_destination_of_a_copy_is_where_it_was_sent(broker):
    broker.create("orders", forward_to="audit")
    broker.send("audit", "direct")
    broker.send("orders", "copy")

    consumer = broker.consumer("audit", selector="JMSDestination = 'queue://orders'")

    assert texts(consumer.drain()) == ["copy"]


def test_jms_destination_of_a_dead_letter_is_where_it_failed(broker):
    broker.dead_letter("invoices", "invoice")
    broker.dead_letter("orders", "order")

    consumer = broker.consumer("DLQ", selector="JMSDestination = 'queue://orders'")

    assert texts(consumer.drain()) == ["order"]


def test_jms_destination_of_a_copy_that_a_client_sends_on_stays_the_same(broker):
    first = openwire.queue("first")
    send = openwire.message(openwire.TEXT, openwire.int32(1) + b"a", original_destination=first)
    assert broker.open_wire().open().ask(send) is None
    broker.crash()
    broker.create("restored")
    broker.import_lines("restored", broker.export("orders"))

    for queue in "orders", "restored":
        message = broker.consumer(queue, selector="JMSDestination = 'queue://first'").receive()
        assert message["original-destination"] == "/queue/first"
