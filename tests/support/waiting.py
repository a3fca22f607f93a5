"""Waiting for a condition. The limit only ends a test that has failed; no test depends on it."""

import time

PATIENCE_SECONDS = 30


def until(condition, patience_seconds=PATIENCE_SECONDS):
    """Returns the condition's first true value.

    The pause between tries grows with the wait, from 5 to 50 ms, so a long wait costs little CPU.
    """
    start = time.monotonic()
    while not (value := condition()):
        waited = time.monotonic() - start
        assert waited < patience_seconds, "the condition never came true"
        time.sleep(min(0.005 + waited / 10, 0.05))
    return value
