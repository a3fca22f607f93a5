"""Loads that press on the broker's memory, disk and descriptors. Each takes a trial and a size."""

import concurrent.futures
import time

from bench.loads import traffic
from bench.loads.trial import MIB
from bench.measuring import load
from support import openwire
from support.broker import Broker
from support.rest import topic

SMALL_MEMORY = "limits.memory_bytes=64MiB"


def waiting_producers(trial, producers):
    """Producers that wait for no confirm each offer 5 MiB to a full queue."""
    broker = trial.broker(SMALL_MEMORY)
    broker.create("full", max_messages=100)
    clients = [broker.connect() for _ in range(producers)]
    with trial.measuring(producers):
        traffic.offer(clients, traffic.send_frame(clients[0], "full", 1024) * 1024, times=5)


def abandoned_sends(trial, tries):
    """A client sends 10 MiB to a paused queue, gives up, and tries again on a new connection."""
    broker = trial.broker(SMALL_MEMORY)
    broker.create("paused")
    broker.pause("paused", scope="producers")
    with trial.measuring(tries):
        for _ in range(tries):
            client = broker.connect()
            frame = traffic.send_frame(client, "paused", 5 * MIB, receipt="sent")
            traffic.offer([client], frame, times=2, stall_seconds=0.05)
            client.vanish()
    broker.resume("paused")
    trial.await_quiet()
    trial.figures.remark = f"{broker.show('paused').depth:,} arrived after the resume"


def big_messages(trial, clients):
    """Clients send 60 MiB each at once, and as many consumers then read nothing."""
    broker = trial.broker("limits.memory_bytes=128MiB")
    producers = [broker.connect() for _ in range(clients)]
    frame = traffic.send_frame(producers[0], "big", trial.scaled(60 * MIB), receipt="sent")

    def send(producer):
        traffic.offer([producer], frame, stall_seconds=60)
        producer.await_receipt("sent")

    with trial.measuring(clients):
        with concurrent.futures.ThreadPoolExecutor(clients) as pool:
            list(pool.map(send, producers))
        for _ in range(clients):
            broker.connect().ask_to_subscribe("big", prefetch=1)


def big_waiting_sends(trial, clients):
    """Clients that wait for no confirm send 60 MiB each to a paused queue, and leave."""
    broker = trial.broker("limits.memory_bytes=128MiB")
    broker.create("paused")
    broker.pause("paused", scope="producers")
    with trial.measuring(clients):
        for _ in range(clients):
            client = broker.connect()
            frame = traffic.send_frame(client, "paused", trial.scaled(60 * MIB))
            traffic.offer([client], frame, stall_seconds=60)
            client.vanish()
        trial.await_quiet()
        broker.resume("paused")
    lost = clients - broker.show("paused").depth
    trial.expect(not lost, f"{lost:,} were lost")


def deep_backlog(trial, count):
    """Small messages fill a queue, and the broker is restarted."""
    broker = trial.broker()
    with trial.measuring(count):
        load(broker, "deep", count, window=5000, size=32)
    trial.restart(broker)
    trial.expect(broker.show("deep").depth == count, "messages are missing")


def topic_transaction(trial, subscriptions):
    """One transaction publishes 10,000 messages to offline durable subscriptions."""
    broker, count = trial.broker(SMALL_MEMORY), trial.scaled(10_000)
    traffic.add_offline_subscriptions(broker, "/topic/news", subscriptions)
    with trial.measuring(count * subscriptions):
        trial.send_in_transaction(broker.connect(), "/topic/news", count)


def publish_past_stuck_subscriber(trial, count, limit):
    broker = trial.broker(limit)
    broker.consumer("/topic/prices", prefetch=10)
    publisher = broker.connect()
    frame = traffic.send_frame(publisher, "/topic/prices", 1024, persistent="false")
    with trial.measuring(count):
        taken = traffic.offer([publisher], frame * 10, times=-(-count // 10)) * 10
    trial.figures.units = taken
    trial.figures.remark = f"{taken:,} taken"
    trial.expect(traffic.is_confirmed(broker, "orders"), "a send to another queue was held")


def stuck_subscriber_disk(trial, count):
    """A subscriber that is not durable stops acknowledging, and the disk limit is near."""
    publish_past_stuck_subscriber(trial, count, "limits.disk_bytes=200MiB")


def stuck_subscriber_memory(trial, count):
    """A subscriber that is not durable stops acknowledging, and the memory limit is near."""
    publish_past_stuck_subscriber(trial, count, "limits.memory_bytes=16MiB")


def expiring_backlog(trial, count):
    """Non-persistent messages expire behind ten subscribers that have stopped acknowledging."""
    broker = trial.broker()
    for _ in range(10):
        broker.consumer("/topic/prices", prefetch=10)
    publisher = broker.connect()
    with trial.measuring(count):
        for first in range(0, count, 1000):
            headers = {"persistent": "false", "expires": int(time.time() * 1000) + 1000}
            traffic.fill(publisher, "/topic/prices", min(1000, count - first), 1024, headers)
        time.sleep(2)
    dead = broker.show("DLQ").depth if broker.exists("DLQ") else 0
    trial.expect(not dead, f"{dead:,} became dead letters")


def evicting_topic(trial, count):
    """A topic removes its oldest messages, and one subscriber's prefetch covers its limit."""
    broker = trial.broker()
    broker.create(topic("prices"), max_messages=trial.scaled(1000), limit_behavior="remove_oldest")
    broker.consumer("/topic/prices", prefetch=32766)
    healthy, publisher = broker.consumer("/topic/prices", ack="auto"), broker.connect()
    with trial.measuring(count):
        for _ in range(count):
            publisher.send("/topic/prices", "x", persistent="false")
            healthy.receive()


class BrokerWithFewDescriptors(Broker):
    def words(self):
        return ["prlimit", "--nofile=256", *super().words()]


def few_descriptors(trial, clients):
    """Clients connect to a broker that may open 256 files, and the operator then asks for it."""
    broker = trial.broker(kind=BrokerWithFewDescriptors)
    with trial.measuring(clients):
        for _ in range(clients):
            broker.open_wire().write(openwire.offer() + openwire.login())
    trial.expect(broker.request("GET", "/healthz").status == 200, "/healthz failed")
    broker.cli("status")
