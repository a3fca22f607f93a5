"""Runs a scratch PostgreSQL and three nodes, with the demo's traffic.

Usage: cluster_demo.py BINARY [--free-ports]
"""

import contextlib
import os
import re
import secrets
import signal
import subprocess
import sys
import tempfile

import stomp
from demo import SETTINGS, run_traffic
from demo_postgres import ScratchServer

TOUR = """
Log in to any console as admin with the password {password}
See Nodes. Then drain one, or kill one, and watch the others take its destinations.
The traffic goes through node-1; the queue `orders` has no consumer, so it grows.
Ctrl-C ends the demo and deletes its data.
"""


def start_node(
    running: contextlib.ExitStack, binary: str, url: str, number: int, free_ports: bool
) -> tuple[subprocess.Popen, int]:
    """Returns the node's process and its messaging port."""
    data = running.enter_context(tempfile.TemporaryDirectory(prefix="penstock-demo-"))
    ports = {"listen.http": 9700 + 10 * (number - 1), "listen.messaging": 61615 + number}
    settings = [f"--set={key}=127.0.0.1:{0 if free_ports else port}" for key, port in ports.items()]
    settings += [f"--set=store.url={url}", f"--set=node.name=node-{number}"]
    words = [binary, "serve", "--data", data, "--set=cluster.listen=127.0.0.1:0", *settings]
    node = running.enter_context(
        subprocess.Popen([*words, *SETTINGS], stdout=subprocess.PIPE, text=True, process_group=0)
    )
    running.callback(node.terminate)
    banner = ""
    for line in node.stdout:
        banner += line
        if found := re.search(r"Console +(\S+).*Messaging +(\S+:(\d+)).*Data ", banner, re.S):
            print(f"node-{number}  console {found[1]}  messaging {found[2]}  process {node.pid}")
            return node, int(found[3])
    sys.exit(node.wait())


def main(binary: str, *flags: str) -> None:
    password = os.environ.setdefault("PENSTOCK_ADMIN_PASSWORD", secrets.token_urlsafe(9))
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with contextlib.suppress(KeyboardInterrupt), contextlib.ExitStack() as running:
        url = running.enter_context(ScratchServer()).url()
        nodes = [start_node(running, binary, url, n, "--free-ports" in flags) for n in (1, 2, 3)]
        first, port = nodes[0]
        with contextlib.suppress(OSError, stomp.exception.NotConnectedException):
            run_traffic(("127.0.0.1", port), password, first, TOUR)
        print("The traffic has lost its node, and has ended. The cluster goes on.", flush=True)
        signal.pause()


if __name__ == "__main__":
    main(*sys.argv[1:])
