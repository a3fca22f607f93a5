"""Settings that are changed in a running broker: they last, show their source, and can be reset."""

import pytest

from support.broker import WITH_TLS, penstock
from support.certificates import Certificate

pytestmark = pytest.mark.only_on("sqlite", "postgresql")


def value_and_source(broker, key):
    found = broker.setting(key)
    return found.value, found.source


@pytest.fixture
def file(tmp_path):
    path = tmp_path / "penstock.conf"
    path.write_text("attention.after_ms = 111\nlog.level = warning\n")
    return path


def test_settings_change_all_or_none_and_outlast_a_crash(broker):
    refusal = broker.try_call("PATCH", "settings", {"log.level": "error", "listen.http": ":1"})
    assert "restart" in refusal.detail and value_and_source(broker, "log.level") == (
        "info",
        "default",
    )

    broker.cli("config", "set", "log.level=ERROR", "destinations.auto_create=no")
    broker.create("unlogged")
    assert "unlogged" not in broker.log()
    assert broker.try_send("new", "a").code == "not_found"
    broker.crash()

    assert value_and_source(broker, "log.level") == ("error", "stored")
    assert broker.try_send("new", "a").code == "not_found"


def test_each_setting_names_its_source(start_broker, file):
    variables = {"PENSTOCK_PAM_SERVICE": "other"}
    broker = start_broker("node.aliases=mq", arguments=["--config", file], variables=variables)
    broker.call("PATCH", "settings", {"ldap.base": "dc=x"})

    keys = ["ldap.url", "log.level", "pam.service", "node.aliases", "ldap.base"]
    sources = [broker.setting(key).source for key in keys]

    assert sources == ["default", "file", "environment", "option", "stored"]


@pytest.mark.parametrize(
    ("key", "in_file", "default"),
    [("attention.after_ms", "111", "30000"), ("log.level", "warning", "info")],
)
def test_a_stored_value_wins_over_the_file_with_a_warning_until_it_is_reset(
    start_broker, file, key, in_file, default
):
    broker = start_broker(arguments=["--config", file])
    warning = f'run "penstock config reset {key}"'

    assert f'value "{in_file}" is not used' in broker.cli("config", "set", f"{key}={default}")
    broker.restart()

    assert warning in broker.log()
    assert broker.call("POST", "broker/reload").overridden == [key]
    shown = penstock(broker.home, "config", "show", "--config", file)
    assert f"{key} = {default}\n" in shown.stdout and warning in shown.stderr
    found = broker.setting(key)
    assert (found.value, found.overrides, found.after_reset) == (default, in_file, in_file)

    assert broker.cli("config", "reset", key) == f"{key} = {in_file} (file)\n"
    assert broker.items("audit")[0].detail == f"Settings were reset: {key} = {in_file}"
    broker.restart()
    assert value_and_source(broker, key) == (in_file, "file")


def test_a_setting_that_is_not_live_waits_for_the_restart(broker):
    assert "until a restart" in broker.cli("config", "set", "limits.message_bytes=1KiB")

    found = broker.setting("limits.message_bytes")
    assert (found.value, found.after_restart) == ("64 MiB", "1 KiB")
    broker.send("q", "x" * 2000)
    broker.restart()
    assert broker.setting("limits.message_bytes").after_restart is None
    assert broker.try_send("q", "x" * 2000).code == "too_large"


def test_the_remedy_for_a_lock_out_is_stored(start_broker):
    broker = start_broker("auth.source=ldap", "ldap.url=ldap://127.0.0.1:1", "ldap.base=dc=x")
    assert broker.try_call("GET", "session").status == 503

    broker.cli("config", "set", "auth.source=local")
    broker.cli("broker", "reload")
    broker.restart()

    assert "Nothing was changed" in broker.cli("config", "reset", "auth.source", status=1)
    assert broker.call("GET", "session").user == "admin"


def test_a_value_that_the_file_cannot_hold_changes_nothing(broker):
    change = {"node.aliases": ", ".join(["a" * 200] * 30), "attention.after_ms": 5}

    assert "too long" in broker.try_call("PATCH", "settings", change).detail
    broker.restart()
    assert [broker.setting(key).source for key in change] == ["default", "default"]


def test_a_stored_certificate_that_has_gone_stops_the_start_and_is_named(start_broker, tmp_path):
    broker = start_broker(*WITH_TLS)
    issued = Certificate(tmp_path, "ca").issue("mq")
    broker.cli("config", "set", *issued.settings())
    broker.stop()
    issued.path.unlink()
    stored = broker.data / "stored-settings.conf"

    assert str(stored) in broker.try_start()
    assert penstock(broker.home, "config", "check").returncode == 1
    stored.unlink()
    broker.start()
    assert broker.items("certificates")[0].generated


@pytest.mark.slow
def test_a_backup_has_the_shared_settings_and_not_those_of_the_machine(start_broker, tmp_path):
    old, new = start_broker(), start_broker()
    old.cli("config", "set", "attention.after_ms=5", "log.level=error")
    old.cli("store", "backup", tmp_path / "backup")
    new.stop()

    new.cli("store", "restore", tmp_path / "backup", "--force")
    new.start()

    assert value_and_source(new, "attention.after_ms") == ("5", "stored")
    assert value_and_source(new, "log.level") == ("info", "default")


def test_list_shows_the_value_that_a_restart_will_bring(broker):
    broker.cli("config", "set", "limits.login_ms=5000")

    (line,) = [it for it in broker.cli("config", "list").splitlines() if "limits.login_ms" in it]

    assert line.split(maxsplit=3)[2:] == ["stored", '5000 ("30000" until a restart)']
