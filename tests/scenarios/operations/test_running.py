"""Settings from the environment, reloads, the log's forms, and what systemd is told."""

import json
import os
import signal
import socket
import subprocess

import pytest

from support.broker import BINARY, environment, penstock
from support.waiting import PATIENCE_SECONDS, until


def in_force(broker):
    return {setting.key: setting.value for setting in broker.items("settings")}


def shown(home, *arguments, **variables):
    lines = penstock(home, "config", "show", *arguments, **variables).stdout.splitlines()
    return dict(line.split(" = ", 1) for line in lines)


def test_every_setting_can_come_from_the_environment(tmp_path):
    for key in shown(tmp_path):
        variable = "PENSTOCK_" + key.upper().replace(".", "_")
        refusal = penstock(tmp_path, "config", "show", **{variable: os.fsdecode(b"\xff")}).stderr
        assert f"{variable}: {key}" in refusal


def test_the_environment_wins_over_the_file_and_set_over_both(tmp_path):
    file = tmp_path / "penstock.conf"
    file.write_text("[node]\nname = file\naliases = file\n[pam]\nservice = file\n")
    variables = {"PENSTOCK_NODE_NAME": "variable", "PENSTOCK_NODE_ALIASES": "variable"}

    values = shown(tmp_path, "--set=node.name=set", PENSTOCK_CONFIG=str(file), **variables)

    assert [values[key] for key in ["node.name", "node.aliases", "pam.service"]] == [
        "set",
        "variable",
        "file",
    ]


def test_a_misspelt_variable_is_warned_of_and_an_unrelated_one_is_not(tmp_path):
    result = penstock(
        tmp_path, "config", "check", PENSTOCK_LOG_LEVLE="debug", PENSTOCK_SERVICE_HOST="x"
    )

    assert result.returncode == 0
    assert result.stderr.count("\n") == 1 and "did you mean PENSTOCK_LOG_LEVEL?" in result.stderr


@pytest.mark.only_on("sqlite", "postgresql")
def test_sighup_applies_what_can_change_and_names_what_cannot(start_broker, tmp_path):
    file = tmp_path / "penstock.conf"
    file.write_text("")
    broker = start_broker(arguments=["--config", file])
    client = broker.connect()
    file.write_text("destinations.auto_create = no\nnode.name = other\nlimits.login_ms = 500\n")

    broker.process.send_signal(signal.SIGHUP)

    until(
        lambda: (
            "These settings change only at a restart: node.name, limits.login_ms." in broker.log()
        )
    )
    assert client.try_send("new", "m")["code"] == "not_found"
    assert in_force(broker)["node.name"] == ""
    assert (
        broker.items("audit")[0].detail
        == "The broker was reloaded: destinations.auto_create = false"
    )
    assert "Waiting for a restart: node.name, limits.login_ms" in broker.cli("broker", "reload")


def test_a_reload_of_a_bad_file_changes_nothing(start_broker, tmp_path):
    file = tmp_path / "penstock.conf"
    file.write_text("")
    broker = start_broker(arguments=["--config", file])
    before = in_force(broker)
    file.write_text("log.level = debug\nlog.fromat = json\n")

    broker.process.send_signal(signal.SIGHUP)

    until(lambda: f"The reload failed. {file}, line 2" in broker.log())
    assert 'did you mean "log.format"' in broker.cli("broker", "reload", status=1)
    assert in_force(broker) == before


@pytest.mark.only_on("sqlite", "postgresql")
def test_a_json_log_has_one_object_for_each_line(start_broker):
    broker = start_broker("log.format=json")

    broker.create("a")
    broker.pause("a", reason='"}\n{"level": "forged')

    lines = [json.loads(line) for line in broker.log().splitlines()]
    assert {tuple(line) for line in lines} == {("time", "level", "message")}
    assert lines[-1]["level"] == "info" and "forged" in lines[-1]["message"]


def test_lines_for_the_journal_carry_their_priority(tmp_path):
    with open(tmp_path / "log", "w") as log:
        about = os.fstat(log.fileno())
        for stream in [f"{about.st_dev}:{about.st_ino}", "1:1"]:
            variables = environment(tmp_path, JOURNAL_STREAM=stream, PENSTOCK_LOG_LEVLE="")
            subprocess.run([BINARY, "config", "check"], env=variables, stderr=log, check=True)

    journal, other = (tmp_path / "log").read_text().splitlines()
    assert journal.startswith("<4>The variable") and " warning: The variable" in other


def test_systemd_is_notified_when_it_is_ready_alive_and_stopping(start_broker, tmp_path):
    with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as systemd:
        systemd.bind(f"\0{tmp_path}")
        systemd.settimeout(PATIENCE_SECONDS)
        heard = iter(lambda: systemd.recv(100), None)
        broker = start_broker(
            variables={"NOTIFY_SOCKET": f"@{tmp_path}", "WATCHDOG_USEC": "2000000"}
        )

        assert b"READY=1" in heard
        assert next(heard) == b"WATCHDOG=1"
        broker.stop()
        assert b"STOPPING=1" in heard


def test_listeners_stay_on_loopback_and_opening_one_without_tls_is_warned_of(
    start_broker, tmp_path
):
    defaults = [
        value for key, value in shown(tmp_path).items() if key.startswith("listen.") and value
    ]
    assert {address.split(":")[0] for value in defaults for address in value.split(", ")} == {
        "127.0.0.1"
    }

    broker = start_broker("listen.messaging=0.0.0.0:0", "listen.https=0.0.0.0:0")

    [warning] = broker.call("GET", "broker").warnings
    assert (warning.code, warning.subject) == ("open_without_tls", f"0.0.0.0:{broker.port}")
    assert warning.detail in broker.log()
