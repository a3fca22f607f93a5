"""Direct access to the files of a broker's SQLite store."""

import contextlib
import sqlite3

from support.waiting import until


def connect(broker):
    return contextlib.closing(sqlite3.connect(broker.data / "penstock.db", isolation_level=None))


def await_applied(broker):
    """Waits until every commit in the commit log has been applied to the tables."""
    made = int.from_bytes((broker.data / "penstock.commits").read_bytes()[:8], "little")
    with connect(broker) as store:
        until(lambda: store.execute("SELECT count FROM commits").fetchall()[0][0] >= made)


@contextlib.contextmanager
def killed_before_apply(broker):
    """Locks the tables, and kills the broker on exit, so new commits are only in the commit log."""
    await_applied(broker)
    with connect(broker) as store:
        store.execute("BEGIN IMMEDIATE")
        yield
        broker.kill()
