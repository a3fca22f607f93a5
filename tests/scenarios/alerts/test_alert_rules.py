"""What an alert tells about, and when.

To show that something is not sent, a test pauses the queue "last" and waits for that news, since
an alert's notifications keep their order.
"""

import datetime

import pytest

from support.broker import WITH_TLS
from support.certificates import Certificate
from support.receivers import AT_ONCE
from support.rest import subscription, topic
from support.waiting import until


def news_before_last(broker, webhook):
    broker.create("last")
    broker.pause("last")
    webhook.await_news("firing", "last")
    return [each for each in webhook.news() if each[1] != "last"]


def await_firing(broker, count, name="ops"):
    until(lambda: broker.call("GET", f"alerts/{name}").firing == count)


def test_a_url_alone_tells_when_a_queue_starts_and_stops_needing_attention(broker, webhook):
    broker.call("PUT", "alerts/ops", {"url": webhook.url})
    broker.send("orders", "a", "b")

    firing = webhook.await_news("firing", "orders")
    broker.consume("orders")
    resolved = webhook.await_news("resolved", "orders")

    assert (firing.kind, firing.cause, firing.ended_at) == ("queue", "no_consumer", None)
    assert firing.text.startswith("No consumer is attached, with 2 messages ready")
    assert firing.link.endswith("/#/queues/orders")
    assert resolved.id == firing.id
    assert resolved.ended_at > firing.started_at
    assert webhook.taken()[-1].title == 'Queue "orders" no longer needs attention'


def test_a_subscription_is_a_subject_and_links_follow_the_public_url(broker, webhook, put_alert):
    broker.call("PATCH", "settings", {"http.public_url": "http://localhost:1/mq/"})
    put_alert()
    broker.create(subscription("a/b", "x y"))
    broker.send(topic("a/b"), "m")

    incident = webhook.await_news("firing", "a/b")

    assert incident.label == 'Subscription "x y" of topic "a/b"'
    assert incident.link == "http://localhost:1/mq/#/topics/a%2Fb/subscriptions/x%20y"
    for bad in ["localhost/mq", "http://localhost/a|b", "http://u:p@localhost", "http://"]:
        refusal = broker.try_call("PATCH", "settings", {"http.public_url": bad})
        assert "is no address of a console" in refusal.detail


def test_a_wider_pause_is_told_once_and_resolves_nothing_under_it(broker, webhook, put_alert):
    put_alert(subjects="queue, topic, subscription, broker")
    broker.create(subscription("prices", "one"))
    broker.create(subscription("prices", "two"))
    broker.send("orders", "a")
    webhook.await_news("firing", "orders")

    broker.pause(topic("prices"))
    assert webhook.await_news("firing", "prices").kind == "topic"
    broker.call("POST", "broker/pause")
    assert "paused the whole broker" in webhook.await_news("firing", "").text

    assert news_before_last(broker, webhook) == [("firing", it) for it in ["orders", "prices", ""]]


def test_a_rule_chooses_by_pattern_and_cause(broker, webhook, put_alert):
    put_alert(pattern=["shop.>", "last"], causes="full, paused", subjects=None)
    for name in ["shop.full", "other.full"]:
        broker.create(name, max_messages=1)
        broker.send(name, "a")
    broker.send("shop.unread", "a")

    assert webhook.await_news("firing", "shop.full").cause == "full"
    assert news_before_last(broker, webhook) == [("firing", "shop.full")]


@pytest.mark.parametrize("threshold", [{"min_depth": 3}, {"min_depth": 3, "min_age_ms": 1}])
def test_a_threshold_chooses_a_queue_that_needs_no_attention(start_broker, webhook, threshold):
    broker = start_broker("attention.after_ms=3600000")
    broker.call("PUT", "alerts/deep", {"url": webhook.url, **AT_ONCE, **threshold})
    broker.call("PUT", "alerts/old", {"url": webhook.url, **AT_ONCE, "min_age_ms": 3_600_000})
    broker.send("shallow", "a", "b")
    broker.send("deep", "a", "b", "c")

    assert webhook.await_news("firing", "deep").text.startswith("It holds 3 messages, the oldest")
    broker.consume("deep", limit=1)
    webhook.await_news("resolved", "deep")
    assert webhook.news() == [("firing", "deep"), ("resolved", "deep")]


def test_a_condition_must_last_for_ms(broker, webhook, put_alert):
    put_alert("patient", for_ms=3_600_000)
    put_alert()
    broker.send("orders", "a")
    webhook.await_news("firing", "orders")

    assert news_before_last(broker, webhook) == [("firing", "orders")]
    assert broker.call("GET", "alerts/patient").firing == 0


def test_a_condition_that_returns_within_clear_ms_stays_firing(broker, webhook, put_alert):
    put_alert(clear_ms=3_600_000)
    put_alert("witness", url=webhook.origin + "/witness")
    for _ in range(2):
        broker.send("orders", "a")
        await_firing(broker, 1, "witness")
        broker.consume("orders")
        await_firing(broker, 0, "witness")
    broker.call("DELETE", "alerts/witness")
    news_before_last(broker, webhook)

    statuses = [(it.status, it.incidents[0].name) for it in webhook.taken() if it.alert == "ops"]
    assert statuses == [("firing", "orders"), ("firing", "last")]


@pytest.mark.only_on("sqlite", "postgresql")
def test_thousands_of_queues_are_one_bounded_notification(broker, webhook, put_alert):
    queues = [{"name": f"q.{number}"} for number in range(2000)]
    broker.call("POST", "definitions", {"destinations": queues})
    producer = broker.connect()
    for start in range(0, len(queues), 50):
        producer.send(",".join(queue["name"] for queue in queues[start : start + 50]), "a")
    until(lambda: broker.call("GET", "attention", limit=1).total == len(queues))

    put_alert()

    (notification,) = webhook.await_taken(1)
    assert (notification.count, len(notification.incidents)) == (2000, 100)
    assert notification.causes == {"no_consumer": 2000}
    assert notification.title.endswith(" and 1999 more need attention")
    broker.restart()
    assert len(news_before_last(broker, webhook)) == 100


def test_a_silence_drops_what_passes_and_delays_what_lasts(broker, webhook, put_alert):
    put_alert()
    assert broker.call("POST", "alerts/ops/silence", {"duration_ms": 3_600_000}).silenced_until
    broker.send("passing", "a")
    broker.send("lasting", "a")
    await_firing(broker, 2)
    broker.consume("passing")
    await_firing(broker, 1)
    assert webhook.posts == []

    broker.call("POST", "alerts/ops/silence", {"duration_ms": 1})

    webhook.await_news("firing", "lasting")
    assert news_before_last(broker, webhook) == [("firing", "lasting")]
    assert broker.call("GET", "alerts/ops").silenced_until is None


def test_a_restart_repeats_nothing_and_still_resolves(broker, webhook, put_alert):
    put_alert()
    broker.send("orders", "a")
    firing = webhook.await_news("firing", "orders")

    broker.restart()

    assert news_before_last(broker, webhook) == [("firing", "orders")]
    broker.consume("orders")
    assert webhook.await_news("resolved", "orders").id == firing.id


@pytest.mark.only_on("sqlite", "postgresql")
def test_a_restart_does_not_resolve_a_cause_that_takes_time_to_show(broker, webhook, put_alert):
    put_alert()
    broker.send("orders", "a")
    webhook.await_news("firing", "orders")
    broker.settings = ["attention.after_ms=3600000"]

    broker.restart()

    assert news_before_last(broker, webhook) == [("firing", "orders")]


def test_the_brokers_warnings_alert_too(start_broker, webhook, tmp_path):
    certificate = Certificate(tmp_path, "authority").issue("server", days=5)
    broker = start_broker("attention.after_ms=1", *WITH_TLS, *certificate.settings())
    broker.call("PUT", "alerts/ops", {"url": webhook.url, **AT_ONCE})
    bridge = {"url": "stomp://127.0.0.1:1", "direction": "pull", "local": "in", "remote": "far"}
    broker.call("PUT", "bridges/old", bridge)
    soon = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=2)
    token = broker.call("POST", "tokens", {"name": "feed", "expires_at": soon.isoformat()})
    broker.call("POST", "tokens", {"name": "lasting"})

    assert webhook.await_news("firing", str(certificate.path)).kind == "certificate"
    assert webhook.await_news("firing", "old").link.endswith("/#/bridges")
    assert webhook.await_news("firing", "admin/feed").cause == "token_expiry"
    broker.call("DELETE", f"tokens/{token.id}")
    webhook.await_news("resolved", "admin/feed")
    assert webhook.news().count(("firing", "old")) == 1
    assert ("firing", "admin/lasting") not in webhook.news()


def test_a_full_disk_alerts(broker, webhook, put_alert):
    put_alert(subjects="store", causes="disk_low")
    broker.send("orders", "a")

    broker.call("PATCH", "settings", {"limits.disk_bytes": 1})

    assert webhook.await_news("firing", "").label == "The store"


@pytest.mark.parametrize("delay", ["silence", "retries"])
def test_a_late_notification_has_the_present_diagnosis(broker, webhook, put_alert, delay):
    def shown():
        return "".join(it.text for it in broker.call("GET", "alerts/ops").incidents)

    put_alert()
    webhook.status = 503
    if delay == "silence":
        broker.call("POST", "alerts/ops/silence", {"duration_ms": 3_600_000})
    broker.send("orders", "a")
    until(lambda: "1 message ready" in shown() and (delay == "silence" or webhook.posts))

    broker.send("orders", "b")

    until(lambda: "2 messages ready" in shown())
    broker.call("POST", "alerts/ops/unsilence")
    until(lambda: any("2 messages ready" in it.json.incidents[0].text for it in webhook.posts))
    assert len({it.json.id for it in webhook.posts}) == 1
