"""The default messaging ports, each time in a network namespace of the test's own."""

import re
import subprocess
import sys

from support.broker import Broker, environment
from support.waiting import PATIENCE_SECONDS

USUAL = "127.0.0.1:61616, 127.0.0.1:61613, 127.0.0.1:5672"

# Brings up loopback, listens on the ports in its first argument, and then becomes the broker.
LAUNCHER = """
import fcntl, os, socket, struct, sys
SIOCSIFFLAGS, IFF_UP = 0x8914, 1
fcntl.ioctl(socket.socket(), SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
for port in sys.argv[1].split():
    os.set_inheritable(socket.create_server(("127.0.0.1", int(port))).detach(), True)
os.execv(sys.argv[2], sys.argv[2:])
"""


class IsolatedBroker(Broker):
    def __init__(self, home, *settings, taken=""):
        super().__init__(home, "auth.password_iterations=4096", "store.url=", *settings)
        self.taken = taken

    def command(self):
        return ["serve", "--data", self.data, *(f"--set={it}" for it in self.settings)]

    def words(self):
        namespace = ["unshare", "--map-root-user", "--net"]
        return [*namespace, sys.executable, "-c", LAUNCHER, self.taken, *super().words()]

    def addresses(self):
        return re.search(r"Messaging +(.*)", self.banner)[1]

    def refusal(self):
        result = subprocess.run(
            self.words(),
            env=environment(self.home),
            capture_output=True,
            text=True,
            timeout=PATIENCE_SECONDS,
        )
        assert result.returncode == 1
        return result.stderr


def test_mqtts_port_comes_last_so_that_clients_are_still_told_of_the_first(tmp_path):
    with IsolatedBroker(tmp_path) as broker:
        assert broker.addresses() == f"{USUAL}, 127.0.0.1:1883"


def test_the_broker_warns_and_starts_if_mqtts_port_is_taken(tmp_path):
    with IsolatedBroker(tmp_path, taken="1883") as broker:
        assert broker.addresses() == USUAL
        assert "warning: Not listening on 127.0.0.1:1883: Address already in use" in broker.log()


def test_mqtts_port_is_required_once_the_operator_has_written_it(tmp_path):
    broker = IsolatedBroker(tmp_path, f"listen.messaging={USUAL}, 127.0.0.1:1883", taken="1883")

    assert "Cannot listen on 127.0.0.1:1883" in broker.refusal()


def test_the_other_default_ports_are_required(tmp_path):
    assert "Cannot listen on 127.0.0.1:5672" in IsolatedBroker(tmp_path, taken="5672").refusal()
