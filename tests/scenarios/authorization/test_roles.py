"""Every route and every protocol action, with every role and with none."""

import re

import pytest

from support import openwire as ow
from support.rest import PASSWORD, basic, grant, subscription

ROLES = ["app", "viewer", "operator", "backup", "admin"]
D = "(queues/x|topics/x)"
S = "(queues/x|topics/x/subscriptions/x)"
P = f"({D}|{S})"

# Who may call what. It is written apart from the broker's own table, and must cover each route.
ROUTES = {
    "anyone": [
        "GET /healthz",
        "GET /readyz",
        "GET session/methods",
        "POST (session/authorization|session-by-code)",
    ],
    "app viewer operator backup admin": [
        "GET certificates/authority",
        "GET request",
        "GET (openapi.json|attributes|factories|factories/x|factories/x/jndi.properties)",
        "(GET|POST|DELETE) session",
        "POST session/password",
        "(GET|POST) tokens",
        "(GET|DELETE) tokens/1",
    ],
    "viewer operator admin": [
        "GET (/metrics|events|attention|destinations|broker|broker/history|certificates)",
        f"GET {P}(/history)?",
        "GET (topics/x/subscriptions|schedules|trash)",
        "GET (mqtt/sessions|topics/x/mqtt-sessions)",
        "GET backups",
        f"GET {S}/retention",
        "(GET|POST) /api/jolokia",
        "GET /admin/xml/(queues|topics|subscribers).jsp",
        "GET (policies|bridges|nodes)(/x)?",
        "GET alerts(/x)?",
        "GET (jobs|connections|transactions)(/1)?",
    ],
    "app operator admin": [
        f"POST {D}/messages",
        f"GET {S}/(messages|messages/1|messages/1/body|count|dead-letters|export)",
        f"GET {S}/(departures|retained|retained/export|retained/1|retained/1/body)",
        "GET (search|dead-letters|trace|trash/1/messages|mqtt/retained)",
    ],
    "app admin": [f"POST {S}/(receive|settle)"],
    "operator admin": [
        f"(PUT|DELETE) {P}",
        f"PATCH {D}",
        f"POST ({P}|broker|bridges/x)/(pause|resume)",
        "POST alerts/x/(silence|unsilence)",
        f"PATCH {S}/messages/1",
        f"(GET|POST) {D}/import",
        f"POST {S}/(move|copy|retry|reprioritize|deliver|purge|replay)",
        f"DELETE ({S}/retained|trash|trash/1)",
        "POST mqtt/retained/purge",
        "POST trash/1/restore",
        "POST jobs/1/(cancel|undo)",
        "DELETE (connections|transactions|schedules)/1",
        "POST transactions/1/(commit|rollback)",
        "GET (definitions|audit)",
    ],
    "backup admin": ["GET backup"],
    "admin": [
        "(PUT|PATCH|DELETE) (policies|factories|users|bridges)/x",
        "POST bridges/x/test",
        "(PUT|PATCH|DELETE) alerts/x",
        "POST alerts/x/test",
        "GET users(/x)?",
        "GET groups",
        "(GET|PUT|PATCH|DELETE) groups/x",
        "(GET|PATCH) settings",
        "POST (definitions|definitions/convert|broker/stop|broker/reload)",
        "POST backups",
        "POST nodes/x/(drain|resume)",
        "DELETE nodes/x",
    ],
}


def operations(broker):
    for path, methods in broker.call("GET", "openapi.json").paths.items():
        for method in methods:
            yield method.upper(), re.sub(r"\{\w+\}", "x", path.replace("{id}", "1"))


def who_may(method, path):
    name = f"{method} {path.removeprefix('/api/v1/')}"
    rows = [who for who, row in ROUTES.items() if any(re.fullmatch(each, name) for each in row)]
    assert len(rows) == 1, f"{name} needs exactly one rule in this table"
    return rows[0].split()


def status_of(broker, role, method, path):
    """Reads only the status, since `events` never ends."""
    harmless = "?unknown=1" if path.endswith("broker/stop") else ""
    connection = broker.open_http()
    login = {"Authorization": basic(role, PASSWORD)} if role else {}
    connection.request(method, path + harmless, headers=login)
    status = connection.getresponse().status
    connection.close()
    return status


@pytest.fixture
def broker(start_broker):
    """A broker with a user named after each role."""
    broker = start_broker()
    for role in ROLES[:-1]:
        broker.add_user(role, role)
    return broker


@pytest.mark.parametrize("role", [None, *ROLES])
def test_each_route_lets_in_exactly_its_roles(broker, role):
    wrong = []
    for method, path in list(operations(broker)):
        allowed = {"anyone", role} & set(who_may(method, path))
        status = status_of(broker, role, method, path)
        if status in (401, 403, 500) if allowed else status != (403 if role else 401):
            wrong.append((method, path, status))

    assert wrong == []


def fill_with_objects_of_another(broker):
    """Creates another user's objects, named with "payroll". Returns their ids by path prefix."""
    boss = broker.add_user("payroll", "admin")
    boss.create(subscription("payroll", "payroll"))
    boss.send("payroll", "payroll", correlation_id="c")
    purge = boss.purge("payroll")
    boss.dead_letter("payroll", "payroll")
    (message_id,) = boss.send("payroll", "payroll", correlation_id="c")
    boss.call("PUT", "policies/payroll", {"max_messages": 9})
    broker.open_wire().open("payroll").prepare_send("payroll")
    boss.send("payroll", "payroll", properties={"AMQ_SCHEDULED_CRON": "30 12 15 6 *"})
    return {
        "schedules": boss.items("schedules")[0].id,
        "trash": purge.trash,
        "queues": message_id,
        "topics": message_id,
        "jobs": boss.reprioritize("payroll", 9).id,
        "connections": boss.items("connections")[0].id,
        "transactions": boss.items("transactions")[0].id,
        "tokens": boss.call("POST", "tokens", {"name": "payroll"}).id,
    }


@pytest.mark.parametrize("role", ["app", "viewer", "operator"])
def test_no_route_reaches_or_names_the_objects_of_another_user(start_broker, role):
    broker = start_broker("attention.after_ms=1")
    rights = {"app": ["send", "consume", "browse"], "viewer": [], "operator": ["manage"]}
    user = broker.add_user("user", role, grant("mine.>", *rights[role]))
    ids = fill_with_objects_of_another(broker)
    wrong = []

    for method, path in list(operations(broker)):
        if path.endswith("events"):
            continue
        aimed = re.sub(r"/x\b", "/payroll", path)
        if has_id := re.search(r"/1\b", path):
            aimed = re.sub(r"/1\b", f"/{ids[path.split('/')[3]]}", aimed)
        query = {"id": "c"} if path.endswith(("search", "trace")) else {}
        answer = user.request(method, aimed, **query)
        is_let_in = (has_id or aimed != path) and answer.status not in (403, 404)
        if is_let_in or ("payroll" not in aimed and b"payroll" in answer.raw):
            wrong.append((method, aimed, answer.status))

    assert wrong == []


STOMP_ACTIONS = {
    "send": ("app operator admin", "SEND", {"destination": "/queue/x"}),
    "publish": ("app operator admin", "SEND", {"destination": "/topic/x"}),
    "begin": ("app operator admin", "BEGIN", {"transaction": "t"}),
    "consume": ("app admin", "SUBSCRIBE", {"destination": "/queue/x", "id": 1}),
    "subscribe": ("app admin", "SUBSCRIBE", {"destination": "/topic/x", "id": 1}),
    "wildcard": ("app admin", "SUBSCRIBE", {"destination": "/topic/>", "id": 1}),
    "temporary": ("app admin", "SUBSCRIBE", {"destination": "/temp-queue/x", "id": 1}),
    "durable": (
        "app admin",
        "SUBSCRIBE",
        {"destination": "/topic/x", "id": 1, "activemq.subscriptionName": "new"},
    ),
    "unsubscribe": ("app admin", "UNSUBSCRIBE", {"id": 1, "activemq.subscriptionName": "old"}),
}


def stomp_refusal(broker, role, command, headers):
    """Returns the code of the STOMP error, or None if the action is allowed."""
    broker.create(subscription("x", "c:old"))
    client = broker.open_socket()
    login = {"login": role, "passcode": role and PASSWORD, "client-id": "c"}
    client.write("CONNECT", {"accept-version": "1.2", **login})
    answer = client.read()
    if answer.command == "CONNECTED":
        client.ask(command, headers)
        while (answer := client.read()).command == "MESSAGE":
            continue
    if answer.command == "RECEIPT":
        client.disconnect()
    return answer.headers.get("code")


@pytest.mark.parametrize("role", [None, *ROLES])
def test_each_stomp_action_lets_in_exactly_its_roles(broker, role):
    refusal = "forbidden" if role else "unauthorized"

    assert {name: stomp_refusal(broker, role, *row[1:]) for name, row in STOMP_ACTIONS.items()} == {
        name: None if role in row[0].split() else refusal for name, row in STOMP_ACTIONS.items()
    }


def destination_info(kind, name, remove=False):
    fields = [ow.nested(kind, ow.string(name)), bytes([remove]), ow.int64(0), ow.NULL]
    return ow.command(8, ow.nested(120, ow.string("ID:c")), *fields)


OPENWIRE_ACTIONS = {
    "send": ("app operator admin", ow.message(ow.BYTES, b"m")),
    "producer": (
        "app operator admin",
        ow.command(6, ow.producer_id(1, 2), ow.queue("x"), ow.NULL * 2, ow.int32(0)),
    ),
    "browse": ("app operator admin", ow.open_consumer("x", browser=True)),
    "temporary": ("app operator admin", destination_info(102, "ID:c:1")),
    "xa": ("app operator admin", ow.command(7, ow.NULL, ow.xid_of("x"), b"\0")),
    "consume": ("app admin", ow.open_consumer("x")),
    "subscribe": ("app admin", ow.open_consumer(ow.nested(101, ow.string("x")))),
    "unsubscribe": ("app admin", ow.command(9, ow.NULL, ow.string("old"), ow.string("c"))),
    "destroy": ("operator admin", destination_info(100, "orders", remove=True)),
}


def is_allowed_over_openwire(broker, role, action):
    broker.create(subscription("x", "c:old"))
    broker.create("orders")
    client = broker.open_wire()
    client.write(ow.offer())
    producer = ow.command(6, ow.producer_id(1, 1), ow.NULL * 3, ow.int32(0))
    steps = [ow.login(role or "nobody", ow.string("c")), ow.command(4, ow.session_id(1)), producer]
    allowed = not any(map(client.ask, [*steps, action]))
    client.write(ow.command(11, answered=False))
    client.connection_error()
    return allowed


@pytest.mark.parametrize("role", [None, *ROLES])
def test_each_openwire_action_lets_in_exactly_its_roles(broker, role):
    allowed = {
        name
        for name, row in OPENWIRE_ACTIONS.items()
        if is_allowed_over_openwire(broker, role, row[1])
    }

    assert allowed == {name for name, row in OPENWIRE_ACTIONS.items() if role in row[0].split()}


def test_a_viewer_sees_counts_but_no_body(broker):
    broker.dead_letter("orders", "the secret")
    broker.send("orders", "the secret")
    viewer = broker.as_user("viewer")

    assert viewer.show("orders").depth == 1
    for method, path in operations(broker):
        if method == "GET" and not path.endswith("events"):
            for name in ["orders", "DLQ"]:
                assert (
                    b"the secret" not in viewer.request("GET", path.replace("/x", f"/{name}")).raw
                )
