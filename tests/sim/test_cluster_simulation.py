"""Runs the simulation of a cluster. A run that fails prints the command that replays it."""

import subprocess

import pytest

from support.broker import ROOT
from support.effort import SEED, effort

pytestmark = pytest.mark.slow

# Each seed failed while the product had that fault. A change to the order of events, in the product
# or in the simulation, gives every seed another run.
REGRESSIONS = {
    "a send to a list is out of order with the connection's other sends": 1,
    "a drain frees a non-persistent message that a prepared branch holds": 6,
    "a slot moves while a waiting send names its topic": 141,
    "an empty participant leaves its record in the store": 387,
    "a departed client keeps its messages behind a parked commit": 825,
    "a participant votes before the session's earlier sends are stored": 2033,
    "a send passes those that are lost with a lapsed lease": 2456,
    "a send passes those that are lost on a dead link": 4221,
    "outbox records of two nodes are loaded out of order": 29804,
}


def simulate(build, first, seeds):
    words = [ROOT / build / "cluster-simulation", "seeds", str(first), str(seeds)]
    result = subprocess.run(words, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    return result.stdout


def counts_of(output):
    print(output)
    lines = (line.split(" ", 1) for line in output.splitlines())
    return {what: int(count) for count, what in lines}


def test_a_cluster_keeps_its_promises_in_runs_that_meet_every_situation():
    seeds = effort(600, 10_000)

    counts = counts_of(simulate("build", SEED, seeds))

    assert counts.pop("seeds") == seeds
    assert counts and [what for what, count in counts.items() if count == 0] == []


def test_the_sanitizers_find_nothing():
    seeds = effort(30, 2000)
    assert counts_of(simulate("build/sanitized", SEED, seeds))["seeds"] == seeds


def test_a_seed_gives_the_same_run_in_any_build():
    steps = simulate("build", SEED, 1)

    assert steps == simulate("build/sanitized", SEED, 1)
    assert steps != simulate("build", SEED + 1, 1)


def test_a_seed_gives_the_same_run_alone_as_after_others():
    def situations(first, seeds):
        output = simulate("build", first, seeds)
        return counts_of(output[output.rindex(f"{seeds} seeds\n") :])

    first, second = situations(SEED, 1), situations(SEED + 1, 1)

    assert situations(SEED, 2) == {what: first[what] + second[what] for what in first}


@pytest.mark.parametrize("fault", REGRESSIONS)
def test_a_seed_that_once_found_a_fault_passes(fault):
    assert "== stopping" in simulate("build", REGRESSIONS[fault], 1)
