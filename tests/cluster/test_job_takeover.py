"""Marks and the figures of a job, when the owner of its source is lost."""

from support.waiting import until


def test_mark_outlasts_the_node_that_made_it(cluster):
    owner, other, _ = cluster
    queue = cluster.queue_on(owner)
    _, *tail = other.send(queue, "a", "b", "c")
    mark = other.purge(queue, dry_run=True).mark
    other.purge(queue, filter={"ids": tail})

    owner.kill()
    cluster.await_balance()
    other.send(queue, "late", "later")

    assert other.purge(queue, mark=mark).done == 1
    assert other.bodies(queue) == ["late", "later"]


def test_job_that_is_taken_over_keeps_its_total_and_its_mark(cluster):
    owner, other, third = cluster
    source, target = cluster.queue_on(owner), cluster.queue_on(other)
    other.send(source, *["odd", "even"] * 5000)
    fields = {"auto_pause": True, "filter": {"text": "odd"}}
    mark = other.move(source, target, dry_run=True, **fields).mark
    job = other.start_slow_move(source, target, rate=2000, mark=mark, **fields)
    totals = set()

    def has_ended():
        reports = [node.items("jobs")[0] for node in (other, third)]
        totals.update(report["matched"] for report in reports)
        return all(report["state"] == "done" for report in reports)

    owner.kill()
    until(has_ended)

    assert totals == {5000}
    assert (other.job(job).done, other.show(source).depth) == (5000, 5000)
