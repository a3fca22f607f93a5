"""The Debian package, in a bare Debian root. That needs root's rights, or sudo.

These tests run beside other suites, so their long steps run under `nice`.
"""

import configparser
import json
import os
import re
import shutil
import ssl
import subprocess

import pytest

from support import story
from support.broker import ROOT, Broker
from support.effort import effort
from support.identity_provider import IdentityProvider
from support.receivers import Webhook
from support.rest import PASSWORD

SUDO = [] if os.geteuid() == 0 else ["sudo"]
UNIT = ROOT / "packaging/penstock.service"
DATA = "var/lib/penstock"


def run(*words, **options):
    result = subprocess.run(
        list(map(str, words)),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        **options,
    )
    assert result.returncode == 0, result.stdout[-5000:]
    return result.stdout


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    """`make deb` builds from the source tarball, which must need neither a network nor npm."""
    run("make", "-C", ROOT, "dist")
    stubs = tmp_path_factory.mktemp("stubs")
    (stubs / "npm").symlink_to(shutil.which("false"))
    loopback = ["sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    variables = [f"PATH={stubs}:{os.environ['PATH']}", f"DEB_BUILD_OPTIONS={effort('nopgo', '')}"]
    offline = ["unshare", "--map-root-user", "--net", *loopback, "env", *variables]
    return re.search(
        "^Built (.*/penstock_.*)", run("nice", *offline, "make", "-C", ROOT, "deb"), re.M
    )[1]


def repack(package, version, folder):
    """Returns a copy of the package under another version, to upgrade to."""
    run("dpkg-deb", "--raw-extract", package, folder)
    control = folder / "DEBIAN/control"
    control.write_text(re.sub("(?m)^Version: .*", f"Version: {version}", control.read_text()))
    run("dpkg-deb", "--root-owner-group", "--build", folder)
    return f"{folder}.deb"


class BareRoot:
    """A chroot with debootstrap's smallest variant, from the mirror that this machine uses."""

    def __init__(self, path):
        self.path = path
        lists = run(
            "apt-get",
            "indextargets",
            "--format=$(CODENAME) $(REPO_URI)",
            "Label: Debian",
            "Identifier: Packages",
        )
        release, mirror = min(line.split() for line in lists.splitlines())
        run("nice", *SUDO, "/usr/sbin/debootstrap", "--variant=minbase", release, path, mirror)

    def enter(self, *words, user="root"):
        return [*SUDO, "/usr/sbin/chroot", f"--userspec={user}:{user}", str(self.path), *words]

    def run(self, *words, **options):
        return run(
            *self.enter(
                "env", "-u", "TMPDIR", "DEBIAN_FRONTEND=noninteractive", "LC_ALL=C", *words
            ),
            **options,
        )

    def install(self, package):
        run(*SUDO, "cp", package, self.path / "root/penstock.deb")
        return self.run(
            "nice", "apt-get", "install", "-y", "--no-install-recommends", "/root/penstock.deb"
        )

    def use_free_ports(self):
        ports = "listen.messaging = 127.0.0.1:0\nlisten.http = 127.0.0.1:0\n"
        self.run("tee", "-a", "/etc/penstock/penstock.conf", input=ports)


@pytest.fixture(scope="module")
def shared_root(tmp_path_factory):
    path = tmp_path_factory.mktemp("bare") / "root"
    yield BareRoot(path)
    run(*SUDO, "rm", "-rf", "--one-file-system", path)


@pytest.fixture
def root(shared_root):
    """A root without Penstock, though perhaps with the libraries that it needs."""
    yield shared_root
    shared_root.run("dpkg", "--purge", "penstock")
    shared_root.run("rm", "-rf", f"/{DATA}", "/var/backups/penstock")


class InstalledBroker(Broker):
    """The installed broker, started with the command of its systemd unit and managed by root."""

    def __init__(self, root, home):
        super().__init__(home)
        self.root = root

    def words(self):
        unit = configparser.ConfigParser(strict=False)
        unit.read_string(self.root.run("cat", "/lib/systemd/system/penstock.service"))
        service = unit["Service"]
        variables = ["env", "-i", service["Environment"]]
        return self.root.enter(*variables, *service["ExecStart"].split(), user=service["User"])

    def send_signal(self, number):
        """sudo would not pass a SIGKILL on."""
        self.root.run("sh", "-c", f"kill -{int(number)} $(cat /{DATA}/penstock.lock)")

    def cli(self, *arguments, stdin=""):
        return self.root.run("penstock", *map(str, arguments), input=stdin)


def test_lintian_finds_no_error_and_no_warning(package):
    libraries = [package.replace("/penstock_", f"/libpenstock{end}_") for end in ["0", "-dev"]]

    assert not re.findall("^[EW]: .*", run("nice", "lintian", package, *libraries), re.M)


def test_deb_version_sets_the_version_of_the_package():
    commands = run("make", "-C", ROOT, "--dry-run", "deb", "DEB_VERSION=1.2+again")

    assert re.search(r"^packaging/build-deb \S+ 1\.2\+again$", commands, re.M)


def test_the_tarball_brings_the_libraries_of_the_console(package, tmp_path):
    run("dpkg-deb", "--extract", package, tmp_path)

    assert b"uPlot" in (tmp_path / "usr/bin/penstock").read_bytes()


def test_the_binary_is_hardened(package, tmp_path):
    run("dpkg-deb", "--extract", package, tmp_path)

    facts = run("readelf", "--wide", "--all", tmp_path / "usr/bin/penstock")

    assert all(
        mark in facts for mark in ["PIE", "BIND_NOW", "GNU_RELRO", "__stack_chk_fail", "_chk@"]
    )


def test_systemd_scores_the_unit_under_2():
    report = run("systemd-analyze", "security", "--offline=true", UNIT)

    assert float(re.search(r"Overall exposure level .*: ([\d.]+)", report)[1]) < 2


def test_the_package_from_install_to_purge(package, root, tmp_path):
    advice = root.install(package).split("Setting up penstock")[1]
    assert "console is at http://127.0.0.1:9700/" in advice
    root.use_free_ports()

    with InstalledBroker(root, tmp_path) as broker:
        first_password = root.run(*re.search("run: sudo (cat .*)", advice)[1].split()).strip()
        assert broker.as_user("admin", first_password).call("GET", "session").role == "admin"
        broker.cli("user", "password", "admin", stdin=PASSWORD)
        story.repair_stuck_queue(broker, story.WithCommandLine(broker))
        ids = broker.send("kept", *map(str, range(1000)))
        assert "Reloaded" in broker.cli("broker", "reload")
        broker.cli("store", "backup", "/root/backup")
        broker.cli("config", "set", "backup.directory=/var/backups/penstock")
        assert "/var/backups/penstock/penstock-" in broker.cli("backup", "run")
        broker.stop()

        version = broker.cli("--version").split()[1]
        upgrade = repack(package, f"{version}+again", tmp_path / "upgrade")
        assert f"+again) over ({version})" in root.install(upgrade)
        broker.start()
        assert [message.id for message in broker.messages("kept")] == ids
        broker.stop()

        root.run("apt-get", "remove", "-y", "penstock")
        root.install(upgrade)
        assert "Waiting messages: 1000." in broker.cli("store", "check")
        broker.cli("store", "restore", "/root/backup", "--force")
        broker.start()
        assert json.loads(broker.cli("status", "--json"))["state"] == "paused"
        assert broker.show("kept").depth == 1000

    assert "still in /var/lib/penstock" in root.run("apt-get", "purge", "-y", "penstock")
    assert root.run("stat", "--format=%U %a", f"/{DATA}", f"/{DATA}/penstock.db").split() == [
        "penstock",
        "700",
        "penstock",
        "600",
    ]


def test_the_page_on_production_leads_to_tls_sign_on_alerts_and_backups(package, root, tmp_path):
    page = (ROOT / "docs/production.md").read_text()
    _, *steps = re.findall(r"```sh\n(.*?)```", page, re.S)
    root.install(package)
    root.use_free_ports()

    with (
        IdentityProvider() as provider,
        Webhook() as hook,
        InstalledBroker(root, tmp_path) as broker,
    ):
        script = re.sub(r"0\.0\.0\.0:\d+", "127.0.0.1:0", "".join(steps))
        script = script.replace("https://login.example.com/realms/main", provider.issuer)
        script = script.replace("penstock-console", "console")
        script = script.replace("https://hooks.example.com/penstock", hook.url)
        before, after = script.split("systemctl restart penstock")
        root.run("sh", "-ec", before)
        broker.restart()
        root.run("sh", "-ec", after, input=PASSWORD)

        trust = ssl.create_default_context(cadata=root.run("cat", "/ca.pem"))
        provider.control("setAccount", "ann", {"groups": ["orders-team"]})
        token = provider.sign_on(broker, "ann").authorization
        ann = broker.over_https(trust, token)
        ann.create("orders.east")
        assert ann.try_call("PUT", "queues/invoices", {}).code == "forbidden"
        shop = broker.open_socket(trust)
        shop.connect("1.2", {"login": "shop", "passcode": PASSWORD})
        shop.send("orders.east", "a")
        assert ann.bodies("orders.east") == ["a"]

        assert json.loads(broker.cli("status", "--json"))["warnings"] == []
        (backup,) = root.run("sh", "-c", "ls /var/backups/penstock/*").split()
        broker.cli("store", "check", backup)
        ann.pause("orders.east")
        link = hook.await_news("firing", "orders.east").link
        assert link == "https://mq.example.com:9743/#/queues/orders.east"
