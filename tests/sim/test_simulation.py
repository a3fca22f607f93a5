"""Runs the simulation; main.c says how to replay a failure."""

import subprocess

import pytest

from support.broker import ROOT
from support.effort import SEED, effort

pytestmark = pytest.mark.slow


def simulate(build, kind, seeds, first=SEED):
    """Returns how many runs there were."""
    words = [ROOT / build / "simulation", kind, str(first), str(seeds)]
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    print(result.stdout)
    return int(result.stdout.split()[0])


@pytest.mark.parametrize(
    ("build", "seeds"), [("build", effort(2000, 100_000)), ("build/sanitized", effort(200, 10_000))]
)
def test_the_broker_follows_the_model(build, seeds):
    assert simulate(build, "seeds", seeds) == seeds


@pytest.mark.parametrize("seed", [234, 793, 9943, 10079, 18694, 33857])
def test_a_seed_that_once_failed(seed):
    assert simulate("build/sanitized", "seeds", 2, seed) == 2


def test_a_power_cut_at_every_sync_leaves_whole_commits_and_all_that_was_confirmed():
    assert simulate("build", "power-cuts", effort(4, 100)) >= effort(200, 2000)


@pytest.mark.parametrize("kind", ["writes", "reads", "syncs"])
def test_each_failing_call_ends_in_a_correct_recovery(kind):
    assert simulate(effort("build", "build/sanitized"), kind, effort(1, 10)) > 50


def test_each_failing_allocation_of_sqlite_ends_in_a_correct_recovery():
    assert simulate("build", "allocations", effort(1, 5)) > 1000
