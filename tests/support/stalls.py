"""Keeps a running broker from committing, on either store."""

import contextlib
import ctypes
import os
import pathlib
import signal

PTRACE_DETACH, PTRACE_SEIZE, PTRACE_INTERRUPT, WAIT_FOR_THREADS = 17, 0x4206, 0x4207, 0x40000000


def ptrace(request, thread):
    return ctypes.CDLL(None).ptrace(request, thread, None, None)


@contextlib.contextmanager
def stalled_writer(broker):
    """Halts the thread that commits, as a disk that never finishes a sync would."""
    names = pathlib.Path(f"/proc/{broker.process.pid}/task").glob("*/comm")
    [thread] = [int(name.parent.name) for name in names if name.read_text() == "store writer\n"]
    assert ptrace(PTRACE_SEIZE, thread) == ptrace(PTRACE_INTERRUPT, thread) == 0
    os.waitpid(thread, WAIT_FOR_THREADS)
    try:
        yield
    finally:
        if ptrace(PTRACE_DETACH, thread):  # it has ended, and its process waits for this
            os.waitpid(thread, WAIT_FOR_THREADS)


@contextlib.contextmanager
def killed_before_commit(broker):
    """Kills the broker on exit. As in a power cut, all that it did within the context is lost."""
    with stalled_writer(broker):
        yield
        broker.send_signal(signal.SIGKILL)
    broker.kill()
