"""Checks the layout of the C source: layers, freedom from I/O, sizes of folders, and tags."""

import collections
import pathlib
import re
import sys
from collections.abc import Iterator

# Each folder, with the folders that it builds on. It may include and call those, and all that they
# build on in turn. A folder can name only earlier ones, so no cycle can cross a folder.
LAYERS = {
    "core/base": "",
    "core/format": "core/base",
    "core/os": "core/format",
    "core/config": "core/os",
    "core/message": "core/format",
    "core/message/selector": "core/message",
    # The broker.
    "core/broker/api": "core/message",
    "core/broker/ports": "core/message",
    "core/broker/attributes": "core/message/selector",
    "core/broker/runtime": "core/broker/ports",
    "core/broker/queue/matching": "core/broker/runtime core/message/selector",
    "core/broker/trace": "core/broker/runtime",
    "core/broker/archive": "core/broker/runtime",
    "core/broker/queue": (
        "core/broker/queue/matching core/broker/attributes core/broker/trace core/broker/archive"
    ),
    "core/broker/ingress": "core/broker/queue",
    "core/broker/query": "core/broker/queue core/broker/api",
    "core/broker/session": "core/broker/ingress core/broker/query",
    "core/broker/services": "core/broker/session",
    "core/broker/session/calls": "core/broker/services",
    "core/broker/repair/job": "core/broker/session/calls",
    "core/broker/repair": "core/broker/repair/job",
    "core/broker/partition": "core/broker/repair",
    "core/broker": "core/broker/partition",
    # Protocols, and those who speak them.
    "core/proto": "core/broker/api",
    "core/proto/amqp/codec": "core/message",
    "core/proto/amqp/engine": "core/proto/amqp/codec core/proto",
    "core/proto/amqp": "core/proto/amqp/engine",
    "core/proto/openwire/codec": "core/message",
    "core/proto/openwire": "core/proto/openwire/codec core/proto",
    "core/proto/stomp/codec": "core/base",
    "core/proto/stomp": "core/proto/stomp/codec core/proto core/message/selector",
    "core/proto/mqtt/codec": "core/message",
    "core/proto/mqtt": "core/proto/mqtt/codec core/proto",
    "core/proto/websocket": "core/proto/stomp core/proto/mqtt",
    "core/proto/detect": "core/proto/amqp core/proto/openwire core/proto/websocket",
    "core/client": "core/proto/openwire/codec core/os",
    "core/bridge": (
        "core/proto/amqp/engine core/proto/stomp/codec core/broker/attributes core/broker/runtime"
    ),
    # The cluster.
    "core/cluster/membership": "core/broker",
    "core/cluster/link": "core/cluster/membership core/proto",
    "core/cluster/sync": "core/cluster/link",
    "core/cluster/node_session": "core/cluster/sync",
    "core/cluster/two_phase_commit": "core/cluster/node_session",
    "core/cluster/proxy": "core/cluster/node_session",
    "core/cluster": "core/cluster/two_phase_commit core/cluster/proxy",
    # The stores.
    "store/common": "core/broker/ports core/os",
    "store/sqlite/tables": "store/common",
    "store/sqlite/log": "store/sqlite/tables",
    "store/sqlite": "store/sqlite/log",
    "store/postgres": "store/sqlite",  # every backup is a SQLite file
    "store/offline": "store/postgres",
    "store": "store/offline",
    # Management.
    "core/auth/crypto": "core/os",
    "core/auth/tls": "core/auth/crypto core/config",
    "core/auth/directory": "core/auth/tls core/message",
    "core/auth/users": "core/auth/directory core/broker/runtime",
    "core/auth/oidc": "core/auth/users",
    "core/auth": "core/auth/oidc",
    "core/net": "core/auth core/proto/detect",
    "core/alert": "core/auth/crypto core/broker",
    "core/admin/state": "core/auth core/bridge core/cluster",
    "core/admin/audit": "core/admin/state",
    "core/admin/operation": "core/admin/audit",
    "core/admin/accounts": "core/admin/operation",
    "core/admin/settings": "core/admin/accounts",
    "core/admin/convert": "core/admin/accounts",
    "core/admin/destinations": "core/admin/operation",
    "core/admin/messages": "core/admin/destinations",
    "core/admin/history": "core/admin/messages",
    "core/admin/factories": "core/admin/operation",
    "core/admin/bridges": "core/admin/destinations",
    "core/admin/backups": "core/admin/operation",
    "core/admin/server": "core/admin/destinations core/admin/backups core/alert",
    "core/admin/alerts": "core/admin/server",
    "core/admin/schedules": "core/admin/operation",
    "core/admin/mqtt": "core/admin/destinations",
    "core/admin/monitoring": "core/admin/server",
    "core/admin": "core/admin/settings core/admin/factories core/admin/bridges core/admin/alerts",
    # The REST service.
    "http/json": (
        "core/admin core/admin/convert core/admin/messages core/admin/schedules "
        "core/admin/monitoring core/admin/history core/admin/mqtt"
    ),
    "http/server": "http/json",
    "http/cluster": "http/server",
    "http/api": "http/cluster",
    "http/activemq": "http/api",
    "http": "http/activemq",
    # The program.
    "core/cli": "core/net",
    "core/daemon": "core/cli http store",
}
# Files that adapt another layer for their folder, and alone in it may use that layer.
ADAPTERS = {
    "core/bridge/local_broker.c": "core/broker",
    "core/cli/convert_command.c": "core/admin/convert",
}
MAX_FOLDER_FILES = 40

# A folder that does not build on core/os is given bytes and time as arguments.
PURE_SYSTEM = (
    "assert ctype errno inttypes limits math stdarg stdatomic stdbool stddef stdint stdio stdlib "
    "string"
)
CODECS = {"zlib", "proton", "expat", "jansson"}
IMPURE_CALL = re.compile(r"(?<![\w.>])(f?printf|f?open|f?puts|time|clock|getenv|rand|random)\(")

COMMENT_OR_STRING = re.compile(r"/\*.*?\*/|//[^\n]*|\"(?:\\.|[^\"\\\n])*\"|'(?:\\.|[^'\\])'", re.S)
DEFINITION = re.compile(r"^(static )?[a-z][\w *]*?\b(\w+)\([^;{]*\)\n\{", re.M)
TAG = re.compile(r"^(?:static |typedef |const )*(?:struct|enum|union) (\w+) \{", re.M)


def layer_of(path: pathlib.Path) -> str:
    return next(str(folder) for folder in path.parents if str(folder) in LAYERS)


def reachable_layers() -> dict[str, set[str]]:
    reach: dict[str, set[str]] = {}
    for layer, bases in LAYERS.items():
        reach[layer] = {layer}.union(*(reach[base] for base in bases.split()))
    return reach


def find(header: str, source: pathlib.Path) -> pathlib.Path:
    folders = [source.parent, pathlib.Path(), pathlib.Path("core")]
    return next(folder / header for folder in folders if (folder / header).exists())


def wrong_way_uses(code: dict[pathlib.Path, str]) -> Iterator[str]:
    reach = reachable_layers()
    defined_in = {
        name: layer_of(source)
        for source, text in code.items()
        for static, name in DEFINITION.findall(text)
        if not static
    }
    for source, text in code.items():
        layer = layer_of(source)
        allowed = reach[layer] | reach[ADAPTERS.get(str(source), layer)]
        for header in re.findall(r'^#include "(.*)"', source.read_text(), re.M):
            if layer_of(find(header, source)) not in allowed:
                yield f"{source}: {layer} may not include {header}"
        bodies = "".join(re.findall(r"^\t.*", text, re.M)) if source.suffix == ".c" else ""
        local = {name for _, name in DEFINITION.findall(text)}
        for name in sorted(set(re.findall(r"(?<![\w.>])(\w+)\(", bodies)) - local):
            if defined_in.get(name, layer) not in allowed:
                yield f"{source}: {layer} may not call {name}(), which is in {defined_in[name]}"


def impurities(code: dict[pathlib.Path, str]) -> Iterator[str]:
    reach = reachable_layers()
    for source, text in code.items():
        layer = layer_of(source)
        if "core/os" in reach[layer] or "core/message" not in reach[layer]:
            continue
        for header in re.findall(r"^#include <(.*)\.h>", text, re.M):
            is_codec = (
                layer.startswith(("core/proto", "core/bridge")) and header.split("/")[0] in CODECS
            )
            is_matcher = layer == "core/message/selector" and header == "pcre2"
            if header not in PURE_SYSTEM.split() and not is_codec and not is_matcher:
                yield f"{source}: {layer} does no I/O, so it may not include <{header}.h>"
        for name in IMPURE_CALL.findall(text):
            yield f"{source}: {layer} does no I/O and reads no clock, so it may not call {name}()"


def crowded_folders(code: dict[pathlib.Path, str]) -> Iterator[str]:
    for folder, count in collections.Counter(source.parent for source in code).items():
        if count > MAX_FOLDER_FILES:
            yield f"{folder}: {count} source files are more than {MAX_FOLDER_FILES}; split it"


def repeated_tags(code: dict[pathlib.Path, str]) -> Iterator[str]:
    definitions = collections.defaultdict(list)
    for source, text in code.items():
        for tag in TAG.findall(text):
            definitions[tag].append(str(source))
    for tag, sources in definitions.items():
        if len(sources) > 1:
            yield f"the tag {tag} is defined more than once: {', '.join(sources)}"


if __name__ == "__main__":
    sources = [p for top in ["core", "http", "store"] for p in pathlib.Path(top).rglob("*.[ch]")]
    stripped = {path: COMMENT_OR_STRING.sub("", path.read_text()) for path in sorted(sources)}
    checks = [wrong_way_uses, impurities, crowded_folders, repeated_tags]
    sys.exit("\n".join(fault for check in checks for fault in check(stripped)) or 0)
