"""Converting ActiveMQ's activemq.xml, and what the converted definitions then do."""

import base64
import json
import re
import types

import pytest

from support.broker import penstock
from support.rest import topic


def document(body, attributes=""):
    return f"""<beans xmlns="http://www.springframework.org/schema/beans">
        <broker xmlns="http://activemq.apache.org/schema/core" {attributes}>{body}</broker>
        </beans>"""


def nested(path, body):
    for name in reversed(path.split("/")):
        body = f"<{name}>{body}</{name}>"
    return body


def policies(entries, default=""):
    body = nested("policyEntries", entries) + nested("defaultEntry", default)
    return nested("destinationPolicy/policyMap", body)


def entry(target, strategy, more=""):
    return f"<policyEntry {target}>{nested('deadLetterStrategy', strategy)}{more}</policyEntry>"


def virtual(body):
    return nested("destinationInterceptors/virtualDestinationInterceptor/virtualDestinations", body)


def security(users, entries):
    authorization = nested("authorizationPlugin/map/authorizationMap/authorizationEntries", entries)
    return nested("plugins", nested("simpleAuthenticationPlugin/users", users) + authorization)


def login(name, groups, password="long enough"):
    return f'<authenticationUser username="{name}" password="{password}" groups="{groups}"/>'


def encoded(text):
    return base64.b64encode(text.encode()).decode()


@pytest.fixture
def run(tmp_path):
    def run(xml, files=None, **variables):
        path = tmp_path / "activemq.xml"
        path.write_bytes(xml if isinstance(xml, bytes) else xml.encode())
        options = []
        for name, content in (files or {}).items():
            (tmp_path / name).write_bytes(content)
            options += ["--properties", tmp_path / name]
        return penstock(tmp_path, "definitions", "convert", path, *options, **variables)

    return run


@pytest.fixture
def convert(run):
    def convert(body, files=None, **variables):
        result = run(document(body), files, **variables)
        assert result.returncode == 0, result.stderr
        return types.SimpleNamespace(definitions=json.loads(result.stdout), report=result.stderr)

    return convert


@pytest.fixture
def apply(broker, convert):
    def apply(body, files=None):
        converted = convert(body, files)
        broker.call("POST", "definitions", converted.definitions)
        assert broker.call("POST", "definitions", converted.definitions).differences == []
        return converted

    return apply


def in_force(broker, destination, *names):
    if not broker.exists(destination):
        broker.create(destination)
    return [broker.show(destination).attributes[name] for name in names]


def destination_names(converted):
    return [each["name"] for each in converted.definitions["destinations"]]


def test_the_most_specific_entry_applies_whole(broker, apply):
    own_queue = '<individualDeadLetterStrategy queuePrefix="Dead." processExpired="false"/>'
    apply(
        policies(
            entry('queue=">" allConsumersExclusiveByDefault="true"', own_queue)
            + '<policyEntry queue="plain.>, other"/>'
            + entry('queue="plain.lossy"', "<discarding/>")
        )
    )
    names = ["dead_letter_queue", "dead_letter_expired", "max_active_consumers"]

    assert in_force(broker, "orders", *names) == ["Dead.${name}", False, 1]
    assert in_force(broker, "plain.a", *names) == ["DLQ", True, None]
    assert in_force(broker, "other", *names) == ["DLQ", True, None]
    assert in_force(broker, "plain.lossy", *names) == [None, True, None]
    assert in_force(broker, topic("orders"), *names) == ["DLQ", True, None]


def test_queues_and_topics_keep_their_own_entries_for_one_pattern(broker, apply):
    def shared(target, name):
        return entry(target, f'<sharedDeadLetterStrategy deadLetterQueue="queue://{name}"/>')

    entries = [
        shared(f'{kind}="{pattern}"', f"{kind}{number}")
        for number, pattern in enumerate(["a.>", "a.*.>", "b", "c.*"])
        for kind in ["queue", "topic"]
    ]
    converted = apply(policies("".join(entries), entry("", "<individualDeadLetterStrategy/>")))

    def both(name):
        return [in_force(broker, each, "dead_letter_queue")[0] for each in [name, topic(name)]]

    assert both("x") == both("x.y") == ["ActiveMQ.DLQ.Queue.${name}", "ActiveMQ.DLQ.Topic.${name}"]
    assert both("a") == ["queue0", "topic0"]
    assert both("a.x") == both("a.x.y") == ["queue1", "topic1"]
    assert both("b") == ["queue2", "topic2"]
    assert 'need different policies on "c.*"' in converted.report


@pytest.mark.parametrize(
    ("path", "strategy", "expected"),
    [
        (
            "pendingMessageLimitStrategy",
            '<constantPendingMessageLimitStrategy limit="50"/>',
            {"non_durable_max_messages": 50, "non_durable_limit_behavior": "remove_oldest"},
        ),
        (
            "subscriptionRecoveryPolicy",
            '<fixedCountSubscriptionRecoveryPolicy maximumSize="7"/>',
            {"history_messages": 7},
        ),
        (
            "subscriptionRecoveryPolicy/retainedMessageSubscriptionRecoveryPolicy/wrapped",
            "<lastImageSubscriptionRecoveryPolicy/>",
            {"history_messages": 1},
        ),
        (
            "subscriptionRecoveryPolicy",
            '<timedSubscriptionRecoveryPolicy recoverDuration="5000"/>',
            {"history_messages": 10000, "history_ms": 5000},
        ),
        (
            "subscriptionRecoveryPolicy",
            "<fixedSizedSubscriptionRecoveryPolicy/>",
            {"history_messages": 10000, "history_bytes": 65536},
        ),
    ],
)
def test_a_topics_strategy_becomes_attributes(apply, path, strategy, expected):
    converted = apply(policies(f'<policyEntry topic="t.>">{nested(path, strategy)}</policyEntry>'))

    assert converted.definitions["policies"] == [
        {"pattern": "t.>", "type": "topic", "attributes": expected}
    ]


def test_the_redelivery_plugin_sets_limits_and_delays_beside_the_policy_entries(broker, apply):
    special = """<redeliveryPolicy queue="slow" maximumRedeliveries="-1" backOffMultiplier="2"
        useExponentialBackOff="true" initialRedeliveryDelay="500" maximumRedeliveryDelay="9000"/>"""
    default = '<redeliveryPolicy maximumRedeliveries="4" redeliveryDelay="7200000"/>'
    apply(
        policies(entry('queue=">"', "<discarding/>"))
        + nested(
            "plugins/redeliveryPlugin/redeliveryPolicyMap/redeliveryPolicyMap",
            nested("redeliveryPolicyEntries", special) + nested("defaultEntry", default),
        )
    )
    names = ["max_redeliveries", "redelivery_delay_ms", "redelivery_multiplier"]

    assert in_force(broker, "slow", *names, "redelivery_max_delay_ms") == [None, 8, 2, 9000]
    assert in_force(broker, "q", *names, "dead_letter_queue") == [10, 7200000, 1, None]
    assert in_force(broker, topic("t"), *names, "dead_letter_queue") == [10, 7200000, 1, "DLQ"]


def test_composite_destinations_forward_as_they_did(broker, apply):
    converted = apply(
        virtual("""
        <compositeQueue name="in"><forwardTo>
            <queue physicalName="all"/>
            <filteredDestination selector="n &gt; 1" queue="big"/>
            <filteredDestination selector="${unknown}" queue="unfiltered"/>
            <topic physicalName="copies"/>
        </forwardTo></compositeQueue>
        <compositeTopic name="copies" forwardOnly="false">
            <forwardTo><queue physicalName="archive"/></forwardTo></compositeTopic>
        <compositeQueue name="tap.>" forwardOnly="false">
            <forwardTo><queue physicalName="all"/><queue physicalName="tap.loop"/></forwardTo>
        </compositeQueue>""")
    )

    for n in [1, 2]:
        broker.send("in", str(n), properties={"n": n})
    broker.send("tap.a", "3")

    assert {name: broker.bodies(name) for name in ["in", "all", "big", "archive", "tap.a"]} == {
        "in": [],
        "all": ["1", "2", "3"],
        "big": ["2"],
        "archive": ["1", "2"],
        "tap.a": ["3"],
    }
    assert not broker.exists("unfiltered")
    assert "back to where it came from" in converted.report


def test_virtual_topics_feed_the_declared_queues(broker, apply):
    converted = apply(
        virtual("""<virtualTopic name="VirtualTopic.>"/>
            <virtualTopic name="Orders.>" prefix="Group.*."/>
            <virtualTopic name="Picky.>" selectorAware="true"/>""")
        + """<destinations>
            <queue physicalName="Group.a.Orders.eu"/><topic physicalName="t"/></destinations>"""
    )

    broker.send(topic("Orders.eu"), "m")

    assert broker.bodies("Group.a.Orders.eu") == ["m"]
    assert broker.exists(topic("t"))
    assert in_force(broker, "Consumer.a.Picky.x", "selector_aware") == [True]
    assert "VirtualTopic" not in json.dumps(converted.definitions)


def test_users_get_what_the_map_gave_their_groups_and_no_more(broker, apply):
    converted = apply(
        security(
            login("shop", "writers")
            + login("billing", "readers, other")
            + login("admin", "writers")
            + login("weak", "owners", password="tiny"),
            """<authorizationEntry queue="orders.>" write="writers" read="readers" admin="owners"/>
            <authorizationEntry topic="news" read="*"/>
            <authorizationEntry queue="${unknown}" write="writers"/>
            <authorizationEntry queue=">" write="writers" groupClass="my.UserPrincipal"/>
            <authorizationEntry topic="ActiveMQ.Advisory.>" read="readers" write="readers"/>""",
        )
    )

    broker.connect_as("shop", "long enough").send("/queue/orders.eu", "m")
    billing = broker.connect_as("billing", "long enough")
    billing.subscribe("/queue/orders.eu")

    assert billing.receive().text == "m"
    news = ("topic", "news", ["consume", "browse"])
    assert {
        each.name: (each.role, [(it.type, it.pattern, it.rights) for it in each.grants or []])
        for each in broker.items("users")
    } == {
        "admin": ("admin", []),
        "shop": ("app", [("queue", "orders.>", ["send"]), news]),
        "billing": ("app", [("queue", "orders.>", ["consume", "browse"]), news]),
        "weak": ("app", [news]),
    }
    assert 'User "admin" is left out' in converted.report
    assert 'The password of "weak"' in converted.report
    assert not re.search("tiny|long enough|auth.anonymous =", converted.report)


def test_what_was_said_of_activemqs_dead_letter_queue_holds_for_dlq(broker, apply):
    apply(
        security(
            login("keeper", "keepers") + login("team", "teams"),
            """<authorizationEntry queue="ActiveMQ.>" read="keepers"/>
            <authorizationEntry queue="DLQ.>" read="teams"/>""",
        )
        + nested("destinations", '<queue physicalName="ActiveMQ.DLQ"/>')
    )
    broker.send("DLQ", "dead")
    keeper = broker.connect_as("keeper", "long enough")
    keeper.subscribe("/queue/ActiveMQ.DLQ")

    assert keeper.receive().text == "dead"
    assert [each.pattern for each in broker.call("GET", "users/team").grants] == ["DLQ.*.>"]


def test_a_map_that_cannot_be_read_grants_nothing(convert):
    ldap = nested("authorizationPlugin/map", '<cachedLDAPAuthorizationMap connectionURL="x"/>')
    users = nested("simpleAuthenticationPlugin/users", login("shop", "all"))

    converted = convert(nested("plugins", users + ldap))

    assert [each["grants"] for each in converted.definitions["users"]] == [[]]
    assert "<cachedLDAPAuthorizationMap" in converted.report


def test_users_and_groups_come_from_the_files_of_jaas(broker, apply):
    plugins = security("", '<authorizationEntry queue="q" write="senders"/>')
    apply(
        plugins.replace("<plugins>", '<plugins><jaasAuthenticationPlugin configuration="a"/>'),
        {
            "users.properties": b"#\r\nann = pass\\u00e9 \\\r\n   word\r\nbob:long enough\r\n",
            "groups.properties": "senders=carl, ann\n".encode("utf-16"),
        },
    )

    broker.connect_as("ann", "passé word").send("/queue/q", "m")

    assert "no grant" in broker.connect_as("bob", "long enough").try_send("/queue/q", "m").text


def test_an_entry_for_a_queue_and_a_topic_grants_neither(convert):
    """ActiveMQ applies such an entry to only one of them."""
    entries = """<authorizationEntry queue=">" topic="news" read="all"/>
        <authorizationEntry queue=">" tempQueue="true" write="all"/>"""

    converted = convert(security(login("shop", "all"), entries))

    assert converted.definitions["users"][0]["grants"] == []
    assert converted.report.count("only one of queue, topic") == 2


def test_a_member_of_an_entrys_list_may_name_its_type(convert):
    entries = '<authorizationEntry queue="orders, topic://news" write="all"/>'

    (user,) = convert(security(login("shop", "all"), entries)).definitions["users"]

    assert [(each["type"], each["pattern"]) for each in user["grants"]] == [
        ("queue", "orders"),
        ("topic", "news"),
    ]


@pytest.mark.parametrize("subject", ["CN=shop.example.com", "OU=shop, O=example", "/.*example.*/"])
def test_the_subject_of_a_certificate_does_not_become_a_password(convert, subject):
    converted = convert(
        nested("plugins", '<jaasDualAuthenticationPlugin configuration="a"/>'),
        {"cert-users.properties": f"shop={subject}".encode()},
    )

    assert converted.definitions["users"] == [{"name": "shop", "role": "app"}]
    assert "subject of a certificate" in converted.report


def test_users_of_jaas_are_left_out_if_the_broker_did_not_admit_them(convert):
    converted = convert(
        nested("plugins/simpleAuthenticationPlugin/users", login("shop", "all")),
        {"users.properties": b"console=long enough"},
    )

    assert [each["name"] for each in converted.definitions["users"]] == ["shop"]
    assert "users.properties are left out" in converted.report


@pytest.mark.parametrize(("group_count", "user_count"), [(2000, 1), (1, 2000)])
def test_rights_that_multiply_past_the_limit_are_refused(run, group_count, user_count):
    queues = ",".join(f"q{n}" for n in range(64))
    groups = ",".join(f"g{n}" for n in range(group_count))
    users = "".join(login(f"u{n}", "g0") for n in range(user_count))

    result = run(
        document(security(users, f'<authorizationEntry queue="{queues}" read="{groups}"/>'))
    )

    assert (result.returncode, result.stdout) == (1, "")
    assert "more than 100000 rights" in result.stderr


def test_placeholders_come_from_files_then_the_environment_then_their_default(convert):
    names = ["${a}", "${B}", "${c:${B}.x}", "${missing}", "${loop}", "#{bean.name}"]
    converted = convert(
        nested("destinations", "".join(f'<queue physicalName="{name}"/>' for name in names))
        + nested("persistenceAdapter", '<kahaDB directory="${activemq.data}/kahadb"/>'),
        {"one.properties": b"a=old\nloop=${loop}${loop}", "two.properties": b"a=caf\xe9.${B}"},
        a="unused",
        B="b",
    )

    assert destination_names(converted) == ["café.b", "b", "b.x"]
    assert re.findall('The placeholder "(.*?)"', converted.report) == ["missing"]
    assert "refer to themselves" in converted.report
    assert "expressions are not evaluated" in converted.report


def test_the_reported_settings_are_valid(run, tmp_path):
    options = "?maximumConnections=10&amp;wireFormat.maxFrameSize=1048576"
    connectors = "".join(
        f'<transportConnector name="n" uri="{uri}{options}"/>'
        for uri in ["tcp://0.0.0.0:61616", "stomp+nio://[::1]:61613", "amqp+ssl://0.0.0.0:5671"]
    )
    body = (
        nested("transportConnectors", connectors)
        + nested("systemUsage/systemUsage/storeUsage", '<storeUsage limit="2 gb"/>')
        + policies('<policyEntry queue=">" gcInactiveDestinations="true"/>')
    )

    lines = re.findall(r"^  (\S+ = .*)", run(document(body, 'brokerName="east"')).stderr, re.M)

    assert sorted(lines) == [
        "auth.anonymous = true",
        "destinations.idle_ms = 60000",
        "limits.connections = 30",
        "limits.disk_bytes = 2 GiB",
        "limits.message_bytes = 1 MiB",
        "listen.messaging = 0.0.0.0:61616, [::1]:61613",
        "listen.messaging_tls = 0.0.0.0:5671",
        "node.name = east",
    ]
    (tmp_path / "penstock.conf").write_text("\n".join(lines))
    shown = penstock(tmp_path, "config", "show", "--config", tmp_path / "penstock.conf")
    assert shown.returncode == 0, shown.stderr


def test_mqtt_connectors_keep_their_ports(run):
    uris = ["mqtt://0.0.0.0:1883", "mqtt+nio+ssl://0.0.0.0:8883", "ws://0.0.0.0:61614"]
    connectors = "".join(f'<transportConnector uri="{uri}"/>' for uri in uris)

    report = run(document(nested("transportConnectors", connectors))).stderr

    assert "  listen.messaging = 0.0.0.0:1883, 0.0.0.0:61614\n" in report
    assert "  listen.messaging_tls = 0.0.0.0:8883\n" in report
    assert "does not serve" not in report


def test_whatever_is_left_is_reported_with_its_line(run):
    report = run("""<broker novelty="1">
        <networkConnectors><networkConnector uri="tcp://x" password="hush"/></networkConnectors>
        <destinationPolicy><policyMap><policyEntries>
            <policyEntry queue="a" queuePrefetch="1"><odd><inner deep="1"/></odd></policyEntry>
            <policyEntry tempQueue="true" memoryLimit="1mb"/>
        </policyEntries></policyMap></destinationPolicy>
        </broker>""").stderr

    assert re.findall(r"line (\d+): (.*)", report.partition("Carried over with")[0]) == [
        ("1", "<broker novelty>"),
        ("1", "<broker>"),
        ("2", "<networkConnector uri password>"),
        ("4", "<odd><inner deep>"),
        ("4", '<policyEntry queue="a" queuePrefetch>'),
        ("5", "<policyEntry tempQueue memoryLimit>"),
    ]
    assert "define a bridge" in report


@pytest.mark.parametrize(
    ("declared", "saved"),
    [
        ("UTF-8", "utf-8-sig"),
        ("UTF-16", "utf-16"),
        ("UTF-8", "utf-16"),
        ("Shift_JIS", "shift_jis"),
    ],
)
def test_a_file_reads_the_same_however_it_is_saved(run, declared, saved):
    xml = f"""<?xml version="1.0" encoding="{declared}"?>
        <!DOCTYPE beans [<!ENTITY name "注文">]>
        <beans xmlns:amq="http://activemq.apache.org/schema/core"><amq:broker><amq:destinations>
        <amq:queue physicalName="&name;"/></amq:destinations></amq:broker></beans>"""

    result = run(xml.replace("\n", "\r\n").encode(saved))

    assert [each["name"] for each in json.loads(result.stdout)["destinations"]] == ["注文"]


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
UNREADABLE = {
    "entity": ('<!DOCTYPE b [<!ENTITY x SYSTEM "other.xml">]><broker>&x;</broker>', "external"),
    "dtd": ('<!DOCTYPE broker SYSTEM "other.xml"><broker/>', "external"),
    "laughs": (f'<!DOCTYPE b [<!ENTITY e0 "ha">{LAUGHS}]><broker a="&e10;"/>', "entities expand"),
    "defaults": (
        f'<!DOCTYPE b [<!ATTLIST a b CDATA "{"x" * 10**5}">]><broker>{"<a/>" * 10**4}</broker>',
        "entities expand",
    ),
    "deep": ("<broker>" * 10**5, "nests more than 32"),
    "large": ("<broker/>".ljust(2**20 + 1), "activemq.xml"),
    "malformed": ("<beans>\n<broker></beans>", "at line 2"),
    "empty": ("", "not well-formed"),
    "artemis": ("<configuration><core/></configuration>", "no <broker>"),
}


@pytest.mark.parametrize("case", UNREADABLE)
def test_a_file_that_cannot_be_converted_is_refused_with_its_cause(run, tmp_path, case):
    xml, cause = UNREADABLE[case]
    (tmp_path / "other.xml").write_text("<destinations/>")

    result = run(xml)

    assert (result.returncode, result.stdout) == (1, "")
    assert cause in result.stderr


def test_the_route_uses_the_files_that_it_is_sent_and_not_the_environment(broker):
    queues = '<queue physicalName="${PATH}"/><queue physicalName="${given}"/>'
    files = {
        "configuration": encoded(document(nested("destinations", queues))),
        "properties": [{"name": "site.properties", "content": encoded("given=orders")}],
    }

    answer = broker.call("POST", "definitions/convert", files)

    assert destination_names(answer) == ["orders"]
    assert [(each.line, each.arguments) for each in answer.notes if each.kind == "omitted"] == [
        (2, []),
        (2, ["PATH"]),
    ]
    assert not broker.exists("orders")
    assert broker.try_call("POST", "definitions/convert", {"configuration": "<"}).code == "invalid"
