"""A real broker process on free ports.

PENSTOCK_BINARY chooses the build. With PENSTOCK_TEST_STORE=postgresql, each broker that is given
no store.url has a schema of its own in PostgreSQL. With `cluster`, the fixtures give three nodes.
"""

import functools
import http.client
import os
import pathlib
import re
import signal
import subprocess

from support.amqp import AmqpClient, RawAmqp
from support.mqtt_client import NEVER, MqttClient
from support.openwire import OpenWireClient
from support.postgres import fresh_url
from support.rest import PASSWORD, Rest
from support.stomp_client import StompClient
from support.waiting import PATIENCE_SECONDS
from support.websocket import WebSocket, upgrade

ROOT = pathlib.Path(__file__).resolve().parents[2]
BINARY = pathlib.Path(os.environ.get("PENSTOCK_BINARY", ROOT / "build/penstock")).resolve()
WITH_TLS = ("listen.messaging_tls=127.0.0.1:0", "listen.https=127.0.0.1:0")
STORE = os.environ.get("PENSTOCK_TEST_STORE", "sqlite")


@functools.cache
def store_of(home):
    return {"PENSTOCK_STORE_URL": fresh_url()} if STORE != "sqlite" else {}


def environment(home, **more):
    """Returns the environment of a command, isolated from any other broker of this user."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("PENSTOCK_")}
    own = {"XDG_RUNTIME_DIR": str(home), "PENSTOCK_DATA": f"{home}/data", **store_of(str(home))}
    return {**kept, **own, "XDG_STATE_HOME": f"{home}/state", **more}


def penstock(home, *arguments, stdin="", **variables):
    """Runs a `penstock` command to its end, and returns the CompletedProcess."""
    return subprocess.run(
        [BINARY, *map(str, arguments)],
        env=environment(home, **variables),
        input=stdin,
        capture_output=True,
        text=isinstance(stdin, str),
        timeout=PATIENCE_SECONDS * 2,
    )


class Broker(Rest):
    def __init__(self, home, *settings, password=PASSWORD, arguments=(), variables=None):
        self.home = pathlib.Path(home)
        self.data = self.home / "data"
        self.settings = list(settings)
        self.password = password
        self.arguments = list(arguments)
        self.variables = variables or {}
        self.process = None
        self.clients = []
        self.port = self.http_port = 0
        self.home.mkdir(parents=True, exist_ok=True)

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        if self.process:
            self.stop()

    def command(self):
        settings = [
            "listen.messaging=127.0.0.1:0",
            "listen.http=127.0.0.1:0",
            "auth.password_iterations=4096",
            *self.settings,
        ]
        return ["serve", "--data", self.data, *self.arguments, *(f"--set={s}" for s in settings)]

    def store_url(self):
        return store_of(str(self.home))["PENSTOCK_STORE_URL"]

    def words(self):
        return [BINARY, *self.command()]

    def start(self):
        with open(self.home / "log", "a") as log:
            self.process = subprocess.Popen(
                self.words(),
                env=environment(self.home, PENSTOCK_ADMIN_PASSWORD=self.password, **self.variables),
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.banner = ""
        while "  Data " not in self.banner:
            line = self.process.stdout.readline()
            assert line, f"the broker did not start:\n{self.log()}"
            self.banner += line
        self.http_port = int(re.search(r"Console .*:(\d+)/", self.banner)[1])
        self.port = int(re.search(r"Messaging +[^ ]*:(\d+)", self.banner)[1])
        self.url = f"http://127.0.0.1:{self.http_port}"
        if found := re.search(r"https://.*:(\d+)/.*Over TLS +[^ ]*:(\d+)", self.banner, re.S):
            self.https_port, self.tls_port = map(int, found.groups())
            self.https_url = f"https://127.0.0.1:{self.https_port}"

    def try_start(self):
        """Expects the broker to refuse to start, and returns its one line of error."""
        result = penstock(self.home, *self.command())
        assert result.returncode == 1
        assert result.stderr.count("\n") == 1, result.stderr
        return result.stderr

    def send_signal(self, number):
        self.process.send_signal(number)

    def end(self, signal_number):
        self.send_signal(signal_number)
        process, self.process = self.process, None
        try:
            return process.wait(PATIENCE_SECONDS)
        finally:
            process.kill()
            process.stdout.close()
            for client in self.clients:
                client.vanish()

    def stop(self):
        """Stops by SIGTERM and expects status 0, which a sanitiser's finding would change."""
        assert self.end(signal.SIGTERM) == 0, self.log()

    def kill(self):
        assert self.end(signal.SIGKILL) == -signal.SIGKILL, self.log()

    def restart(self):
        self.stop()
        self.start()

    def crash(self):
        self.kill()
        self.start()

    def log(self):
        return (self.home / "log").read_text()

    def all_logs(self):
        """Returns the log, with those of any other nodes that stand in for this broker."""
        return self.log()

    def over_https(self, context, authorization=Rest.authorization):
        other = self.with_authorization(authorization)
        other.open_http = lambda: http.client.HTTPSConnection(
            "127.0.0.1", self.https_port, timeout=PATIENCE_SECONDS, context=context
        )
        return other

    def open_socket(self, tls=None):
        """Returns a STOMP client that has not sent CONNECT."""
        self.clients.append(StompClient(self.tls_port if tls else self.port, self.quiesce, tls))
        return self.clients[-1]

    def open_wire(self):
        """Returns an OpenWire client that has sent nothing."""
        self.clients.append(OpenWireClient(self.port))
        return self.clients[-1]

    def amqp(self, **options):
        self.clients.append(AmqpClient(self.tls_port if "tls" in options else self.port, **options))
        return self.clients[-1].open()

    def raw_amqp(self, *parts):
        self.clients.append(RawAmqp(self.port))
        return self.clients[-1].write(*parts)

    def open_mqtt(self, version=5, tls=None):
        """Returns an MQTT client that has not sent CONNECT."""
        port = self.tls_port if tls else self.port
        self.clients.append(MqttClient(port, self.quiesce, version, tls))
        return self.clients[-1]

    def mqtt(self, client_id="", version=5, tls=None, lasting=False, **options):
        """Returns a connected MQTT client. A lasting one resumes its session, which never ends."""
        terms = {"clean": False, "session_expiry": NEVER} if lasting else {}
        login = {"user": "admin", "password": PASSWORD}
        client = self.open_mqtt(version, tls)
        connack = client.try_connect(client_id, **{**login, **terms, **options})
        assert connack.reason == 0, connack
        return client

    def websocket(self, **headers):
        self.clients.append(WebSocket(self.port, upgrade(**headers)))
        return self.clients[-1]

    def connect(self, version="1.2", headers=None, tls=None):
        client = self.open_socket(tls)
        client.connect(version, {"login": "admin", "passcode": PASSWORD, **(headers or {})})
        return client

    def connect_as(self, name, password=PASSWORD, **headers):
        return self.connect(headers={"login": name, "passcode": password, **headers})

    def try_connect_as(self, name, password=PASSWORD):
        client = self.open_socket()
        client.write("CONNECT", {"accept-version": "1.2", "login": name, "passcode": password})
        return client.error()

    def consumer(self, destination, **options):
        client = self.connect()
        client.subscribe(destination, **options)
        return client

    def fill_every_state(self, queue):
        """Puts a message in each state, with the state's name as its body.

        Returns the consumer, whose transaction "open" holds one of them.
        """
        self.create(queue, redelivery_delay_ms=3_600_000)
        self.send(queue, "in_flight", "held", "retrying")
        consumer = self.consumer(queue)
        _, held, retrying = consumer.take(3)
        consumer.begin("open")
        consumer.ack(held, transaction="open")
        consumer.nack(retrying)
        self.pause(queue, scope="consumers")
        self.send(queue, "ready")
        self.send(queue, "scheduled", delay_ms=3_600_000)
        return consumer

    def cli(self, *arguments, status=0, **more):
        result = penstock(self.home, *arguments, **more)
        assert result.returncode == status, (result.stdout, result.stderr)
        return result.stderr if status else result.stdout
