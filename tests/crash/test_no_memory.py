"""The broker's own allocations end the process when they fail; the simulation fails SQLite's."""

import contextlib
import pathlib
import resource

import pytest

from support.broker import ROOT, Broker
from support.effort import effort
from support.waiting import PATIENCE_SECONDS

pytestmark = pytest.mark.slow


class Unsanitised(Broker):
    """Runs the release build, since a sanitiser replaces the allocator and its failures."""

    def words(self):
        return [ROOT / "build/penstock", *self.command()]


@pytest.fixture
def broker(tmp_path):
    with Unsanitised(tmp_path) as started:
        yield started


def cap_memory(process, spare_bytes):
    status = pathlib.Path(f"/proc/{process.pid}/status").read_text()
    cap = int(status.split("VmData:")[1].split()[0]) * 1024 + spare_bytes
    resource.prlimit(process.pid, resource.RLIMIT_DATA, (cap, cap))


@pytest.mark.parametrize("spare_kib", range(256, 8192, effort(2000, 97)))
def test_running_out_of_memory_ends_in_a_clean_exit_and_a_whole_recovery(broker, spare_kib):
    client, confirmed = broker.connect(), []
    cap_memory(broker.process, spare_kib * 1024)

    with contextlib.suppress(OSError, EOFError):
        for number in range(1000):
            client.send("orders", body := f"{number} " + "x" * 30_000)
            confirmed.append(body)

    assert broker.process.wait(PATIENCE_SECONDS) == 1
    assert "out of memory" in broker.log()
    broker.end(0)
    broker.start()
    assert (broker.bodies("orders") if broker.exists("orders") else []) in (
        confirmed,
        [*confirmed, body],
    )
