import contextlib

import pytest

from support.cluster import Cluster
from support.postgres import Postgres


@pytest.fixture
def start_cluster(tmp_path):
    with contextlib.ExitStack() as running:
        yield lambda *settings, **options: running.enter_context(
            Cluster(tmp_path, "cluster.lease_ms=1500", *settings, **options)
        )


@pytest.fixture
def cluster(start_cluster):
    return start_cluster()


@pytest.fixture
def server():
    """A PostgreSQL server for this test alone, which it may stop or break."""
    with Postgres() as own:
        yield own
