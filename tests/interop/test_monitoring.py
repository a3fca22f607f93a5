"""Prometheus's own tool judges the metrics, the alert rules and the dashboard's queries."""

import json
import re
import subprocess

import pytest

from support.broker import ROOT, WITH_TLS, Broker
from support.outage import await_outage
from support.postgres import Postgres
from support.rest import subscription, topic
from support.waiting import until

ALERTS = ROOT / "etc/prometheus-alerts.yml"
pytestmark = pytest.mark.slow


def promtool(*words, stdin=""):
    result = subprocess.run(
        [ROOT / "build/promtool", *words], input=stdin, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.fixture
def metrics(start_broker):
    broker = start_broker("attention.after_ms=1", "backup.directory=backups", *WITH_TLS)
    broker.create('a"b\\c 注文', max_messages=10)
    broker.send('a"b\\c 注文', "a", "b")
    broker.create(subscription("news", "mine"))
    broker.send(topic("news"), "m")
    broker.consumer("/temp-queue/replies")
    until(lambda: len(broker.items("attention")) == 2)
    assert broker.request("GET", "/metrics", headers={"Authorization": None}).status == 401
    return broker.request("GET", "/metrics").raw.decode()


def test_promtool_accepts_the_metrics_and_they_tell_the_truth(metrics):
    promtool("check", "metrics", stdin=metrics)

    assert {
        r'penstock_destination_messages{type="queue",name="a\"b\\c 注文",state="ready"} 2',
        'penstock_destination_in_total{type="subscription",name="news",subscription="mine"} 1',
        'penstock_destination_needs_attention{type="topic",name="news",cause="no_consumer"} 1',
        "penstock_connections 1",
    } <= set(metrics.splitlines())
    assert "replies" not in metrics


def test_metrics_of_many_destinations_come_whole(broker):
    broker.call("POST", "definitions", {"destinations": [{"name": f"q{n}"} for n in range(1500)]})

    metrics = broker.request("GET", "/metrics").raw.decode()

    promtool("check", "metrics", stdin=metrics)
    assert metrics.count("\npenstock_destination_discarded_total{") == 1500


def test_rules_and_dashboard_are_valid_and_use_only_metrics_that_exist(metrics, tmp_path):
    dashboard = json.loads((ROOT / "etc/grafana-dashboard.json").read_text())
    queries = [target["expr"] for panel in dashboard["panels"] for target in panel["targets"]]
    rules = [
        {"record": f"query{n}", "expr": query.replace("$__rate_interval", "1m")}
        for n, query in enumerate(queries)
    ]
    (tmp_path / "queries.yml").write_text(json.dumps({"groups": [{"name": "all", "rules": rules}]}))

    promtool("check", "rules", ALERTS, tmp_path / "queries.yml")

    used = set(re.findall(r"penstock_\w+", ALERTS.read_text() + json.dumps(dashboard)))
    assert used <= set(re.findall(r"^penstock_\w+", metrics, re.M))


def steady(metrics):
    samples = [line.rsplit(" ", 1) for line in metrics.splitlines() if line[0] != "#"]
    return [{"series": series, "values": f"{value}+0x10"} for series, value in samples]


def assert_fires(folder, series, alert, count):
    """Asserts that after six minutes this alert, and no other, fires that many times."""
    test = {
        "interval": "1m",
        "input_series": series,
        "promql_expr_test": [
            {
                "expr": 'count by (alertname) (ALERTS{alertstate="firing"})',
                "eval_time": "6m",
                "exp_samples": [{"labels": f'{{alertname="{alert}"}}', "value": count}],
            }
        ],
    }
    (folder / "test.yml").write_text(json.dumps({"rule_files": [str(ALERTS)], "tests": [test]}))

    promtool("test", "rules", folder / "test.yml")


def test_alert_fires_while_backups_cannot_be_written(start_broker, tmp_path):
    broker = start_broker("backup.directory=no/such")
    until(lambda: broker.call("GET", "backups").directory_error)

    metrics = broker.request("GET", "/metrics").raw.decode()

    assert_fires(tmp_path, steady(metrics), "PenstockBackupFailed", 1)


def test_alert_fires_once_for_each_stuck_queue_or_subscription(metrics, tmp_path):
    assert_fires(tmp_path, steady(metrics), "PenstockDestinationStuck", 2)


@pytest.mark.only_on("sqlite")
def test_alert_fires_while_the_store_is_away(tmp_path):
    with Postgres() as server, Broker(tmp_path, f"store.url={server.url()}") as broker:
        server.stop()
        await_outage(broker, "store_away")
        metrics = broker.request("GET", "/metrics").raw.decode()
        server.start()

    assert_fires(tmp_path, steady(metrics), "PenstockStoreDown", 1)


def test_alert_fires_for_a_series_of_short_outages(tmp_path):
    series = [{"series": "penstock_store_outages_total", "values": "0+1x10"}]

    assert_fires(tmp_path, series, "PenstockStoreUnsteady", 1)


def test_alert_fires_when_the_trash_gives_way_but_not_the_trace(tmp_path):
    series = [
        {"series": f'penstock_history_dropped_bytes_total{{part="{part}"}}', "values": "0+9x10"}
        for part in ("trace", "trash")
    ]

    assert_fires(tmp_path, series, "PenstockHistoryGaveWay", 1)
