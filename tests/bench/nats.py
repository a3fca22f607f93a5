"""NATS JetStream behind the interface of the other brokers. nats_load.c sends it messages."""

import contextlib
import json
import socket
import subprocess
import sys
import time

from bench.measuring import run_generator
from support.peer_brokers import PEERS, START_PATIENCE_SECONDS, PeerBroker


class Nats(PeerBroker):
    """A queue is a work-queue stream with a durable push consumer."""

    name = "NATS"
    speaks_openwire = False
    syncs = True
    only_rows = {"idle", "pipelined", "latency", "sixteen", "large", "lone", "backlog", "tls"}

    def launch(self):
        settings = {"listen": f"127.0.0.1:{self.port}", "max_payload": 2**21, "max_pending": 2**28}
        settings["jetstream"] = {"store_dir": str(self.home)}
        if self.syncs:
            settings["jetstream"]["sync_interval"] = "always"
        if self.certificate:
            self.tls_port = self.port
            files = {"cert_file": str(self.certificate.path), "key_file": str(self.certificate.key)}
            settings |= {"tls": files, "allow_non_tls": True}
        (self.home / "nats.conf").write_text(json.dumps(settings, indent=1))
        with open(self.home / "log", "a") as log:
            words = [PEERS / "nats/nats-server", "--config", self.home / "nats.conf"]
            self.process = subprocess.Popen(words, stderr=log)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def first_message(self, commands):
        """Sends `commands` on a new connection once the server is up, and returns the next body."""
        deadline = time.monotonic() + START_PATIENCE_SECONDS
        while time.monotonic() < deadline and self.process.poll() is None:
            with (
                contextlib.suppress(OSError),
                socket.create_connection(("127.0.0.1", self.port), 30) as line,
                line.makefile() as heard,
            ):
                heard.readline()
                line.sendall(f'CONNECT {{"verbose":false}}\r\n{commands}'.encode())
                if any(answer.startswith("MSG ") for answer in heard):
                    return heard.readline()
            time.sleep(0.01)
        sys.exit(f"{self.name} did not answer:\n{(self.home / 'log').read_text()}")

    def call(self, subject, **fields):
        body = json.dumps(fields) if fields else ""
        commands = f"SUB answer 1\r\nPUB $JS.API.{subject} answer {len(body)}\r\n{body}\r\n"
        answer = json.loads(self.first_message(commands))
        assert "error" not in answer, answer
        return answer

    def await_ready(self):
        self.call("INFO")

    def await_delivery(self, queue):
        self.first_message(f"SUB to.{queue} all 1\r\n")

    def declare(self, stream, storage, prefetch):
        self.call(f"STREAM.CREATE.{stream}", name=stream, retention="workqueue", storage=storage)
        consumer = {"durable_name": "all", "deliver_subject": f"to.{stream}"}
        consumer |= {"deliver_group": "all", "ack_policy": "explicit", "max_ack_pending": prefetch}
        self.call(f"CONSUMER.CREATE.{stream}.all", stream_name=stream, config=consumer)

    def load(self, queue, persistent=True, prefetch=10_000, **fields):
        stream, storage = (queue, "file") if persistent else (f"{queue}-memory", "memory")
        self.declare(stream, storage, prefetch)
        words = [f"{name}={value}" for name, value in fields.items()]
        return run_generator("nats-load", self.port, stream, *words, **self.trust())

    def restart(self, syncs):
        self.stop()
        self.syncs = syncs
        self.launch()
        self.await_ready()

    def fill(self, queue, count):
        """Fills without syncs, since a sync for each message would take many minutes."""
        self.restart(syncs=False)
        # A restart is timed to one delivery, and those of earlier restarts stay unacknowledged.
        self.load(queue, prefetch=100, consumers=0, count=count, window=1000)
        self.restart(syncs=True)

    def depth(self, queue):
        return self.call(f"STREAM.INFO.{queue}")["state"]["messages"]


class UnsyncedNats(Nats):
    """Has the default of NATS, which confirms what a power cut would lose."""

    name = "NATS, no sync"
    syncs = False
    only_rows = {"sixteen", "transient"}
