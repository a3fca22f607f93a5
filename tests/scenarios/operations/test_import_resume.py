"""An import goes on from where it was interrupted, and says what was kept."""

import json
import pathlib
import signal

import pytest

from support.rest import subscription, topic
from support.waiting import until

KEY = {"Idempotency-Key": "k"}
# A batch has 4 MiB, so these make three.
BODIES = [f"{number:03}" + "x" * 100_000 for number in range(110)]


def lines_of(bodies, **fields):
    return "".join(json.dumps({"body": body, **fields}) + "\n" for body in bodies).encode()


def numbers(broker):
    return [int(body) for body in broker.bodies("orders", max_body_bytes=3)]


def progress(broker):
    return broker.call("GET", "queues/orders/import", headers=KEY)


def import_all(broker, lines):
    return broker.request("POST", "queues/orders/import", lines, KEY, in_batches="true").json


def start_import(broker, lines):
    """Sends the first batch and a half, and leaves the connection open."""
    connection = broker.open_http()
    headers = {"Authorization": broker.authorization, "Content-Length": len(lines), **KEY}
    path = "/api/v1/queues/orders/import?in_batches=true"
    connection.request("POST", path, lines[: len(lines) * 6 // 10], headers)
    until(lambda: broker.items("audit", action="import"))
    return connection


def stop_at_limit(broker, lines):
    broker.configure("orders", max_messages=60)
    assert import_all(broker, lines).code == "full"
    broker.configure("orders", max_messages=None)


def unread_bytes(client):
    """What the kernel holds at both ends of the connection."""
    port = f":{client.getsockname()[1]:04X}"
    rows = (line.split() for line in pathlib.Path("/proc/net/tcp").read_text().splitlines())
    queues = (row[4] for row in rows if row[1].endswith(port) or row[2].endswith(port))
    return sum(int(count, 16) for pair in queues for count in pair.split(":"))


def close_with_the_last_bytes(broker, lines):
    """The broker is stopped meanwhile, so that it learns of both at once."""
    connection = start_import(broker, lines)
    until(lambda: not unread_bytes(connection.sock))
    broker.process.send_signal(signal.SIGSTOP)
    connection.send(b"x")
    connection.close()
    broker.process.send_signal(signal.SIGCONT)


def crash(broker, lines):
    connection = start_import(broker, lines)
    broker.crash()
    connection.close()


@pytest.mark.slow
@pytest.mark.parametrize("interrupt", [stop_at_limit, close_with_the_last_bytes, crash])
def test_an_interrupted_import_goes_on_from_its_line(broker, interrupt):
    lines = lines_of(BODIES)
    broker.create("orders")
    interrupt(broker, lines)

    came = progress(broker)
    assert 0 < came.line == came.imported == broker.show("orders").depth < len(BODIES)
    assert not came.finished
    told = broker.items("audit", action="import")[0].detail
    stopped = f"stopped after line {came.line}, with {came.line} messages imported"
    assert told.endswith("began at line 1" if interrupt is crash else stopped)

    assert import_all(broker, lines_of(BODIES[1:])).code == "other_lines"
    assert import_all(broker, lines_of(BODIES[:5])).code == "other_lines"
    report = import_all(broker, lines)

    assert report.imported == report.kept == len(BODIES) and progress(broker).finished
    assert broker.items("audit", action="import")[0].detail.startswith("110 messages")
    assert import_all(broker, lines) == report
    assert import_all(broker, lines + lines_of(["more"])).code == "other_lines"
    assert numbers(broker) == list(range(len(BODIES)))


def test_progress_outlasts_the_resend_window(start_broker):
    broker = start_broker("clients.resend_window_ms=100")
    import_all(broker, lines_of("a"))
    first = broker.call("POST", "queues/orders/messages", {"body": "b"}, headers=KEY)

    until(
        lambda: broker.call("POST", "queues/orders/messages", {"body": "b"}, headers=KEY) != first
    )

    assert progress(broker).finished


@pytest.mark.slow
def test_the_command_goes_on_when_it_is_run_again(broker, tmp_path):
    file = tmp_path / "big.jsonl"
    file.write_bytes(lines_of(BODIES))
    command = ["message", "import", "orders", file, "--in-batches"]
    broker.create("orders", max_messages=60)
    assert "Run the same command again" in broker.cli(*command, status=1)
    broker.configure("orders", max_messages=None)

    assert "110 imported" in broker.cli(*command)

    assert numbers(broker) == list(range(len(BODIES)))
    broker.cli(*command)
    assert broker.show("orders").depth == 2 * len(BODIES)


def test_an_import_says_how_many_were_kept(broker):
    broker.create("ring", max_messages=3, limit_behavior="remove_oldest")
    broker.send("ring", "old", "old")
    broker.create(topic("news"))
    broker.create(subscription("news", "east"), selector="region = 'east'")
    mixed = lines_of("ab", properties={"region": "east"}) + lines_of("cde")

    ring = broker.import_lines("ring", lines_of("0123456789"))
    news = broker.import_lines(topic("news"), mixed)

    assert (ring.imported, ring.kept, ring.evicted, ring.displaced) == (10, 3, 7, 2)
    assert (news.imported, news.kept, news.unrouted) == (5, 2, 3)
    assert broker.items("audit", action="import")[0].detail.endswith("2 of them were kept")
    assert "2 kept" in broker.cli("message", "import", "--topic", "news", stdin=mixed.decode())
