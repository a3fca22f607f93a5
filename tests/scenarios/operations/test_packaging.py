"""The demo, `make install`, and the manual's own examples."""

import os
import re
import subprocess
import sys

import pytest

from support.broker import BINARY, ROOT, environment, penstock
from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS, until


def test_the_demo_has_a_stuck_queue_that_its_tour_repairs(tmp_path):
    ports = ["--set=listen.messaging=127.0.0.1:0", "--set=listen.http=127.0.0.1:0"]
    with subprocess.Popen(
        [sys.executable, ROOT / "packaging/demo.py", BINARY, *ports],
        env=environment(tmp_path, TMPDIR=str(tmp_path)),
        stdout=subprocess.PIPE,
        text=True,
    ) as demo:
        try:
            assert any("Log in as admin" in line for line in demo.stdout)
            [data] = tmp_path.glob("penstock-demo-*")

            def run(*words):
                return penstock(tmp_path, *words, "--data", data, "--json").stdout

            until(lambda: "east" in run("message", "list", "orders"))
            selection = ["--selector", "region = 'east'", "--auto-pause"]
            assert '"done"' in run("message", "move", "orders", "--to", "orders.east", *selection)
            until(lambda: re.search('"acknowledged": ?[1-9]', run("queue", "show", "orders.east")))
        finally:
            demo.terminate()
        assert demo.wait(PATIENCE_SECONDS) == 0
    assert not data.exists()


@pytest.mark.slow
def test_the_training_of_a_build_ignores_the_machines_settings_and_leaves_nothing(tmp_path):
    (tmp_path / "penstock").symlink_to(ROOT / "build/penstock")
    settings = {"PENSTOCK_STORE_URL": "no store", "PENSTOCK_CONFIG": "/no/file"}

    words = [ROOT / "packaging/train", tmp_path / "penstock"]
    subprocess.run(words, env=os.environ | settings, check=True)

    assert os.listdir(tmp_path) == ["penstock"]


def test_install_honours_prefix_and_destdir(tmp_path):
    words = [
        "make",
        "-C",
        ROOT,
        "-o",
        "build/penstock",
        "install",
        f"DESTDIR={tmp_path}",
        "PREFIX=/p",
    ]
    subprocess.run(words, check=True, capture_output=True)

    assert "Usage" in subprocess.check_output([tmp_path / "p/bin/penstock", "--help"], text=True)
    assert (tmp_path / "p/share/penstock/penstock.conf").exists()


def test_the_repair_in_the_manual_works(broker):
    script = re.search(r"```sh\n(.*?)```", (ROOT / "docs/rest.md").read_text(), re.S)[1]
    script = script.replace("http://127.0.0.1:9700", broker.url)

    output = subprocess.check_output(["sh", "-c", script], env=os.environ | {"PASSWORD": PASSWORD})

    assert b'"code"' not in output
    [message] = broker.call("GET", "queues/orders.east/messages")["items"]
    assert message["priority"] == 9


@pytest.mark.only_on("sqlite", "postgresql")
def test_the_commands_in_the_tutorial_work(broker, tmp_path):
    """Leaves out the first step, which starts a broker, and the listener, which never ends."""
    page = (ROOT / "docs/getting-started.md").read_text().split("\n## 2. ")[1]
    page = page.replace("61613", str(broker.port)).replace("http://127.0.0.1:9700", broker.url)
    (tmp_path / "shop.py").write_text(re.search(r"```python\n(.*?)```", page, re.S)[1])
    *steps, _listener = re.findall(r"```sh\n(.*?)```", page, re.S)
    path = f"{BINARY.parent}:{os.environ['PATH']}"
    variables = environment(broker.home, PATH=path, PASSWORD=PASSWORD)

    subprocess.run(["sh", "-ec", "".join(steps)], env=variables, cwd=tmp_path, check=True)

    assert [broker.show(queue).depth for queue in ["orders", "orders.west"]] == [20, 10]


@pytest.mark.only_on("sqlite", "postgresql")
def test_the_commands_in_the_runbook_work(broker, tmp_path):
    runbook = (ROOT / "docs/operating.md").read_text()
    (dead,) = broker.dead_letter("invoices", "a", cause="Unknown item")
    broker.dead_letter("invoices", "b", cause="The tax service timed out")
    broker.send("orders", "c", properties={"region": "east"})
    for name in ["orders.east", "partner.orders", "payments.settlement"]:
        broker.create(name)
    broker.send("purged", "d")
    script = "".join(re.findall(r"```sh\n(.*?)```", runbook, re.S)).replace("DLQ 4", f"DLQ {dead}")
    purge = "penstock message purge purged\n"
    newest = "$(penstock trash list --json | jq -r '.items[0].id')"
    script = script.replace("penstock trash list", purge + "penstock trash list")
    script = script.replace("restore 11043", f"restore {newest}")
    path = f"{BINARY.parent}:{os.environ['PATH']}"

    subprocess.run(
        ["sh", "-ec", script], env=environment(broker.home, PATH=path), cwd=tmp_path, check=True
    )

    assert broker.bodies("invoices") == ["b", '{"invoice": 88}']
    assert broker.bodies("orders") == broker.bodies("orders.copy") == ["c"]
    assert broker.bodies("purged") == ["d"]
