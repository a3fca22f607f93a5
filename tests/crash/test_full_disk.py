"""A real file system of 64 MiB, in a mount namespace of the broker's own."""

import contextlib
import pathlib

import pytest

from support.broker import Broker
from support.waiting import until

pytestmark = pytest.mark.slow
BODY = "x" * 20_000


class CrampedBroker(Broker):
    def words(self):
        self.data.mkdir()
        script = 'mount -t tmpfs -o size=64m tmpfs "$0" && exec "$@"'
        return [
            "unshare",
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            script,
            self.data,
            *super().words(),
        ]

    def fill_the_rest(self):
        """Fills the remaining space, as another program would."""
        path = pathlib.Path(f"/proc/{self.process.pid}/root{self.data}/other")
        with contextlib.suppress(OSError), open(path, "ab", buffering=0) as other:
            while other.write(bytes(65536)):
                continue
        return path


@pytest.fixture
def broker(tmp_path):
    with CrampedBroker(tmp_path, "limits.disk_free_bytes=12MiB") as broker:
        yield broker


def send_until_refused(broker, queue):
    count = 0
    while (
        answer := broker.request("POST", f"queues/{queue}/messages", [{"body": BODY}] * 5)
    ).status == 201:
        count += 5
    assert (answer.status, answer.json.code) == (507, "disk_full")
    return count


def test_producers_stop_short_of_a_full_disk_and_go_on_after_a_purge(broker):
    count = send_until_refused(broker, "orders")
    producer = broker.connect()
    receipt = producer.post("later", BODY * 100)

    assert count > 500 and broker.purge("orders").done == count
    producer.await_receipt(receipt)
    until(lambda: not broker.call("GET", "broker").disk.full)


def test_all_but_producers_go_on_when_another_program_fills_the_disk(broker):
    for _ in range(40):
        broker.send("orders", *[BODY] * 10)
    other = broker.fill_the_rest()

    accepted = send_until_refused(broker, "late")
    consumer = broker.consumer("orders", prefetch=10)
    for _ in range(300):
        consumer.ack(consumer.receive())
    consumer.disconnect()

    assert broker.purge("orders").done == 100
    assert broker.call("POST", "session").token and broker.request("GET", "/").status == 200
    assert broker.show("late").depth == accepted
    other.unlink()
    until(lambda: broker.request("POST", "queues/late/messages", {"body": BODY}).status == 201)
