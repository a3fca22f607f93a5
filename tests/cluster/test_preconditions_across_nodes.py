"""Entity tags where several nodes answer."""

import concurrent.futures

from support.rest import PASSWORD, grant, subscription

ALERT = {"url": "http://127.0.0.1:1/hook", "pattern": "none"}


def tags_of(cluster, path):
    return {node.request("GET", path).headers["ETag"] for node in cluster.live()}


def test_every_node_gives_the_same_tag_and_checks_it(cluster):
    first, second, third = cluster.live()
    bridge = {"url": "amqp://127.0.0.1:1", "remote": "far", "local": "near", "password": "secret"}
    queues = [f"queues/{cluster.queue_on(node, max_messages=5)}" for node in cluster.live()]
    first.call("PUT", "bridges/b", bridge)
    first.call("PUT", "users/ann", {"role": "app", "password": PASSWORD})
    first.call("PUT", "groups/g", {"role": "app", "grants": [grant("q", "send")]})
    first.call("PUT", "alerts/a", ALERT)
    first.call("PUT", "policies/p", {"max_messages": 5})
    first.call("PUT", "factories/f", {"prefetch": 5})
    first.create(subscription("news", "audit"), selector="a = 1")
    first.call("PATCH", "settings", {"attention.after_ms": 5})
    second.call("PATCH", "settings", {"log.level": "debug"})
    second.send("auto", "a")
    third.restart()
    cluster.await_balance()
    named = [*queues, "bridges/b", "alerts/a", "users/ann", "groups/g", "policies/p", "factories/f"]

    for path in [*named, "settings", "definitions"]:
        (tag,) = tags_of(cluster, path)
        method = "POST" if path == "definitions" else "PATCH"
        for node in cluster.live():
            same = node.request("GET", path, headers={"If-None-Match": tag})
            assert (same.status, same.headers.get_all("ETag")) == (304, [tag])
            assert node.request(method, path, {}, {"If-Match": tag}).status == 200
            assert node.request(method, path, {}, {"If-Match": '"other"'}).status == 412

    refusal = second.try_call("PATCH", "settings", {"log.level": "info"}, headers={"If-Match": "*"})
    assert (refusal.code, second.setting("log.level").value) == ("unsupported", "debug")


def test_an_alert_that_all_nodes_answer_for_has_its_new_tag_at_once(cluster):
    nodes = cluster.live()
    tag = nodes[0].request("PUT", "alerts/a", ALERT).headers["ETag"]
    for depth in range(1, 31):
        writer, reader = nodes[depth % 3], nodes[depth // 3 % 3]
        changed = writer.request("PATCH", "alerts/a", {"min_depth": depth}, {"If-Match": tag})
        read = reader.request("GET", "alerts/a", headers={"If-None-Match": tag})

        assert (changed.status, read.status, read.json.min_depth) == (200, 200, depth)
        assert reader.request("GET", "alerts/a", headers={"If-Match": tag}).status == 412
        tag = changed.headers["ETag"]
        assert read.headers["ETag"] == tag


def test_an_alert_that_changes_while_the_nodes_answer_comes_with_its_own_tag(cluster):
    nodes = cluster.live()

    def pair_of(answer):
        return answer.headers["ETag"], answer.json.min_depth

    def write():
        changes = ({**ALERT, "min_depth": depth} for depth in range(2, 60))
        return {pair_of(nodes[0].request("PUT", "alerts/a", change)) for change in changes}

    def read(node):
        seen = set()
        while not writing.done():
            seen.add(pair_of(node.request("GET", "alerts/a")))
        return seen

    first = pair_of(nodes[0].request("PUT", "alerts/a", ALERT))
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        writing = pool.submit(write)
        seen = set().union(*pool.map(read, nodes))

    assert len(seen) > 1
    assert seen - writing.result() <= {first}


def test_definitions_and_a_change_on_a_queues_owner_never_both_succeed(cluster):
    nodes = cluster.live()
    names = [cluster.queue_on(node, max_messages=1) for node in nodes]
    with concurrent.futures.ThreadPoolExecutor(2) as pool:
        for turn in range(1, 31):
            name, owner = names[turn % 3], nodes[turn % 3]
            document = {"destinations": [{"name": name, "max_messages": 100 + turn}]}
            requests = [
                ("POST", "definitions", document),
                ("PATCH", f"queues/{name}", {"max_messages": 200 + turn}),
            ]
            conditions = [{"If-Match": tags_of(cluster, path).pop()} for _, path, _ in requests]
            racing = [
                pool.submit(owner.request, *request, condition)
                for request, condition in zip(requests, conditions, strict=True)
            ]

            statuses = [each.result().status for each in racing]
            assert sorted(statuses) == [200, 412]
            winner = 100 if statuses[0] == 200 else 200
            assert owner.show(name).attributes.max_messages == winner + turn
