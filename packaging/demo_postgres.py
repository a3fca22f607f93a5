"""A throwaway PostgreSQL server on a private socket, for `make cluster-demo`."""

import contextlib
import os
import pathlib
import pwd
import shutil
import signal
import subprocess
import tempfile
import time
from typing import Self

PATIENCE_SECONDS = 60


def programs() -> pathlib.Path:
    if found := sorted(pathlib.Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return found[-1].parent
    if initdb := shutil.which("initdb"):
        return pathlib.Path(initdb).parent
    raise SystemExit("PostgreSQL's initdb is missing; on Debian, install the package postgresql.")


class ScratchServer:
    """Runs while entered. PostgreSQL refuses to run as root, so root runs it as `nobody`."""

    def __init__(self, *settings: str, port: int = 5432) -> None:
        self.settings = list(settings)
        self.port = port
        self.process: subprocess.Popen[bytes] | None = None
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="penstock-postgres-"))
        self.data = self.folder / "data"
        self.user = self.account()
        if self.user:
            os.chown(self.folder, self.user.pw_uid, self.user.pw_gid)

    def account(self) -> pwd.struct_passwd | None:
        return pwd.getpwnam("nobody") if os.geteuid() == 0 else None

    def command(self, program: str) -> list[str]:
        return [str(programs() / program)]

    def __enter__(self) -> Self:
        self.create_data()
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def create_data(self) -> None:
        self.run("initdb", "--no-sync", "--auth=trust", "--username=penstock", "-E", "UTF8")

    def spawn(self, program: str, *words: str, output: int) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [*self.command(program), *words],
            env={"PGDATA": str(self.data), "LC_ALL": "C"},
            cwd=self.folder,
            user=self.user.pw_uid if self.user else None,
            group=self.user.pw_gid if self.user else None,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )

    def run(self, program: str, *words: str) -> str:
        process = self.spawn(program, *words, output=subprocess.PIPE)
        output = process.communicate()[0].decode()
        if process.returncode:
            raise RuntimeError(f"{program}: {output}")
        return output.strip()

    def url(self) -> str:
        return f"postgresql://penstock@/postgres?host={self.folder}&port={self.port}"

    def start(self) -> None:
        settings = [
            "listen_addresses=",
            f"unix_socket_directories={self.folder}",
            f"port={self.port}",
            *self.settings,
        ]
        with open(self.folder / "log", "a") as log:
            words = [f"--{setting}" for setting in settings]
            self.process = self.spawn("postgres", *words, output=log.fileno())
        deadline = time.monotonic() + PATIENCE_SECONDS
        while self.process.poll() is None and time.monotonic() < deadline:
            with contextlib.suppress(RuntimeError):
                self.run("pg_isready", "--dbname", self.url())
                return
            time.sleep(0.02)
        raise RuntimeError("PostgreSQL did not start:\n" + (self.folder / "log").read_text())

    def stop(self, how: int = signal.SIGINT) -> None:
        """SIGINT is a clean stop. After SIGQUIT, the next start recovers as from a crash."""
        assert self.process
        self.process.send_signal(how)
        self.process.wait(PATIENCE_SECONDS)
        self.process = None
