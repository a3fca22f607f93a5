"""Starting, stopping and restarting a broker."""

import socket
import sqlite3

import pytest

from support.broker import ROOT, Broker, penstock
from support.rest import PASSWORD, basic
from support.waiting import until

CLEAN = "# A comment.\nlog.level = debug\n[node]\nname = 東\n[auth]\nanonymous = true\n"


def settings_of(home, content, *arguments):
    (home / "penstock.conf").write_bytes(content)
    return penstock(home, "config", "show", "--config", home / "penstock.conf", *arguments)


def test_new_data_directory_gets_a_random_password_in_a_private_file(start_broker):
    first, second = start_broker(password=""), start_broker(password="")
    file = first.data / "admin-password"
    password = file.read_text().strip()

    assert first.call("GET", "session", headers={"Authorization": basic("admin", password)})
    assert file.stat().st_mode & 0o077 == 0
    assert password != (second.data / "admin-password").read_text().strip()
    assert str(file) in first.banner
    assert password not in first.banner + first.log()


def test_chosen_password_is_kept_only_as_a_verifier(broker):
    broker.password = "another"

    broker.restart()

    assert broker.call("GET", "session").user == "admin"
    files = [file for file in broker.data.iterdir() if file.is_file()]
    assert not any(PASSWORD.encode() in file.read_bytes() for file in files)


def test_sigterm_stops_cleanly_and_counts_no_failure(broker):
    broker.send("orders", "a")
    consumer = broker.consumer("orders")
    consumer.receive()

    broker.process.terminate()

    assert "stopping" in consumer.error().text
    assert broker.process.wait() == 0
    broker.restart()
    assert broker.consumer("orders").receive().count == 1


def test_two_brokers_cannot_open_one_data_directory(broker):
    assert f"process {broker.process.pid}" in Broker(broker.home).try_start()
    assert "running" in broker.cli("status")


@pytest.mark.parametrize("setting", ["listen.http", "listen.messaging"])
def test_port_in_use_stops_start_up_with_one_sentence(tmp_path, setting):
    with socket.create_server(("127.0.0.1", 0)) as holder:
        address = f"127.0.0.1:{holder.getsockname()[1]}"

        sentence = Broker(tmp_path, f"{setting}={address}").try_start()

    assert f"Cannot listen on {address}: Address already in use" in sentence
    assert setting in sentence


def test_unwritable_data_directory_stops_start_up_with_one_sentence(tmp_path):
    (tmp_path / "data").write_text("a file, which not even root can write into")

    assert "Cannot write to the data directory" in Broker(tmp_path).try_start()


def test_mistyped_setting_stops_start_up_with_its_line_and_the_nearest_key(tmp_path):
    (tmp_path / "my.conf").write_text("# Mine.\n\n[listen]\nhtpp = 1\n")

    sentence = Broker(tmp_path, arguments=["--config", tmp_path / "my.conf"]).try_start()

    assert "my.conf, line 4" in sentence
    assert 'did you mean "listen.http"' in sentence


@pytest.mark.parametrize(
    "content",
    [
        b"\xef\xbb\xbf" + CLEAN.encode(),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", "\r").encode(),
        CLEAN.upper().encode(),
        CLEAN.replace("\n", "  \n\n\t").encode(),
        CLEAN.replace("true", '"Yes"').rstrip().encode(),
        CLEAN.encode("utf-16"),
    ],
    ids=["bom", "crlf", "cr", "capitals", "blanks", "quoted", "utf-16"],
)
def test_settings_as_people_save_them_give_the_same_result(tmp_path, content):
    clean = settings_of(tmp_path, CLEAN.encode()).stdout

    assert "auth.anonymous = true" in clean
    assert settings_of(tmp_path, content).stdout == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"log.level = loud\n", "error, warning, info or debug"),
        (b"log.level = info\nlog.level = debug\n", "line 2"),
        (b"listen.http = localhost:99999\n", "listen.http"),
        (b"memory.cache_bytes = lots\n", "whole number"),
        (b"just words\n", "line 1"),
        ("#\u00a0\nnode.name =\u00a0mq\n".encode(), "line 2: This line has a no-break space"),
    ],
)
def test_ambiguous_settings_are_refused_with_the_cause(tmp_path, content, cause):
    result = settings_of(tmp_path, content)

    assert result.returncode == 1
    assert cause in result.stderr


def test_set_wins_over_the_file(tmp_path):
    assert (
        "log.level = error" in settings_of(tmp_path, CLEAN.encode(), "--set=log.level=error").stdout
    )


@pytest.mark.parametrize(
    ("file", "command"),
    [
        ("etc/penstock.conf", ["config", "defaults"]),
        ("docs/reference.md", ["reference"]),
        ("webui/api.d.ts", ["typescript"]),
        ("docs/idioms.md", ["idioms"]),
    ],
)
def test_generated_file_is_current(tmp_path, file, command):
    assert (ROOT / file).read_text() == penstock(tmp_path, *command).stdout, "run `make generate`"


def test_default_configuration_states_the_real_defaults(tmp_path):
    lines = (ROOT / "etc/penstock.conf").read_text().splitlines(keepends=True)
    uncommented = "".join(line.removeprefix("#") for line in lines if not line.startswith("# "))

    assert settings_of(tmp_path, uncommented.encode()).stdout == settings_of(tmp_path, b"").stdout


def tamper(broker, statement):
    broker.stop()
    database = sqlite3.connect(broker.data / "penstock.db", isolation_level=None)
    database.execute(statement)
    database.close()


@pytest.mark.only_on("sqlite")
def test_store_of_a_newer_format_is_refused(broker):
    tamper(broker, "PRAGMA user_version = 99")

    assert "format 99" in broker.try_start()


@pytest.mark.only_on("sqlite")
def test_damaged_entry_stops_start_up(broker):
    broker.send("orders", "a")
    tamper(broker, "UPDATE entries SET checksum = 0")

    assert "fails its checksum" in broker.try_start()


@pytest.mark.only_on("sqlite")
def test_damaged_message_is_set_aside_and_the_rest_are_delivered(broker):
    ids = broker.send("orders", "a", "b")
    tamper(broker, f"UPDATE messages SET body = x'41' WHERE id = {ids[0]}")

    broker.start()

    assert broker.consumer("orders").receive().text == "b"
    assert broker.messages("orders")[0].damaged
    assert f"message {ids[0]} is damaged" in broker.log()
    assert broker.purge("orders", filter={"ids": ids[:1]}).done == 1


@pytest.mark.only_on("sqlite")
def test_lost_log_is_noticed(broker):
    broker.restart()
    broker.send("orders", "a")
    broker.kill()

    (broker.data / "penstock.db-wal").unlink()

    assert "messages may be missing" in broker.try_start()


@pytest.mark.only_on("sqlite")
def test_store_deletes_a_body_with_its_last_entry(start_broker):
    broker = start_broker("memory.cache_bytes=0")
    consumers = [broker.consumer("/topic/news", durable=name) for name in ("a", "b", None)]
    consumers[0].send("/topic/news", "shared")
    consumers[0].send("/topic/news", "spilled", persistent="false")
    broker.send("deleted", "x")
    broker.delete("deleted", force="true")

    for consumer in consumers:
        consumer.ack(*consumer.take(2))

    database = sqlite3.connect(f"file:{broker.data}/penstock.db?mode=ro", uri=True)
    tables = ("messages", "claims", "entries")
    until(lambda: not any(database.execute(f"SELECT * FROM {name}").fetchall() for name in tables))
    database.close()
