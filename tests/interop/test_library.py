"""libpenstock as it is installed, and with brokers that refuse or misbehave.

The JMS suite's LibraryTest runs it beside a JMS client, and on ActiveMQ.
"""

import contextlib
import os
import re
import socket
import struct
import subprocess
import zlib

import pytest

from support import openwire as ow
from support.broker import ROOT, WITH_TLS
from support.certificates import Certificate
from support.cluster import Cluster
from support.dispatches import consumer_answered, dispatch, greeting, response
from support.proxy import Proxy
from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS, until

pytestmark = pytest.mark.slow
INSTALLED = ROOT / "build/client/root"
VARIABLES = os.environ | {
    "PKG_CONFIG_PATH": f"{INSTALLED}/lib/pkgconfig",
    "LD_LIBRARY_PATH": f"{INSTALLED}/lib",
}


def output_of(*words):
    return subprocess.check_output(list(map(str, words)), env=VARIABLES, text=True)


def start(url, story, build="sanitized", **variables):
    variables = {**os.environ, **variables, "LD_LIBRARY_PATH": ROOT / "build" / build}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(
        [ROOT / "build/client" / build, url, story], env=variables, text=True, bufsize=1, **pipes
    )


def tell(broker, story, build="sanitized"):
    with (
        contextlib.closing(Proxy(lambda: broker.port)) as proxy,
        start(f"tcp://127.0.0.1:1, tcp://127.0.0.1:{proxy.port}", story, build) as program,
    ):
        for _ in program.stdout:
            broker.crash()
            print(file=program.stdin)
    assert program.returncode == 0


def test_the_examples_build_with_only_pkg_config_and_work(broker, tmp_path):
    flags = output_of("pkg-config", "--cflags", "--libs", "penstock").split()
    login = [f"tcp://127.0.0.1:{broker.port}", "admin", PASSWORD]
    for name in ["send", "receive"]:
        source = INSTALLED / f"share/doc/libpenstock-dev/examples/{name}.c"
        output_of(
            "cc",
            "-std=c99",
            "-Wall",
            "-Wextra",
            "-pedantic",
            "-Werror",
            source,
            *flags,
            "-o",
            tmp_path / name,
        )
    output_of(tmp_path / "send", *login, "one order")

    assert output_of(tmp_path / "receive", *login) == "one order\n"
    assert broker.show("orders").depth == 0


def test_the_header_is_cpp_too_and_the_library_exports_just_what_that_declares(tmp_path):
    header = (INSTALLED / "include/penstock.h").read_text()
    code = re.sub(r"/\*.*?\*/|typedef [^;]*;", "", header, flags=re.S)
    declared = {*re.findall(r"\b(penstock_\w+)\(", code), "penstock_xa_switch"}
    library = INSTALLED / "lib/libpenstock.so"
    exported = re.findall(
        r" [TDBR] (\w+)@@PENSTOCK_0$", output_of("nm", "-D", "--defined-only", library), re.M
    )
    (tmp_path / "a.cpp").write_text(
        "#include <penstock.h>\nint main() { return !*penstock_version(); }"
    )
    flags = output_of("pkg-config", "--cflags", "--libs", "penstock").split()
    output_of(
        "clang++",
        "-std=c++11",
        "-Wall",
        "-pedantic",
        "-Werror",
        tmp_path / "a.cpp",
        *flags,
        "-o",
        tmp_path / "a",
    )

    output_of(tmp_path / "a")
    assert set(exported) == declared
    assert output_of("nm", "-D", "--defined-only", library).count("\n") == len(declared) + 1
    assert "soname: [libpenstock.so.0]" in output_of("readelf", "-d", library)


@pytest.mark.parametrize(
    "story", ["conversions", "modes", "transactions", "listeners", "replies", "restart"]
)
def test_its_threads_do_not_race(broker, story):
    tell(broker, story, "threads")


def test_each_refusal_has_its_status_and_the_brokers_sentence(broker):
    broker.create("full", max_messages=1, limit_behavior="reject_newest")
    broker.send("full", "a")
    broker.create("paused")
    broker.pause("paused")

    tell(broker, "refusals")


@pytest.mark.parametrize("is_intermediate", [False, True])
def test_tls_verifies_the_broker_and_logs_in_by_certificate(
    start_broker, tmp_path, is_intermediate
):
    authority = Certificate(tmp_path, "authority")
    if is_intermediate:
        authority = authority.issue("intermediate", is_authority=True)
    broker = start_broker(
        *WITH_TLS, *authority.issue("broker").settings(), f"tls.client_ca={authority.path}"
    )
    own = authority.issue("admin")
    own.path.write_bytes(own.path.read_bytes() + own.key.read_bytes())

    with start(
        f"ssl://127.0.0.1:{broker.tls_port}",
        "tls",
        CA_FILE=authority.path,
        CERTIFICATE_FILE=own.path,
    ) as program:
        assert program.wait(PATIENCE_SECONDS) == 0


BOMB = zlib.compress(bytes(50 << 20))
BROKEN = {
    "HTTP": (b"HTTP/1.1 400 Bad Request\r\n\r\n", None, "port for OpenWire"),
    "silence": (b"", None, "does not answer"),
    "no handshake": (response(1), None, "out of turn"),
    "unknown command": (greeting() + ow.int32(1) + b"\x63", None, "malformed"),
    "huge frame": (greeting(), struct.pack(">I", 2**32 - 1), "PENSTOCK_MESSAGE_BYTES"),
    "cut short": (greeting(), ow.int32(3) + b"\x15\0\0", "malformed MessageDispatch"),
    "broken map": (greeting(), dispatch(ow.MAP, ow.int32(5) + b"\xff"), "is malformed"),
    "bomb": (greeting(), dispatch(ow.TEXT, BOMB, compressed=True), "expands past"),
    "flood": (greeting(), dispatch(ow.TEXT, ow.int32(0)) * 4000, "far more messages"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_a_broken_broker_gets_an_error_and_no_crash(fault):
    first, later, sentence = BROKEN[fault]
    with (
        socket.create_server(("127.0.0.1", 0)) as server,
        start(f"tcp://127.0.0.1:{server.getsockname()[1]}", "broken_broker") as program,
        server.accept()[0] as line,
    ):
        line.sendall(first)
        if later:
            consumer_answered(line)
            assert program.stdout.readline() == "start\n"
            with contextlib.suppress(ConnectionError):
                line.sendall(later)
                while fault == "flood" and line.recv(4096):
                    pass
            print(file=program.stdin)
        said = program.stdout.readline()

    assert (sentence in said, program.returncode) == (True, 0), said


def test_it_learns_the_nodes_of_a_cluster_and_goes_on_with_another(tmp_path):
    with (
        Cluster(tmp_path, "cluster.lease_ms=1500") as cluster,
        start(f"tcp://127.0.0.1:{cluster[0].port}", "restart") as program,
    ):
        for _ in program.stdout:
            cluster[0].kill()
            until(lambda: cluster[1].call("GET", "nodes/a").state == "down")
            print(file=program.stdin)

    assert program.returncode == 0
