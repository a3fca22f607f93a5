"""Paho for Python and Mosquitto's commands, with their defaults."""

import contextlib
import queue
import subprocess

import pytest
from paho.mqtt import client as paho

from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS


@contextlib.contextmanager
def paho_client(broker, password=None, **options):
    """Gives a connected client, and a function that waits for its next message."""
    codes, messages = queue.Queue(), queue.Queue()
    client = paho.Client(**options)
    client.on_connect = lambda _client, _data, _flags, code, *_: codes.put(code)
    client.on_message = lambda _client, _data, message: messages.put(message)
    if password:
        client.username_pw_set("admin", password)
    client.connect("127.0.0.1", broker.port)
    client.loop_start()
    try:
        assert codes.get(timeout=PATIENCE_SECONDS) == 0
        yield client, lambda: messages.get(timeout=PATIENCE_SECONDS)
    finally:
        client.disconnect()
        client.loop_stop()


@contextlib.contextmanager
def mosquitto(broker, command, *arguments):
    """Starts a command, and gives a function that waits for its success and returns its output."""
    login = ["-h", "127.0.0.1", "-p", str(broker.port), "-u", "admin", "-P", PASSWORD]
    words = [f"mosquitto_{command}", *login, *arguments]

    def finish():
        output = process.communicate(timeout=PATIENCE_SECONDS)[0]
        assert process.returncode == 0, output
        return output

    with subprocess.Popen(words, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield finish
        finally:
            process.kill()


@pytest.mark.parametrize("transport", ["tcp", "websockets"])
@pytest.mark.parametrize("protocol", [paho.MQTTv31, paho.MQTTv311, paho.MQTTv5])
def test_paho_sends_and_receives_with_each_qos(broker, transport, protocol):
    broker.mqtt().publish("plant/state", "on", retain=True)

    with paho_client(broker, PASSWORD, transport=transport, protocol=protocol) as (client, receive):
        client.subscribe("plant/#", qos=2)
        kept = receive()
        assert (kept.topic, kept.payload, kept.retain) == ("plant/state", b"on", True)

        for qos, payload in enumerate([b"", "温度".encode(), bytes(70_000)]):
            client.publish("plant/1/temp", payload, qos)
            got = receive()
            assert (got.topic, got.payload, got.qos) == ("plant/1/temp", payload, qos)


@pytest.mark.parametrize("transport", ["tcp", "websockets"])
def test_paho_logs_in_anonymously_although_it_sends_an_origin(start_broker, transport):
    broker = start_broker("auth.anonymous=true")
    watcher = broker.mqtt().subscribe("t")

    with paho_client(broker, transport=transport) as (client, _):
        client.publish("t", "m")

        assert watcher.receive().text == "m"


@pytest.mark.parametrize("options", [[], ["-V", "31", "-q", "1"], ["-V", "5", "-q", "2"]])
def test_mosquitto_sub_prints_what_mosquitto_pub_sends(broker, options):
    broker.mqtt().publish("plant/ready", "yes", retain=True)
    watcher = broker.mqtt().subscribe("plant/1/temp")
    with mosquitto(broker, "pub", "-t", "plant/1/temp", "-m", "21.5", "-r", *options) as finish:
        finish()
    assert watcher.receive().text == "21.5"

    with mosquitto(broker, "sub", "-t", "plant/#", "-v", "-C", "2", *options) as finish:
        assert sorted(finish().splitlines()) == ["plant/1/temp 21.5", "plant/ready yes"]


def test_mosquitto_rr_gets_its_response(broker):
    service = broker.mqtt().subscribe("service")

    with mosquitto(broker, "rr", "-t", "service", "-e", "replies/1", "-m", "ping") as finish:
        request = service.receive()
        service.publish(request.properties["response_topic"], f"{request.text} pong")

        assert finish() == "ping pong\n"
