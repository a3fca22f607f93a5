"""Loads whose cost could grow faster than their work. Each takes a trial and a size."""

import concurrent.futures
import socket
import time

from bench.loads import traffic
from bench.loads.trial import read_bytes
from bench.measuring import bench
from support import openwire
from support.openwire import NULL, nested, string
from support.postgres import open_transaction
from support.rest import PASSWORD, topic

CONSUMERS_ON_A_CONNECTION = 500
LIBRARY_SESSION = -1  # in which the Java client opens its consumer of advisories
DEFAULT_PASSWORD_HASH = "auth.password_iterations=600000"


def subscribe_on_many(brokers, destinations):
    """Returns the clients, which are spread over the brokers."""
    clients = []
    for first in range(0, len(destinations), CONSUMERS_ON_A_CONNECTION):
        clients.append(brokers[len(clients) % len(brokers)].connect())
        traffic.subscribe_all(clients[-1], destinations[first : first + CONSUMERS_ON_A_CONNECTION])
    return clients


def patterns(count):
    return [f"/topic/user.{number}.>" for number in range(count)]


def wildcards(trial, count):
    """Each pattern's topic gets a message, and a new pattern arrives after every hundred."""
    broker = trial.broker()
    subscribe_on_many([broker], patterns(count))
    publisher, newcomer = broker.connect(), broker.connect()
    with trial.measuring(count):
        for first in range(0, count, 100):
            names = (f"/topic/user.{n}.inbox" for n in range(first, min(first + 100, count)))
            frames = (traffic.send_frame(publisher, name, persistent="false") for name in names)
            traffic.write_all(publisher, frames)
            newcomer.subscribe(f"/topic/user.new{first}.>")


def expect_no_lost_lease(trial, cluster):
    lost = [node.name for node in cluster.nodes if "was ended while" in node.log()]
    trial.expect(not lost, f"these nodes lost their lease: {', '.join(lost)}")


def cluster_wildcards(trial, count):
    """The node that owns many patterns is restarted cleanly."""
    cluster = trial.cluster()
    for client in subscribe_on_many(cluster.nodes, patterns(count)):
        client.disconnect()
    with trial.measuring(count):
        trial.restart(cluster.owner(topic("user.0.>")))
        cluster.await_balance()
    expect_no_lost_lease(trial, cluster)


def read_ahead(trial, queues):
    """After a restart, each of many queues has a backlog and one slow consumer."""
    broker, names = trial.broker(), [f"backlog.{number}" for number in range(queues)]
    prefetch, rounds = trial.scaled(1000), trial.scaled(200)
    producer = broker.connect()
    for name in names:
        traffic.fill(producer, name, prefetch + trial.scaled(500), 1024)
    trial.restart(broker)
    consumers = [broker.consumer(name, prefetch=prefetch) for name in names]
    held = [consumer.take(prefetch) for consumer in consumers]
    with trial.measuring(queues * rounds):
        before = read_bytes(broker)
        for index in range(rounds):
            for consumer, messages in zip(consumers, held, strict=True):
                consumer.write("ACK", consumer.settlement(messages[index]))
            for consumer in consumers:
                consumer.receive()
    ratio = (read_bytes(broker) - before) / (queues * rounds * 1024)
    trial.figures.remark = f"read {ratio:.1f} times what it delivered"


def transactions_at_limit(trial, producers):
    """Producers send transactions of 100 to a queue that holds 1,000, which a consumer drains."""
    broker, seconds = trial.broker(), max(1, trial.scaled(10))
    broker.create("narrow", max_messages=1000)
    consumer = broker.consumer("narrow", ack="auto")

    def produce():
        """Returns the numbers of commits and of refusals."""
        client, commits, refusals = broker.connect(), 0, 0
        while time.monotonic() < deadline:
            try:
                client.begin("batch")
                for _ in range(10):
                    traffic.fill(client, "narrow", 10, transaction="batch")
                client.commit("batch")
                commits += 1
            except (AssertionError, EOFError, ConnectionError):
                client, refusals = broker.connect(), refusals + 1
        return commits, refusals

    def discard():
        consumer.socket.settimeout(None)
        while consumer.stream.read1():
            continue

    with trial.measuring(0), concurrent.futures.ThreadPoolExecutor(producers + 1) as pool:
        deadline = time.monotonic() + seconds
        pool.submit(discard)
        runs = [pool.submit(produce) for _ in range(producers)]
        concurrent.futures.wait(runs)
        consumer.socket.shutdown(socket.SHUT_RDWR)
    commits, refusals = map(sum, zip(*(run.result() for run in runs), strict=True))
    trial.figures.units = commits * 100
    trial.figures.remark = f"{commits * 100 / seconds:,.0f} messages a second"
    trial.expect(not refusals, f"{refusals:,} transactions were refused")


def topic_burst(trial, subscriptions):
    """A burst of 1,000 messages goes to offline durable subscriptions."""
    broker, count = trial.broker(), trial.scaled(1000)
    traffic.add_offline_subscriptions(broker, "/topic/news", subscriptions)
    with trial.measuring(count * subscriptions):
        traffic.fill(broker.connect(), "/topic/news", count)


def departed_burst(trial, subscriptions):
    """The same burst comes from a publisher that closes at once."""
    broker, count = trial.broker(), trial.scaled(1000)
    traffic.add_offline_subscriptions(broker, "/topic/news", subscriptions)
    publisher = broker.connect()
    with trial.measuring(count * subscriptions):
        publisher.socket.sendall(traffic.send_frame(publisher, "/topic/news", 1) * count)
        publisher.socket.shutdown(socket.SHUT_WR)
    lost = count - broker.show(topic("news")).totals.received
    trial.expect(not lost, f"{lost:,} were lost")


def cluster_fan_out(trial, subscriptions):
    """A transaction of 10,000 is forwarded to the owner of offline durable subscriptions."""
    cluster, count = trial.cluster(), trial.scaled(10_000)
    traffic.add_offline_subscriptions(cluster[0], "/topic/news", subscriptions)
    owner = cluster.owner(topic("news"))
    client = next(node for node in cluster.nodes if node is not owner).connect()
    client.socket.settimeout(300)
    with trial.measuring(count * subscriptions):
        trial.send_in_transaction(client, "/topic/news", count)
    expect_no_lost_lease(trial, cluster)


def ranked_consumers(trial, consumers):
    """Messages go to a queue with many idle consumers, and one of a higher priority."""
    broker, count = trial.broker(), trial.scaled(1000)
    subscribe_on_many([broker], ["/queue/work"] * consumers)
    assert broker.open_wire().open().ask(openwire.open_consumer("work", priority=1)) is None
    producer = broker.connect()
    with trial.measuring(count):
        for _ in range(count):
            producer.send("work", "x")


def reply_selectors(trial, depth):
    """Each request opens a consumer for its correlation id, on a queue of stale replies."""
    broker, count = trial.broker(), trial.scaled(200)
    server, client = broker.connect(), broker.connect()
    stale = ({"correlation-id": f"stale{number}"} for number in range(depth))
    traffic.write_all(server, (traffic.send_frame(server, "replies", 1024, h) for h in stale))

    def ask(number):
        client.subscribe("replies", ack="auto", selector=f"JMSCorrelationID = 'new{number}'")
        server.send("replies", "x", headers={"correlation-id": f"new{number}"})
        client.receive()
        client.confirm("UNSUBSCRIBE", {"id": "replies"})

    with trial.measuring_first("request, which indexes the queue,"):
        ask(count)
    with trial.measuring(count):
        for number in range(count):
            ask(number)


def scheduled_messages(trial, consumers):
    """Ten scheduled messages come due for each of a queue's consumers."""
    broker = trial.broker()
    clients = [broker.consumer("work", prefetch=10) for _ in range(consumers)]
    with trial.measuring(10 * consumers):
        traffic.fill(broker.connect(), "work", 10 * consumers, AMQ_SCHEDULED_DELAY=1500)
        for client in clients:
            client.take(10)


def group_retries(trial, depth):
    """The consumer of a group with a backlog fails messages, while nine others are idle."""
    broker, count = trial.broker(), 8
    broker.create("grouped", redelivery_delay_ms=100, max_redeliveries=None)
    traffic.fill(broker.connect(), "grouped", depth + count, JMSXGroupID="busy")
    # One connection has all the consumers, so that it does not matter which one has the group.
    client = broker.connect()
    for number in range(10):
        client.subscribe("grouped", prefetch=1, id=number)

    def fail(message):
        client.nack(message)
        time.sleep(0.12)
        return client.receive()

    message = client.receive()
    with trial.measuring_first("failures, which pass over the queue once,"):
        for _ in range(count):
            message = fail(message)
    with trial.measuring(count):
        for _ in range(count):
            message = fail(message)


def temporary_queues(trial, connections):
    """A client makes and deletes temporary queues, beside idle connections of the Java client."""
    broker, count = trial.broker(), trial.scaled(200)
    advisories = nested(101, string("ActiveMQ.Advisory.TempQueue,ActiveMQ.Advisory.TempTopic"))
    offer = openwire.offer(options=openwire.primitive_map({b"ProviderName": b"ActiveMQ"}))
    for _ in range(connections):
        idle = broker.open_wire()
        idle.write(offer)
        for step in [openwire.login(), openwire.open_consumer(advisories, LIBRARY_SESSION)]:
            assert idle.ask(step) is None
    client = broker.open_wire().open()
    with trial.measuring(count):
        for number in range(count):
            for operation in (b"\0", b"\1"):  # add, then remove
                fields = nested(120, string("ID:c")), nested(102, string(f"ID:c:{number}"))
                info = openwire.command(8, *fields, operation, openwire.int64(0), NULL)
                assert client.ask(info) is None


def login_storm(trial, users):
    """After a restart, fifty clients of each user log in at once."""
    broker = trial.broker(DEFAULT_PASSWORD_HASH)
    for number in range(users):
        broker.add_user(f"user{number}", "app")
    trial.restart(broker)
    with trial.measuring(50 * users):
        clients = [broker.open_socket() for _ in range(50 * users)]
        for number, client in enumerate(clients):
            client.write("CONNECT", {"login": f"user{number % users}", "passcode": PASSWORD})
        refused = sum(client.read().command != "CONNECTED" for client in clients)
    trial.expect(not refused, f"{refused:,} were refused")


def open_snapshot(trial, count):
    """Messages are sent and received one by one, while PostgreSQL keeps an old snapshot."""
    server = trial.postgres()
    broker = trial.broker(f"store.url={server.url()}")
    snapshot = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ; SELECT 1"
    with open_transaction(server, snapshot), trial.measuring(count):
        rate = bench(broker.port, "/queue/orders", count=count)["rate"]
    trial.figures.remark = f"{rate:,.0f} messages a second"


def big_transaction(trial, count):
    """One transaction sends many messages to a queue."""
    broker = trial.broker()
    with trial.measuring(count):
        trial.send_in_transaction(broker.connect(), "orders", count)
