"""A stream of the broker's server-sent events."""

import http.client
import json

from support.waiting import PATIENCE_SECONDS


class Events:
    def __init__(self, broker, login):
        self.connection = http.client.HTTPConnection(
            "127.0.0.1", broker.http_port, PATIENCE_SECONDS
        )
        self.connection.request("GET", "/api/v1/events", headers={"Authorization": login})
        self.response = self.connection.getresponse()

    def __iter__(self):
        while name := self.response.readline():
            data, _ = self.response.readline(), self.response.readline()
            yield name.decode().split()[1], json.loads(data.removeprefix(b"data: "))

    def next(self, wanted):
        return next(data for name, data in self if name == wanted)
