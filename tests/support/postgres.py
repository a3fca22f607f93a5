"""PostgreSQL for tests: one server for each test process, and a schema for each store."""

import atexit
import functools
import itertools
import os
import pathlib
import signal
import sys

sys.path.append(str(pathlib.Path(__file__).resolve().parents[2] / "packaging"))

from scratch_postgres import Postgres  # noqa: E402

from support.proxy import Proxy  # noqa: E402
from support.waiting import until  # noqa: E402

SCHEMAS = (f"store_{number}" for number in itertools.count())


@functools.cache
def shared_server():
    server = Postgres("shared_buffers=64MB", "max_connections=200").__enter__()
    atexit.register(server.__exit__)
    return server


def fresh_url():
    return shared_server().url(next(SCHEMAS))


def kill(server):
    """Every process of it at once, as a power cut would."""
    os.kill(server.process.pid, signal.SIGSTOP)
    family = pathlib.Path(f"/proc/{server.process.pid}/task/{server.process.pid}/children")
    for child in family.read_text().split():
        os.kill(int(child), signal.SIGKILL)
    server.stop(signal.SIGKILL)


def standby_of(primary):
    """It follows the primary once it is entered."""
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


def url_of_both(*servers):
    hosts = ",".join(str(server.folder) for server in servers)
    ports = ",".join(str(server.port) for server in servers)
    return f"postgresql://penstock@/postgres?host={hosts}&port={ports}"


def proxy_to(server):
    return Proxy(lambda: f"{server.folder}/.s.PGSQL.{server.port}")


def url_through(proxy):
    return f"postgresql://penstock@127.0.0.1:{proxy.port}/postgres?sslmode=disable"
