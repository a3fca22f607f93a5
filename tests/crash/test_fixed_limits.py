"""Each fixed limit, just below and just above, with a cap on memory and processor time."""

import re
import resource

import pytest

from crash import limit_probes
from support.broker import ROOT, WITH_TLS, Broker
from support.effort import AT_LENGTH

pytestmark = pytest.mark.slow
UNITS = {"": 1, "KIB": 2**10, "MIB": 2**20}
TABLE = re.findall(r"X\((\w+), (\d*)[ *]*([KM]IB)?,", (ROOT / "core/base/limits.h").read_text())
LIMITS = {name.lower(): int(number or 1) * UNITS[unit] for name, number, unit in TABLE}
SLOW = {
    "transaction_steps",
    "branches",
    "users",
    "idle_groups",
    "kept_marks",
    "import_line_bytes",
    "json_send_bytes",
}
# How far from the limit a probe has to stay, since it cannot count as the broker does.
MARGINS = {
    "access_token_bytes": 2,
    "amqp_body_values": 2,
    "head_bytes": 64,
    "openwire_cache_bytes": 120_000,
    "json_values": 2,
    "repeated_answer_bytes": 1000,
}
CAPS = ["--data=1500000000", "--cpu=20"]


class CappedBroker(Broker):
    def words(self):
        """Runs the release build, since a sanitised one reserves terabytes and exceeds the cap."""
        return ["prlimit", *CAPS, ROOT / "build/penstock", *self.command()]


def test_every_limit_in_the_reference_has_a_probe():
    stated = (ROOT / "docs/reference.md").read_text().split("## Fixed limits")[1]

    assert len(LIMITS) == stated.count("\n| ") - 1
    assert [name for name in LIMITS if not hasattr(limit_probes, name)] == []


@pytest.mark.parametrize("name", [name for name in LIMITS if AT_LENGTH or name not in SLOW])
def test_the_limit_is_met_and_not_passed(tmp_path, name):
    resource.setrlimit(resource.RLIMIT_NOFILE, (resource.getrlimit(resource.RLIMIT_NOFILE)[1],) * 2)
    margin, taken = MARGINS.get(name, 0), []

    for n in (LIMITS[name] - margin, LIMITS[name] + margin + 1):
        with CappedBroker(tmp_path / str(n), *WITH_TLS) as broker:
            taken.append(getattr(limit_probes, name)(broker, n))
            assert broker.request("GET", "/readyz").status == 200

    assert taken == [True, False]
