"""Every change can be repeated with its Idempotency-Key."""

import itertools
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from support.broker import STORE
from support.rest import PASSWORD, destination_ref, path_of, subscription, topic
from support.waiting import until

BRIDGE = {"url": "stomp://127.0.0.1:1", "direction": "push", "local": "out", "remote": "far"}
NAMED = {
    "policies": {"max_messages": 5},
    "factories": {},
    "bridges": BRIDGE,
    "alerts": {"url": "http://127.0.0.1:1/", "pattern": "none"},
    "groups": {"role": "viewer"},
    "users": {"role": "viewer", "password": PASSWORD},
}
JOBS = {
    "move": {"to": destination_ref("target"), "auto_pause": True},
    "copy": {"to": destination_ref("target")},
    "reprioritize": {"priority": 9},
    "retry": {},
    "deliver": {},
    "purge": {},
}


def key(text):
    return {"Idempotency-Key": text}


class Subject:
    """Prepares something new for a route to change. Each method gives a path and a body."""

    def __init__(self, broker, route, name):
        self.broker, self.name = broker, name
        self.collection, self.verb = route.split("/")[0], route.split("/")[-1]
        self.destination = topic(name) if self.collection == "topics" else destination_ref(name)
        self.resource = subscription(name, "s") if "subscriptions" in route else self.destination
        self.path = path_of(self.resource)

    def absent(self):
        self.broker.create(topic(self.name))
        return self.path, {}

    def existing(self, rest="", body=None):
        self.broker.create(self.destination)
        self.broker.create(self.resource)
        return self.path + rest, body

    def filled(self, rest, body=None):
        self.existing()
        self.id = self.broker.send(self.destination, "a", "b")[0]
        return self.path + rest, body

    def paused(self):
        request = self.existing("/resume")
        self.broker.pause(self.resource)
        return request

    def subscribed(self, rest, body):
        self.broker.create(topic(self.name))
        self.broker.create(subscription(self.name, "s"))
        return self.path + rest, body

    def edit(self):
        self.filled("")
        return f"{self.path}/messages/{self.id}", {"body": "edited"}

    def leased(self):
        self.filled("")
        return f"{self.path}/settle", {"lease": self.broker.receive(self.resource).lease}

    def running_job(self):
        self.broker.send(self.name, *"a" * 100)
        self.broker.create(f"{self.name}.to")
        job = self.broker.start_slow_move(self.name, f"{self.name}.to", auto_pause=True)
        return f"jobs/{job.id}/cancel", None

    def ended_job(self):
        self.broker.send(self.name, "a")
        self.broker.create(f"{self.name}.to")
        job = self.broker.move(self.name, f"{self.name}.to", auto_pause=True)
        return f"jobs/{job.id}/undo?wait=20", {"auto_pause": True}

    def retained(self, rest):
        self.filled("")
        self.broker.configure(self.destination, retain_ms=60_000)
        self.broker.consume(self.resource)
        return self.path + rest, None

    def trashed(self):
        self.broker.send(self.name, "a")
        return f"trash/{self.broker.purge(self.name).trash}"

    def connection(self):
        self.client = self.broker.connect()
        newest = max(self.broker.items("connections"), key=lambda it: int(it.id))
        return f"connections/{newest.id}", None

    def branch(self):
        self.broker.open_wire().open().prepare_send(self.name)
        found = next(it for it in self.broker.items("transactions") if it.state == "prepared")
        return f"transactions/{found.id}"

    def forced_branch(self):
        path = self.branch()
        self.broker.call("POST", f"{path}/commit")
        return path, None

    def clear_branches(self):
        for each in self.broker.items("transactions"):
            self.broker.call("DELETE", f"transactions/{each.id}")
        return self

    def member(self):
        return f"{self.collection}/{self.name}", NAMED[self.collection]

    def existing_member(self, rest="", body=None):
        self.broker.call("PUT", *self.member())
        return self.member()[0] + rest, body

    def schedule(self):
        self.broker.send(self.name, "a", properties={"AMQ_SCHEDULED_CRON": "30 12 15 6 *"})
        return f"schedules/{self.broker.items('schedules')[-1].id}", None

    def retained_topic(self):
        self.broker.mqtt().publish(self.name, "a", retain=True)
        return "mqtt/retained/purge?wait=20", {"filter": {"topics": self.name}}

    def token(self):
        token = self.broker.call("POST", "tokens", {"name": self.name})
        return f"tokens/{token.id}", None


P = "(queues/x|topics/x|topics/x/subscriptions/x)"
MEMBER = f"({'|'.join(NAMED)})/x"

# How to make a request of each changing route.
REQUESTS = {
    f"PUT {P}": Subject.absent,
    f"PATCH {P}": lambda it: it.existing(body={"max_messages": 5}),
    f"DELETE {P}": Subject.existing,
    f"POST {P}/pause": lambda it: it.existing("/pause"),
    f"POST {P}/resume": Subject.paused,
    f"POST {P}/messages": lambda it: it.subscribed("/messages?reason=audited", {"body": "a"}),
    f"PATCH {P}/messages/x": Subject.edit,
    f"POST {P}/import": lambda it: it.subscribed("/import", b'{"body": "a"}'),
    f"POST {P}/receive": lambda it: it.filled("/receive"),
    f"POST {P}/settle": Subject.leased,
    f"POST {P}/({'|'.join(JOBS)})": lambda it: it.filled(f"/{it.verb}?wait=20", JOBS[it.verb]),
    f"POST {P}/replay": lambda it: it.retained("/replay?wait=20"),
    f"DELETE {P}/retained": lambda it: it.retained("/retained"),
    "POST trash/x/restore": lambda it: (f"{it.trashed()}/restore?wait=20", None),
    "DELETE trash/x": lambda it: (it.trashed(), None),
    "DELETE trash": lambda it: (it.trashed().split("/")[0], None),
    "POST jobs/x/cancel": Subject.running_job,
    "POST jobs/x/undo": Subject.ended_job,
    "POST mqtt/retained/purge": Subject.retained_topic,
    "DELETE schedules/x": Subject.schedule,
    "DELETE connections/x": Subject.connection,
    "POST transactions/x/(commit|rollback)": lambda it: (
        f"{it.clear_branches().branch()}/{it.verb}",
        None,
    ),
    "DELETE transactions/x": lambda it: it.clear_branches().forced_branch(),
    f"PUT {MEMBER}": Subject.member,
    f"PATCH {MEMBER}": lambda it: it.existing_member(body=NAMED[it.collection]),
    f"DELETE {MEMBER}": Subject.existing_member,
    "POST bridges/x/(pause|resume)": lambda it: it.existing_member(f"/{it.verb}"),
    "POST alerts/x/silence": lambda it: it.existing_member("/silence", {"duration_ms": 60_000}),
    "POST alerts/x/unsilence": lambda it: it.existing_member("/unsilence"),
    "POST definitions": lambda it: ("definitions", {"destinations": [destination_ref(it.name)]}),
    "POST broker/(pause|resume|reload)": lambda it: (f"broker/{it.verb}", None),
    "PATCH settings": lambda it: ("settings", {"attention.after_ms": 1234}),
    "DELETE tokens/x": Subject.token,
    "POST session/password": lambda it: ("session/password", {"password": PASSWORD}),
}
# These have tests of their own: below, in test_scheduled_backups.py, or for nodes in tests/cluster.
APART = "POST (tokens|backups|broker/stop|nodes/x/(drain|resume))|DELETE nodes/x"
WITHOUT_KEY = [
    "DELETE session",
    "POST /api/jolokia",
    "POST alerts/x/test",
    "POST bridges/x/test",
    "POST definitions/convert",
    "POST session",
    "POST session-by-code",
    "POST session/authorization",
]


def changing_routes(broker, takes_key=True):
    for path, methods in broker.call("GET", "openapi.json").paths.items():
        for method, about in methods.items():
            has_key = any(it.name == "Idempotency-Key" for it in about.get("parameters", []))
            if method != "get" and has_key == takes_key:
                yield method.upper(), re.sub(r"\{\w+\}", "x", path.removeprefix("/api/v1/"))


def changes(broker):
    """Nearly every change is audited, and the others show in the queues."""
    destinations = [(it.name, it.depth, it.counts) for it in broker.items("destinations")]
    return broker.items("audit"), destinations


@pytest.mark.slow
def test_each_changing_route_answers_a_repeat_as_the_first_and_changes_nothing_more(broker):
    done = []
    broker.create("target")
    for number, (method, route) in enumerate(list(changing_routes(broker))):
        name = f"{method} {route}"
        if re.fullmatch(APART, name):
            continue
        rows = [row for pattern, row in REQUESTS.items() if re.fullmatch(pattern, name)]
        assert len(rows) == 1, f"{name} needs exactly one row in this table"
        subject = Subject(broker, route, f"n{number}")
        request = (method, *rows[0](subject), key(subject.name))

        first = broker.request(*request)
        before = changes(broker)
        repeat = broker.request(*request)

        assert first.status < 300, (name, first.raw)
        assert (repeat.status, repeat.raw) == (first.status, first.raw), name
        assert changes(broker) == before, name
        # A lease ends with the broker, and so does what a node of a cluster does for itself.
        if not re.search("receive" + "|reload|connections" * (STORE == "cluster"), name):
            done.append((request, first))

    broker.crash()
    before = changes(broker)
    for request, first in done:
        repeat = broker.request(*request)
        assert (repeat.status, repeat.raw) == (first.status, first.raw), request
    assert changes(broker) == before
    assert sorted(map(" ".join, changing_routes(broker, takes_key=False))) == WITHOUT_KEY


def test_a_repeat_does_not_undo_what_happened_since(broker):
    broker.create("orders")
    broker.call("DELETE", "queues/orders", headers=key("k"), force="true")
    broker.send("orders", "new")

    broker.call("DELETE", "queues/orders", headers=key("k"), force="true", reason="again")

    assert broker.bodies("orders") == ["new"]


def test_a_key_is_refused_for_another_request_and_counts_for_one_user(broker):
    other = broker.add_user("other", "admin")
    broker.call("PUT", "queues/orders", {"max_messages": 1}, headers=key("k"))
    broker.call("PUT", "users/u", NAMED["users"], headers=key("u"))

    for request in [
        ("PUT", "queues/orders", {"max_messages": 2}, key("k")),
        ("PATCH", "queues/orders", {"max_messages": 1}, key("k")),
        ("POST", "queues/orders/pause", None, key("k")),
        ("POST", "queues/orders/import", b"{}", key("k")),
        ("PUT", "users/u", {**NAMED["users"], "password": "another password"}, key("u")),
    ]:
        assert b"belongs to another request" in broker.request(*request).raw, request
    other.call("POST", "queues/orders/pause", headers=key("k"))

    assert broker.show("orders").state == "paused"


def test_neither_a_refusal_nor_a_dry_run_uses_up_a_key(broker):
    definitions = {"destinations": [destination_ref("orders")]}
    broker.try_call("POST", "queues/orders/pause", headers=key("pause"))
    broker.call("POST", "definitions", definitions, headers=key("apply"), dry_run="true")

    broker.call("POST", "definitions", definitions, headers=key("apply"))
    broker.call("POST", "queues/orders/pause", headers=key("pause"))

    assert broker.show("orders").state == "paused"


def test_repeats_wait_for_the_first_while_it_is_under_way(broker):
    broker.create("orders")

    def receive(_):
        return broker.call("POST", "queues/orders/receive", headers=key("k"), wait=20)

    with ThreadPoolExecutor(4) as pool:
        answers = pool.map(receive, range(4))
        until(lambda: broker.show("orders").consumers)
        broker.send("orders", *"abcd")
        first, *others = answers

    assert others == [first] * 3
    assert broker.show("orders").counts.in_flight == 1


def test_a_receive_whose_client_went_away_receives_anew(broker):
    broker.create("orders")
    connection = broker.open_http()
    headers = {"Authorization": broker.authorization, **key("k")}
    connection.request("POST", "/api/v1/queues/orders/receive?wait=20", headers=headers)
    until(lambda: broker.show("orders").consumers)
    connection.close()
    until(lambda: not broker.show("orders").consumers)
    broker.send("orders", "a")

    lease = broker.call("POST", "queues/orders/receive", headers=key("k"))

    assert [message.body for message in lease["items"]] == ["a"]


def test_no_secret_is_stored_for_a_repeat(broker):
    token = broker.call("POST", "tokens", {"name": "t"}, headers=key("token")).token
    sessions = [broker.call("POST", "session", headers=key("login")).token for _ in range(2)]
    broker.crash()

    refusal = broker.try_call("POST", "tokens", {"name": "t"}, headers=key("token"))

    assert refusal.code == "already_done" and len(broker.items("tokens")) == 1
    assert sessions[0] != sessions[1]
    files = [path for path in (broker.home / "data").rglob("*") if path.is_file()]
    for path, secret in itertools.product(files, [token, *sessions]):
        assert secret.encode() not in path.read_bytes(), path


@pytest.mark.only_on("sqlite", "postgresql")
def test_a_repeated_stop_leaves_the_next_run_alone(broker):
    broker.call("POST", "broker/stop", headers=key("k"))
    broker.process.wait()
    broker.restart()

    broker.call("POST", "broker/stop", headers=key("k"))

    assert len(broker.items("audit", action="stop")) == 1


def test_ids_of_connections_are_never_reused(broker):
    ids = []
    for end in [broker.restart, broker.crash, broker.quiesce]:
        clients = [broker.connect() for _ in range(2)]
        ids += [connection.id for connection in broker.items("connections")]
        end()

    assert len(set(ids)) == 3 * len(clients)
    assert broker.try_call("DELETE", f"connections/{ids[0]}").code == "not_found"


def test_empty_definitions_are_refused(broker):
    assert "is empty" in broker.try_call("POST", "definitions", b" \n").detail
