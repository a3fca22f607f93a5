"""Bridges between two Penstocks, in both protocols. peers/test_bridges.py has other brokers."""

import contextlib
import json
import signal
import socket

import pytest

from support.broker import WITH_TLS
from support.proxy import Proxy
from support.rest import PASSWORD, subscription, topic
from support.waiting import until

pytestmark = pytest.mark.slow

both = pytest.mark.parametrize("scheme", ["amqp", "stomp"])


@pytest.fixture
def far(start_broker):
    return start_broker()


@pytest.fixture
def proxy(far):
    """A proxy to the remote broker, which also keeps one port while that restarts."""
    with contextlib.closing(Proxy(lambda: far.port)) as opened:
        yield opened


def attributes(port, scheme="amqp", direction="pull", remote="far", **more):
    if scheme.startswith("stomp"):
        remote = f"/{more.get('remote_type', 'queue')}/{remote}"
    login = {
        "user": "admin",
        "password": PASSWORD,
        "reconnect_delay_ms": 10,
        "reconnect_max_delay_ms": 50,
    }
    return {
        "url": f"{scheme}://127.0.0.1:{port}",
        "direction": direction,
        "remote": remote,
        "local": "near",
        **login,
        **more,
    }


def link(broker, port, *words, name="b", **more):
    return broker.call("PUT", f"bridges/{name}", attributes(port, *words, **more))


def show(broker, name="b"):
    return broker.call("GET", f"bridges/{name}")


def reaches(broker, state, name="b"):
    return until(lambda: (found := show(broker, name)).state == state and found)


def await_depth(broker, queue, depth):
    until(lambda: broker.exists(queue) and broker.show(queue).depth == depth)


def ends(broker, far, direction):
    """The source and the target, each with its queue."""
    pair = [(far, "far"), (broker, "near")]
    return pair if direction == "pull" else pair[::-1]


@both
@pytest.mark.parametrize("direction", ["pull", "push"])
def test_messages_cross_in_order_with_their_headers_and_by_the_selector(
    broker, far, scheme, direction
):
    (source, origin), (target, queue) = ends(broker, far, direction)
    rich = {
        "priority": 7,
        "correlation_id": "c",
        "type": "t",
        "reply_to": topic("r"),
        "ttl_ms": 600_000,
    }
    source.send(origin, "first", properties={"go": "yes"}, **rich)
    source.send(origin, "stays")
    source.send(origin, *map(str, range(1200)), properties={"go": "yes"})
    sent = source.messages(origin)[0]
    link(broker, far.port, scheme, direction, selector="go = 'yes'")
    await_depth(source, origin, 1)
    first = target.messages(queue)[0]

    assert target.bodies(queue) == ["first", *map(str, range(1200))]
    for field in ["priority", "correlation_id", "type", "reply_to", "expires_at"]:
        assert first[field] == sent[field]
    assert (show(broker).totals.carried, show(broker).product[:8]) == (1201, "Penstock")


@both
@pytest.mark.parametrize("direction", ["pull", "push"])
def test_kills_and_cuts_lose_nothing_and_double_nothing(broker, far, proxy, scheme, direction):
    (source, origin), (target, queue) = ends(broker, far, direction)
    bodies = list(map(str, range(4000)))
    source.send(origin, *bodies)
    target.create(queue, max_messages=1)
    link(broker, proxy.port, scheme, direction, window=100)
    for step, disrupt in enumerate([proxy.cut, broker.crash, far.crash] * 2, 1):
        target.configure(queue, max_messages=600 * step)
        until(lambda step=step: target.show(queue).depth > 600 * step - 550)
        disrupt()
    target.configure(queue, max_messages=None)
    await_depth(source, origin, 0)

    assert target.bodies(queue) == bodies


@both
def test_a_pulled_message_that_comes_again_after_a_crash_is_dropped(broker, far, proxy, scheme):
    broker.create("near")
    broker.pause("near")
    far.send("far", "once")
    link(broker, proxy.port, scheme)
    assert "is paused" in reaches(broker, "waiting").last_error
    far.send_signal(signal.SIGSTOP)
    broker.resume("near")
    await_depth(broker, "near", 1)
    far.kill()
    broker.crash()
    far.start()

    await_depth(far, "far", 0)
    assert (broker.show("near").depth, show(broker).totals.repeats) == (1, 1)


@both
def test_a_dead_link_is_found_by_heart_beat_and_opened_again(broker, far, scheme):
    link(broker, far.port, scheme, heart_beat_ms=200)
    reaches(broker, "running")
    far.send_signal(signal.SIGSTOP)

    assert "signs of life" in reaches(broker, "retrying").last_error
    far.send_signal(signal.SIGCONT)
    far.send("far", "after")
    await_depth(broker, "near", 1)


@both
@pytest.mark.parametrize("direction", ["pull", "push"])
def test_a_message_that_the_target_refuses_is_dead_lettered_with_the_reason(
    broker, far, scheme, direction
):
    (source, origin), (target, queue) = ends(broker, far, direction)
    target.create(queue, max_message_bytes=5)
    source.send(origin, "a", "much too long", "b")
    link(broker, far.port, scheme, direction)
    await_depth(source, origin, 0)
    (dead,) = broker.messages("DLQ")

    assert target.bodies(queue) == ["a", "b"]
    assert (dead.body, dead.origin.name, "max_message_bytes" in dead.cause) == (
        "much too long",
        "near",
        True,
    )
    assert show(broker).totals.dead_lettered == 1


@both
def test_two_bridges_between_topics_do_not_echo(broker, far, scheme):
    topics = {"local_type": "topic", "remote_type": "topic"}
    for each, name in [(broker, "near"), (far, "far")]:
        each.call("PUT", f"topics/{name}/subscriptions/watch", {})
    for direction in ["pull", "push"]:
        link(broker, far.port, scheme, direction, name=direction, **topics)
        reaches(broker, "running", direction)
    broker.send(topic("near"), "from here")
    far.send(topic("far"), "from there")

    until(lambda: show(broker, "pull").totals.loops and show(broker, "push").totals.loops)
    for each, name in [(broker, "near"), (far, "far")]:
        until(lambda each=each, name=name: len(each.messages(subscription(name, "watch"))) == 2)
    assert [show(broker, name).totals.carried for name in ["pull", "push"]] == [1, 1]
    assert broker.call("GET", "broker").discards.echo == 2


@pytest.mark.parametrize("direction", ["pull", "push"])
def test_a_queues_message_that_would_go_round_is_dead_lettered(broker, far, direction):
    link(broker, far.port, "amqp", direction)
    link(far, broker.port, "amqp", direction, remote="near", local="far")
    broker.send("near", "round")

    (dead,) = until(
        lambda: [m for each in [broker, far] if each.exists("DLQ") for m in each.messages("DLQ")]
    )
    assert (dead.body, "loop" in dead.cause) == ("round", True)


def test_a_paused_bridge_stays_so_and_a_topics_messages_wait_for_it(broker, far):
    link(broker, far.port, "amqp", "push", local_type="topic")
    broker.cli("bridge", "pause", "b", "--reason", "upgrade")
    broker.send(topic("near"), "a", "b")
    broker.restart()

    assert (show(broker).state, show(broker).waiting, show(broker).lag_ms > 0) == (
        "paused",
        2,
        True,
    )
    assert broker.try_call("DELETE", "bridges/b").code == "not_empty"
    assert broker.try_call("PATCH", "bridges/b", {"local": "other"}).code == "invalid"
    broker.cli("bridge", "resume", "b")
    await_depth(far, "far", 2)
    until(lambda: not show(broker).waiting)
    broker.cli("bridge", "delete", "b", "--yes")
    assert not broker.exists(subscription("near", "bridge-b"))


def test_a_bridge_comes_back_after_an_operator_closes_its_connection(broker, far):
    link(broker, far.port, "amqp", "push")
    (listed,) = until(lambda: broker.items("connections"))
    broker.call("DELETE", f"connections/{listed.id}")
    broker.send("near", "a")

    assert listed.protocol == "bridge"
    await_depth(far, "far", 1)


@both
def test_over_tls_the_other_brokers_certificate_has_to_be_trusted(broker, start_broker, scheme):
    far = start_broker(*WITH_TLS)
    far.send("far", "secret")
    link(broker, far.tls_port, scheme + "s")

    assert "set ca_file" in reaches(broker, "retrying").last_error
    broker.call("PATCH", "bridges/b", {"ca_file": str(far.data / "ca.pem")})
    await_depth(broker, "near", 1)


@both
def test_a_test_says_what_is_wrong_and_moves_nothing(broker, far, scheme):
    def test(port, **more):
        return broker.call(
            "POST", "bridges/new/test", attributes(port, scheme, heart_beat_ms=100, **more)
        )

    far.send("far", "stays")
    with socket.create_server(("127.0.0.1", 0)) as mute:
        silent = test(port := mute.getsockname()[1])

    assert (test(far.port).connected, far.show("far").totals.acknowledged) == (True, 0)
    assert "did not answer" in silent.error
    assert "Connection refused" in test(port).error
    assert "password" in test(far.port, password="wrong").error
    assert not test(far.http_port).connected
    assert broker.items("bridges") == []


def test_a_password_is_never_shown_again_nor_sent_elsewhere(broker, far):
    words = [
        f"{name}={value}" for name, value in (attributes(far.port) | {"password": "-"}).items()
    ]
    created = broker.cli("bridge", "create", "b", *words, stdin=PASSWORD + "\r\n")
    reaches(broker, "running")
    shown = [
        created,
        broker.cli("bridge", "list"),
        broker.log(),
        json.dumps([show(broker), broker.items("audit")]),
    ]

    assert not any(PASSWORD in text for text in shown)
    for method, path in [("PATCH", "bridges/b"), ("POST", "bridges/b/test")]:
        assert (
            "give password again"
            in broker.try_call(method, path, {"url": "amqp://127.0.0.1:1"}).detail
        )
    assert broker.call("PUT", "bridges/b", show(broker)).has_password
    assert "Penstock" in broker.cli("bridge", "test", "b")
    broker.cli("bridge", "test", "b", "password=wrong", status=1)


@pytest.mark.parametrize("direction", ["pull", "push"])
def test_the_totals_outlast_a_crash_and_a_restart_but_not_the_bridge(broker, far, direction):
    (source, origin), (target, queue) = ends(broker, far, direction)
    target.create(queue, max_message_bytes=5)
    source.send(origin, "a", "much too long", "b")
    link(broker, far.port, "amqp", direction)
    await_depth(source, origin, 0)
    broker.call("POST", "bridges/b/pause")

    for disrupt in [broker.crash, broker.restart]:
        disrupt()
        assert (show(broker).totals.carried, show(broker).totals.dead_lettered) == (2, 1)
    broker.call("DELETE", "bridges/b")
    link(broker, far.port, "amqp", direction)
    broker.restart()
    assert show(broker).totals.carried == 0


@both
def test_a_full_target_shows_in_the_state_and_in_the_diagnosis(broker, far, scheme):
    far.create("far", max_messages=1)
    broker.send("near", *"abcd")
    link(broker, far.port, scheme, "push", window=2)

    assert "full or paused" in reaches(broker, "waiting").last_error
    found = broker.diagnosis("near", "bridge_target_full")
    assert (found.bridge, found.messages, "connection" in found) == ("b", 3, False)

    far.configure("far", max_messages=None)
    await_depth(broker, "near", 0)
    assert (show(broker).state, far.bodies("far")) == ("running", [*"abcd"])


def test_an_idle_bridge_has_no_lag_and_no_backlog(broker, far):
    far.import_lines("far", b'{"body": "old", "sent_at": "2020-01-01"}')
    broker.send("out", "not for the bridge")
    link(broker, far.port, name="pull")
    link(broker, far.port, "amqp", "push", "other", name="push", local="out", selector="go = 1")
    await_depth(broker, "near", 1)

    until(lambda: show(broker, "pull").lag_ms == 0)
    until(lambda: (show(broker, "push").lag_ms, show(broker, "push").waiting) == (0, 0))
    broker.call("POST", "bridges/pull/pause")
    until(lambda: show(broker, "pull").lag_ms is None)


def test_what_is_pulled_into_a_topic_without_a_subscription_is_counted(broker, far):
    far.send("far", "lost")
    link(broker, far.port, local_type="topic")
    await_depth(far, "far", 0)
    broker.create(subscription("near", "all"))
    far.send("far", "kept")
    await_depth(far, "far", 0)

    assert (show(broker).totals.carried, show(broker).totals.unrouted) == (2, 1)


@both
def test_deleting_names_the_subscription_that_stays_on_the_other_broker(broker, far, scheme):
    link(broker, far.port, scheme, remote_type="topic")
    shown = reaches(broker, "running").remote_subscription

    left = broker.call("DELETE", "bridges/b").remote_subscription

    assert left == shown
    (there,) = far.items("topics/far/subscriptions")
    assert there.id == f"{left.client_id}:{left.name}"
    link(broker, far.port, scheme, remote_type="topic")
    assert "stays on the other broker" in broker.cli("bridge", "delete", "b", "--yes")


def test_a_forced_deletion_discards_no_more_than_it_expects(broker):
    link(broker, 1, "amqp", "push", local_type="topic")
    broker.send(topic("near"), "a", "b")

    assert broker.try_call("DELETE", "bridges/b", force="true", expect_messages=1).code == "changed"
    broker.cli("bridge", "delete", "b", "--force", "--expect-messages", "2", "--yes")
    assert broker.items("bridges") == []


@both
def test_a_password_keeps_the_spaces_at_its_ends(broker, far, scheme):
    far.call("PUT", "users/courier", {"role": "app", "password": " two spaces "})
    link(broker, far.port, scheme, user="courier", password=" two spaces ")
    broker.call("PATCH", "bridges/b", {"window": 7})
    broker.restart()

    reaches(broker, "running")


def test_a_bridge_that_stays_down_is_warned_of(start_broker, far):
    broker = start_broker("attention.after_ms=1")
    link(broker, far.port, password="wrong")

    assert until(lambda: broker.call("GET", "broker").warnings)[0].code == "bridge_down"
    assert b"\npenstock_failing_bridges 1\n" in broker.request("GET", "/metrics").raw


@pytest.mark.parametrize(
    ("wrong", "remedy"),
    [
        ({"url": None}, "give all three"),
        ({"url": "tcp://a:1"}, "amqp://HOST"),
        ({"url": "amqp://admin:secret@a"}, "as user and password"),
        ({"local": "a.>"}, "name one destination"),
        ({"password": "a\nlogin:b"}, "line break"),
        ({"direction": "push", "selector": "a ="}, "selector"),
    ],
)
def test_wrong_attributes_are_refused_with_a_remedy(broker, wrong, remedy):
    detail = broker.try_call("PUT", "bridges/b", attributes(1) | wrong).detail

    assert remedy in detail and "secret" not in detail


@pytest.mark.parametrize("direction", ["pull", "push"])
def test_stomp_carries_the_producers_id_and_a_property_named_like_a_header(broker, far, direction):
    (source, origin), (target, queue) = ends(broker, far, direction)
    source.send(origin, "a", message_id="ID:7", properties={"type": "rush"})

    link(broker, far.port, "stomp", direction)

    await_depth(target, queue, 1)
    (message,) = target.messages(queue)
    assert (message.message_id, message.properties["penstock.property.type"]) == ("ID:7", "rush")
