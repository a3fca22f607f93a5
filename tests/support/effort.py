"""`make test` runs a quick, seeded share of each harsh test, and `make torture` all of it."""

import os

AT_LENGTH = bool(os.environ.get("PENSTOCK_TORTURE"))
SEED = int(os.environ.get("PENSTOCK_TEST_SEED", "1"))


def effort(quick, at_length):
    return at_length if AT_LENGTH else quick
