"""A PostgreSQL server of one's own, on a private socket, for the cluster's demo and the tests.

As a program, it runs a command with the server's URL in SCRATCH_POSTGRES.
"""

import contextlib
import os
import pathlib
import pwd
import shutil
import signal
import subprocess
import sys
import tempfile
import time

PATIENCE_SECONDS = 60


def programs() -> pathlib.Path:
    if found := sorted(pathlib.Path("/usr/lib/postgresql").glob("*/bin/initdb")):
        return found[-1].parent
    if initdb := shutil.which("initdb"):
        return pathlib.Path(initdb).parent
    raise SystemExit("PostgreSQL's initdb is missing; on Debian, install the package postgresql.")


class Postgres:
    """The server refuses to run as root, so for root it runs as `nobody`."""

    def __init__(self, *settings: str, port: int = 5432) -> None:
        self.settings = list(settings)
        self.port = port
        self.process: subprocess.Popen[bytes] | None = None
        self.folder = pathlib.Path(tempfile.mkdtemp(prefix="penstock-postgres-"))
        self.data = self.folder / "data"
        self.user = self.account()
        self.own(self.folder)

    def account(self) -> pwd.struct_passwd | None:
        return pwd.getpwnam("nobody") if os.geteuid() == 0 else None

    def command(self, program: str) -> list[str]:
        return [str(programs() / program)]

    def __enter__(self) -> "Postgres":
        if not self.data.exists():
            self.run("initdb", "--no-sync", "--auth=trust", "--username=penstock", "-E", "UTF8")
        self.start()
        return self

    def __exit__(self, *_: object) -> None:
        if self.process:
            self.stop(signal.SIGQUIT)
        shutil.rmtree(self.folder)

    def own(self, path: pathlib.Path) -> None:
        if self.user:
            os.chown(path, self.user.pw_uid, self.user.pw_gid)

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

    def sql(self, statement: str) -> str:
        return self.run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement, self.url())

    def url(self, schema: str = "") -> str:
        url = f"postgresql://penstock@/postgres?host={self.folder}&port={self.port}"
        return f"{url}&schema={schema}" if schema else url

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
                self.sql("SELECT 1")
                return
            time.sleep(0.02)
        raise RuntimeError("PostgreSQL did not start:\n" + (self.folder / "log").read_text())

    def stop(self, how: int = signal.SIGINT) -> None:
        """SIGINT is a clean stop. After SIGQUIT, the next start recovers as from a crash."""
        assert self.process
        self.process.send_signal(how)
        self.process.wait(PATIENCE_SECONDS)
        self.process = None


if __name__ == "__main__":
    with Postgres("max_connections=200") as server:
        variables = {**os.environ, "SCRATCH_POSTGRES": server.url()}
        sys.exit(subprocess.run(sys.argv[1:], env=variables).returncode)
