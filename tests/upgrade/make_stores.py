"""Has a build of Penstock fill stores with every kind of record, and packs each into a file.

Run it in the folder tests, once for each release whose stores later builds must open:

    PENSTOCK_BINARY=PROGRAM python3 -m upgrade.make_stores upgrade/RELEASE
"""

import pathlib
import sys
import tarfile
import tempfile

from proton import Message, symbol, ulong

from support import openwire
from support.broker import Broker
from support.postgres import shared_server
from support.released import SCHEMA
from support.rest import PASSWORD, grant, subscription, topic
from support.store import connect, killed_before_apply
from support.waiting import until

KINDS = ["sqlite", "sqlite-killed", "postgresql", "cluster"]
YEAR_MS = 365 * 86_400_000
CENTURY_MS = 100 * YEAR_MS
FAR_PASSWORD = "the far broker's password"
KEY = {"Idempotency-Key": "key-1"}
FAILOVER_LOGIN = openwire.command(
    3,
    openwire.nested(120, openwire.string("ID:c")),
    openwire.NULL + openwire.string(PASSWORD) + openwire.string("admin"),
    b"\0\0\0\0\1\0\0",  # of these flags, only faultTolerant is set
)
OPEN_PRODUCER = [
    openwire.command(4, openwire.session_id(1)),
    openwire.command(6, openwire.producer_id(1, 1), openwire.NULL * 3, openwire.int32(0)),
]


def far_broker(home, kind):
    """Returns the remote broker of the stored bridge. Each kind of store has its own address."""
    address = f"127.0.88.{KINDS.index(kind) + 1}:19616"
    far = Broker(home, f"listen.messaging=127.0.0.1:0,{address}")
    far.bridge_url = f"amqp://{address}"
    return far


def stock_far_broker(far, *bodies):
    far.call("PUT", "users/courier", {"role": "app", "password": FAR_PASSWORD})
    client = far.amqp()
    link = client.sender("far")
    # A bridge knows a Penstock's message by its entry's id, so that must be the same in any build.
    while int(far.send("padding", "")[0]) < 100:
        continue
    client.send(link, *(Message(body, id=f"ID:{body}", durable=True) for body in bodies))


def send_keyed(broker):
    """Sends the same three messages on each call: with a key twice, and on `failover:` once."""
    ids = broker.call("POST", "queues/keyed/messages", {"body": "rest"}, headers=KEY).ids
    broker.connect().send("keyed", "stomp", headers=KEY)
    client = broker.open_wire()
    client.write(openwire.offer())
    text = openwire.message(openwire.BYTES, b"failover", destination=openwire.queue("keyed"))
    for step in [FAILOVER_LOGIN, *OPEN_PRODUCER, text]:
        assert client.ask(step) is None
    client.vanish()
    until(lambda: not any(each.protocol == "openwire" for each in broker.items("connections")))
    return ids


def add_definitions(broker):
    broker.add_user("ann", "operator")
    shop = broker.add_user("shop", "app", grant("orders.>", "send", "consume"))
    fields = {"name": "feed", "grants": [grant("orders.a", "send")], "ttl_ms": 9 * YEAR_MS}
    (broker.data / "token").write_text(shop.call("POST", "tokens", fields).token)
    broker.call("PUT", "policies/orders.%3E", {"max_messages": 5}, reason="Orders are few")
    broker.call("PUT", "factories/shop", {"prefetch": 5, "xa": True, "client_id": "till"})
    broker.create("orders.a", limit_behavior="reject_newest", dead_letter_queue="orders.dead")
    broker.create(topic("prices"), forward_to=[{"queue": "high", "selector": "price > 1"}])
    broker.call("PUT", "topics/prices/subscriptions/all")
    broker.call("PUT", "topics/prices/subscriptions/app:low", {"selector": "price <= 1"})
    for price in (1, 2):
        broker.send(topic("prices"), f"price {price}", properties={"price": price})
    broker.pause(subscription("prices", "all"), reason="Stocktaking")


def add_messages(broker):
    properties = {"text": "東京", "flag": True, "int": 7, "long": 8, "real": 1.5, "byte": -1}
    rich = {"priority": 7, "correlation_id": "c-1", "type": "order", "properties": properties}
    broker.send("rich", "注文 𠮷", property_types={"long": "long", "byte": "byte"}, **rich)
    broker.connect().send("rich", b"\0\xff", headers={"reply-to": "/queue/answers"})
    broker.connect().send("rich", "not persistent", headers={"persistent": "false"})
    amqp = Message({"sum": 3}, id=ulong(9), durable=True, subject="s", content_encoding="gzip")
    amqp.reply_to_group_id, amqp.properties = "group", {"n": 1}
    amqp.annotations = {symbol("x-opt-mine"): "kept"}
    broker.amqp().send("amqp", amqp)
    broker.edit("edited", broker.send("edited", "first draft")[0], body="second draft")
    broker.dead_letter("failing", "poison", cause="It was bad.")
    broker.create("ordered", ordered=True)
    broker.send("ordered", "failed once")
    broker.end_lease("ordered", broker.receive("ordered"), outcome="nack")
    broker.send("ordered", "urgent", priority=9)


def add_bridge(broker, far):
    stock_far_broker(far, "pulled")
    login = {"url": far.bridge_url, "user": "courier", "password": FAR_PASSWORD}
    broker.call("PUT", "bridges/inbound", {**login, "remote": "far", "local": "near", "window": 7})
    until(lambda: far.show("far").depth == 0)
    broker.call("POST", "bridges/inbound/pause")


def add_work_in_progress(broker):
    send_keyed(broker)
    broker.open_wire().open().prepare_send("undecided")
    broker.create("states", redelivery_delay_ms=YEAR_MS, redelivery_max_delay_ms=YEAR_MS)
    broker.send("states", "in_flight", "held", "retrying")
    consumer = broker.consumer("states")
    _, held, retrying = consumer.take(3)
    consumer.begin("open")
    consumer.ack(held, transaction="open")
    consumer.nack(retrying)
    broker.pause("states", scope="consumers", reason="Under repair")
    broker.send("states", "ready")
    broker.send("states", "scheduled", delay_ms=CENTURY_MS)
    broker.send("source", "m1", "m2", "m3")
    broker.create("target")
    broker.move("source", "target", auto_pause=True, filter={"limit": 1})
    broker.start_slow_move("source", "target", auto_pause=True)


def dump_schema(schema):
    words = [f"--schema={schema}", "--no-owner", "--inserts", shared_server().url()]
    lines = shared_server().run("pg_dump", *words).splitlines(keepends=True)
    return "".join(line for line in lines if not line.startswith(("\\", "--")))


def settings_of(kind, url):
    if kind.startswith("sqlite"):
        return []
    return [f"store.url={url}", *(["cluster.listen=127.0.0.1:0"] if kind == "cluster" else [])]


def pack(folder, archive):
    with tarfile.open(archive, "w:xz") as packed:
        for path in sorted(folder.iterdir()):
            if path.is_file() and path.name != "penstock.reserve":
                packed.add(path, path.name)


def make_store(kind, home, archive):
    settings = settings_of(kind, shared_server().url(SCHEMA))
    stored_by_a_cluster = ["attention.after_ms=12345", f"audit.max_age_ms={CENTURY_MS}"]
    with Broker(home, *settings, *stored_by_a_cluster, "node.name=old") as broker:
        add_definitions(broker)
        add_messages(broker)
        with far_broker(home / "far", kind) as far:
            add_bridge(broker, far)
        if kind == "sqlite-killed":
            # SQLite removes its log when the last connection closes, so one stays open.
            with connect(broker) as last:
                last.execute("SELECT count FROM commits").fetchall()
                with killed_before_apply(broker):
                    add_work_in_progress(broker)
                return pack(broker.data, archive)
        add_work_in_progress(broker)
    if settings:
        (broker.data / "dump.sql").write_text(dump_schema(SCHEMA))
        shared_server().sql(f"DROP SCHEMA {SCHEMA} CASCADE")
    return pack(broker.data, archive)


if __name__ == "__main__":
    folder = pathlib.Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    for kind in KINDS:
        with tempfile.TemporaryDirectory() as home:
            make_store(kind, pathlib.Path(home), folder / f"{kind}.tar.xz")
