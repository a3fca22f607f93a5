"""Leaves a prepared XA branch on a queue.

Usage: python -m support.prepare_branch PORT QUEUE
"""

import sys

from support.openwire import OpenWireClient

if __name__ == "__main__":
    OpenWireClient(int(sys.argv[1])).open().prepare_send(sys.argv[2])
