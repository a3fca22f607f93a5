"""The real binary on a machine whose disk stalls or reserves no room, or that caps its memory."""

import pathlib
import signal

import pytest

from support.broker import Broker
from support.outage import await_outage, await_recovery, warnings
from support.stalls import stalled_writer
from support.waiting import until

pytestmark = pytest.mark.only_on("sqlite")
MIB = 1 << 20


@pytest.mark.slow
def test_a_stalled_disk_shows_everywhere(broker):
    client = broker.connect()

    with stalled_writer(broker):
        receipt = client.post("orders", "waits")
        assert "disk" in await_outage(broker, "store_slow")

    client.await_receipt(receipt)
    await_recovery(broker)


@pytest.mark.slow
def test_a_broker_on_a_stalled_disk_can_be_stopped(broker):
    broker.send("orders", "confirmed")
    state = pathlib.Path(f"/proc/{broker.process.pid}/status")

    with stalled_writer(broker):
        broker.send_signal(signal.SIGTERM)
        until(lambda: "zombie" in state.read_text())

    assert broker.end(0) == 1
    assert "without waiting longer for the store" in broker.log()
    with broker:
        assert broker.bodies("orders") == ["confirmed"]


class WrappedBroker(Broker):
    def __init__(self, home, *wrapper):
        super().__init__(home)
        self.wrapper = wrapper

    def words(self):
        return [*self.wrapper, *super().words()]


def test_a_reserve_that_cannot_be_taken_is_warned_of(tmp_path):
    with WrappedBroker(tmp_path, "prlimit", f"--fsize={3 * MIB}") as broker:
        broker.send("orders", "one")

        assert "penstock.reserve: File too large" in warnings(broker)["store_unsafe"]
        assert broker.log().count("Cannot reserve room") == 1
        assert not (broker.data / "penstock.reserve").exists()


CGROUPS = {
    "a service": (
        "0::/system.slice/penstock.service",
        {"system.slice/penstock.service/memory.max": 600 * MIB, "system.slice/memory.max": "max"},
    ),
    "the slice above a service": (
        "0::/mq.slice/penstock.service",
        {"mq.slice/penstock.service/memory.max": 900 * MIB, "mq.slice/memory.max": 600 * MIB},
    ),
    "a container": ("0::/", {"memory.max": 600 * MIB}),
    "a service under cgroup v1": (
        "5:cpu:/other\n4:memory:/system.slice/penstock.service\n0::/",
        {
            "memory/system.slice/penstock.service/memory.limit_in_bytes": 600 * MIB,
            "memory/other/memory.limit_in_bytes": 100 * MIB,
            "memory/memory.limit_in_bytes": 9223372036854771712,
        },
    ),
    "a container under cgroup v1": (
        "4:memory:/docker/0123abcd",
        {"memory/memory.limit_in_bytes": 600 * MIB},
    ),
}


@pytest.mark.parametrize("capped", CGROUPS)
def test_the_default_limit_on_memory_is_half_the_cap_of(tmp_path, capped):
    """Plain files stand in for the kernel's, in a mount namespace of the broker's own."""
    membership, limits = CGROUPS[capped]
    (tmp_path / "cgroup").write_text(f"{membership}\n")
    for name, limit in limits.items():
        (tmp_path / "groups" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "groups" / name).write_text(f"{limit}\n")
    script = (
        'mount --bind "$0/groups" /sys/fs/cgroup && mount --bind "$0/cgroup" /proc/$$/cgroup'
        ' && exec "$@"'
    )
    namespace = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, tmp_path]

    with WrappedBroker(tmp_path, *namespace) as broker:
        assert broker.call("GET", "broker").memory.limit_bytes == 300 * MIB
