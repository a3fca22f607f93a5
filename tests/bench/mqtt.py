"""Measures MQTT beside Mosquitto: rates, idle connections, and a million topics."""

import contextlib
import getpass
import resource
import statistics
import subprocess
import time

from bench.contenders import Penstock
from bench.measuring import await_idle, cpu_seconds, fresh, resident_mib, show
from support.broker import ROOT
from support.mqtt_client import CONNACK, SUBACK, SUBSCRIBE, MqttClient, packet, sized
from support.peer_brokers import PEERS, PeerBroker
from support.rest import PASSWORD
from support.waiting import until

RUNS = 5
MOST_CONNECTIONS = 50_000
TOPICS = 1_000_000

# The title, the QoS, subscribers, messages, and how many times Mosquitto's rate is the aim.
RATES = [
    ("QoS 0, one to one", 0, 1, 200_000, 1.5),
    ("QoS 0, one to 100", 0, 100, 4_000, 1.5),
    ("QoS 1, pipelined", 1, 1, 100_000, 1),
]


class Mosquitto(PeerBroker):
    """Has its defaults, and so stores nothing, except that Nagle's algorithm is off."""

    name = "Mosquitto"

    def launch(self):
        settings = self.home / "mosquitto.conf"
        settings.write_text(
            f"listener {self.port} 127.0.0.1\nallow_anonymous true\nset_tcp_nodelay true\n"
            f"connection_messages false\nuser {getpass.getuser()}\n"
        )
        with open(self.home / "log", "a") as log:
            words = [PEERS / "mosquitto/sbin/mosquitto", "-c", settings]
            self.process = subprocess.Popen(words, stdout=log, stderr=log)

    def await_ready(self):
        until(lambda: " running" in (self.home / "log").read_text())


BROKERS = [Penstock, Mosquitto]


def run_load(broker, qos, subscribers, count, topics=1):
    """Returns the messages published a second, and the broker's µs of CPU for each."""
    before = cpu_seconds(broker)
    words = [ROOT / "build/mqtt-load", broker.port, PASSWORD, qos, subscribers, count, topics]
    seconds = float(subprocess.check_output(list(map(str, words))).split()[1])
    await_idle(broker)
    return count / seconds, (cpu_seconds(broker) - before) * 1e6 / count


def measure_rates():
    with fresh(BROKERS) as brokers:
        for title, *load, aim in RATES:
            runs = [[run_load(broker, *load) for broker in brokers] for _ in range(1 + RUNS)][1:]
            ours, theirs = (
                [statistics.median(figure) for figure in zip(*own, strict=True)]
                for own in zip(*runs, strict=True)
            )
            lead = ours[0] / theirs[0]
            show(f"{title}: Penstock", f"{ours[0]:,.0f}/s", f"{ours[1]:.1f} µs of CPU each")
            show(f"{title}: Mosquitto", f"{theirs[0]:,.0f}/s", f"{theirs[1]:.1f} µs of CPU each")
            show(f"{title}: lead", f"{lead:.1f}×", f"at least {aim}×", lead >= aim)


def connect_devices(stack, broker, count):
    devices = [MqttClient(broker.port, version=4) for _ in range(count)]
    for number, device in enumerate(devices):
        stack.callback(device.vanish)
        device.write(device.connect_packet(f"device-{number}", "admin", PASSWORD, keep_alive=600))
        assert device.expect(CONNACK).reason == 0
    return devices


def subscribe_each(devices):
    for number, device in enumerate(devices):
        device.write(packet(SUBSCRIBE, b"\0\1" + sized(f"devices/{number}/commands") + b"\1"))
        assert device.expect(SUBACK).payload == b"\1"


def settled_mib(broker):
    """Waits for longer than Penstock takes to give back what it has freed."""
    await_idle(broker)
    time.sleep(3)
    return resident_mib(broker.pid)


def measure_connections():
    most = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    # One address has only so many ports to connect from.
    count = min(MOST_CONNECTIONS, most - 1000, 25_000)
    with fresh(BROKERS) as brokers:
        for broker in brokers:
            with contextlib.ExitStack() as stack:
                before = settled_mib(broker)
                devices = connect_devices(stack, broker, count)
                kib = (settled_mib(broker) - before) * 1024 / count
                aim = ("at most 3 KiB", kib <= 3) if broker.name == Penstock.name else ()
                show(f"{count:,} idle connections: {broker.name}", f"{kib:.1f} KiB each", *aim)
                subscribe_each(devices)
                kib = (settled_mib(broker) - before) * 1024 / count
                show(f"the same, each with a filter: {broker.name}", f"{kib:.1f} KiB each")


def measure_topics():
    with fresh(BROKERS) as brokers:
        for broker in brokers:
            run_load(broker, 0, 1, TOPICS // 10)
            before = settled_mib(broker)
            rate, _ = run_load(broker, 0, 1, TOPICS, TOPICS)
            grown = settled_mib(broker) - before
            title = f"{TOPICS:,} topics, once each: {broker.name}"
            show(title, f"{rate:,.0f}/s", f"memory {grown:+.1f} MiB, from {before:.1f}")


if __name__ == "__main__":
    measure_rates()
    measure_connections()
    measure_topics()
