"""Sends a map, a stream and an object message.

Usage: python -m support.jms_bodies PORT
"""

import sys

from support import openwire as ow

if __name__ == "__main__":
    client = ow.OpenWireClient(int(sys.argv[1])).open()
    members = ow.short_text("customer") + b"\x09" + ow.short_text("<b>Acme</b>")
    members += ow.short_text("count") + b"\x05" + ow.int32(3)
    for kind, body in [
        (ow.MAP, ow.int32(2) + members),
        (ow.STREAM, b"\x01\x01\x06" + ow.int64(7)),
        (ow.OBJECT, b"\xac\xed\x00\x05t" + ow.short_text("whole")),
    ]:
        assert client.ask(ow.message(kind, body)) is None
    client.vanish()
