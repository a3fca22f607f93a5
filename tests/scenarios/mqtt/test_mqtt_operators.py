"""What operators see of MQTT sessions and retained messages, over REST and the command line."""

import json

from support.mqtt_client import Will
from support.rest import grant, subscription, topic
from support.waiting import until

PURGE = "mqtt/retained/purge?wait=20"


def retain(broker, *topics, **options):
    client = broker.mqtt()
    for name in topics:
        client.publish(name, f"of {name}", retain=True, **options)


def retained(user, **query):
    return [it.mqtt_topic for it in user.items("mqtt/retained", **query)]


def session(broker, client_id):
    (found,) = broker.items("mqtt/sessions", client_id=client_id)
    return found


def client_ids(user, path="mqtt/sessions", **query):
    return [it.client_id for it in user.items(path, **query)]


def leave(broker, client_id, *filters):
    client = broker.mqtt(client_id, lasting=True)
    if filters:
        client.subscribe(*filters)
    client.disconnect()
    until(lambda: session(broker, client_id).left_at)


def test_retained_messages_are_listed_by_topic_in_pages(broker):
    assert retained(broker) == []
    names = [f"plant/{n * 7 % 23:02}" for n in range(23)]
    retain(broker, *names)
    retain(broker, "plant/05", "v1.2/a,b", qos=2, message_expiry=600)

    page = broker.call("GET", "mqtt/retained", limit=2, topics="plant/+")
    (dotted,) = broker.items("mqtt/retained", topics="v1.2/#")

    assert retained(broker, limit=3) == [*sorted(names), "v1.2/a,b"]
    assert (page.total, [it.body for it in page["items"]]) == (23, ["of plant/00", "of plant/01"])
    assert (dotted.topic, dotted.qos) == ("v1/2.a%2Cb", 2)
    assert dotted.expires_at > dotted.arrived_at


def test_topics_are_selected_in_either_spelling(broker):
    retain(broker, "a/b", "a.b", "a/b/c", "$own/x")

    assert retained(broker, topics="a/+") == retained(broker, topics="a.*") == ["a/b"]
    assert retained(broker, topics="a.b", spelling="mqtt") == ["a.b"]
    assert retained(broker, topics="a/b", spelling="broker") == ["a.b"]
    assert retained(broker, topics="a/none") == []
    assert retained(broker, topics="#") == ["a/b", "a/b/c", "a.b"]
    assert len(retained(broker, topics=">")) == 4
    for bad in "a/#/b", "a/b+", "a.>.b", "":
        assert "topics" in broker.try_call("POST", PURGE, {"filter": {"topics": bad}}).detail
    assert broker.try_call("GET", "mqtt/retained", cursor="xyz").status == 400


def test_a_purge_of_retained_messages_is_counted_audited_and_undone(broker):
    retain(broker, "a/1", "a/2", "b/1")
    fields = {"filter": {"topics": "a/#"}}

    dry_run = broker.call("POST", PURGE, {**fields, "dry_run": True})
    retain(broker, "a/3")
    job = broker.call("POST", PURGE, {**fields, "mark": dry_run.mark, "reason": "stale"})

    assert (dry_run.done, job.done, job.filter.spelling) == (2, 2, "mqtt")
    assert retained(broker) == ["a/3", "b/1"]
    assert broker.mqtt().subscribe("a/1").pending() == []
    assert "stale" in [it.reason for it in broker.items("audit", action="purge")]
    broker.undo(job)
    assert broker.mqtt().subscribe("a/1").receive().text == "of a/1"


def test_grants_bound_who_sees_and_deletes_a_retained_message(broker):
    retain(broker, "mine/1", "mine/2", "seen/1", "watched/1", "other/1")
    grants = grant("mine.>", "manage"), grant("seen.>", "browse"), grant("watched.>")
    olga = broker.add_user("olga", "operator", *grants)
    others_job = broker.call("POST", PURGE, {"filter": {"topics": "other/#"}})

    assert retained(olga) == ["mine/1", "mine/2", "seen/1"]
    assert olga.call("GET", "mqtt/retained").total == 3
    for wider in {}, {"topics": "#"}, {"topics": "seen/1"}, {"topics": "+/1"}:
        assert olga.try_call("POST", PURGE, {"filter": wider}).status == 403
    assert olga.try_call("POST", f"jobs/{others_job.id}/undo", {}).status == 403

    job = olga.call("POST", PURGE, {"filter": {"topics": "mine/#"}})
    assert retained(broker) == ["seen/1", "watched/1"]
    assert [it.id for it in olga.items("jobs")] == [job.id]
    assert olga.job(olga.undo(job)).done == 2
    assert retained(olga) == ["mine/1", "mine/2", "seen/1"]


def test_a_session_shows_its_filters_will_expiry_and_backlog(broker):
    will = Will("state/d.1", "lost", retain=True, properties={"will_delay": 500})
    device = broker.mqtt("d.1", clean=False, session_expiry=600, will=will)
    device.subscribe("a/+//#", qos=2, no_local=True, subscription_ids=[7]).subscribe(
        "$share/g/jobs"
    )

    here = session(broker, "d.1")
    device.disconnect(reason=4)
    away = until(lambda: (it := session(broker, "d.1")).left_at and not it.connected and it)
    broker.mqtt().publish("a/b//c", "x")
    backlog = until(lambda: (it := session(broker, "d.1").backlog).depth and it)

    assert (here.connected, here.lasting, here.user, here.expiry_ms) == (
        True,
        True,
        "admin",
        600_000,
    )
    assert (here.left_at, here.expires_at, here.will.due_at) == (None, None, None)
    assert [(it.filter, it.qos, it.no_local, it.subscription_id) for it in here.filters] == [
        ("a/+//#", 2, True, 7),
        ("$share/g/jobs", 1, False, None),
    ]
    assert (away.will.mqtt_topic, away.will.retain) == ("state/d.1", True)
    assert away.left_at < away.will.due_at < away.expires_at
    assert (backlog.diagnosis.messages, backlog.diagnosis.remedy) == (1, "move")
    place = subscription(backlog.place.name, backlog.place.subscription)
    assert [it.topic for it in broker.messages(place, topics="a/#")] == ["a.b..c"]
    assert broker.messages(place, topics="b/#") == []


def test_sessions_of_every_kind_are_listed_searched_and_paged(broker):
    lasting = [f"Device-{n}" for n in range(9)]
    for name in lasting[1:]:
        leave(broker, name, "news/#")
    leave(broker, lasting[0])
    broker.mqtt("publisher")
    broker.mqtt("reader").subscribe("news/+")
    olga = broker.add_user("olga", "viewer", grant("Penstock.Session.Device-3"), grant("news.>"))

    sessions = broker.items("mqtt/sessions", limit=2)

    assert [it.client_id for it in sessions] == [*lasting, "publisher", "reader"]
    assert [bool(it.backlog) for it in sessions] == [True] * 9 + [False, True]
    assert broker.call("GET", "mqtt/sessions", limit=2, q="device").total == 9
    assert client_ids(broker, "topics/news.1/mqtt-sessions", limit=4) == [*lasting[1:], "reader"]
    assert client_ids(olga) == client_ids(olga, "topics/news.1/mqtt-sessions") == ["Device-3"]


def test_sessions_that_are_away_do_not_crowd_out_the_destinations(broker):
    broker.call("PATCH", "settings", {"attention.after_ms": 1})
    leave(broker, "sleeper", "news")
    broker.send(topic("news"), "a")
    broker.send("orders", "a")

    until(lambda: broker.items("attention") and session(broker, "sleeper").backlog.depth)

    assert [it.place.name for it in broker.items("attention")] == ["orders"]
    assert [it.name for it in broker.items("destinations", type="topic")] == ["news"]
    assert [it.depth for it in broker.items("destinations", q="Penstock.Session.")] == [1]
    assert "sleeper" not in broker.request("GET", "/metrics").raw.decode()


def test_the_metrics_count_connected_sessions_and_backlogs(broker):
    broker.mqtt("reader").subscribe("news")
    broker.send(topic("news"), "abc")

    lines = broker.request("GET", "/metrics").raw.decode().splitlines()

    assert 'penstock_mqtt_sessions{state="connected"} 1' in lines
    assert "penstock_mqtt_backlog_size_bytes 3" in lines


def test_the_command_line_lists_and_deletes(broker):
    leave(broker, "a/b,c", "plant/+/temp")
    retain(broker, "plant/1/temp", "plant/2/temp")

    assert "of plant/2/temp" in broker.cli("mqtt-retained", "list", "plant/+/temp")
    assert "1 would be done" in broker.cli("mqtt-retained", "purge", "plant.1.*", "--dry-run")
    assert "job undo" in broker.cli("mqtt-retained", "purge", "plant/1/temp")
    assert retained(broker) == ["plant/2/temp"]

    assert "away" in broker.cli("mqtt-session", "list", "--search", "A/B")
    assert "plant.*.temp" in broker.cli("mqtt-session", "show", "a/b,c")
    assert json.loads(broker.cli("mqtt-session", "show", "a/b,c", "--json"))["filter_count"] == 1
    broker.cli("mqtt-session", "delete", "a/b,c")
    assert "No MQTT session" in broker.cli("mqtt-session", "show", "a/b,c", status=1)
