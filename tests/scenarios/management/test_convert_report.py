"""What the report of a conversion says about the places where Penstock behaves differently."""

import base64

import pytest

VIRTUAL = "destinationInterceptors/virtualDestinationInterceptor/virtualDestinations"
POLICIES = "destinationPolicy/policyMap/policyEntries"
RIGHTS = "plugins/authorizationPlugin/map/authorizationMap/authorizationEntries"
REDELIVERY = "plugins/redeliveryPlugin/redeliveryPolicyMap/redeliveryPolicyMap/defaultEntry"


def nested(path, body):
    for name in reversed(path.split("/")):
        body = f"<{name}>{body}</{name}>"
    return body


@pytest.fixture
def convert(broker):
    def convert(body="", attributes=""):
        xml = f"<broker {attributes}>{body}</broker>".encode()
        files = {"configuration": base64.b64encode(xml).decode()}
        return broker.call("POST", "definitions/convert", files)

    return convert


def kinds(answer, text):
    return [note.kind for note in answer.notes if text in note.subject or text in note.detail]


def test_the_value_of_an_attribute_decides_its_heading(convert):
    entry = nested(POLICIES, '<policyEntry queue="q" %s/>')
    virtual = nested(VIRTUAL, "<virtualTopic %s/>")
    cache = nested("plugins", "<virtualSelectorCacheBrokerPlugin %s/>")
    jmx = nested("managementContext", "<managementContext %s/>")
    cases = [
        (None, "schedulerSupport", "true", "false"),
        (None, "advisorySupport", "TRUE", " off "),
        (None, "useJmx", "false", "true"),
        (None, "schedulePeriodForDestinationPurge", "1000", "0"),
        (entry, "prioritizedMessages", "${on:true}", "${on:false}"),
        (entry, "useConsumerPriority", "true", "false"),
        (entry, "useConsumerPriority", "yes", "${unknown}"),
        (entry, "persistJMSRedelivered", "true", "false"),
        (entry, "enableAudit", "true", "false"),
        (entry, "usePrefetchExtension", "true", "false"),
        (entry, "expireMessagesPeriod", "1000", "0"),
        (entry, "storeUsageHighWaterMark", "100", "50"),
        (virtual, "setOriginalDestination", "true", "false"),
        (virtual, "transactedSend", "true", "false"),
        (virtual, "local", "false", "true"),
        (cache, "singleSelectorPerDestination", "false", "true"),
        (jmx, "createConnector", "false", "true"),
    ]

    for body, name, agrees, differs in cases:
        for value, kind in [(agrees, "unneeded"), (differs, "omitted")]:
            attribute = f'{name}="{value}"'
            answer = convert(body % attribute) if body else convert(attributes=attribute)
            assert [it.kind for it in answer.notes if name in it.subject] == [kind], attribute


def test_priorities_that_are_left_off_are_reported_once(convert):
    def reports(*entries):
        body = nested(POLICIES, "".join(f"<policyEntry {each}/>" for each in entries))
        return kinds(convert(body), "ActiveMQ ignores priorities")

    everywhere = [f'{kind}=">" prioritizedMessages="true"' for kind in ["queue", "topic"]]

    assert reports() == ["omitted"]
    assert reports('queue="a" prioritizedMessages="true"') == ["omitted"]
    assert reports(*everywhere, 'queue="a"', 'queue="b"') == ["omitted"]
    assert reports(*everywhere) == []


def test_default_virtual_topics_that_are_turned_off_are_reported_once(convert):
    def reports(topics=None, attributes=""):
        answer = convert(nested(VIRTUAL, topics) if topics else "", attributes)
        return kinds(answer, "Consumer.*.VirtualTopic.>")

    off = 'useVirtualTopics="false"'

    assert reports() == reports("<virtualTopic/>", off) == []
    assert reports(attributes=off) == ["omitted"]
    assert reports('<virtualTopic prefix="Sub.*."/>', off) == ["omitted"]
    assert reports('<virtualTopic name="VirtualTopic.a"/>') == ["omitted"]


@pytest.mark.parametrize(("first_ms", "multiplier"), [(1000, 1), (1000, 2), (1000, 5), (60000, 3)])
def test_the_plugins_redeliveries_follow_those_of_a_java_client(convert, first_ms, multiplier):
    policy = f"""<redeliveryPolicy maximumRedeliveries="2" initialRedeliveryDelay="{first_ms}"
        useExponentialBackOff="true" backOffMultiplier="{multiplier}"/>"""

    answer = convert(nested(REDELIVERY, policy))

    made = answer.definitions.policies[0].attributes
    after_seventh_ms = made.redelivery_delay_ms * made.redelivery_multiplier**6
    assert made.max_redeliveries == 8
    assert after_seventh_ms == pytest.approx(first_ms, rel=0.1)
    assert kinds(answer, "STOMP and AMQP, set it to 2.") == ["changed"]
    assert len(kinds(answer, f"{first_ms} and redelivery_multiplier to {multiplier}.")) == (
        multiplier > 1
    )


def test_a_reader_of_any_virtual_topics_queues_is_told_of_the_grant_on_the_topic(convert):
    patterns = ["Consumer.billing.>", "Sub.billing.>", "*.billing.events.x", "Sub.a.other", "q"]
    entries = "".join(f'<authorizationEntry queue="{each}" read="g"/>' for each in patterns)

    answer = convert(
        nested(VIRTUAL, '<virtualTopic name="events.>" prefix="Sub.*."/>') + nested(RIGHTS, entries)
    )

    warned = [it.subject.split('"')[1] for it in answer.notes if "needs consume" in it.detail]
    assert sorted(warned) == sorted(patterns[:3])


@pytest.mark.parametrize(("readers", "kind"), [("*", "unneeded"), ("admins", "omitted")])
def test_advisories_cannot_be_kept_for_some_groups(convert, readers, kind):
    entry = f'<authorizationEntry topic="ActiveMQ.Advisory.>" read="{readers}"/>'

    assert kinds(convert(nested(RIGHTS, entry)), "Advisory topics") == [kind]


def test_anonymous_access_is_not_suggested_beside_what_may_check_clients(convert):
    def suggests(body):
        return "auth.anonymous" in convert(body).settings

    anonymous = '<simpleAuthenticationPlugin anonymousAccessAllowed="true"/>'
    known = "<statisticsBrokerPlugin/>"

    assert suggests(nested("plugins", known))
    assert suggests(nested("plugins", known + anonymous))
    assert not suggests(nested("plugins", "<simpleAuthenticationPlugin/>"))
    for plugin in ["<shiroPlugin/>", '<bean class="my.Guard"/>', "<jaasAuthenticationPlugin/>"]:
        assert not suggests(nested("plugins", plugin)), plugin
        assert not suggests(nested("plugins", anonymous + plugin)), plugin
        assert not suggests(nested("plugins", known) + nested("plugins", plugin)), plugin
    assert not suggests('<property name="plugins" ref="guards"/>')
    assert not suggests(nested("messageAuthorizationPolicy", '<bean class="my.Guard"/>'))
