"""Runs libFuzzer on each parser. At length, it keeps its corpus and its finds in build/fuzz."""

import os
import re
import subprocess

import pytest

from fuzz.seeds import SEEDS
from support.broker import ROOT
from support.effort import SEED, effort

pytestmark = pytest.mark.slow
SECONDS = os.environ.get("PENSTOCK_FUZZ_SECONDS", "600")


@pytest.mark.parametrize("parser", SEEDS)
def test_fuzzing_finds_nothing(broker, tmp_path, parser):
    corpus = effort(tmp_path, ROOT / "build/fuzz") / parser
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(SEEDS[parser](broker)):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [
        effort("-runs=2000", f"-max_total_time={SECONDS}"),
        f"-seed={SEED}",
        "-max_len=4096",
        "-timeout=20",
        "-malloc_limit_mb=64",
    ]

    result = subprocess.run(
        [ROOT / "build/fuzz/fuzzer", *options, f"-artifact_prefix={corpus}-", corpus],
        env=os.environ | {"PENSTOCK_FUZZ": parser},
        capture_output=True,
        text=True,
        errors="replace",
    )

    assert result.returncode == 0, result.stderr[-6000:]
    print(parser, done := re.search(r"#\d+\sDONE +cov: (\d+)", result.stderr)[0])
    assert int(done.split()[-1]) > 300, "the seeds reach too little of the parser"
