"""`penstock bench`."""

import json
import signal
import socket
import subprocess
import threading
import time

import pytest

from support.broker import BINARY, WITH_TLS, environment, penstock
from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS, until


def bench(broker, *words, **variables):
    return json.loads(broker.cli("bench", "--json", *words, **variables))["items"]


def assert_nothing_is_left(broker):
    assert not broker.items("destinations")
    assert [each.name for each in broker.items("users")] == ["admin"]


@pytest.mark.parametrize(
    "fields",
    [
        "producers=3 consumers=2 window=10",
        "consumers=0 batch=7",
        "topic=true consumers=3 persistent=no SIZE=32 window=50",
        "size=100KiB window=4",
    ],
)
def test_bench_measures_and_clears_up_after_itself(broker, fields):
    [result] = bench(broker, "count=100", *fields.split())

    assert result["messages"] == 100
    assert result["rate"] == pytest.approx(100 / result["seconds"], abs=1)
    assert 0 < result["p50_us"] <= result["p99_us"] <= result["max_us"]
    assert_nothing_is_left(broker)


@pytest.mark.slow
def test_bench_without_work_runs_the_standard_rows(broker):
    heading, *rows = broker.cli("bench", "seconds=1").splitlines()

    assert heading.startswith("WORK") and len(rows) == 6 and "pipelined" in rows[2]
    assert_nothing_is_left(broker)


@pytest.mark.slow
def test_bench_counts_a_stall_against_every_message_that_was_due(broker):
    words = [BINARY, "bench", "--json", "rate=100", "seconds=4"]
    with subprocess.Popen(words, env=environment(broker.home), stdout=subprocess.PIPE) as run:
        until(lambda: broker.call("GET", "broker").rates["in"])
        broker.send_signal(signal.SIGSTOP)
        time.sleep(1)
        broker.send_signal(signal.SIGCONT)
        [result] = json.load(run.stdout)["items"]

    assert result["messages"] == 400
    # Only one message was on its way, which alone would not reach the 99th percentile.
    assert result["p99_us"] > 500_000


def test_bench_over_tls_and_by_url_uses_the_login_that_it_is_given(start_broker):
    broker = start_broker(*WITH_TLS)
    login = {"PENSTOCK_PASSWORD": PASSWORD, "PENSTOCK_CA": str(broker.data / "ca.pem")}

    [result] = bench(broker, "--url", broker.url, "tls=true", "count=50", "size=200k", **login)

    assert result["messages"] == 50
    assert not [each for each in broker.items("audit") if "user" in each.action]


def test_bench_clears_up_when_it_is_interrupted(broker):
    words = [BINARY, "bench", "rate=10", "seconds=600"]
    with subprocess.Popen(words, env=environment(broker.home), stderr=subprocess.PIPE) as run:
        until(lambda: len(broker.items("connections")) == 2)
        run.send_signal(signal.SIGINT)

        assert b"interrupted" in run.stderr.read() and run.wait(PATIENCE_SECONDS) == 1
    assert_nothing_is_left(broker)


def test_bench_takes_no_message_that_is_not_its_own(broker):
    broker.send("orders", "precious")
    words = f"stomp=127.0.0.1:{broker.port}", "destination=/queue/orders", "count=1"

    assert "did not send" in broker.cli("bench", *words, status=1, PENSTOCK_PASSWORD=PASSWORD)
    assert broker.bodies("orders")[0] == "precious"
    assert "The broker refused" in broker.cli("bench", *words, status=1)


def serve_badly(server, deliver):
    """A broker that confirms all, and delivers what `deliver` makes of each body."""

    def talk(line):
        unread = b""
        while more := line.recv(65536):
            *frames, unread = (unread + more).split(b"\0")
            for frame in frames:
                if frame.startswith(b"SEND"):
                    for body in deliver(frame.partition(b"\n\n")[2]):
                        consumer.sendall(b"MESSAGE\nack:1\n\n" + body + b"\0")
                if not frame.startswith(b"ACK"):
                    line.sendall(b"RECEIPT\n\n\0")

    consumer = server.accept()[0]
    threading.Thread(target=talk, args=[consumer], daemon=True).start()
    with consumer, server.accept()[0] as producer:
        talk(producer)


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
@pytest.mark.parametrize(
    ("deliver", "complaint"),
    [
        (lambda body: [body, body], "Message 0 came twice"),
        (lambda body: [body[:-1] + b"!"], "not as it was sent"),
        (lambda body: [body[:-1]], "not as it was sent"),
    ],
)
def test_bench_fails_if_a_broker_doubles_or_changes_a_message(tmp_path, deliver, complaint):
    with socket.create_server(("127.0.0.1", 0)) as server:
        threading.Thread(target=serve_badly, args=[server, deliver], daemon=True).start()
        address = f"stomp=127.0.0.1:{server.getsockname()[1]}"

        result = penstock(tmp_path, "bench", address, "destination=/queue/q", "count=5")

    assert result.returncode == 1 and complaint in result.stderr


@pytest.mark.parametrize(
    ("word", "remedy"),
    [
        ("windw=3", "window"),
        ("size=1", "from 32 to"),
        ("producers", "from 1 to 500"),
        ("topic=perhaps", "true or false"),
        ("header=a:b\nc:d", "on one line"),
        ("stomp=61613", "give both"),
    ],
)
def test_bench_refuses_a_wrong_field_with_its_remedy(tmp_path, word, remedy):
    result = penstock(tmp_path, "bench", word)

    assert result.returncode == 2 and remedy in result.stderr
