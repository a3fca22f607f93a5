"""`serve --standby`, on a shared data directory and on a PostgreSQL store."""

import contextlib
import itertools
import random
import signal
import socket
import ssl

import pytest

from support.broker import WITH_TLS, Broker, penstock
from support.certificates import Certificate, client_context
from support.cluster import Node
from support.effort import SEED, effort
from support.ports import free_port
from support.postgres import fresh_url, proxy_to, url_through
from support.reverse_proxy import dial, recipe_settings
from support.standby import Standby
from support.waiting import PATIENCE_SECONDS, until
from support.workload import QUEUES, Clients

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]
SHORT_LEASE = "cluster.lease_ms=500"


@pytest.fixture
def start(tmp_path):
    """Starts a broker with --standby. Each must stop cleanly at the end, the last one first."""
    numbers = itertools.count()
    with contextlib.ExitStack() as running:
        yield lambda *settings, kind=Standby, **options: running.enter_context(
            kind(tmp_path / str(next(numbers)), *settings, **options)
        )


@pytest.fixture(params=["directory", "postgresql"])
def start_on_one_store(request, start, tmp_path):
    if request.param == "directory":
        return lambda *more, **options: start(*more, data=tmp_path / "shared", **options)
    url = fresh_url()
    return lambda *more, **options: start(f"store.url={url}", *more, **options)


def test_a_standby_is_alive_but_not_ready_and_says_why(start_on_one_store):
    start_on_one_store().await_takeover()
    standby = start_on_one_store()

    assert standby.call("GET", "/healthz") == {"status": "standby"}
    assert standby.request("HEAD", "/healthz").status == 200
    for method, path, body in [
        ("GET", "/readyz", None),
        ("GET", "/metrics", None),
        ("POST", "/healthz", None),
        ("POST", "queues/orders/messages", b"x" * 4_000_000),
    ]:
        refusal = standby.try_call(method, path, body)
        assert (refusal.status, refusal.code) == (503, "unavailable")
        assert "is a standby" in refusal.detail
    page = standby.request("GET", "/", headers={"Accept": "text/html,*/*"})
    assert (page.status, page.headers["Retry-After"]) == (503, "5")
    assert "is a standby" in page.raw.decode()
    with pytest.raises(ConnectionRefusedError):
        standby.connect()


def test_a_standby_takes_the_proxy_protocol_and_answers_under_the_base_path(start_on_one_store):
    active = start_on_one_store().await_takeover()
    standby = start_on_one_store(*recipe_settings())

    def through_proxy(path):
        with dial(standby.http_port, "127.0.0.1") as connection:
            connection.sendall(
                b"PROXY TCP4 192.0.2.1 192.0.2.2 4711 443\r\n"
                + f"GET {path} HTTP/1.0\r\nAuthorization: {standby.authorization}\r\n\r\n".encode()
            )
            return connection.makefile().read()

    for path in ["/healthz", "/mq/healthz"]:
        assert '"standby"' in through_proxy(path)
    for path in ["/mq/readyz", "/mq", "/mqhealthz"]:
        assert "is a standby" in through_proxy(path)

    active.stop()
    standby.await_takeover()

    assert '"192.0.2.1"' in through_proxy("/mq/api/v1/request")


def test_two_brokers_take_turns_under_load_and_lose_nothing_confirmed(start_on_one_store):
    rng = random.Random(SEED)
    active = start_on_one_store(SHORT_LEASE).await_takeover()
    standby = start_on_one_store(SHORT_LEASE)
    for queue in QUEUES:
        active.create(queue, max_redeliveries=None)
    with contextlib.closing(Clients(lambda: active)) as clients:
        clients.await_start()
        for end in [Standby.kill, Standby.stop] * effort(1, 25):
            clients.history.await_more(rng.randrange(50, 400))
            assert not standby.is_active()
            end(active)
            active, standby = standby.await_takeover(), active
            standby.start()
        clients.finish(active)
    standby.stop()

    assert clients.history.faults() == {}
    assert clients.all_have_worked()


def test_two_brokers_on_one_machine_may_have_the_same_ports(start_on_one_store):
    active = start_on_one_store(SHORT_LEASE).await_takeover()
    standby = start_on_one_store(SHORT_LEASE, like=active)
    assert "answers no probes until it takes over" in standby.log()
    active.connect().send("orders", "kept")

    active.kill()

    assert standby.await_takeover().bodies("orders") == ["kept"]
    standby.connect()


def test_only_one_of_several_standbys_takes_over(start_on_one_store):
    active = start_on_one_store().await_takeover()
    active.send("orders", "kept")
    waiting = [start_on_one_store() for _ in range(3)]

    while waiting:
        active.stop()
        [active] = until(lambda: [it for it in waiting if it.is_active()])
        waiting.remove(active)

        assert active.bodies("orders") == ["kept"]
        assert all(it.request("GET", "/readyz").status == 503 for it in waiting)


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT])
def test_a_standby_reports_to_systemd_and_obeys_signals(start_on_one_store, tmp_path, stop):
    active = start_on_one_store().await_takeover()
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{tmp_path}")
        systemd.settimeout(PATIENCE_SECONDS)
        heard = iter(lambda: systemd.recv(100), None)
        standby = start_on_one_store(
            variables={"NOTIFY_SOCKET": f"@{tmp_path}", "WATCHDOG_USEC": "400000"}
        )
        assert [next(heard), next(heard)] == [b"STATUS=Standing by", b"READY=1"]
        standby.send_signal(signal.SIGHUP)

        assert [next(heard), next(heard)] == [b"WATCHDOG=1"] * 2
        assert standby.end(stop) == 0
    active.send("orders", "still served")


def test_a_standby_leaves_the_active_brokers_files_alone(start):
    active = start(*WITH_TLS, kind=Broker)
    names = sorted(path.name for path in active.data.iterdir())

    def fixed_files():
        paths = [active.data / name for name in names if not name.startswith("penstock.db")]
        return [
            (it.name, it.stat().st_ino, it.stat().st_mtime_ns)
            for it in paths
            if it.suffix != ".commits"
        ]

    before = fixed_files()
    https_port = free_port()
    standby = start(f"listen.https=127.0.0.1:{https_port}", "node.aliases=other", data=active.data)
    standby.https_port = https_port
    trusting = standby.over_https(ssl.create_default_context(cafile=active.data / "ca.pem"))

    def health():
        with contextlib.suppress(OSError):
            return trusting.call("GET", "/healthz")

    assert until(health) == {"status": "standby"}
    standby.stop()

    assert sorted(path.name for path in active.data.iterdir()) == names
    assert fixed_files() == before
    active.cli("status")

    standby.start()
    active.stop()
    standby.await_takeover()
    assert trusting.call("GET", "/readyz") == {"status": "serving"}


def test_a_takeover_uses_a_certificate_that_was_renewed_meanwhile(start_on_one_store, tmp_path):
    authority = Certificate(tmp_path, "authority")
    expired = authority.issue("mq", days=-1)
    active = start_on_one_store().await_takeover()
    https_port = free_port()
    standby = start_on_one_store(f"listen.https=127.0.0.1:{https_port}", *expired.settings())
    standby.https_port = https_port
    standby.call("GET", "/healthz")

    authority.issue("mq")
    active.stop()

    trusting = standby.await_takeover().over_https(client_context(authority.path))
    assert trusting.call("GET", "/readyz") == {"status": "serving"}


def test_a_reload_that_came_while_it_waited_is_made_after_the_takeover(start, tmp_path):
    active, file = start().await_takeover(), tmp_path / "penstock.conf"
    file.write_text("")
    standby = start(data=active.data, arguments=["--config", file, "--paused"])
    file.write_text("limits.connections = 77")
    standby.send_signal(signal.SIGHUP)
    active.kill()

    assert standby.await_takeover().has_said("is paused")
    until(
        lambda: {it.key: it.value for it in standby.items("settings")}["limits.connections"] == "77"
    )


def test_storage_that_has_gone_is_not_taken_for_a_new_data_directory(start):
    active = start().await_takeover()
    active.send("orders", "kept")
    standby = start(data=active.data)
    standby.call("GET", "/healthz")

    away = active.data.rename(active.home / "away")
    until(lambda: "check that its storage is mounted" in standby.log())
    active.kill()
    assert not active.data.exists()
    away.rename(active.data)

    assert standby.await_takeover().bodies("orders") == ["kept"]


def test_a_takeover_waits_for_a_port_that_is_still_in_use(start):
    active = start().await_takeover()
    standby = start(data=active.data)

    with socket.create_server(("127.0.0.1", standby.port)):
        active.stop()
        until(lambda: "Cannot listen on" in standby.log())
        assert standby.request("GET", "/healthz").status == 200

    standby.await_takeover().connect()


def test_a_frozen_broker_is_replaced_on_postgresql_and_stores_nothing_more(start):
    url = f"store.url={fresh_url()}"
    frozen = start(url).await_takeover()
    standby = start(url, SHORT_LEASE)
    producer = frozen.connect()
    producer.send("orders", "before")

    frozen.send_signal(signal.SIGSTOP)
    producer.post("orders", "late")
    standby.await_takeover().send("orders", "after")
    frozen.send_signal(signal.SIGCONT)

    assert frozen.process.wait(PATIENCE_SECONDS) == 1
    frozen.end(signal.SIGKILL)
    assert "another has taken its place" in frozen.log()
    assert standby.bodies("orders") == ["before", "after"]


def test_a_standby_waits_for_a_database_that_is_away(start, server):
    active = start(f"store.url={server.url()}").await_takeover()
    active.send("orders", "kept")
    with contextlib.closing(proxy_to(server)) as proxy:
        standby = start(f"store.url={url_through(proxy)}", SHORT_LEASE)
        server.stop()
        until(lambda: "The standby keeps trying." in standby.log())
        assert standby.request("GET", "/healthz").status == 200
        active.kill()
        server.start()

        assert standby.await_takeover().bodies("orders") == ["kept"]
        standby.stop()


def test_a_standby_has_no_place_in_a_cluster(tmp_path):
    with Node(tmp_path / "a", "a", url := fresh_url()):
        words = Standby(tmp_path / "b", f"store.url={url}").command()

        beside = penstock(tmp_path / "b", *words)
        within = penstock(tmp_path / "b", *words, "--set=cluster.listen=127.0.0.1:0")

    assert beside.returncode == within.returncode == 1
    assert "can replace only a broker that runs alone" in beside.stderr
    assert "leave out --standby or cluster.listen" in within.stderr
