"""A broker that is started with --standby, and may or may not have taken over."""

import re
import subprocess

from support.broker import Broker, environment
from support.ports import free_port
from support.rest import PASSWORD
from support.waiting import until


class Standby(Broker):
    """Keeps its ports across restarts. `like` is a broker whose ports it has too."""

    def __init__(self, home, *settings, data=None, like=None, arguments=(), **options):
        port, http_port = (like.port, like.http_port) if like else (free_port(), free_port())
        super().__init__(
            home,
            f"listen.messaging=127.0.0.1:{port}",
            f"listen.http=127.0.0.1:{http_port}",
            *settings,
            arguments=["--standby", *arguments],
            **options,
        )
        self.port, self.http_port = port, http_port
        self.data = data or self.data

    def start(self):
        """Returns once it stands by, which it does for a moment even if the store is free."""
        variables = environment(self.home, PENSTOCK_ADMIN_PASSWORD=PASSWORD, **self.variables)
        with open(self.home / "log", "a") as log, open(self.home / "banner", "w") as banner:
            self.process = subprocess.Popen(self.words(), env=variables, stdout=banner, stderr=log)
        # Broker.end() closes this.
        self.process.stdout = banner
        until(lambda: self.has_said("is a standby"))

    def has_said(self, words):
        assert self.process.poll() is None, self.log()
        return re.search(words, (self.home / "banner").read_text())

    def is_active(self):
        return bool(self.has_said("  Data "))

    def await_takeover(self):
        until(self.is_active)
        return self
