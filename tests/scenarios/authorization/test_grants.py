"""Grants by pattern: wildcards, lists, both ends of a move, and connections that are open."""

import re

import pytest

from support import openwire as ow
from support.rest import grant, topic
from support.stomp_client import texts


@pytest.mark.parametrize(
    ("destination", "allowed"),
    [
        ("/queue/orders.east", True),
        ("/queue/orders.east.late", True),
        ("/queue/orders.a,orders.b", True),
        ("/topic/prices.eu", True),
        ("/queue/orders.a,payroll", False),
        ("/queue/orders.a,topic://payroll", False),
        ("/queue/ordersx", False),
        ("/queue/prices.eu", False),
        ("/topic/prices.eu.late", False),
        ("/queue/replies", False),
    ],
)
def test_a_send_needs_a_grant_on_each_destination(broker, destination, allowed):
    sends = [grant("orders.>", "send"), grant("prices.*", "send", type="topic")]
    broker.add_user("shop", "app", *sends, grant("replies", "consume"))
    client = broker.connect_as("shop")

    if allowed:
        client.send(destination, "m")
    else:
        assert 'User "shop" has no grant to send on' in client.try_send(destination, "m").text
    assert bool(broker.items("destinations")) == allowed


@pytest.mark.parametrize(
    ("pattern", "asked", "allowed"),
    [
        ("a.>", "a.*", True),
        ("a.>", "a.b.>", True),
        ("a.*", "a.*", True),
        ("a.*", "a.>", False),
        ("a.b", "a.*", False),
        ("a.>", "*.b", False),
        ("a.>", ">", False),
    ],
)
def test_a_wildcard_needs_a_grant_that_covers_all_of_it(broker, pattern, asked, allowed):
    broker.add_user("shop", "app", grant(pattern, "consume"))
    client = broker.connect_as("shop")
    client.ask_to_subscribe(f"/topic/{asked}")

    assert client.read().headers.get("code") == (None if allowed else "forbidden")


def test_a_move_needs_a_grant_at_both_ends(broker):
    east = broker.add_user("east", "operator", grant("east.>", "manage"))
    for name in ["east.a", "east.b", "west"]:
        broker.send(name, name)

    assert east.try_move("east.a", "west", auto_pause=True).status == 403
    assert east.try_move("west", "east.a", auto_pause=True).status == 403
    copy = {"to": {"type": "queue", "name": "west"}}
    assert east.try_call("POST", "queues/east.a/copy", copy).status == 403
    assert east.move("east.a", "east.b", auto_pause=True).done == 1
    job = broker.move("west", "east.b", auto_pause=True)
    assert east.try_call("POST", f"jobs/{job.id}/undo", {"auto_pause": True}).status in (403, 404)
    assert broker.bodies("east.b") == ["east.b", "east.a", "west"]


def test_a_retry_needs_a_grant_where_the_messages_go(broker):
    east = broker.add_user("east", "operator", grant("east", "manage"), grant("DLQ", "manage"))
    broker.dead_letter("east", "e")
    (west_id,) = broker.dead_letter("west", "w")
    origin = {"type": "queue", "name": "west"}

    assert east.try_call("POST", "queues/DLQ/retry").status == 403
    assert east.try_call("POST", "queues/DLQ/retry", {"filter": {"origin": origin}}).status == 403
    assert east.try_edit("DLQ", west_id, body="mine", retry=True).status == 403
    assert east.run_job("DLQ", "retry", filter={"origin": {**origin, "name": "east"}}).done == 1
    assert broker.bodies("DLQ") == ["w"]


def test_attributes_cannot_send_where_the_user_cannot(broker):
    east = broker.add_user("east", "operator", grant("east.>", "manage"))

    assert east.try_call("PUT", "topics/east.t", {"forward_to": ["west"]}).status == 403
    assert east.try_call("PUT", "queues/east.q", {"dead_letter_queue": "west"}).status == 403
    assert east.create(topic("east.t"), forward_to=["east.q"]).name == "east.t"


def test_an_import_to_a_list_needs_a_grant_on_each_member(broker):
    east = broker.add_user("east", "operator", grant("east.>", "manage"))

    assert east.try_import("east.a,west", b'{"body": "m"}').status == 403
    assert east.import_lines("east.a,east.b", b'{"body": "m"}').imported == 1
    assert [found.name for found in broker.items("destinations")] == ["east.a", "east.b"]


def test_lists_and_searches_show_only_what_is_granted(start_broker):
    broker = start_broker("attention.after_ms=1")
    east = broker.add_user("east", "operator", grant("east", "manage"))
    for name in ["east", "west"]:
        broker.send(name, "m", "m", correlation_id="c")
        broker.reprioritize(name, 9)
        broker.dead_letter(name, "m")
    broker.call("PUT", "factories/f")

    assert [found.name for found in east.items("destinations")] == ["east"]
    assert {found.place.name for found in east.items("search", id="c")} == {"east"}
    for path in ["attention", "jobs", "dead-letters", "factories/f/jndi.properties"]:
        assert b"west" in broker.request("GET", path).raw
        assert b"west" not in east.request("GET", path).raw
    for path in ["/metrics", "audit", "connections", "definitions", "queues/west"]:
        assert east.try_call("GET", path).status == 403


def test_a_reply_reaches_a_temporary_queue_without_a_grant(broker):
    broker.add_user("asker", "app", grant("requests", "send"))
    broker.add_user("server", "app", grant("requests", "consume"))
    asker, server = broker.connect_as("asker"), broker.connect_as("server")
    asker.subscribe("/temp-queue/answers")
    server.subscribe("requests")

    asker.send("requests", "question", headers={"reply-to": "/temp-queue/answers"})
    server.send(server.receive()["reply-to"], "answer")

    assert asker.receive().text == "answer"


def test_a_user_with_grants_cannot_decide_the_branch_of_another(broker):
    broker.add_user("shop", "app", grant("orders", "send"))
    broker.open_wire().open().prepare_send("payroll")

    for commit_or_roll_back in (3, 4):
        step = ow.command(7, ow.NULL, ow.xid_of("payroll"), bytes([commit_or_roll_back]))
        assert "only some destinations" in broker.open_wire().open("shop").ask(step)
    assert broker.items("transactions")[0].state == "prepared"


def test_a_consumer_that_loses_its_grant_is_closed_and_its_messages_return(broker):
    broker.add_user("shop", "app", grant("a", "consume"), grant("b", "consume"))
    of_a, of_b = broker.connect_as("shop"), broker.connect_as("shop")
    of_a.subscribe("a")
    of_b.subscribe("b")
    broker.send("a", "held")
    of_a.receive()

    broker.call("PATCH", "users/shop", {"grants": [grant("b", "consume")]})
    broker.send("b", "still")

    assert of_a.error()["code"] == "forbidden"
    assert texts(of_b.drain()) == ["still"]
    assert broker.show("a").counts.ready == 1


def test_an_open_connection_gains_and_loses_the_right_to_send(broker):
    broker.add_user("shop", "app", grant("a", "send"))
    client = broker.connect_as("shop")

    broker.call("PATCH", "users/shop", {"grants": [grant("b", "send")]})

    client.send("b", "m")
    assert client.try_send("a", "m")["code"] == "forbidden"


def test_an_open_transaction_cannot_commit_what_is_no_longer_granted(broker):
    broker.add_user("shop", "app", grant("a", "send"))
    client = broker.connect_as("shop")
    client.begin("t")
    client.send("a", "m", transaction="t")

    broker.call("PATCH", "users/shop", {"grants": []})

    assert client.error()["code"] == "forbidden"
    assert broker.show("a").depth == broker.show("a").uncommitted == 0


def test_a_removed_user_loses_connections_leases_sessions_and_tokens(broker):
    shop = broker.add_user("shop", "app")
    stomp, wire = broker.connect_as("shop"), broker.open_wire().open("shop")
    broker.send("a", "leased")
    shop.receive("a")
    secrets = [shop.call("POST", "session").token, shop.call("POST", "tokens", {"name": "t"}).token]

    broker.call("DELETE", "users/shop")
    broker.add_user("shop", "app")

    assert stomp.error()["code"] == "unauthorized"
    assert "withdrawn" in wire.connection_error()
    assert broker.show("a").counts.ready == 1
    assert [broker.with_token(each).try_call("GET", "session").status for each in secrets] == [
        401
    ] * 2


@pytest.mark.parametrize(
    ("user", "cause"),
    [
        ({"role": "viewer", "grants": [grant("a", "browse")]}, "--grant '=a'"),
        ({"role": "app", "grants": [grant("a", "manage")]}, "cannot manage"),
        ({"role": "admin", "grants": []}, "could lift any grants"),
        ({"role": "app", "grants": [grant("orders*", "send")]}, "stand alone between dots"),
        ({"role": "app", "grants": [grant("a,b", "send")]}, "cannot be a list"),
        ({"role": "app", "grants": [grant("a", "read")]}, "send, consume, browse or manage"),
        ({"role": "app", "grants": [grant(f"q{n}", "send") for n in range(101)]}, "100 grants"),
        ({"role": "boss"}, "app, viewer, operator, admin or backup"),
    ],
)
def test_a_grant_that_cannot_mean_what_it_seems_is_refused(broker, user, cause):
    assert cause in broker.try_call("PUT", "users/u", {**user, "password": "long enough"}).detail
    assert [found.name for found in broker.items("users")] == ["admin"]


def test_each_refusal_of_a_viewers_grant_names_the_form_that_works(broker):
    broker.add_user("monitor", "viewer")

    for right in ["observe", "browse"]:
        refusal = broker.cli("user", "set", "monitor", "--grant", f"{right}=orders.>", status=1)
        assert "--grant '=orders.>'" in refusal
    broker.cli("user", "set", "monitor", "--grant", "=orders.>")

    assert [it.pattern for it in broker.call("GET", "users/monitor").grants] == ["orders.>"]


def test_the_command_line_tells_no_access_from_unrestricted_access(broker):
    for name, grants, words in [("all", None, "every destination"), ("none", [], "no destination")]:
        broker.call("PUT", f"users/{name}", {"role": "app", "password": None, "grants": grants})
        broker.call("POST", "tokens", {"name": f"of-{name}", "owner": name, "role": "app"})

        assert re.search(f"^{name} .* {words}$", broker.cli("user", "list"), re.M)
        assert re.search(f"^grants +{words}$", broker.cli("user", "show", name), re.M)
        assert re.search(f"of-{name} .* {words}$", broker.cli("token", "list"), re.M)
