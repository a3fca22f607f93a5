"""Sizes the long tests: `make test` runs a seeded sample, and `make torture` the whole."""

import os

AT_LENGTH = bool(os.environ.get("PENSTOCK_TORTURE"))
SEED = int(os.environ.get("PENSTOCK_TEST_SEED", "1"))


def effort(quick, at_length):
    return at_length if AT_LENGTH else quick
