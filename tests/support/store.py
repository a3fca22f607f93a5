"""A look at a broker's store from outside."""

import contextlib
import sqlite3

from support.waiting import until


def connect(broker):
    return contextlib.closing(sqlite3.connect(broker.data / "penstock.db", isolation_level=None))


def await_folding(broker):
    """Until the tables have every commit."""
    made = int.from_bytes((broker.data / "penstock.commits").read_bytes()[:8], "little")
    with connect(broker) as store:
        until(lambda: store.execute("SELECT count FROM commits").fetchall()[0][0] >= made)


@contextlib.contextmanager
def killed_before_folding(broker):
    """What is committed within is only in the intake, since the tables are locked meanwhile."""
    await_folding(broker)
    with connect(broker) as store:
        store.execute("BEGIN IMMEDIATE")
        yield
        broker.kill()
