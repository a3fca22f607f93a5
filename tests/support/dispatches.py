"""What an OpenWire broker sends to libpenstock, in the loose encoding."""

import struct

from support import openwire as ow

CONSUMER_INFO = 5


def response(number):
    return ow.command(ow.RESPONSE, ow.int32(number), answered=False)


def greeting():
    return ow.offer()


def dispatch(kind, content, session=1, consumer=2, **more):
    message = b"\1" + ow.message(kind, content, **more)[4:]
    fields = [ow.consumer_id(session, consumer), ow.queue("q"), message, ow.int32(0)]
    return ow.command(ow.DISPATCH, *fields, answered=False)


def consumer_answered(connection):
    """Plays a broker that accepts every command, up to and including the first ConsumerInfo."""
    kind = None
    with connection.makefile("rb", buffering=0) as stream:
        while kind != CONSUMER_INFO:
            frame = stream.read(struct.unpack(">i", stream.read(4))[0])
            kind, number, asks = struct.unpack(">Bi?", frame[:6])
            if asks and kind != 1:
                connection.sendall(response(number))
