"""Checks that includes point one way, and that the broker's core stays free of I/O and clocks."""

import pathlib
import re
import sys

# What each folder may include, besides itself and `base`.
BELOW = {
    "base": "",
    "config": "",
    "broker": "",
    "auth": "config broker",
    "proto": "broker",
    "bridge": "broker proto",
    "cluster": "broker proto",
    "store": "broker",
    "admin": "config broker auth bridge cluster",
    "net": "broker auth proto",
    "http": "config broker auth proto bridge cluster admin",
    "cli": "broker net",
    "client": "broker proto",
    "daemon": "config broker auth proto bridge cluster store admin net http cli",
}
# These layers are given bytes and time as arguments.
PURE = {"broker", "proto", "bridge", "cluster"}
IMPURE_BASE = {"clock.h", "file.h", "local_socket.h", "worker.h"}
PURE_SYSTEM = "assert ctype errno inttypes limits math stdarg stdbool stddef stdint stdlib string"
CODECS = {"zlib", "proton"}
SESSION_CALLS = set(
    re.findall(r"__typeof__\((\w+)\)", pathlib.Path("core/broker/session/session_ops.h").read_text())
)
SESSION_CALLS -= {"session_id"}  # also a layout of OpenWire
IMPURE_CALL = re.compile(r"(?<![\w.>])(f?printf|f?open|f?puts|time|clock|getenv|rand|random)\(")


def layer_of(path: pathlib.Path) -> str:
    return path.parts[1] if path.parts[0] == "core" else path.parts[0]


def find(header: str, source: pathlib.Path) -> pathlib.Path:
    folders = [source.parent, *map(pathlib.Path, [".", "core", "tests"])]
    found = next(folder / header for folder in folders if (folder / header).exists())
    return found.resolve().relative_to(pathlib.Path.cwd())


def faults(source: pathlib.Path):
    layer, text = layer_of(source), source.read_text()
    for header in re.findall(r'^#include "(.*)"', text, re.M):
        path = find(header, source)
        if layer_of(path) not in [layer, "base", *BELOW[layer].split()]:
            yield f"{layer} may not include {path}"
        if layer in PURE and layer_of(path) == "base" and path.name in IMPURE_BASE:
            yield f"{layer} does no I/O and reads no clock, so it may not include {path}"
    if layer == "proto":
        for name in set(re.findall(r"(?<!struct )(?<!->)\b\w+", text)) & SESSION_CALLS:
            yield f"a session may be another node's, so call {name}() through its table of calls"
    if layer not in PURE:
        return
    for header in re.findall(r"^#include <(.*)\.h>", text, re.M):
        is_codec = layer != "broker" and header.split("/")[0] in CODECS
        if header not in [*PURE_SYSTEM.split(), "stdio"] and not is_codec:
            yield f"{layer} may not include <{header}.h>"
    for name in IMPURE_CALL.findall(text):
        yield f"{layer} does no I/O and reads no clock, so it may not call {name}()"


if __name__ == "__main__":
    sources = [p for top in ["core", "http", "store"] for p in pathlib.Path(top).rglob("*.[ch]")]
    found = [f"{source}: {fault}" for source in sorted(sources) for fault in faults(source)]
    sys.exit("\n".join(found) or 0)
