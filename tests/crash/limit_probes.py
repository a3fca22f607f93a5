"""A function for each limit in core/base/limits.h, which returns whether `n` was accepted."""

import base64
import json
import socket
import ssl
import struct
import threading

from proton import Message

from support import amqp
from support import mqtt_client as mqtt
from support import openwire as ow
from support.events import Events
from support.identity_provider import IdentityProvider
from support.rest import PASSWORD, grant, subscription, topic
from support.waiting import until


def takes(broker, method, path, body=None, **query):
    """Whether the request succeeds. A far too long body is refused before it is all sent."""
    try:
        answer = broker.request(method, path, body, **query)
    except ConnectionError:
        return False
    assert answer.status < 500, answer.raw
    return answer.status < 300


def takes_filter(broker, **parts):
    broker.create("q")
    return takes(broker, "POST", "queues/q/purge", {"filter": parts})


def takes_all(broker, method, requests):
    return all(takes(broker, method, path, body) for path, body in requests)


def pour(client, data):
    """Writes from another thread, since the broker's answers must be read meanwhile."""

    def run():
        try:
            client.socket.sendall(data)
        except OSError:
            return

    threading.Thread(target=run, daemon=True).start()


def stomp_takes(broker, frames):
    client = broker.connect()
    pour(
        client,
        b"".join(client.encode(*frame) for frame in [*frames, ("DISCONNECT", {"receipt": 1})]),
    )
    return client.read().command == "RECEIPT"


def answers_all(client, commands):
    pour(client, b"".join(commands))
    kinds = (ow.RESPONSE, ow.INTEGER_RESPONSE, ow.EXCEPTION, ow.CONNECTION_ERROR)
    return all(client.read_until(*kinds)[0] in kinds[:2] for _ in commands)


def openwire_takes(broker, commands):
    return answers_all(broker.open_wire().open(), commands)


def name_bytes(broker, n):
    return takes(broker, "PUT", "queues/" + "q" * n)


def list_destinations(broker, n):
    return stomp_takes(
        broker, [("SEND", {"destination": "/queue/" + ",".join(map(str, range(n)))})]
    )


def properties(broker, n):
    return takes(
        broker,
        "POST",
        "queues/q/messages",
        {"body": "", "properties": {f"p{i}": i for i in range(n)}},
    )


def head_bytes(broker, n):
    frame = "SEND\ndestination:/queue/q\np:\n\n"
    return stomp_takes(broker, [("SEND", {"destination": "/queue/q", "p": "x" * (n - len(frame))})])


def history_hops(broker, n):
    broker.send("0", "m")
    broker.create("1")
    for hop in range(n):
        broker.move(str(hop % 2), str(1 - hop % 2), auto_pause=True)
    return len(broker.messages(str(n % 2))[0].history) == n


def selector_bytes(broker, n):
    return takes_filter(broker, selector="a = '" + "x" * (n - 6) + "'")


def selector_nesting(broker, n):
    return takes_filter(broker, selector="(" * n + "a" + ")" * n)


def like_pattern_bytes(broker, n):
    broker.send("q", "m", properties={"a": "a" * 60_000})
    return takes_filter(broker, selector="a LIKE '%" + "a" * (n - 2) + "b'")


def login_frame_bytes(broker, n):
    client = broker.open_socket()
    client.socket.sendall(
        f"CONNECT\nlogin:admin\npasscode:{PASSWORD}\np:".ljust(n - 2, "x").encode() + b"\n\n\0"
    )
    return client.read().command == "CONNECTED"


def handshake_bytes(broker, n):
    record = b"\x16\x03\x01\x10\x00"
    with socket.create_connection(("127.0.0.1", broker.tls_port)) as line:
        line.sendall((record + b"\x01\x02\x00\x00" + bytes(4092) + (record + bytes(4096)) * 9)[:n])
        broker.quiesce()
    return "it sent too much" not in until(lambda: "handshake" in broker.log() and broker.log())


def unauthenticated_peers(broker, n):
    crowd = [socket.create_connection(("127.0.0.1", broker.tls_port)) for _ in range(n - 1)]
    # Peers are accepted in order, so the last one's handshake shows that all have been.
    broker.open_socket(ssl.create_default_context(cafile=broker.data / "ca.pem"))
    broker.quiesce()
    try:
        return crowd[0].recv(1, socket.MSG_DONTWAIT) != b""
    except BlockingIOError:
        return True
    finally:
        for line in crowd:
            line.close()


def password_bytes(broker, n):
    return takes(broker, "PUT", "users/u", {"role": "app", "password": "x" * n})


def access_token_bytes(broker, n):
    with IdentityProvider() as provider:
        broker.call("PATCH", "settings", dict(it.split("=") for it in provider.settings()))
        room = n - len(provider.mint(exp=2**32, padding=""))
        token = provider.mint(exp=2**32, padding="x" * (room * 3 // 4))
        return broker.with_token(token).session_status() == 200


def prefetch(broker, n):
    broker.consumer("q", prefetch=n)
    return broker.items("connections")[0].consumers[0].prefetch == n


def connection_consumers(broker, n):
    return stomp_takes(
        broker, [("SUBSCRIBE", {"destination": "/queue/q", "id": i}) for i in range(n)]
    )


def connection_temporaries(broker, n):
    names = (ow.nested(102, ow.string(f"ID:c:{i}")) for i in range(n))
    return openwire_takes(
        broker, [ow.command(8, ow.NULL, name, b"\0", ow.int64(0), ow.NULL) for name in names]
    )


def connection_transactions(broker, n):
    return stomp_takes(broker, [("BEGIN", {"transaction": i}) for i in range(n)])


def transaction_steps(broker, n):
    broker.cli("config", "set", "limits.transaction_bytes=1GiB")
    client = broker.connect()
    client.begin("t")
    send = client.encode(
        "SEND", {"destination": "/queue/q", "transaction": "t", "persistent": "false"}
    )
    pour(client, send * n + client.encode("COMMIT", {"transaction": "t", "receipt": 1}))
    return client.read().command == "RECEIPT"


def connection_objects(broker, n):
    """An open connection has two objects already: a session and a producer."""
    return openwire_takes(broker, [ow.command(4, ow.session_id(i)) for i in range(2, n)])


def openwire_cache_bytes(broker, n):
    """Each session's id takes a slot of its own, and is as long as a string can be."""
    client = broker.open_wire()
    client.write(
        ow.offer(
            options=ow.int32(2)
            + ow.short_text("CacheEnabled")
            + b"\1\1"
            + ow.short_text("CacheSize")
            + b"\5"
            + ow.int32(1024)
        )
    )

    def cached(slot, value):
        return b"\1" + slot.to_bytes(2) + value

    login = ow.command(
        3,
        cached(0, ow.nested(120, ow.string("ID:c"))),
        ow.NULL,
        ow.string(PASSWORD),
        ow.string("admin"),
        ow.NULL * 7,
    )
    ids = [ow.nested(121, ow.string("x" * 60_000), ow.int64(i)) for i in range(n // 60_000)]
    return answers_all(
        client, [login, *(ow.command(4, cached(slot, id_)) for slot, id_ in enumerate(ids, 1))]
    )


def value_nesting(broker, n):
    body = (ow.int32(1) + ow.short_text("m") + b"\x0b") * (n - 1) + ow.int32(0)
    return openwire_takes(broker, [ow.message(ow.MAP, body)])


def branches(broker, n):
    def steps(xid):
        return [
            ow.command(7, ow.NULL, xid, b"\0"),
            ow.message(ow.BYTES, b"", transaction=xid),
            ow.command(7, ow.NULL, xid, b"\1"),
        ]

    return openwire_takes(broker, [step for i in range(n) for step in steps(ow.xid_of(str(i)))])


def idle_groups(broker, n):
    """A group that the broker has forgotten goes to any consumer that has room."""
    first = broker.consumer("q", ack="auto")
    sends = [
        ("SEND", {"destination": "/queue/q", "JMSXGroupID": i, "persistent": "false"})
        for i in range(n)
    ]
    pour(first, b"".join(first.encode(*frame) for frame in sends))
    first.take(n)
    second = broker.consumer("q", ack="auto")
    first.confirm("SEND", {"destination": "/queue/q", "JMSXGroupID": n - 1})
    broker.send("q", "m", properties={"JMSXGroupID": "0"})
    return not second.drain()


def ordered_taken(broker, n):
    broker.create("orders", ordered=True)
    broker.send("orders", *["m"] * n)
    client = broker.open_wire().open()
    client.ask(ow.open_consumer("orders").replace(ow.int32(10), ow.int32(0)))
    for _ in range(n):
        client.write(
            ow.command(20, ow.consumer_id(1, 1), ow.NULL, ow.int64(-1), ow.NULL * 2, answered=False)
        )
        client.read_until(ow.DISPATCH)
    return broker.show("orders").counts.in_flight == n


def forwards(broker, n):
    return takes(broker, "PUT", "topics/t", {"forward_to": [f"q{i}" for i in range(n)]})


def schedule_repeats(broker, n):
    properties = {"AMQ_SCHEDULED_PERIOD": 3_600_000, "AMQ_SCHEDULED_REPEAT": n}
    return takes(broker, "POST", "queues/q/messages", {"body": "m", "properties": properties})


def remembered_selectors(broker, n):
    """Past the limit, the queue takes every copy."""
    queue = "Consumer.A.VirtualTopic.X"
    broker.create(queue, selector_aware=True)
    client = broker.connect()
    for number in range(n):
        client.subscribe(queue, id=number, selector=f"n = '{number}'")
    broker.send({"type": "topic", "name": "VirtualTopic.X"}, "unselected")
    return broker.bodies(queue) == []


def policies(broker, n):
    return takes_all(broker, "PUT", ((f"policies/p{i}", None) for i in range(n)))


def lease_messages(broker, n):
    broker.send("q", *["m"] * n)
    return takes(broker, "POST", "queues/q/receive", {"limit": n})


def users(broker, n):
    return takes_all(
        broker, "PUT", ((f"users/u{i}", {"role": "app", "password": None}) for i in range(1, n))
    )


def user_tokens(broker, n):
    return takes_all(broker, "POST", [("tokens", {"name": "t"})] * n)


def groups(broker, n):
    declared = [{"name": f"g{i}", "role": "app"} for i in range(n)]
    return takes(broker, "POST", "definitions", {"groups": declared})


def grants(broker, n):
    return takes(
        broker,
        "PUT",
        "users/u",
        {"role": "app", "password": None, "grants": [grant(f"q{i}") for i in range(n)]},
    )


def factories(broker, n):
    return takes(
        broker, "POST", "definitions", {"factories": [{"name": f"f{i}"} for i in range(n)]}
    )


def bridges(broker, n):
    bridge = {
        "url": f"amqp://127.0.0.1:{broker.port}",
        "direction": "pull",
        "remote": "r",
        "local": "q",
    }
    return takes_all(broker, "PUT", ((f"bridges/b{i}", bridge) for i in range(n)))


def alerts(broker, n):
    alert = {"url": "http://127.0.0.1:1/", "pattern": "none"}
    return takes_all(broker, "PUT", ((f"alerts/a{i}", alert) for i in range(n)))


def amqp_takes(broker, frames):
    raw = broker.raw_amqp()
    pour(raw, amqp.opening() + b"".join(frames) + amqp.frame(amqp.CLOSE))
    return not any(raw.read_until(amqp.CLOSE)[1])


def amqp_frame_bytes(broker, n):
    def transfer(size):
        return amqp.transfer(0, 0, Message(bytes(size)).encode(), settled=True)

    return amqp_takes(broker, [amqp.attach(0), transfer(n + 1000 - len(transfer(1000)))])


def amqp_sessions(broker, n):
    return amqp_takes(broker, map(amqp.begin, range(1, n)))


def amqp_body_values(broker, n):
    """Sends a list of nulls. The list and its section each count as a value too."""
    nulls = struct.pack(">BII", 0xD0, 4 + n - 2, n - 2) + b"\x40" * (n - 2)
    broker.amqp().send("q", b"\0\x53\x77" + nulls)
    return broker.items("queues/q/messages")[0].body_type == "stream"


def mqtt_client_id_bytes(broker, n):
    return broker.open_mqtt().try_connect("c" * n, "admin", PASSWORD, clean=False).reason == 0


def mqtt_filters(broker, n):
    client = broker.mqtt()
    filters = [f"f/{i}" for i in range(n)]
    answers = [client.try_subscribe(*filters[i : i + 1000]) for i in range(0, n, 1000)]
    return all(max(answer.payload) < 0x80 for answer in answers)


def mqtt_topic_aliases(broker, n):
    client = broker.mqtt()
    client.write(client.publish_packet("t", qos=1, packet_id=1, topic_alias=n))
    return client.read().kind == mqtt.PUBACK


def mqtt_receive_maximum(broker, n):
    """A publish with QoS 2 counts until it is released."""
    client = broker.mqtt()
    client.write(*(client.publish_packet("t", qos=2, packet_id=i + 1) for i in range(n)))
    return all(client.read().kind == mqtt.PUBREC for _ in range(n))


def unstored_topics(broker, n):
    client = broker.mqtt()
    client.write(*(client.publish_packet(f"t/{i}") for i in range(n - 1)))
    client.publish("t/last", "")
    return broker.exists(topic("t.0"))


def definitions_bytes(broker, n):
    return takes(broker, "POST", "definitions", b"{}".ljust(n))


def converts(broker, xml):
    files = {"configuration": base64.b64encode(xml).decode()}
    return takes(broker, "POST", "definitions/convert", files)


def converted_bytes(broker, n):
    return converts(broker, b"<broker/>".ljust(n))


def xml_nesting(broker, n):
    return converts(broker, b"<broker>" * n + b"</broker>" * n)


def xml_elements(broker, n):
    return converts(broker, b"<broker>" + b"<a/>" * (n - 1) + b"</broker>")


def json_bytes(broker, n):
    return takes(broker, "PUT", "queues/q", b"{}".ljust(n))


def json_send_bytes(broker, n):
    return takes(
        broker, "POST", "queues/q/messages", json.dumps({"body": "x" * (n // 2)}).ljust(n).encode()
    )


def json_nesting(broker, n):
    return "nest" not in broker.try_call("POST", "queues/q/messages", b"[" * n + b"]" * n).detail


def json_values(broker, n):
    return (
        "values"
        not in broker.try_call("POST", "definitions", b'{"x":[' + b"1," * (n - 3) + b"1]}").detail
    )


def send_batch(broker, n):
    return takes(broker, "POST", "queues/q/messages", [{"body": "m"}] * n)


def page_items(broker, n):
    return takes(broker, "GET", "destinations", limit=n)


def jolokia_requests(broker, n):
    return takes(broker, "POST", "/api/jolokia", [{"type": "version"}] * n)


def mbean_name_bytes(broker, n):
    request = {"type": "search", "mbean": "a:b=".ljust(n, "*")}
    return broker.call("POST", "/api/jolokia", request).status == 200


def list_body_bytes(broker, n):
    broker.send("q", "x" * n)
    return len(broker.bodies("q")[0]) == n


def filter_ids(broker, n):
    return takes_filter(broker, ids=[str(i + 1) for i in range(n)])


def filter_text_bytes(broker, n):
    broker.send("q", "a" * 1_000_000)
    return takes_filter(broker, text="a" * (n - 1) + "b")


def reason_bytes(broker, n):
    return takes(broker, "PUT", "queues/q", reason="x" * n)


def import_line_bytes(broker, n):
    return takes(broker, "POST", "queues/q/import", b'{"body": "m"}'.ljust(n))


def import_faults(broker, n):
    return len(broker.import_lines("q", b"bad\n" * n, skip_bad="true").bad_lines) == n


def repeated_answer_bytes(broker, n):
    broker.send("q", "x" * n)
    first, again = (
        broker.request("POST", "queues/q/receive", {}, {"Idempotency-Key": "k"}) for _ in range(2)
    )
    assert first.status == 200
    return again.raw == first.raw


def dead_letter_groups(broker, n):
    lines = (
        {
            "body": "",
            "kind": "undeliverable",
            "origin": {"type": "queue", "name": "q"},
            "cause": str(i),
        }
        for i in range(n)
    )
    broker.import_lines("DLQ", "\n".join(map(json.dumps, lines)).encode())
    return len(broker.items("dead-letters")) == n


def event_streams(broker, n):
    streams = [broker.open_http() for _ in range(n)]
    for stream in streams:
        stream.request("GET", "/api/v1/events", headers={"Authorization": broker.authorization})
    answers = [stream.getresponse() for stream in streams]
    return all(answer.status == 200 for answer in answers)


def event_destinations(broker, n):
    """One send reaches all the destinations, so that they change in the same event."""
    for i in range(n - 1):
        broker.create(f"Consumer.{i}.VirtualTopic.t")
    events = Events(broker, broker.authorization)
    events.next("broker")
    broker.send({"type": "topic", "name": "VirtualTopic.t"}, "m")
    changes = (data for name, data in events if name == "destinations")
    return not next(each for each in changes if any(item["depth"] for item in each["items"]))[
        "more"
    ]


def wait_seconds(broker, n):
    broker.create("q")
    return takes(broker, "POST", "queues/q/purge", wait=n)


def kept_marks(broker, n):
    broker.send("q", *["odd", "even"] * 100)
    marks = []
    for _ in range(n):
        broker.send("q", "odd")
        marks.append(broker.purge("q", dry_run=True, filter={"text": "odd"}).mark)
    return takes(broker, "POST", "queues/q/purge", {"mark": marks[0]})


def named_subscriptions(broker, n):
    for i in range(n):
        broker.create(subscription("t", str(i)))
    return len(broker.call("DELETE", "topics/t", force=True, dry_run=True).subscription_ids) == n


def trace_messages(broker, n):
    for first in range(0, n, 500):
        broker.send("q", *[""] * min(500, n - first), correlation_id="c")
    return not broker.call("GET", "trace", id="c").truncated


def trace_events(broker, n):
    broker.send("q", *[""] * 500, correlation_id="c")
    for count, _ in enumerate(range(500, n, 500)):
        broker.reprioritize("q", count % 2, filter={"limit": min(500, n - 500 * (count + 1))})
    return not broker.call("GET", "trace", id="c").truncated


def trash_items(broker, n):
    """Deleting a topic leaves an item for each of its subscriptions."""
    for first in range(0, n, 1000):
        name = f"t{first}"
        ids = [{"topic": name, "id": f"s{i}"} for i in range(min(1000, n - first))]
        broker.call("POST", "definitions", {"subscriptions": ids})
        broker.send(topic(name), "")
        broker.delete(topic(name), force=True)
    return len(broker.items("trash")) == n


def ended_jobs(broker, n):
    broker.create("q")
    for _ in range(n):
        broker.purge("q")
    return len(broker.items("jobs")) == n
