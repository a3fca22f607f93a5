"""Helpers for the tests of scheduled backups."""

import datetime
import os
import pathlib
import struct
import subprocess
import time

from support.waiting import until

SOURCE = pathlib.Path(__file__).parent / "preload/backup_faults.c"
HOUR, DAY = 3600, 86400


class Faults:
    """Controls the clock and the directory of each broker that is started with `variables`."""

    def __init__(self, folder):
        library, self.path = folder / "faults.so", folder / "faults"
        subprocess.run(
            ["cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", library, SOURCE], check=True
        )
        self.path.write_bytes(bytes(24))
        self.variables = {
            "LD_PRELOAD": str(library),
            "BACKUP_FAULTS": str(self.path),
            "ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0",
            "TZ": "UTC",
        }
        self.set_clock(0, 12)

    def write(self, index, value):
        with open(self.path, "r+b") as controls:
            os.pwrite(controls.fileno(), struct.pack("q", value), 8 * index)

    def set_clock(self, day, hour):
        """Sets the time to an hour of a day, counted from 10 January 2030."""
        start = datetime.datetime(2030, 1, 10, tzinfo=datetime.UTC).timestamp()
        self.write(0, int(start + day * DAY + hour * HOUR - time.time()) + 1)

    def hang(self, hangs=True):
        self.write(1, hangs)

    def damage(self, damages=True):
        self.write(2, damages)


def state(broker):
    return broker.call("GET", "backups")


def await_end(broker, after=None):
    """Waits for a result other than `after`, and returns the state."""
    return until(lambda: (it := state(broker)).last != after and not it.running_since and it)


def run_now(broker):
    return await_end(broker, broker.call("POST", "backups").last)


def backup_warnings(broker):
    warnings = broker.call("GET", "broker").warnings
    return {it.code: it.detail for it in warnings if it.code.startswith("backup_")}


def names(folder):
    return sorted(path.name for path in folder.iterdir())


def kept_names(backups):
    return sorted(pathlib.Path(it.file).name for it in backups.kept)


def await_draft(folder):
    return until(lambda: list(folder.glob("*.partial-*")))[0]
