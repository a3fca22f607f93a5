"""Grants that name ${user} or ${client_id}, so that each device has its own destinations."""

from support.rest import grant
from support.stomp_client import texts

BY_USER = grant("devices.${user}.>", "send", "consume")
BY_ID = grant("devices.${client_id}.>", "send", "consume")


def device(broker, client_id):
    return broker.connect_as("fleet", **{"client-id": client_id})


def test_each_client_id_has_its_own_topics(broker):
    broker.add_user("fleet", "app", BY_ID)
    one, two = device(broker, "one"), device(broker, "sensor.7")

    one.subscribe("/topic/devices.one.>")
    one.send("/topic/devices.one.state", "mine")
    two.send("/topic/devices.sensor/7.state", "dotted")

    assert two.try_send("/topic/devices.one.state", "foreign")["code"] == "forbidden"
    assert texts(one.drain()) == ["mine"]
    assert one.try_subscribe("/topic/devices.*.state")["code"] == "forbidden"


def test_no_client_id_reaches_the_destinations_of_another(broker):
    broker.add_user("fleet", "app", BY_ID)

    for client_id, name in [("*", "a"), (">", "a"), ("a.b", "a.b"), ("a/b", "a/b"), ("a,b", "a")]:
        refusal = device(broker, client_id).try_send(f"devices.{name}.x", "m")
        assert refusal["code"] == "forbidden", client_id
    assert device(broker, "*").try_subscribe("/topic/devices.*.x")["code"] == "forbidden"
    assert broker.items("destinations") == []


def test_without_a_client_id_only_the_other_grants_apply(broker):
    rest = broker.add_user("fleet", "app", BY_ID, grant("news", "send"))
    client = broker.connect_as("fleet")

    client.send("news", "m")
    assert "A grant with ${client_id} does not apply" in client.try_send("devices..x", "m").text
    assert rest.try_send("devices.${client_id}.x", "m").status == 403
    assert [it.pattern for it in rest.call("GET", "session").grants] == ["news"]


def test_a_user_sees_and_uses_only_its_own_destinations(broker):
    own = grant("devices.${user}.>", "manage")
    ann = broker.add_user("ann", "operator", own)
    dotted = broker.add_user("ann.b", "operator", own)

    ann.send("devices.ann.b.x", "m")
    broker.connect_as("ann.b").send("devices.ann/b.x", "m")

    assert dotted.try_send("devices.ann.b.x", "m").status == 403
    assert [it.name for it in ann.items("destinations")] == ["devices.ann.b.x"]
    assert [it.name for it in dotted.items("destinations")] == ["devices.ann/b.x"]
    assert dotted.call("GET", "session").grants[0].pattern == "devices.ann/b.>"


def test_for_a_token_the_user_is_its_owner(broker):
    broker.add_user("ann", "app", BY_USER, BY_ID)
    wanted = [grant("*.*.${user}", "send"), grant("devices.bob.>", "send")]
    body = {"name": "t", "owner": "ann", "role": "app", "grants": wanted}
    token = broker.with_token(broker.call("POST", "tokens", body).token)

    token.send("devices.ann.ann", "m")
    assert token.try_send("devices.ann.t", "m").status == 403
    assert token.try_send("devices.bob.ann", "m").status == 403
    assert [it.pattern for it in broker.items("tokens")[0].effective.grants] == ["devices.ann.ann"]


def test_an_open_connection_gains_and_loses_a_grant_on_its_client_id(broker):
    broker.add_user("fleet", "app", grant("devices.>", "send", "consume"))
    one, two = device(broker, "one"), device(broker, "two")
    queues = [f"devices.one.{number}" for number in range(8)]
    for queue in queues:
        one.subscribe(queue)
    two.subscribe("devices.one.other")

    broker.call("PATCH", "users/fleet", {"grants": [BY_ID]})

    assert two.error()["code"] == "forbidden"
    one.send(",".join(queues), "m")
    assert texts(one.take(len(queues))) == ["m"] * len(queues)

    broker.call("PATCH", "users/fleet", {"grants": [BY_USER]})

    assert one.error()["code"] == "forbidden"


def test_variables_are_stored_and_exported_as_written(broker):
    broker.add_user("fleet", "app", BY_ID)
    broker.cli("group", "create", "devices", "--role=app", "--grant=send=devices.${user}.>")
    broker.restart()

    exported = broker.call("GET", "definitions")
    broker.call("POST", "definitions", exported)

    (fleet,) = [user for user in exported.users if user.name == "fleet"]
    assert fleet.grants[0].pattern == BY_ID["pattern"]
    assert exported.groups[0].grants[0].pattern == BY_USER["pattern"]
    device(broker, "one").send("devices.one.x", "m")


def test_a_misplaced_or_unknown_variable_is_refused_by_name(broker):
    for pattern, reason in [
        ("d.x-${user}", '${user} stands alone between dots, unlike in "x-${user}"'),
        ("d.${clientid}.>", 'no variable "${clientid}"; use ${user} or ${client_id}'),
        ("d.${user", 'no variable "${user"'),
    ]:
        body = {"role": "app", "grants": [grant(pattern, "send")]}
        for path in ["users/ann", "groups/g"]:
            assert reason in broker.try_call("PUT", path, body).detail
