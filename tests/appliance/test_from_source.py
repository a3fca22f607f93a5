"""An install from a clone works without its source. test_package.py builds from the tarball."""

import os
import shutil
import subprocess
import sys

from support.broker import ROOT


def passes_the_story(binary):
    words = [sys.executable, "-m", "pytest", "-q", "interop/test_story.py::test_story"]
    variables = os.environ | {"PENSTOCK_BINARY": str(binary)}
    return subprocess.run(words, cwd=ROOT / "tests", env=variables).returncode == 0


def test_an_install_from_a_clone_passes_the_story_without_the_clone(tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone"], check=True)

    make = ["nice", "make", "-C", tmp_path / "clone", "CFLAGS=-O0"]
    subprocess.run([*make, "install", f"PREFIX={tmp_path}/p"], check=True)

    shutil.rmtree(tmp_path / "clone")
    assert passes_the_story(tmp_path / "p/bin/penstock")
