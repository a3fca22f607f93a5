"""Mixed load, with connections and destinations coming and going."""

import concurrent.futures
import itertools
import os
import pathlib
import re
import time

import pytest

from support.broker import ROOT, WITH_TLS, Broker
from support.certificates import client_context
from support.effort import AT_LENGTH, effort
from support.rest import PASSWORD, subscription, topic
from support.waiting import until

pytestmark = pytest.mark.slow
MINUTES = float(os.environ.get("PENSTOCK_SOAK_MINUTES", "30"))
SETTINGS = [
    "memory.cache_bytes=64KiB",
    "destinations.idle_ms=1000",
    "audit.max_entries=100",
    "log.level=error",
    *WITH_TLS,
]


def talk(broker, number):
    client = broker.connect(tls=client_context(broker.data / "ca.pem") if number % 4 == 0 else None)
    for destination in [f"work.{number}", "/topic/news.>", "/temp-queue/replies"]:
        client.subscribe(destination, prefetch=50, selector="JMSPriority >= 0")
    client.begin("t")
    client.send(f"work.{number}", *["x" * (number % 50) ** 2 * 8] * 20, transaction="t")
    client.commit("t")
    client.ack(*client.take(20))
    client.vanish() if number % 2 else client.disconnect()
    broker.clients.remove(client)


def repair(broker, number):
    name, mine = f"stuck.{number}", subscription("prices", f"s{number}")
    broker.create(mine)
    broker.send(topic("prices"), *["y" * 3000] * 50)
    broker.dead_letter(name, "a", "b")
    broker.move(mine, name, auto_pause=True)
    broker.run_job("DLQ", "retry")
    assert len(broker.export(name).splitlines()) == 52
    broker.delete(mine)
    broker.delete(name, force="true")


def administer(broker, number):
    user = broker.add_user(f"user{number}", "viewer")
    assert user.request("GET", "/metrics").status == broker.request("GET", "backup").status == 200
    assert broker.try_connect_as(f"user{number}", PASSWORD)["code"] == "forbidden"
    broker.call("DELETE", f"users/user{number}")
    time.sleep(0.2)


def churn(broker, goes_on):
    def repeat(work):
        for number in itertools.takewhile(goes_on, itertools.count()):
            work(broker, number)
            time.sleep(0.005)

    with concurrent.futures.ThreadPoolExecutor() as pool:
        list(pool.map(repeat, [talk, repair, administer]))
    while broker.clients:
        broker.clients.pop().vanish()


def descriptors(broker):
    return len(os.listdir(f"/proc/{broker.process.pid}/fd"))


class WatchedBroker(Broker):
    def words(self):
        return [ROOT / "build/threads/penstock", *self.command()]


def test_churn_leaves_no_descriptor_or_destination_behind_and_has_no_race(tmp_path):
    with WatchedBroker(tmp_path, *SETTINGS) as broker:
        at_rest = descriptors(broker)

        churn(broker, lambda number: number < effort(12, 500))

        until(lambda: {each.name for each in broker.items("destinations")} <= {"DLQ", "prices"})
        until(lambda: descriptors(broker) <= at_rest)
    assert "ThreadSanitizer" not in broker.log()


def sizes(broker):
    status = pathlib.Path(f"/proc/{broker.process.pid}/status").read_text()
    files = sum(path.stat().st_size for path in broker.data.glob("penstock.db*"))
    return int(re.search(r"VmRSS:\s+(\d+)", status)[1]) * 1024, files, descriptors(broker)


if AT_LENGTH:

    def test_memory_files_and_descriptors_level_off(start_broker):
        broker, samples = start_broker(*SETTINGS), []
        for _ in range(10):
            end = time.monotonic() + MINUTES * 6
            churn(broker, lambda _, end=end: time.monotonic() < end)
            samples.append(sizes(broker))

        print("memory, files and descriptors:", *samples, sep="\n")
        for middle, last in zip(map(max, *samples[3:6]), samples[-1], strict=True):
            assert last <= middle * 1.1 + 4
