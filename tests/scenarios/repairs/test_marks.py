"""A job that is given the mark of a dry run covers what that counted, and nothing else."""

import json

import pytest

from support.rest import destination_ref, subscription, topic
from support.waiting import until

SCATTERED = {"text": "odd"}


def preview(broker, destination="q", action="purge", **fields):
    return broker.run_job(destination, action, dry_run=True, **fields)


def try_purge(broker, destination, **fields):
    return broker.try_call("POST", f"queues/{destination}/purge", fields)


def send_scattered(broker):
    """Sends messages whose positions form more runs than a mark can hold."""
    broker.send("q", *["odd", "even"] * 100)


@pytest.mark.parametrize(
    ("action", "fields"),
    [
        ("purge", {}),
        ("move", {"to": destination_ref("other"), "auto_pause": True}),
        ("copy", {"to": destination_ref("other")}),
        ("reprioritize", {"priority": 9}),
        ("deliver", {}),
    ],
)
def test_job_leaves_what_arrived_after_its_dry_run(broker, action, fields):
    broker.create("other")
    broker.send("q", "a", "b", "c", delay_ms=600_000)
    mark = preview(broker, "q", action, **fields).mark
    late = broker.send("q", *["late"] * 40, delay_ms=600_000)

    job = broker.run_job("q", action, mark=mark, **fields)

    assert (job.matched, job.done) == (3, 3)
    untouched = [m.id for m in broker.messages("q") if (m.state, m.priority) == ("scheduled", 4)]
    assert untouched[-40:] == late
    assert "late" not in broker.bodies("other")


def test_retry_keeps_to_a_dry_run_or_to_a_group_as_it_was_listed(broker):
    broker.dead_letter("q", "a", cause="timeout")
    broker.dead_letter("q", "b", cause="bad")
    broker.dead_letter("q", "c", cause="timeout")
    dry_run = preview(broker, "DLQ", "retry")
    group, _ = broker.items("dead-letters")
    broker.dead_letter("q", "late", cause="timeout")

    broker.run_job("DLQ", "retry", filter={"cause": group.cause}, mark=group.mark)
    assert broker.bodies("q") == ["a", "c"]
    broker.run_job("DLQ", "retry", mark=dry_run.mark)
    assert broker.bodies("DLQ") == ["late"]


def test_undo_leaves_what_its_dry_run_skipped(broker):
    broker.send("q", "taken", "free")
    broker.create("other")
    undo = f"jobs/{broker.move('q', 'other', auto_pause=True).id}/undo"
    lease = broker.receive("other")
    mark = broker.call("POST", undo, {"auto_pause": True, "dry_run": True}, wait=9).mark
    broker.end_lease("other", lease, outcome="release")

    job = broker.call("POST", undo, {"auto_pause": True, "mark": mark}, wait=9)

    assert (job.done, job.skipped) == (1, {"in_flight": 1})
    assert (broker.bodies("q"), broker.bodies("other")) == (["free"], ["taken"])


def test_message_that_left_and_came_back_is_not_covered(broker):
    away, _ = broker.send("q", "away", "stayed")
    broker.create("other")
    mark = preview(broker).mark
    broker.move("q", "other", filter={"ids": [away]}, auto_pause=True)
    broker.move("other", "q", auto_pause=True)

    broker.purge("q", mark=mark)

    assert broker.bodies("q") == ["away"]


def test_message_must_match_both_at_the_dry_run_and_at_the_job(broker):
    broker.send("q", "counted")
    (waiting,) = broker.send("q", "became ready", delay_ms=600_000)
    (low,) = broker.send("q", "was raised", priority=1)
    lowered, _ = broker.send("q", "was lowered", "counted")
    wanted = {"states": ["ready"], "selector": "JMSPriority = 4"}
    mark = preview(broker, filter=wanted).mark
    broker.run_job("q", "deliver", filter={"ids": [waiting]})
    broker.reprioritize("q", 4, filter={"ids": [low]})
    broker.reprioritize("q", 1, filter={"ids": [lowered]})

    broker.purge("q", filter=wanted, mark=mark)

    assert broker.bodies("q") == ["became ready", "was raised", "was lowered"]


def test_limit_takes_no_others_in_place_of_those_that_were_counted(broker):
    _, _, raised, _ = broker.send("q", "a", "b", "c", "d")
    broker.send("q", "urgent", priority=8)
    mark = preview(broker, filter={"limit": 3}).mark
    broker.end_lease("q", broker.receive("q"))
    broker.reprioritize("q", 9, filter={"ids": [raised]})

    job = broker.purge("q", filter={"limit": 3}, mark=mark)

    assert (job.done, broker.bodies("q")) == (2, ["c", "d"])


def test_mark_of_nothing_covers_nothing(broker):
    broker.create("q")
    mark = preview(broker).mark
    broker.send("q", "late")

    assert broker.purge("q", mark=mark).matched == 0


def test_mark_is_refused_for_another_queue_or_one_that_was_made_again(broker):
    broker.send("q", "a")
    broker.send("other", "b")
    mark = preview(broker).mark
    broker.delete("q", force=True)
    broker.send("q", "new")

    assert [try_purge(broker, q, mark=mark).code for q in ("q", "other")] == ["changed"] * 2
    assert (broker.bodies("q"), broker.bodies("other")) == (["new"], ["b"])


def test_mark_that_is_blank_cut_or_mistyped_is_refused(broker):
    broker.send("q", "a")
    mark = preview(broker).mark
    mistyped = ("B" if mark[0] == "A" else "A") + mark[1:]

    for wrong in (None, "", "null", "?", 7, mark[:-4], mistyped):
        assert try_purge(broker, "q", mark=wrong).code == "invalid", wrong
    assert broker.bodies("q") == ["a"]


def test_mark_outlasts_a_restart_after_which_positions_are_used_again(broker):
    broker.send("parked", "older")
    _, *tail = broker.send("q", "a", "b", "c")
    mark = preview(broker).mark
    broker.purge("q", filter={"ids": tail})
    broker.restart()
    broker.move("parked", "q", auto_pause=True)
    broker.send("q", "late")

    broker.purge("q", mark=mark)

    assert broker.bodies("q") == ["older", "late"]


def test_mark_of_scattered_messages_is_short_and_is_refused_after_a_restart(broker):
    send_scattered(broker)
    mark = preview(broker, filter=SCATTERED).mark
    broker.send("q", "odd and late")

    assert len(mark) < 20
    assert preview(broker, mark=mark).done == 100
    broker.restart()
    assert try_purge(broker, "q", mark=mark).code == "changed"
    assert broker.show("q").depth == 201


@pytest.mark.slow
def test_job_keeps_to_its_mark_after_a_crash(broker):
    send_scattered(broker)
    job = broker.purge("q", wait=0, rate=50, mark=preview(broker, filter=SCATTERED).mark)
    until(lambda: broker.job(job).done)

    broker.crash()

    assert broker.finish(job).done == 100
    assert broker.bodies("q") == ["even"] * 100


def test_command_line_takes_a_mark(broker):
    broker.send("q", "a")
    mark = json.loads(broker.cli("message", "purge", "q", "--dry-run", "--json"))["mark"]
    *_, option, printed = broker.cli("message", "purge", "q", "--dry-run").split()
    broker.send("q", "late")

    assert "1 would be done" in broker.cli("message", "purge", "q", "--dry-run", "--mark", mark)
    broker.cli("message", "purge", "q", option, printed)

    assert broker.bodies("q") == ["late"]


def test_move_reaches_one_subscription_of_its_own_topic(broker):
    source, target, bystander = (subscription("t", name) for name in ("from", "to", "other"))
    broker.create(source)
    broker.send(topic("t"), "a")
    broker.create(target)
    broker.create(bystander)
    mark = broker.move(source, target, auto_pause=True, dry_run=True).mark

    broker.move(source, target, auto_pause=True, mark=mark)

    assert [broker.bodies(destination) for destination in (source, target, bystander)] == [
        [],
        ["a"],
        [],
    ]
