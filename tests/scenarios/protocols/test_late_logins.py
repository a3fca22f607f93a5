"""OpenWire connections that are first used after `limits.login_ms`."""

import resource

from support import openwire as ow


def negotiate(broker, inactivity_ms=30_000):
    client = broker.open_wire()
    client.write(ow.offer(12, ow.primitive_map({b"MaxInactivityDuration": inactivity_ms})))
    return client


def outwait_the_deadline(broker):
    """Returns once the deadline for a login has passed for every earlier connection."""
    assert "No login came" in negotiate(broker, inactivity_ms=0).connection_error()


def test_a_client_with_keep_alives_may_log_in_late(start_broker):
    broker = start_broker("limits.login_ms=1000")
    client = negotiate(broker)
    outwait_the_deadline(broker)
    outwait_the_deadline(broker)

    assert client.ask(ow.login()) is None

    outwait_the_deadline(broker)
    assert client.ask(ow.command(4, ow.session_id(1))) is None


def test_a_waiting_client_that_stops_its_keep_alives_is_dropped(start_broker):
    client = negotiate(start_broker("limits.login_ms=100"), inactivity_ms=500)

    assert "Nothing came" in client.connection_error()


def test_the_longest_waiting_client_gives_way(start_broker):
    broker = start_broker("limits.login_ms=1000")
    resource.prlimit(broker.process.pid, resource.RLIMIT_NOFILE, (256, 256))
    oldest = negotiate(broker)
    outwait_the_deadline(broker)

    others = [negotiate(broker) for _ in range(256 // 8)]

    assert "No login came" in oldest.connection_error()
    assert others[0].ask(ow.login()) is None
