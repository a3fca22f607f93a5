"""How the command line speaks HTTP, where libcurl's defaults would change what it does."""

import contextlib
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.broker import WITH_TLS, Broker, penstock
from support.certificates import Certificate
from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS

PROXY_VARIABLES = ["http_proxy", "https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY"]
EMPTY_OBJECT = b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\nContent-Length: 2\r\n\r\n{}"


@contextlib.contextmanager
def server_answering(response):
    """Serves one request on loopback. Yields its URL, and a list that gets the request's head."""
    head = []

    def serve():
        connection, _ = listener.accept()
        with connection, connection.makefile("rb") as lines:
            head.extend(iter(lambda: lines.readline().decode().strip(), ""))
            connection.sendall(response)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_SECONDS)
        thread = threading.Thread(target=serve)
        thread.start()
        yield f"http://127.0.0.1:{listener.getsockname()[1]}", head
        thread.join()


@contextlib.contextmanager
def address_that_nobody_may_call():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        listener.setblocking(False)
        with pytest.raises(BlockingIOError):
            listener.accept()


def test_no_request_goes_through_a_proxy_from_the_environment(start_broker):
    broker = start_broker(*WITH_TLS)

    with address_that_nobody_may_call() as proxy:
        variables = {
            **dict.fromkeys(PROXY_VARIABLES, proxy),
            "no_proxy": "",
            "NO_PROXY": "",
            "PENSTOCK_PASSWORD": PASSWORD,
            "PENSTOCK_CA": str(broker.data / "ca.pem"),
        }
        for where in [[], ["--url", broker.url], ["--url", broker.https_url]]:
            assert "running" in broker.cli("status", *where, **variables)


def test_a_redirect_is_not_followed(tmp_path):
    with address_that_nobody_may_call() as elsewhere:
        redirect = f"HTTP/1.1 307 Moved\r\nLocation: {elsewhere}\r\nContent-Length: 0\r\n\r\n"
        with server_answering(redirect.encode()) as (url, _):
            result = penstock(tmp_path, "status", "--url", url)

    assert result.returncode == 1
    assert "check the URL" in result.stderr


def test_a_name_cannot_lead_out_of_its_route_under_the_base_path(tmp_path):
    with server_answering(EMPTY_OBJECT) as (url, head):
        result = penstock(
            tmp_path, "user", "delete", "..", "--url", f"{url}/mq/", PENSTOCK_TOKEN="a\r\nB: c"
        )

    assert result.returncode == 0
    assert head[0] == "DELETE /mq/api/v1/users/_?name=.. HTTP/1.1"
    assert "Authorization: Bearer a" in head
    assert not [line for line in head if line.startswith(("B:", "Expect:"))]


@pytest.mark.parametrize(
    "url",
    ["file:///dev/null", "ftp://127.0.0.1:1", "http://me:secret@127.0.0.1:1", "127.0.0.1:1/a b"],
)
def test_only_a_plain_http_url_is_taken(tmp_path, url):
    result = penstock(tmp_path, "status", "--url", url)

    assert result.returncode == 2
    assert "http://HOST:PORT" in result.stderr
    assert "secret" not in result.stderr


@pytest.mark.parametrize(
    "response",
    [
        b"",
        b"ERROR\n\n\0",
        b"HTTP/1.1 200 OK\r\nServer: cut\r\n",
        EMPTY_OBJECT[:-1],
        b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n",
    ],
)
def test_a_response_that_is_not_whole_leaves_no_file(tmp_path, response):
    with server_answering(response) as (url, _):
        result = penstock(
            tmp_path, "message", "export", "q", "--output", tmp_path / "out", "--url", url
        )

    assert result.returncode == 3
    assert "before a whole answer" in result.stderr
    assert not list(tmp_path.glob("out*"))


@pytest.mark.parametrize("media_type", ["text/html", "application/json"])
@pytest.mark.parametrize(
    "command",
    [
        "store backup {out}",
        "message export q",
        "message export q --output {out}",
        "message count q",
        "message show q 1 --body",
        "queue list",
        "queue list --csv",
        "queue pause q",
    ],
)
def test_a_login_page_is_not_taken_for_an_answer(tmp_path, command, media_type):
    page = f"HTTP/1.1 200 OK\r\nContent-Type: {media_type}\r\nContent-Length: 6\r\n\r\n<html>"
    words = [word.format(out=tmp_path / "out") for word in command.split()]

    with server_answering(page.encode()) as (url, _):
        result = penstock(tmp_path, *words, "--url", url)

    assert (result.returncode, result.stdout) == (1, "")
    assert "not Penstock's" in result.stderr
    assert not list(tmp_path.glob("out*"))


def test_silence_ends_a_prompt_request_but_not_a_scan(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener, ThreadPoolExecutor() as pool:
        listener.settimeout(PATIENCE_SECONDS)
        variables = {
            "PENSTOCK_URL": f"127.0.0.1:{listener.getsockname()[1]}",
            "PENSTOCK_TIMEOUT": "1",
        }
        scan = pool.submit(penstock, tmp_path, "message", "count", "q", **variables)
        with listener.accept()[0] as connection:
            assert connection.recv(4096).startswith(b"GET")
            status = penstock(tmp_path, "status", **variables)
            connection.sendall(EMPTY_OBJECT)

            assert scan.result().returncode == 0
    assert status.returncode == 3 and "sent nothing for 1 s" in status.stderr


def test_a_scheme_has_no_letter_case(start_broker):
    broker = start_broker(*WITH_TLS)
    login = {"PENSTOCK_PASSWORD": PASSWORD, "PENSTOCK_CA": str(broker.data / "ca.pem")}

    for url in [f"HTTP://LOCALHOST:{broker.http_port}", broker.https_url.upper()]:
        assert "running" in broker.cli("status", "--url", url, **login)


def test_an_address_in_the_common_name_alone_is_refused(start_broker, tmp_path):
    own = Certificate(tmp_path, "127.0.0.1")
    broker = start_broker(*WITH_TLS, *own.settings())

    refusal = broker.cli("status", "--url", broker.https_url, PENSTOCK_CA=str(own.path), status=3)

    assert "IP address mismatch" in refusal


def test_a_required_client_certificate_is_named_as_the_cause(start_broker, tmp_path):
    clients = f"tls.client_ca={Certificate(tmp_path, 'clients').path}"
    broker = start_broker(*WITH_TLS, clients, "tls.require_client_certificate=true")
    trust = {"PENSTOCK_CA": str(broker.data / "ca.pem")}

    refusal = broker.cli("status", "--url", broker.https_url, **trust, status=3)

    assert "requires a client certificate" in refusal


def test_a_refusal_that_comes_before_a_large_body_is_shown(broker, tmp_path):
    path = tmp_path / "large"
    path.write_text('{"body": "a"}\n' * 60_000)

    for verb in ["import", "send"]:
        refusal = broker.cli("message", verb, "q", "--file", path, "--url", broker.url, status=1)
        assert "PENSTOCK_PASSWORD" in refusal


def test_a_file_that_cannot_be_read_imports_nothing(broker, tmp_path):
    assert "Cannot read the file" in broker.cli("message", "import", "q", tmp_path, status=1)


def test_the_ca_file_replaces_the_systems_authorities(start_broker, tmp_path):
    broker = start_broker(*WITH_TLS)
    other = Certificate(tmp_path, "other")
    variables = {
        "PENSTOCK_URL": broker.https_url,
        "PENSTOCK_PASSWORD": PASSWORD,
        "SSL_CERT_FILE": str(broker.data / "ca.pem"),
    }

    assert "running" in broker.cli("status", **variables)
    assert "not trusted" in broker.cli("status", status=3, **variables, PENSTOCK_CA=str(other.path))
    assert "PEM file" in broker.cli("status", status=2, **variables, PENSTOCK_CA=str(other.key))


def test_https_to_a_plain_port_names_the_cause(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.settimeout(PATIENCE_SECONDS)
        thread = threading.Thread(target=lambda: listener.accept()[0].close())
        thread.start()
        result = penstock(
            tmp_path, "status", f"--url=https://127.0.0.1:{listener.getsockname()[1]}"
        )
        thread.join()

    assert result.returncode == 3
    assert "did not answer in TLS; check that the port is one for TLS" in result.stderr


def test_a_closed_port_is_named_with_the_cause(tmp_path):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        result = penstock(tmp_path, "status", "--url", address)

    assert f"Cannot reach the broker at {address}: Connection refused" in result.stderr


def test_the_local_socket_is_reached_in_a_directory_with_a_long_path(tmp_path):
    with Broker(tmp_path / ("long" * 40)) as broker:
        assert "running" in broker.cli("status")
        assert "running" in broker.cli("status", "--data", broker.data)
