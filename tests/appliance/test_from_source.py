"""A clone and a source tarball each give a broker that works away from its source."""

import os
import shutil
import subprocess
import sys

from support.broker import ROOT

QUICKLY = "CFLAGS=-O0"


def passes_the_story(binary):
    words = [sys.executable, "-m", "pytest", "-q", "interop/test_story.py::test_story"]
    variables = os.environ | {"PENSTOCK_BINARY": str(binary)}
    return subprocess.run(words, cwd=ROOT / "tests", env=variables).returncode == 0


def test_an_install_from_a_clone_passes_the_story_without_the_clone(tmp_path):
    subprocess.run(["git", "clone", "--quiet", ROOT.as_uri(), tmp_path / "clone"], check=True)

    subprocess.run(
        ["make", "-C", tmp_path / "clone", "install", f"PREFIX={tmp_path}/p", QUICKLY], check=True
    )

    shutil.rmtree(tmp_path / "clone")
    assert passes_the_story(tmp_path / "p/bin/penstock")


def test_the_tarball_builds_with_no_network_and_no_npm(tmp_path):
    subprocess.run(["make", "-C", ROOT, "dist", f"TARBALL={tmp_path}/source.tar.gz"], check=True)
    subprocess.run(["tar", "-xf", tmp_path / "source.tar.gz", "-C", tmp_path], check=True)
    [source] = tmp_path.glob("penstock-*")
    (tmp_path / "npm").symlink_to(shutil.which("false"))
    variables = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}

    for words in [["make", "clean"], ["unshare", "--map-root-user", "--net", "make", QUICKLY]]:
        subprocess.run(words, cwd=source, env=variables, check=True)

    assert b"uPlot" in (source / "build/penstock").read_bytes()
