"""Checks that readiness, warnings, metrics and the log all show an outage of the store."""

import re

from support.waiting import until


def warnings(broker):
    return {warning.code: warning.detail for warning in broker.call("GET", "broker").warnings}


def metric(broker, name):
    text = broker.request("GET", "/metrics").raw.decode()
    return int(re.search(rf"^penstock_{name} (\d+)$", text, re.M)[1])


def await_outage(broker, code):
    """Waits for the warning `code`, and returns its sentence, which names the cause."""
    until(lambda: broker.request("GET", "/readyz").status == 503)
    detail = until(lambda: warnings(broker).get(code))
    assert metric(broker, "store_up") == 0
    assert "Producers wait until it is back." in broker.log()
    assert broker.request("GET", "/healthz").status == 200
    return detail


def await_recovery(broker):
    until(lambda: broker.request("GET", "/readyz").status == 200)
    until(lambda: not {"store_away", "store_slow"} & set(warnings(broker)))
    assert metric(broker, "store_up") == 1
    assert "The store is back." in broker.log()
