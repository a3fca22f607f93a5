"""Waiting for a condition. The limit only ends a test that has failed; no test depends on it."""

import time

PATIENCE_SECONDS = 30


def until(condition):
    """Returns the condition's first true value."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.005)
    return value
