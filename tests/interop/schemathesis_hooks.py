"""Teaches Schemathesis to write JSON Lines."""

import json

import schemathesis


@schemathesis.serializer("application/x-ndjson")
def json_lines(_context, value):
    return value if isinstance(value, bytes) else json.dumps(value, default=repr).encode() + b"\n"
