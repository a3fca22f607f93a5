"""The audit log: what it records, its limits, and the stream of events."""

import pytest

from support.events import Events
from support.rest import PASSWORD, basic, subscription
from support.waiting import until


def actions(broker, **query):
    return [entry.action for entry in reversed(broker.items("audit", **query))]


def test_audit_says_who_did_what_when_from_where_and_why_also_after_a_crash(broker):
    broker.call("PUT", "queues/orders", {"max_messages": 5}, reason="ticket 7")
    broker.crash()

    (entry,) = broker.items("audit")

    assert (entry.user, entry.action, entry.kind, entry.subject, entry.reason) == (
        "admin",
        "create",
        "queue",
        "orders",
        "ticket 7",
    )
    assert entry.detail == 'Queue "orders" was created: max_messages = 5'
    assert entry["from"].startswith("127.0.0.1:")
    assert entry.at >= broker.show("orders").created_at


def test_every_change_is_audited_and_nothing_that_changed_nothing(broker):
    (first,) = broker.send("orders", "an application's")
    broker.create("other")
    broker.configure("other", max_messages=9)
    broker.pause("orders")
    broker.resume("orders")
    broker.edit("orders", first, body="b")
    broker.import_lines("orders", broker.export("orders"))
    broker.move("orders", "other", auto_pause=True, dry_run=True)
    broker.try_move("orders", "other")
    broker.try_call("POST", "jobs/99/cancel")
    broker.move("orders", "other", auto_pause=True)
    broker.call("PATCH", "settings", {"log.level": "debug"})
    broker.call("POST", "definitions", {"factories": [{"name": "f"}]})
    broker.call("POST", "definitions", {"factories": [{"name": "f"}]})
    broker.delete("orders")

    assert (
        " ".join(actions(broker))
        == "create configure pause resume edit export import move finish configure apply delete"
    )


REPEATED_CHANGES = [
    ("PUT", "queues/orders", {"max_messages": 5}),
    ("PATCH", "queues/orders", {"max_bytes": "1 MiB"}),
    ("PUT", "topics/news/subscriptions/mine", {"selector": "a = 1"}),
    ("PUT", "policies/orders.>", {"max_messages": 5}),
    ("PATCH", "policies/orders.>", {"type": "queue"}),
    ("PUT", "factories/shop", {"prefetch": 5}),
    ("PUT", "users/ann", {"role": "app", "password": "long enough"}),
    ("PATCH", "users/ann", {"grants": [{"pattern": "a", "rights": ["send"]}]}),
    ("PATCH", "users/ann", {"password": "another long one"}),
    ("POST", "queues/orders/pause", {"reason": "night"}),
    ("POST", "queues/orders/pause", {"reason": "day"}),
    ("POST", "queues/orders/resume", None),
    ("POST", "topics/news/subscriptions/mine/pause", None),
    ("POST", "broker/pause", None),
    ("POST", "broker/resume", None),
    (
        "PUT",
        "bridges/b",
        {"url": "stomp://127.0.0.1:1", "direction": "pull", "remote": "a", "local": "b"},
    ),
    ("POST", "bridges/b/pause", None),
    ("PUT", "alerts/a", {"url": "http://127.0.0.1:1/", "pattern": "none"}),
]


def test_a_change_that_is_asked_for_again_leaves_no_second_entry(broker):
    counts = []
    for change in REPEATED_CHANGES:
        for _ in range(3):
            broker.call(*change)
        counts.append(len(broker.items("audit")))

    assert counts == [number + 1 for number in range(len(REPEATED_CHANGES))]


def test_an_entry_names_the_token_that_was_used_also_at_the_end_of_a_job(broker):
    script = broker.with_token(broker.call("POST", "tokens", {"name": "nightly"}).token)
    script.create("other")
    script.send("orders", "a", "b")
    job = script.start_slow_move("orders", "other", auto_pause=True)
    broker.crash()
    broker.finish(job)

    entries = [(entry.action, entry.user, entry.token) for entry in broker.items("audit")]

    assert entries == [
        ("finish", "admin", "nightly"),
        ("move", "admin", "nightly"),
        ("create", "admin", "nightly"),
        ("create", "admin", None),
    ]
    assert 'by admin with the token "nightly" from' in broker.log()


def logins(broker):
    found = reversed(broker.items("audit"))
    return [(entry.action, entry.user) for entry in found if entry.action.startswith("login")]


def test_logins_and_refused_logins_are_audited(broker):
    broker.add_user("ann", "app")

    broker.as_user("ann").call("POST", "session")
    broker.as_user("ann", "wrong").try_call("POST", "session")
    broker.with_token("pst_madeup").try_call("GET", "session")
    broker.connect_as("ann")
    broker.try_connect_as("bob", "wrong")

    assert logins(broker) == [
        ("login", "ann"),
        ("login_failed", "ann"),
        ("login_failed", "anonymous"),
        ("login", "ann"),
        ("login_failed", "bob"),
    ]
    assert all(entry["from"].startswith("127.0.0.1:") for entry in broker.items("audit"))
    assert b"wrong" not in broker.request("GET", "audit").raw


def test_a_flood_of_logins_leaves_few_entries_and_a_count(broker):
    for _ in range(25):
        broker.connect().disconnect()
        broker.try_connect_as("bob", "wrong")
    broker.restart()

    assert logins(broker)[:-1] == [("login", "admin")] + [("login_failed", "bob")] * 10
    assert broker.items("audit")[0].detail.startswith("15 more logins were refused")


def test_an_export_of_the_definitions_is_audited(broker):
    broker.call("GET", "definitions", reason="for the review")

    (entry,) = broker.items("audit")

    assert (entry.action, entry.kind, entry.reason) == ("export", "definitions", "for the review")


def make_entries(broker, count):
    connection = broker.open_http()
    for number in range(count):
        path = f"/api/v1/definitions?reason=number-{number}"
        connection.request("GET", path, headers={"Authorization": broker.authorization})
        assert connection.getresponse().read()
    connection.close()


@pytest.mark.slow
def test_the_audit_log_holds_more_than_ten_thousand_entries_and_finds_the_oldest(broker):
    make_entries(broker, 10_100)
    broker.restart()

    assert len(broker.items("audit")) == 10_100
    assert [entry.reason for entry in broker.items("audit", q="number-0")] == ["number-0"]


@pytest.mark.slow
def test_the_audit_log_keeps_to_its_size_also_when_that_is_lowered(start_broker):
    broker = start_broker()
    make_entries(broker, 2000)
    broker.settings = ["audit.max_bytes=100KiB"]
    broker.restart()

    def reasons_that_fit():
        """Each entry counts for about 130 bytes."""
        reasons = [entry.reason for entry in broker.items("audit")]
        return 700 < len(reasons) < 900 and reasons

    until(reasons_that_fit)
    make_entries(broker, 1500)

    kept = until(reasons_that_fit)
    assert kept == [f"number-{1499 - age}" for age in range(len(kept))]


def test_job_is_audited_once_at_its_start_and_once_at_its_end_across_a_crash(broker):
    broker.send("orders", "a", "b")
    broker.create("other")
    job = broker.start_slow_move("orders", "other", auto_pause=True, reason="split")
    broker.crash()

    assert broker.finish(job).reason == "split"
    end, start = broker.items("audit", q="SPLIT")
    assert start.detail.endswith("started: 2 matched") and end.detail.endswith("2 done")
    assert end["from"] == start["from"]


def test_audit_is_searched_and_paged(broker):
    for name in "abc":
        broker.create(name)
    broker.cli("queue", "pause", "b", "--reason", "Night run")

    assert [entry.subject for entry in broker.items("audit", limit=1)] == list("bcba")
    assert actions(broker, subject="b") == ["create", "pause"]
    assert (
        actions(broker, user="local")
        == actions(broker, q="night")
        == actions(broker, action="pause")
        == ["pause"]
    )
    assert actions(broker, before="2020-01-01") == actions(broker, after="2099-01-01") == []
    assert "Night run" in broker.cli("audit", "list", "--search", "night")


def test_audit_keeps_only_so_many_entries_for_so_long(start_broker):
    broker = start_broker("audit.max_entries=2")
    for name in "abc":
        broker.create(name)
    broker.settings = []
    broker.restart()
    assert [entry.subject for entry in broker.items("audit")] == ["c", "b"]

    broker.settings = ["audit.max_age_ms=1"]
    broker.restart()
    assert broker.items("audit") == []


def test_events_report_the_broker_destinations_jobs_and_audit_entries(broker):
    broker.create("before")
    events = Events(broker, basic("admin", PASSWORD))
    assert events.response.headers["Content-Type"] == "text/event-stream"
    assert events.next("broker")["queues"] == 1

    broker.send("orders", "a\n\nevent: forged")
    until(lambda: any(item["depth"] == 1 for item in events.next("destinations")["items"]))
    broker.purge("orders")

    assert events.next("job")["action"] == events.next("audit")["action"] == "purge"


def test_events_end_with_the_session(broker):
    login = "Bearer " + broker.call("POST", "session").token
    events = Events(broker, login)
    events.next("broker")

    broker.call("DELETE", "session", headers={"Authorization": login})
    broker.create("unseen")

    assert {name for name, _ in events} <= {"broker"}


def test_subscription_is_audited_under_its_topic(broker):
    broker.create(subscription("news", "mine"), selector="a = 1")

    (entry,) = broker.items("audit", subject="news")

    assert (entry.kind, entry.detail.endswith("selector = a = 1")) == ("subscription", True)
