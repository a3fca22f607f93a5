"""Runs the simulation; main.c says how to replay a failure."""

import subprocess

import pytest

from support.broker import ROOT
from support.effort import SEED, effort

pytestmark = pytest.mark.slow


def simulate(build, kind, seeds, every=1):
    """Returns each count that it prints, by what is counted. The runs are under their kind."""
    words = [ROOT / build / "simulation", f"--every={every}", kind, str(SEED), str(seeds)]
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    print(result.stdout)
    lines = (line.split(" ", 1) for line in result.stdout.splitlines())
    return {what: int(count) for count, what in lines}


def test_the_broker_follows_the_model_in_runs_that_meet_every_situation():
    seeds = effort(800, 100_000)

    counts = simulate("build", "seeds", seeds)

    assert counts.pop("seeds") == seeds
    assert counts and [what for what, count in counts.items() if count < seeds / 200] == []


def test_the_sanitizers_find_nothing():
    seeds = effort(60, 10_000)
    assert simulate("build/sanitized", "seeds", seeds)["seeds"] == seeds


def test_a_power_cut_at_every_sync_leaves_whole_commits_and_all_that_was_confirmed():
    assert simulate("build", "power-cuts", effort(2, 100))["power-cuts"] >= effort(100, 2000)


@pytest.mark.parametrize(("kind", "every"), [("writes", 3), ("reads", 5), ("syncs", 1)])
def test_each_failing_call_ends_in_a_correct_recovery(kind, every):
    counts = simulate(effort("build", "build/sanitized"), kind, effort(1, 10), effort(every, 1))
    assert counts[kind] > 50


def test_each_failing_allocation_of_sqlite_ends_in_a_correct_recovery():
    counts = simulate("build", "allocations", effort(1, 5), every=effort(37, 1))
    assert counts["allocations"] > effort(100, 1000)
