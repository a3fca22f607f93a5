"""How long and how large the comparison's runs are. `make bench-short` takes the short form."""

import os


def setting(name, full, short):
    default = short if os.environ.get("PENSTOCK_BENCH_SHORT") else full
    return int(os.environ.get(f"PENSTOCK_BENCH_{name}", default))


RUNS = setting("RUNS", 5, 3)
SECONDS = setting("SECONDS", 2, 1)
# The most runs that a broker gets to warm up for a row.
WARM_UPS = setting("WARM_UPS", 20, 1)
JAVA_WARM_UPS = 3 * WARM_UPS
RESTARTS = min(RUNS, setting("RESTARTS", 5, 1))  # the runs of a row that restarts or moves
MOVED = setting("MOVED", 100_000, 20_000)
BACKLOG = setting("BACKLOG", 1_000_000, 100_000)
