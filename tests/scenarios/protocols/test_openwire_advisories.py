"""Which OpenWire connections are told of temporary destinations, and when."""

import pytest

from support import openwire
from support.openwire import DISPATCH, NULL, RESPONSE, command, int32, int64, nested, string

JAVA, CMS = b"ActiveMQ", b"activemq-cpp"
LIBRARY_SESSION, OWN_SESSION = -1, 1
ADVISORIES = nested(101, string("ActiveMQ.Advisory.TempQueue,ActiveMQ.Advisory.TempTopic"))


def temporary(number):
    return nested(102, string(f"ID:c:{number}"))


def create(owner, number):
    assert owner.ask(command(8, NULL, temporary(number), b"\0", int64(0), NULL)) is None


def producer(number, destination):
    return command(6, openwire.producer_id(OWN_SESSION, number), destination, NULL * 2, int32(0))


def advisories_before_response(client, request):
    client.write(request)
    count = 0
    while (kind := client.read()[0]) != RESPONSE:
        assert kind == DISPATCH
        count += 1
    return count


def watch(broker, library, session):
    client = broker.open_wire()
    client.write(openwire.offer(12, openwire.primitive_map({b"ProviderName": library})))
    for step in [
        openwire.login(),
        command(4, openwire.session_id(OWN_SESSION)),
        openwire.open_consumer(ADVISORIES, session=session),
        producer(1, openwire.queue("orders")),
    ]:
        assert client.ask(step) is None
    return client


@pytest.mark.parametrize("destination", [NULL, temporary(0)], ids=["anonymous", "temporary"])
def test_java_client_gets_advisories_once_it_can_send_to_a_temporary(broker, destination):
    watcher = watch(broker, JAVA, LIBRARY_SESSION)
    owner = broker.open_wire().open()
    for number in range(3):
        create(owner, number)

    assert advisories_before_response(watcher, producer(2, openwire.queue("orders"))) == 0
    assert advisories_before_response(watcher, producer(3, destination)) == 3
    assert advisories_before_response(watcher, producer(4, destination)) == 0
    create(owner, 3)
    assert b"ID:c:3" in watcher.read_until(DISPATCH)


@pytest.mark.parametrize(("library", "session"), [(CMS, LIBRARY_SESSION), (JAVA, OWN_SESSION)])
def test_other_advisory_consumers_get_advisories_at_once(broker, library, session):
    watcher = watch(broker, library, session)

    create(broker.open_wire().open(), 7)

    assert b"ID:c:7" in watcher.read_until(DISPATCH)
