import contextlib
import itertools
import shutil

import pytest

from support.broker import STORE, Broker
from support.cluster import ClusterAsBroker

pytest.register_assert_rewrite("support.story", "support.orders")


def pytest_collection_modifyitems(items):
    items[:] = [i for i in items if all(STORE in mark.args for mark in i.iter_markers("only_on"))]


@pytest.fixture
def start_broker(tmp_path):
    """Starts brokers, each with its own data. Each must stop cleanly at the end of the test."""
    numbers = itertools.count()
    kind = ClusterAsBroker if STORE == "cluster" else Broker
    with contextlib.ExitStack() as running:

        def start(*settings, **options):
            home = tmp_path / f"broker-{next(numbers)}"
            running.callback(shutil.rmtree, home / "data", ignore_errors=True)
            return running.enter_context(kind(home, *settings, **options))

        yield start


@pytest.fixture
def broker(start_broker):
    return start_broker()
