"""What the benchmarks share. The data goes under build/, on the disk that has the checkout."""

import contextlib
import pathlib
import re
import statistics
import subprocess
import tempfile
import time

from support.broker import ROOT, Broker
from support.rest import PASSWORD

RUNS = 3
BODY_BYTES = 1024


@contextlib.contextmanager
def fresh_broker():
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as home, Broker(home) as broker:
        yield broker


def median_of(measure):
    """After one run to warm up."""
    return statistics.median([measure() for _ in range(1 + RUNS)][1:])


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def load(broker, queue, count, window=1000, persistence="persistent", mode="send", size=BODY_BYTES):
    words = [broker.port, PASSWORD, queue, count, size, window, persistence, mode]
    return float(subprocess.check_output([ROOT / "build/stomp-load", *map(str, words)]))


def resident_mib(broker, field="VmRSS"):
    status = pathlib.Path(f"/proc/{broker.process.pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def show(what, figure, aim="", met=True):
    print(f"{what:<54}{figure:>14}   {aim}{'' if met else '  MISSED'}".rstrip(), flush=True)
