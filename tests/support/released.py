"""The stores that the first release filled, as upgrade/make_stores.py packed them."""

import tarfile

from support.broker import ROOT

SCHEMA = "released"  # of the PostgreSQL dumps


def unpack(kind, home):
    """Extracts a store as the data directory of a broker in `home`, and returns that directory."""
    with tarfile.open(ROOT / f"tests/upgrade/be88d45/{kind}.tar.xz") as packed:
        packed.extractall(home / "data")
    return home / "data"
