"""A request with an Idempotency-Key can be repeated through any node."""

import pytest

from support.waiting import until

pytestmark = pytest.mark.slow


def keyed(node, key, method, path, body=None):
    answer = node.request(method, path, body, {"Idempotency-Key": key})
    assert answer.status < 300, answer.raw
    return answer.raw


def test_a_repeat_is_known_through_any_node_and_after_its_owner_has_died(cluster):
    a, b, c = cluster
    queue = cluster.queue_on(c)
    requests = [
        ("import", "POST", f"queues/{queue}/import", b'{"body": "once"}'),
        ("pause", "POST", f"queues/{queue}/pause"),
    ]
    first = [keyed(a, *request) for request in requests]
    a.resume(queue)
    assert [keyed(b, *request) for request in requests] == first

    c.kill()
    cluster.await_balance()

    assert [keyed(b, *request) for request in requests] == first
    assert (a.bodies(queue), a.show(queue).state) == (["once"], "running")


def test_changes_to_nodes_happen_once(cluster):
    a, b, c = cluster
    for verb in ["drain", "resume"]:
        request = (verb, "POST", f"nodes/c/{verb}")
        assert keyed(a, *request) == keyed(b, *request)
    cluster.await_balance()
    c.stop()
    until(lambda: all(node.call("GET", "nodes/c").state == "down" for node in (a, b)))

    for node in (a, b):
        keyed(node, "forget", "DELETE", "nodes/c")

    actions = [entry.action for entry in a.items("audit") if entry.kind == "node"]
    assert actions == ["forget", "resume", "drain"]


def test_a_node_that_restarts_reuses_no_id_of_a_connection(cluster):
    a, _, c = cluster
    ids = []
    for _ in range(2):
        client = c.connect()
        ids += [connection.id for connection in a.items("connections")]
        client.disconnect()
        c.restart()
        cluster.await_balance()

    assert len(set(ids)) == 2
