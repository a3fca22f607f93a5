"""ActiveMQ, Artemis and RabbitMQ behind one interface, each listening on loopback only.

The Makefile installs RabbitMQ, and bench/peers/prepare downloads and compiles the others.
"""

import contextlib
import json
import os
import platform
import socket
import subprocess
import sys
import time

from support.broker import ROOT
from support.certificates import Certificate, openssl
from support.rest import PASSWORD

PEERS = ROOT / "build/bench"
START_PATIENCE_SECONDS = 300


# Below the ephemeral ports, so that no client takes one while its broker restarts.
PORTS = iter(range(21000 + 100 * int(os.environ.get("PYTEST_XDIST_WORKER", "gw0")[2:]), 32768))


def fixed_port():
    for port in PORTS:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise OSError("no port is free")


def java(name, main, *arguments, options=(), **more):
    """Starts a JVM that answers each line of input with one of output."""
    classpath = f"{PEERS / name}:{(PEERS / f'{name}.classpath').read_text()}"
    words = ["java", *options, "-cp", classpath, f"penstock.bench.{main}", *map(str, arguments)]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(words, text=True, bufsize=1, **pipes, **more)


def ask(process, *words):
    print(*words, file=process.stdin)
    answer = process.stdout.readline().split()
    assert answer, f"no answer to {words}"
    return answer


def await_frame(broker, wanted, frames=""):
    """Connects by STOMP and sends `frames`, again and again, until the answer contains `wanted`."""
    greeting = f"CONNECT\naccept-version:1.2\nhost:/\nlogin:admin\npasscode:{PASSWORD}\n\n\0"
    deadline = time.monotonic() + START_PATIENCE_SECONDS
    while time.monotonic() < deadline and broker.process.poll() is None:
        address = "127.0.0.1", broker.port
        with contextlib.suppress(OSError), socket.create_connection(address, 30) as line:
            line.sendall(greeting.encode())
            heard = line.recv(4096)
            line.sendall(frames.encode())
            while wanted not in heard and b"ERROR" not in heard and (more := line.recv(4096)):
                heard += more
            if wanted in heard:
                return
        time.sleep(0.01)
    sys.exit(f"{broker.name} did not start:\n{(broker.home / 'log').read_text()}")


class PeerBroker:
    """A broker process. `launch` does not wait for it; `move` returns the seconds taken."""

    queue_prefix = "/queue/"
    speaks_openwire = True
    amqp_port = tls_port = certificate = None
    only_rows = None  # the rows of the comparison that it takes part in, if not all
    headers = ()  # for SUBSCRIBE
    durable_headers = ()
    filling = {"producers": 4, "window": 2, "batch": 500}  # the fastest way to a backlog

    def __init__(self, home):
        self.home = home / self.name.replace(" ", "-")
        self.home.mkdir()
        self.process = None
        self.port, self.openwire_port = fixed_port(), fixed_port()

    @property
    def pid(self):
        return self.process.pid

    def offer_tls(self):
        """Adds a port for TLS, from the next launch."""
        self.authority = Certificate(self.home, "authority")
        self.certificate = self.authority.issue("broker")
        self.tls_port = fixed_port()

    def trust(self):
        """Returns the variables with which a client of ours trusts the port for TLS."""
        return {"PENSTOCK_CA": str(self.authority.path)} if self.certificate else {}

    def await_ready(self):
        await_frame(self, b"CONNECTED")

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()


class JavaBroker(PeerBroker):
    options = ["-Xmx2g", "-XX:+UseG1GC"]

    def offer_tls(self):
        super().offer_tls()
        store = self.home / "broker.p12"
        files = ["-in", self.certificate.path, "-inkey", self.certificate.key, "-out", store]
        openssl("pkcs12", "-export", *files, "-passout", "pass:benchmark")
        self.options = [
            *self.options,
            f"-Dtls.port={self.tls_port}",
            f"-Djavax.net.ssl.keyStore={store}",
            "-Djavax.net.ssl.keyStorePassword=benchmark",
        ]

    def launch(self):
        with open(self.home / "log", "a") as log:
            ports = filter(None, [self.port, self.openwire_port, self.amqp_port])
            self.process = java(*self.host, self.home, *ports, options=self.options, stderr=log)

    def stop(self):
        self.process.communicate()

    def depth(self, queue):
        return int(ask(self.process, "depth", queue)[0])

    def move(self, source, target):
        start = time.perf_counter()
        ask(self.process, "move", source, target)
        return time.perf_counter() - start


class WithAmqp:
    """Adds an AMQP acceptor, so that runs without AMQP do not pay for one."""

    def __init__(self, home):
        super().__init__(home)
        self.amqp_port = fixed_port()


class ActiveMq6(JavaBroker):
    name = "ActiveMQ 6"
    host = "activemq", "ActiveMqHost"


class Artemis(JavaBroker):
    name = "Artemis"
    host = "artemis", "ArtemisHost"
    headers = ["consumer-window-size:4194304"]
    options = [
        *JavaBroker.options,
        "-XX:AutoBoxCacheMax=20000",
        "-XX:+UseStringDeduplication",
        "--add-opens=java.base/jdk.internal.misc=ALL-UNNAMED",
        f"-Djava.library.path={PEERS}/artemis/lib/linux-{platform.machine()}",
    ]


class ArtemisWithAmqp(WithAmqp, Artemis):
    pass


class Rabbit(PeerBroker):
    """Queues are declared beforehand, so that no send carries headers to describe them.

    They are quorum queues, because a classic queue of RabbitMQ 4 confirms without a sync.
    """

    name = "RabbitMQ"
    queue_prefix = "/amq/queue/"
    speaks_openwire = False
    durable_headers = ["durable:true", "auto-delete:false", "x-queue-type:quorum"]
    filling = {"window": 1000}
    QUEUES = ["bench", "left", "right", "deep", "requests", "replies"]

    def __init__(self, home):
        super().__init__(home)
        self.scripts = PEERS / "rabbitmq/lib/rabbitmq/sbin"
        self.variables = {
            **os.environ,
            "PATH": f"{PEERS}/rabbitmq/bin:{os.environ['PATH']}",
            "HOME": str(self.home),
            "ERL_EPMD_ADDRESS": "127.0.0.1",
            "ERL_EPMD_PORT": str(fixed_port()),
            "RABBITMQ_NODENAME": "bench@localhost",
            "RABBITMQ_DIST_PORT": str(fixed_port()),
            "RABBITMQ_MNESIA_BASE": f"{self.home}/data",
            "RABBITMQ_LOG_BASE": f"{self.home}/logs",
            "RABBITMQ_PID_FILE": f"{self.home}/pid",
            "RABBITMQ_CONFIG_FILE": f"{self.home}/rabbitmq.conf",
            "RABBITMQ_ENABLED_PLUGINS_FILE": f"{self.home}/plugins",
            "RABBITMQ_ALLOW_INPUT": "true",  # so that the script becomes the server
            "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS": "-noinput +sbwt none +sbwtdcpu none "
            "+sbwtdio none -kernel inet_dist_use_interface {127,0,0,1}",
        }
        self.write_settings()
        self.epmd = subprocess.Popen(["epmd"], env=self.variables)

    def write_settings(self):
        queue = {"vhost": "/", "durable": True, "auto_delete": False}
        queue["arguments"] = {"x-queue-type": "quorum"}
        everything = dict.fromkeys(["configure", "write", "read"], ".*")
        definitions = {
            "vhosts": [{"name": "/"}],
            "users": [{"name": "admin", "password": PASSWORD, "tags": ""}],
            "permissions": [{"user": "admin", "vhost": "/", **everything}],
            "queues": [{"name": name, **queue} for name in self.QUEUES],
        }
        (self.home / "definitions.json").write_text(json.dumps(definitions))
        (self.home / "plugins").write_text("[rabbitmq_stomp,rabbitmq_shovel].")
        (self.home / "rabbitmq.conf").write_text(f"""
listeners.tcp = none
stomp.listeners.tcp.1 = 127.0.0.1:{self.port}
stomp.tcp_listen_options.nodelay = true
stomp.tcp_listen_options.sndbuf = 196608
stomp.tcp_listen_options.recbuf = 196608
load_definitions = {self.home}/definitions.json
""")

    def offer_tls(self):
        super().offer_tls()
        with open(self.home / "rabbitmq.conf", "a") as settings:
            settings.write(f"""
stomp.listeners.ssl.1 = 127.0.0.1:{self.tls_port}
ssl_options.certfile = {self.certificate.path}
ssl_options.keyfile = {self.certificate.key}
ssl_options.verify = verify_none
""")

    def launch(self):
        with open(self.home / "log", "a") as log:
            output = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
            server = self.scripts / "rabbitmq-server"
            self.process = subprocess.Popen([server], env=self.variables, cwd=self.home, **output)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def close(self):
        super().close()
        self.epmd.kill()
        self.epmd.wait()

    def evaluate(self, erlang):
        words = [self.scripts / "rabbitmqctl", "eval", erlang]
        return int(subprocess.check_output(words, env=self.variables, stderr=subprocess.DEVNULL))

    def depth(self, queue):
        return self.evaluate(f"""
            {{ok, Queue}} = rabbit_amqqueue:lookup(rabbit_misc:r(<<"/">>, queue, <<"{queue}">>)),
            element(2, rabbit_amqqueue:stat(Queue)).""")

    def move(self, source, target):
        """Moves by a self-deleting shovel, as RabbitMQ's console does. Timed inside the node."""
        microseconds = self.evaluate(f"""
            Wait = fun Wait() ->
                case rabbit_runtime_parameters:lookup(<<"/">>, <<"shovel">>, <<"move">>) of
                    not_found -> ok;
                    _ -> timer:sleep(10), Wait()
                end
            end,
            element(1, timer:tc(fun() ->
                ok = rabbit_runtime_parameters:set(<<"/">>, <<"shovel">>, <<"move">>, [
                    {{<<"src-uri">>, <<"amqp://">>}}, {{<<"src-queue">>, <<"{source}">>}},
                    {{<<"dest-uri">>, <<"amqp://">>}}, {{<<"dest-queue">>, <<"{target}">>}},
                    {{<<"src-delete-after">>, <<"queue-length">>}}], none),
                Wait()
            end)).""")
        return microseconds / 1e6
