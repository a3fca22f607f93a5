"""The trace, the trash and retention, when the owner of a queue is lost or drained."""

import pytest

from support.waiting import until


def lose(cluster, node, how):
    if how == "kill":
        node.kill()
    else:
        node.stop()
    cluster.await_balance()


@pytest.mark.parametrize("how", ["kill", "stop"])
def test_another_node_traces_restores_and_replays(cluster, how):
    owner, other, third = cluster
    queue, far = cluster.queue_on(owner, retain_ms=600_000), cluster.queue_on(third)
    ids = other.send(queue, "consumed", "purged", "moved")
    other.consume(queue, limit=1)
    purge = other.purge(queue, filter={"ids": ids[1:2]})
    other.move(queue, far, auto_pause=True)

    lose(cluster, owner, how)

    assert [event.event for event in third.trace(ids[0])] == ["sent", "delivered", "acknowledged"]
    assert [item.id for item in third.items("trash")] == [purge.trash]
    assert third.undo(purge).done == third.run_job(queue, "replay", to=far).done == 1
    assert other.bodies(queue) == ["purged"]
    assert [message.body for message in other.consume(far)] == ["moved", "consumed"]
    assert [e.event for e in other.trace(ids[2])] == ["sent", "moved", "delivered", "acknowledged"]


def test_a_restore_that_is_taken_over_returns_each_message_once(cluster):
    owner, other, _ = cluster
    queue = cluster.queue_on(owner)
    ids = other.send(queue, *map(str, range(1000)))
    job = other.undo(other.purge(queue), wait=0, rate=500)
    until(lambda: other.job(job).done)

    lose(cluster, owner, "kill")

    assert other.finish(job).done == 1000
    assert [message.id for message in other.messages(queue)] == ids


def test_one_node_prunes_the_trace_of_all(start_cluster):
    cluster = start_cluster("trace.max_bytes=16 KiB")
    queues = [cluster.queue_on(node) for node in cluster]
    for number in range(60):
        cluster[0].send(queues[number % 3], *[""] * 50, correlation_id=str(number))

    until(lambda: not any(cluster[0].trace(str(number)) for number in range(3)))

    assert len(cluster[1].trace("59")) == 50


def test_departures_are_newest_first_whichever_node_opened_its_page_first(cluster):
    owner, other, third = cluster
    queue = cluster.queue_on(owner)
    for node in (other, third):
        node.send(cluster.queue_on(node), "opens a page")
    other.send(queue, *"abc")
    other.consume(queue)
    lose(cluster, owner, "stop")
    ids = other.send(queue, *"de")
    other.consume(queue)

    page = other.call("GET", f"queues/{queue}/departures", limit=2)

    assert [event.id for event in page["items"]] == ids[::-1]
