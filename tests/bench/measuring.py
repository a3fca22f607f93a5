"""What the benchmarks share. The data goes under build/, on the disk that has the checkout."""

import contextlib
import json
import os
import pathlib
import re
import statistics
import subprocess
import tempfile
import time

from support.broker import BINARY, ROOT, Broker, environment
from support.rest import PASSWORD

RUNS = 3
LONG_WAIT_SECONDS = 50


@contextlib.contextmanager
def fresh_broker():
    with tempfile.TemporaryDirectory(dir=ROOT / "build") as home, Broker(home) as broker:
        yield broker


def cpu_seconds(broker):
    """Returns the CPU time of all the broker's threads, by the id of clock_getcpuclockid()."""
    return time.clock_gettime(~broker.pid << 3 | 2)


def await_idle(broker):
    """Waits for deferred work, so that it counts for this broker and does not slow the next."""
    for _ in range(100):
        before = cpu_seconds(broker)
        time.sleep(0.05)
        if cpu_seconds(broker) - before < 0.005:
            break
    os.sync()


@contextlib.contextmanager
def fresh(kinds, tls=False):
    with contextlib.ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory(dir=ROOT / "build"))
        brokers = [stack.enter_context(contextlib.closing(k(pathlib.Path(home)))) for k in kinds]
        for broker in brokers:
            if tls:
                broker.offer_tls()
            broker.launch()
            broker.await_ready()
        yield brokers


def median_of(measure):
    """Returns the median of RUNS measurements, made after one run to warm up."""
    return statistics.median([measure() for _ in range(1 + RUNS)][1:])


def seconds_of(work):
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def bench(port, destination, headers=(), variables=None, **fields):
    """Runs `penstock bench` and returns its row. It fails unless each message arrives once."""
    fields = {"stomp": f"127.0.0.1:{port}", "destination": destination, **fields}
    words = [f"{name}={value}" for name, value in fields.items()]
    words += [f"header={header}" for header in headers]
    variables = environment(ROOT / "build", PENSTOCK_PASSWORD=PASSWORD, **(variables or {}))
    output = subprocess.check_output([BINARY, "bench", "--json", *words], env=variables)
    return json.loads(output)["items"][0]


def run_generator(name, *arguments, **variables):
    """Runs one of the benchmark's own programs, and returns the JSON that it prints."""
    words = [ROOT / "build" / name, *map(str, arguments)]
    return json.loads(subprocess.check_output(words, env=os.environ | variables))


def load(broker, queue, count, **fields):
    """Returns the rate of a run in messages a second. By default the run only sends."""
    fields = {"count": count, "window": 1000, "consumers": 0, "verify": False, **fields}
    return bench(broker.port, f"/queue/{queue}", **fields)["rate"]


def run_job(broker, destination, action, **fields):
    job = broker.run_job(destination, action, wait=0, **fields)
    while job.state == "running":
        job = broker.job(job, wait=LONG_WAIT_SECONDS)
    assert job.state == "done"
    return job


def resident_mib(pid, field="VmRSS"):
    status = pathlib.Path(f"/proc/{pid}/status").read_text()
    return int(re.search(rf"{field}:\s+(\d+)", status)[1]) / 1024


def show(what, figure, aim="", met=True):
    print(f"{what:<54}{figure:>14}   {aim}{'' if met else '  MISSED'}".rstrip(), flush=True)
