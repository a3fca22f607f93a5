"""MQTT clients keep their sessions while the broker is killed, restarted and cut off."""

import contextlib
import random
import time

import pytest

from support.effort import SEED, effort
from support.history import MqttHistory
from support.mqtt_workload import MqttClients
from support.stalls import killed_before_commit

pytestmark = pytest.mark.slow


def lose_recent_commits(broker):
    """A plain kill mostly leaves a commit in the kernel's hands, and so hides an early answer."""
    with killed_before_commit(broker):
        time.sleep(0.05)
    broker.start()


def test_qos_2_is_exactly_once_and_in_order_and_qos_1_at_least_once(start_broker):
    broker, rng = start_broker("memory.cache_bytes=16KiB"), random.Random(SEED)
    with contextlib.closing(MqttClients(lambda: broker)) as clients:
        disruptions = [
            broker.crash,
            broker.restart,
            clients.proxy.cut,
            lambda: lose_recent_commits(broker),
        ] * effort(4, 200)
        clients.await_start()
        for disrupt in rng.sample(disruptions, len(disruptions)):
            clients.history.await_more(rng.randrange(20, 400))
            disrupt()
        clients.finish(broker)

    assert clients.history.faults() == {}
    print(len(clients.history.confirmed), "confirmed")


@pytest.mark.parametrize(
    ("receiver", "qos", "numbers", "faults"),
    [
        ("one", 2, "12", []),
        ("one", 1, "1", ["lost"]),
        ("one", 2, "112", ["doubled"]),
        ("one", 1, "1212", []),
        ("one", 1, "123", ["invented"]),
        ("one", 1, "21", ["misordered"]),
        ("$share/all", 2, "21", []),
        ("$share/all", 2, "122", ["doubled"]),
    ],
)
def test_the_checker_holds_each_receiver_to_its_promise(receiver, qos, numbers, faults):
    history = MqttHistory({receiver: qos})
    history.offered = history.confirmed = ["2/meter/1", "2/meter/2"]
    history.delivered[receiver] = [f"2/meter/{number}" for number in numbers]

    assert list(history.faults()) == faults
