"""The three machines of docs/failover.md, run from the page's own files on loopback addresses."""

import contextlib
import http.client
import json
import os
import pathlib
import pwd
import random
import re
import shutil
import signal
import subprocess
import tempfile

from support.broker import ROOT, Broker
from support.ports import free_port
from support.postgres import kill_family, programs
from support.waiting import PATIENCE_SECONDS

ETCD = ROOT / "build/etcd/usr/bin/etcd"


def block_after(words):
    page = (ROOT / "docs/failover.md").read_text()
    return re.search(r"```\w+\n(.*?)```", page.split(words, 1)[1], re.S)[1]


class Machine:
    """etcd, Patroni with its PostgreSQL, and a Penstock node. Root runs Patroni as `nobody`."""

    def __init__(self, home, network, number, changes):
        self.name, self.address = f"mq-{number}", f"{network}.{number}"
        self.network, self.number, self.changes = network, number, changes
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="penstock-patroni-"))
        self.user = pwd.getpwnam("nobody") if os.geteuid() == 0 else None
        self.etcd = self.patroni = None
        if self.user:
            os.chown(self.folder, self.user.pw_uid, self.user.pw_gid)
        # Patroni would otherwise open the watchdog of the machine that runs the tests.
        (self.folder / "patroni.yml").write_text(
            self.recipe("Write `/etc/patroni/config.yml`") + "watchdog: {mode: 'off'}\n"
        )
        (self.folder / "penstock.conf").write_text(self.recipe("`/etc/penstock/penstock.conf`:"))
        self.node = Broker(
            home / self.name,
            f"listen.messaging=127.0.0.1:{free_port()}",
            f"listen.http=127.0.0.1:{free_port()}",
            arguments=["--config", self.folder / "penstock.conf"],
        )

    def recipe(self, words):
        """Returns the block that follows `words`, changed for this machine as the page says."""

        def personalise(lines):
            return lines[0].replace("mq-1", self.name).replace("10.0.0.1", self.address)

        text = re.sub(r"# This machine\n(.+\n)+", personalise, block_after(words))
        for old, new in {
            "10.0.0.0/24": "127.0.0.0/8",
            "10.0.0.": f"{self.network}.",
            "/var/lib/etcd/": f"{self.folder}/etcd-",
            "/var/lib/postgresql/": f"{self.folder}/",
            "/usr/lib/postgresql/15/bin": str(programs()),
            **self.changes,
        }.items():
            text = text.replace(old, new)
        return text

    def spawn(self, name, *words, **variables):
        user = self.user if name == "patroni" else None
        with open(self.node.home / f"{name}.log", "a") as log:
            return subprocess.Popen(
                words,
                env={"PATH": "/usr/bin:/bin", "LC_ALL": "C", **variables},
                cwd=self.folder,
                user=user and user.pw_uid,
                group=user and user.pw_gid,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )

    def start_etcd(self):
        assert ETCD.exists(), f"{ETCD} is missing; run make build/etcd/.unpacked"
        lines = re.findall(r"^(\w+)=(.*)$", self.recipe("Write `/etc/default/etcd`"), re.M)
        self.etcd = self.spawn("etcd", ETCD, **dict(lines))

    def start_patroni(self):
        self.patroni = self.spawn("patroni", "patroni", "patroni.yml")

    def ask(self, port, path):
        """Returns the JSON of a successful answer, or None."""
        connection = http.client.HTTPConnection(self.address, port, timeout=2)
        with (
            contextlib.suppress(OSError, http.client.HTTPException),
            contextlib.closing(connection),
        ):
            connection.request("GET", path)
            response = connection.getresponse()
            return json.load(response) if response.status == 200 else None

    def has_etcd_quorum(self):
        return self.ask(2379, "/health")

    def role(self):
        """Returns "primary", "sync" or "async" while PostgreSQL runs, and otherwise None."""
        return next((it for it in ["primary", "sync", "async"] if self.ask(8008, f"/{it}")), None)

    def patronictl(self, *words):
        command = ["patronictl", "-c", self.folder / "patroni.yml", *words]
        subprocess.run(command, check=True, capture_output=True, timeout=PATIENCE_SECONDS * 2)

    def postmaster(self):
        """Returns the id of the server that runs in this machine's data directory, or None."""
        data = self.folder / "penstock"
        with contextlib.suppress(OSError, ValueError, IndexError):
            pid = abs(int((data / "postmaster.pid").read_text().split()[0]))
            return pid if str(data) in pathlib.Path(f"/proc/{pid}/cmdline").read_text() else None

    def kill_postgres(self):
        if pid := self.postmaster():
            kill_family(pid)

    def kill_daemons(self):
        for process in filter(None, [self.patroni, self.etcd]):
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
        self.etcd = self.patroni = None

    def power_off(self):
        self.kill_daemons()
        self.kill_postgres()
        self.node.end(signal.SIGKILL)

    def power_on(self):
        """Leaves the node to `supervise`, since it cannot start without a primary."""
        self.start_etcd()
        self.start_patroni()

    def supervise(self):
        """Starts the node again if it has exited for want of a database, as systemd would."""
        if self.node.process and self.node.process.poll() is not None:
            assert "Cannot use the store" in self.node.log().splitlines()[-1], self.node.log()
            self.node.end(signal.SIGKILL)
        if self.patroni and not self.node.process:
            with contextlib.suppress(AssertionError):
                self.node.start()

    def close(self):
        """SIGQUIT has PostgreSQL free its shared memory, which a kill would leave behind."""
        if self.node.process:
            self.node.end(signal.SIGKILL)
        self.kill_daemons()
        if pid := self.postmaster():
            os.kill(pid, signal.SIGQUIT)
        shutil.rmtree(self.folder, ignore_errors=True)


@contextlib.contextmanager
def three_machines(home, changes):
    """Yields machines that are not started. `changes` are replacements in the page's files."""
    chance = random.SystemRandom()
    network = f"127.{chance.randrange(1, 255)}.{chance.randrange(256)}"
    with contextlib.ExitStack() as stack:
        yield [
            stack.enter_context(contextlib.closing(Machine(home, network, number, changes)))
            for number in [1, 2, 3]
        ]
