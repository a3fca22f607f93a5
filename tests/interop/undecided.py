"""Leaves a prepared XA branch on a queue. Usage: undecided PORT QUEUE"""

import sys

from support.openwire import OpenWireClient

if __name__ == "__main__":
    OpenWireClient(int(sys.argv[1])).open().prepare_send(sys.argv[2])
