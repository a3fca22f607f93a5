"""PostgreSQL for tests: one server for each test process, and a schema for each store."""

import atexit
import contextlib
import functools
import itertools
import os
import pathlib
import shutil
import signal
import subprocess
import sys

ROOT = pathlib.Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "packaging"))

from demo_postgres import ScratchServer, programs  # noqa: E402, F401

from support.proxy import Proxy  # noqa: E402
from support.waiting import until  # noqa: E402

SCHEMAS = (f"store_{number}" for number in itertools.count())


@functools.cache
def template_data():
    """A data directory to copy, since a copy takes a quarter of the time of initdb."""
    template = ScratchServer()
    atexit.register(template.__exit__)
    template.create_data()
    return template.data


class Postgres(ScratchServer):
    def create_data(self):
        """Keeps a directory that is there already, such as a standby's base backup."""
        if not self.data.exists():
            subprocess.run(["cp", "--archive", template_data(), self.data], check=True)

    def url(self, schema=""):
        return f"{super().url()}&schema={schema}" if schema else super().url()

    def sql(self, statement):
        return self.run("psql", "-XAtq", "-v", "ON_ERROR_STOP=1", "-c", statement, self.url())


class RecentPostgres(Postgres):
    """Version 17 or later, which `make build/postgresql/.installed` gets from conda-forge."""

    create_data = ScratchServer.create_data

    def account(self):
        """`nobody` may not be able to read the build folder, so `command` maps the user instead."""
        return

    def command(self, program):
        path = ROOT / "build/postgresql/bin" / program
        assert path.exists(), f"{path} is missing; run make build/postgresql/.installed"
        return [shutil.which("unshare"), "--map-user=65534", "--map-group=65534", path]


@functools.cache
def shared_server():
    server = Postgres("shared_buffers=64MB", "max_connections=200").__enter__()
    atexit.register(server.__exit__)
    return server


def fresh_url():
    return shared_server().url(next(SCHEMAS))


def kill_family(postmaster):
    """Kills all processes of a server at once, as a power cut would."""
    os.kill(postmaster, signal.SIGSTOP)
    family = pathlib.Path(f"/proc/{postmaster}/task/{postmaster}/children")
    for child in family.read_text().split():
        os.kill(int(child), signal.SIGKILL)
    os.kill(postmaster, signal.SIGKILL)


def kill(server):
    kill_family(server.process.pid)
    server.stop(signal.SIGKILL)


def standby_of(primary):
    """Returns a standby server, which replicates the primary while its context is entered."""
    standby = Postgres(port=primary.port + 1)
    standby.run(
        "pg_basebackup",
        *("--dbname", primary.url(), "--pgdata", str(standby.data)),
        *("--write-recovery-conf", "--checkpoint=fast", "--no-sync"),
    )
    return standby


def wait_for_standby(primary):
    primary.sql("ALTER SYSTEM SET synchronous_standby_names = '*'")
    primary.sql("SELECT pg_reload_conf()")
    until(lambda: primary.sql("SELECT sync_state FROM pg_stat_replication") == "sync")


@contextlib.contextmanager
def server_setting(server, name, value):
    """Changes a setting of the whole server, open sessions included, within the context."""

    def change(statement, is_set):
        server.sql(statement)
        server.sql("SELECT pg_reload_conf()")
        source = f"SELECT source FROM pg_settings WHERE name = '{name}'"
        until(lambda: (server.sql(source) == "configuration file") == is_set)

    change(f"ALTER SYSTEM SET {name} = '{value}'", True)
    try:
        yield
    finally:
        change(f"ALTER SYSTEM RESET {name}", False)


def standby_gone(server):
    """Returns a context in which commits block, waiting for a synchronous standby."""
    return server_setting(server, "synchronous_standby_names", "absent")


@contextlib.contextmanager
def open_transaction(server, statement, user="penstock", name="psql"):
    """Holds the statement's locks in another session, until the context or that session ends."""
    url = server.url().replace("penstock@", f"{user}@")
    script = f"BEGIN; {statement}; SET application_name = '{name}'; SELECT 'is open';\n"
    with subprocess.Popen(
        [*server.command("psql"), "-XAtq", "-v", "ON_ERROR_STOP=1", url],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as session:
        session.stdin.write(script)
        session.stdin.flush()
        assert "is open\n" in iter(session.stdout.readline, "")
        yield


def url_of_both(*servers):
    hosts = ",".join(str(server.folder) for server in servers)
    ports = ",".join(str(server.port) for server in servers)
    return f"postgresql://penstock@/postgres?host={hosts}&port={ports}"


def proxy_to(server):
    return Proxy(lambda: f"{server.folder}/.s.PGSQL.{server.port}")


def url_through(proxy):
    return f"postgresql://penstock@127.0.0.1:{proxy.port}/postgres?sslmode=disable"
