"""The requests that ActiveMQ's monitoring tools make, each read as that tool reads it."""

from urllib.parse import quote
from xml.etree import ElementTree

import pytest

from support.rest import grant, subscription, topic
from support.waiting import until

JOLOKIA = "/api/jolokia"
DOMAIN = "org.apache.activemq"
BROKER = f"{DOMAIN}:type=Broker,brokerName=localhost"
ANY_BROKER = f"{DOMAIN}:brokerName=*,type=Broker"
QUEUES = f"{DOMAIN}:brokerName=*,destinationName=*,destinationType=Queue,type=Broker"
TOPICS = QUEUES.replace("Queue", "Topic")
ODD_NAME = "a/b:c=d'<&\"注文"


def bean(name, kind="Queue"):
    return f"{BROKER},destinationType={kind},destinationName={name}"


def canonical(name, kind="Queue"):
    keys = f"brokerName=penstock,destinationName={name},destinationType={kind},type=Broker"
    return f"{DOMAIN}:{keys}"


def get(user, path, **more):
    return user.call("GET", f"{JOLOKIA}/{quote(path, safe='/:,=*!&')}", **more)


def read(user, mbean, attribute=None, **fields):
    request = {"type": "read", "mbean": mbean, "attribute": attribute, **fields}
    return user.call("POST", JOLOKIA, request)


def xml_page(user, name):
    answer = user.request("GET", f"/admin/xml/{name}.jsp")
    assert answer.status == 200, answer.raw
    root = ElementTree.fromstring(answer.raw)
    assert root.tag == name
    return [{**each.attrib, **each.find("stats").attrib} for each in root.findall(name[:-1])]


@pytest.fixture
def viewer(broker):
    return broker.add_user("monitor", "viewer")


@pytest.fixture
def traffic(broker):
    """Of 5 orders, 1 is consumed and 2 are in flight. Of 3 news, `on` has consumed 1."""
    client = broker.connect(headers={"client-id": "shop"})
    client.subscribe("orders", prefetch=2)
    client.send("orders", *["1234"] * 5)
    client.ack(client.take(2)[0])
    client.take(1)
    broker.create(subscription("news", "shop:off"), selector="a IS NULL OR a < 1")
    client.subscribe("/topic/news", prefetch=1, durable="on")
    client.send("/topic/news", *"abc")
    client.ack(client.receive())
    client.receive()
    return client


def keda_read(user, queue, headers):
    answer = user.request(
        "GET",
        f"{JOLOKIA}/read/{bean(queue)}/QueueSize",
        headers={"Content-Type": "application/json", **headers},
    )
    return answer.status, answer.json.status, answer.json.get("value")


@pytest.mark.usefixtures("traffic")
def test_keda_reads_the_size_by_any_host_name_and_with_any_origin(viewer):
    service = "activemq.messaging.svc:8161"

    assert keda_read(viewer, "orders", {"Host": service, "Origin": f"http://{service}"})[2] == 4
    assert keda_read(viewer, "orders", {"Origin": "http://localhost"}) == (200, 200, 4)
    assert keda_read(viewer, "missing", {}) == (200, 404, None)


def test_a_browser_on_another_site_is_still_refused(broker, viewer):
    origin = {"Origin": "http://other.example"}
    login = viewer.request("POST", "session", headers={"X-Penstock-Console": "1"})
    cookie = login.headers["Set-Cookie"].split(";")[0]

    assert keda_read(viewer, "q", {**origin, "Sec-Fetch-Site": "cross-site"})[0] == 403
    assert keda_read(viewer, "q", {**origin, "Authorization": None, "Cookie": cookie})[0] == 403
    assert keda_read(viewer, "q", {"Authorization": None})[0] == 401
    assert broker.request("GET", "broker", headers=origin).status == 403


@pytest.mark.usefixtures("traffic")
def test_telegraf_reads_queues_topics_and_the_broker_and_skips_the_jvm(viewer):
    counts = {"ConsumerCount": 1, "DequeueCount": 1, "DispatchCount": 3, "EnqueueCount": 5}
    of_queue = {**counts, "InFlightCount": 2, "ProducerCount": 1, "QueueSize": 4}
    of_topic = {"ConsumerCount": 2, "DequeueCount": 1, "EnqueueCount": 3, "QueueSize": 0}
    totals = {"TotalConsumerCount": 3, "TotalDequeueCount": 2, "TotalEnqueueCount": 8}
    of_broker = {**totals, "TotalMessageCount": 4, "TempLimit": 0, "TempPercentUsage": 0}
    requests = [
        {"type": "read", "mbean": "java.lang:type=Runtime", "attribute": "Uptime"},
        {"type": "read", "mbean": "java.lang:name=*,type=MemoryPool", "attribute": ["Usage"]},
        {"type": "read", "mbean": QUEUES, "attribute": list(of_queue)},
        {"type": "read", "mbean": TOPICS, "attribute": list(of_topic)},
        {"type": "read", "mbean": ANY_BROKER, "attribute": list(of_broker)},
    ]

    answers = viewer.call("POST", f"{JOLOKIA}/read", requests)

    assert [each.request for each in answers] == requests
    assert [each.status for each in answers] == [404, 404, 200, 200, 200]
    assert [each.value for each in answers[2:]] == [
        {canonical("orders"): of_queue},
        {canonical("news", "Topic"): of_topic},
        {f"{DOMAIN}:brokerName=penstock,type=Broker": of_broker},
    ]


def elastic_read(user, mbean, attributes):
    """The request's own options win over those in the query."""
    config = {"canonicalNaming": True, "ignoreErrors": True}
    request = {"type": "read", "mbean": mbean, "attribute": attributes, "config": config}
    path = f"{JOLOKIA}/?ignoreErrors=true&canonicalNaming=false"
    (answer,) = user.call("POST", path, [request])
    ((name, values),) = answer.value.items()
    assert (answer.request.mbean, set(values)) == (mbean, set(attributes))
    return name, values


@pytest.mark.usefixtures("traffic")
def test_elastic_reads_every_attribute_that_it_maps(broker, viewer):
    broker.connect().disconnect()
    until(lambda: read(viewer, BROKER, "CurrentConnectionsCount").value == 1)
    times = [f"{which}EnqueueTime" for which in ("Min", "Average", "Max")]
    others = ["Name", "AverageMessageSize", "ExpiredCount", "MemoryPercentUsage"]
    usage = [f"{what}PercentUsage" for what in ("Memory", "Store", "Temp")]
    totals = ["BrokerName", "TotalConnectionsCount", "TotalProducerCount"]

    name, queue = elastic_read(viewer, QUEUES, times + others)
    _, whole = elastic_read(viewer, ANY_BROKER, usage + totals)

    assert name == canonical("orders")
    assert [queue[each] for each in others] == ["orders", 4, 0, 0]
    assert queue.MinEnqueueTime == queue.AverageEnqueueTime == queue.MaxEnqueueTime
    assert [whole[each] for each in totals] == ["penstock", 2, 2]
    assert all(0 <= whole[each] <= 100 for each in usage)


@pytest.mark.usefixtures("traffic")
def test_the_prometheus_exporter_follows_the_lists_of_the_broker(broker, viewer):
    broker.configure("orders", max_bytes=64)

    whole = get(viewer, f"read/{BROKER}").value
    lists = {name: value for name, value in whole.items() if value and isinstance(value, list)}
    beans = {name: get(viewer, f"read/{only.objectName}").value for name, (only,) in lists.items()}

    assert (whole.BrokerName, whole.CurrentConnectionsCount) == ("localhost", 1)
    assert whole.MemoryLimit > 0
    assert {name: it.get("Name") or it.DestinationName for name, it in beans.items()} == {
        **dict.fromkeys(["Queues", "QueueSubscribers", "QueueProducers"], "orders"),
        **dict.fromkeys(["Topics", "TopicProducers"], "news"),
        **dict.fromkeys(["DurableTopicSubscribers", "InactiveDurableTopicSubscribers"], "news"),
    }
    queue = beans["Queues"]
    assert (queue.MemoryUsageByteCount, queue.MemoryLimit, queue.MemoryPercentUsage) == (16, 64, 25)
    assert (queue.ForwardCount, queue.Subscriptions) == (0, whole.QueueSubscribers)
    assert beans["InactiveDurableTopicSubscribers"].PendingQueueSize == 3


@pytest.mark.usefixtures("traffic")
def test_telegraf_and_datadog_read_the_xml_pages(viewer):
    stats = ["name", "size", "consumerCount", "enqueueCount", "dequeueCount"]
    about = ["clientId", "subscriptionName", "destinationName", "selector", "active"]
    sizes = ["pendingQueueSize", "dispatchedQueueSize"]
    counters = ["dispatchedCounter", "enqueueCounter", "dequeueCounter"]

    off, on = xml_page(viewer, "subscribers")

    assert xml_page(viewer, "queues") == [dict(zip(stats, ["orders", *"4151"], strict=True))]
    assert xml_page(viewer, "topics") == [dict(zip(stats, ["news", *"0231"], strict=True))]
    assert [on[key] for key in about] == ["shop", "on", "news", "", "yes"]
    assert [off[key] for key in about] == ["shop", "off", "news", "a IS NULL OR a < 1", "no"]
    assert [int(on[key]) for key in sizes + counters] == [1, 1, 2, 3, 1]
    assert [int(off[key]) for key in sizes + counters] == [3, 0, 0, 3, 0]
    assert off["connectionId"] == "NOTSET" != on["connectionId"]


def test_names_are_encoded_as_activemq_does_and_stay_text_in_xml(broker, viewer):
    encoded = "a/b_c&amp;d_<&_注文"
    selector = "a = '\x01'\nOR a = '\"'"
    broker.send(ODD_NAME, "m")
    broker.create(subscription("t", "s"), selector=selector)

    assert read(viewer, QUEUES, "Name").value == {canonical(encoded): {"Name": ODD_NAME}}
    assert get(viewer, f"read/{bean(encoded.replace('/', '!/'))}/Name").value == ODD_NAME
    assert xml_page(viewer, "queues")[0]["name"] == ODD_NAME
    assert xml_page(viewer, "subscribers")[0]["selector"] == selector.replace("\x01", "\ufffd")


def test_of_two_names_that_are_encoded_alike_the_literal_one_is_read(broker, viewer):
    broker.create("a:b")
    assert read(viewer, bean("a_b"), "Name").value == "a:b"

    broker.create("a_b")
    assert read(viewer, bean("a_b"), "Name").value == "a_b"
    assert read(viewer, QUEUES, "Name").value == {canonical("a_b"): {"Name": "a_b"}}


def test_temporary_queues_and_wildcard_subscriptions_are_not_among_the_destinations(broker, viewer):
    broker.consumer("/temp-queue/replies")
    broker.connect(headers={"client-id": "c"}).subscribe("/topic/news.>", durable="all")

    whole = read(viewer, BROKER).value

    assert [len(whole[name]) for name in ("Queues", "Topics", "TemporaryQueues")] == [0, 0, 1]
    assert xml_page(viewer, "queues") == xml_page(viewer, "topics") == []
    assert [it["destinationName"] for it in xml_page(viewer, "subscribers")] == ["news.>"]


def test_activemq_dlq_is_the_default_dead_letter_queue(broker, viewer):
    broker.dead_letter("orders", "a", "b")
    pattern = QUEUES.replace("destinationName=*", "destinationName=ActiveMQ.DLQ")

    assert keda_read(viewer, "ActiveMQ.DLQ", {})[2] == 2
    assert read(viewer, pattern, "DLQ").value == {canonical("ActiveMQ.DLQ"): {"DLQ": True}}


def test_grants_limit_every_answer_and_every_total(broker):
    user = broker.add_user("team", "viewer", grant("mine.>"))
    for name in ["mine.a", "payroll"]:
        broker.send(name, "m")
        broker.create(subscription(name, "s"))
    paths = [f"{JOLOKIA}/{each}" for each in ("read/*:*", "search/*:*", "list")]

    for path in paths + [f"/admin/xml/{page}.jsp" for page in ("queues", "topics", "subscribers")]:
        text = user.request("GET", path).raw
        assert b"mine.a" in text
        assert b"payroll" not in text
    assert keda_read(user, "payroll", {})[1] == 404
    assert read(user, BROKER, "TotalMessageCount").value == 1


def test_patterns_and_paths_select(broker, viewer):
    broker.send("ab", "m")
    broker.create("ac.d")
    broker.create(topic("ab"))
    name = canonical("ab")

    assert get(viewer, f"search/{DOMAIN}:destinationName=a?,*").value == [
        name,
        canonical("ab", "Topic"),
    ]
    assert get(viewer, f"search/{bean('*.d')}", canonicalNaming="false").value == [bean("ac.d")]
    assert get(viewer, "search/java.lang:*").value == []
    assert get(viewer, f"read/{bean('ab')}/Name,QueueSize").value == {"Name": "ab", "QueueSize": 1}
    assert read(viewer, QUEUES, path="*/QueueSize").value == {name: 1, canonical("ac.d"): 0}
    assert read(viewer, QUEUES, path=f"{name}/QueueSize").value == 1
    assert get(viewer, f"read/{ANY_BROKER}/Queues/*/Queues/0/objectName").value.popitem()[1] == name
    assert len(read(viewer, BROKER, "Queues", path="*/objectName").value) == 2


def test_version_and_list_describe_the_agent_and_its_beans(broker, viewer):
    broker.create("q")
    keys = canonical("q").split(":")[1]

    assert viewer.call("GET", JOLOKIA).value.info.product == "penstock"
    assert viewer.call("GET", JOLOKIA, p="/version").value.protocol == "7.2"
    assert get(viewer, "list").value[DOMAIN][keys].attr.QueueSize.rw is False
    assert get(viewer, "list", maxDepth=1).value == {DOMAIN: 1}
    assert get(viewer, f"list/{DOMAIN}", maxDepth=1).value[keys] == 1
    assert get(viewer, f"list/{DOMAIN}/{keys}/attr/QueueSize/type").value == "long"


def test_a_missing_attribute_fails_unless_errors_are_ignored(broker, viewer):
    broker.create("q")
    ignoring = {"config": {"ignoreErrors": "true"}}

    assert read(viewer, bean("q"), "No").error_type.endswith(".AttributeNotFoundException")
    assert read(viewer, bean("q"), ["Name", "No"]).status == 404
    assert read(viewer, bean("q"), ["Name", "No"], **ignoring).value.No.startswith("ERROR: ")
    assert read(viewer, QUEUES, ["Name", "No"]).value == {canonical("q"): {"Name": "q"}}
    assert read(viewer, QUEUES, "No").status == 400
    assert read(viewer, QUEUES, "No", **ignoring).value == {}


def test_write_and_exec_are_refused_by_name_even_for_an_admin(broker):
    broker.send("q", "m")
    write = {"type": "write", "mbean": bean("q"), "attribute": "MemoryLimit", "value": 1}
    form = {"Content-Type": "application/x-www-form-urlencoded"}

    answers = {
        "exec": get(broker, f"exec/{bean('q')}/purge"),
        "write": broker.call("POST", JOLOKIA, write, headers=form),
    }

    for kind, answer in answers.items():
        assert (answer.status, answer.request.type) == (403, kind)
        assert answer.error.startswith(f"{answer.error_type} : ")
        assert f"does not support Jolokia's {kind}" in answer.error
    assert broker.bodies("q") == ["m"]


def test_each_bad_request_in_a_list_gets_its_own_error(viewer):
    good = {"type": "read", "mbean": BROKER}
    bad = [
        ("no request of the type", 7),
        ("not the name of an MBean", {"type": "read"}),
        ("not the name of an MBean", {**good, "mbean": f"{BROKER},type=Broker"}),
        ("attribute must be", {**good, "attribute": [1]}),
        ("config.maxObjects", {**good, "config": {"maxObjects": 1}}),
        ("not a Jolokia proxy", {**good, "target": {"url": "far", "password": "secret"}}),
    ]

    *errors, last = viewer.call("POST", JOLOKIA, [request for _, request in bad] + [good])

    assert all(words in it.error for (words, _), it in zip(bad, errors, strict=True))
    assert [it.status for it in [*errors, last]] == [400] * len(bad) + [200]
    assert "secret" not in str(errors)
    assert viewer.call("POST", JOLOKIA, []) == []
    assert viewer.try_call("POST", JOLOKIA, [good] * 1001).code == "too_large"


@pytest.mark.slow
def test_answers_about_many_destinations_come_whole(broker, viewer):
    names = [f"q{number:05}" for number in range(10_000)]
    broker.call("POST", "definitions", {"destinations": [{"name": name} for name in names]})
    singles = [{"type": "read", "mbean": bean(name), "attribute": "Name"} for name in names[::10]]

    assert [it.Name for it in read(viewer, QUEUES).value.values()] == names
    assert list(read(viewer, bean("*9999"), "Name").value.values()) == [{"Name": "q09999"}]
    assert [it.value for it in viewer.call("POST", JOLOKIA, singles)] == names[::10]
    assert [it["name"] for it in xml_page(viewer, "queues")] == names


def test_an_overlong_broker_name_is_not_repeated_for_every_destination(broker, viewer):
    broker.create("orders")

    answer = read(viewer, f"{DOMAIN}:type=Broker,brokerName={'x' * 4000}", "Queues")

    assert [each.objectName.count("brokerName=penstock") for each in answer.value] == [1]


def test_a_stomp_selector_is_shown_as_its_client_wrote_it(broker, viewer):
    client = broker.connect(headers={"client-id": "shop"})
    client.subscribe("orders", headers={"selector": "n > 1"})
    client.subscribe("/topic/prices", headers={"selector": "n > 1"})
    client.subscribe("/topic/news", durable="on", headers={"selector": "n > 1"})

    whole = get(viewer, f"read/{BROKER}").value
    names = whole.QueueSubscribers + whole.TopicSubscribers + whole.DurableTopicSubscribers

    assert [read(viewer, it.objectName, "Selector").value for it in names] == ["n > 1"] * 3
    assert {it["selector"] for it in xml_page(viewer, "subscribers")} == {"n > 1"}
