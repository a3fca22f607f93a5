"""A deletion says what it would destroy, and is refused if that is more than was expected."""

import pytest

from support.rest import path_of, subscription, topic

NEWS = topic("news")
AUDIT = subscription("news", "audit")


def preview(broker, destination):
    return broker.call("DELETE", path_of(destination), force=True, dry_run=True)


@pytest.mark.parametrize(("destination", "entrance"), [("q", "q"), (NEWS, NEWS), (AUDIT, NEWS)])
def test_more_messages_than_expected_stop_it(broker, destination, entrance):
    broker.create(AUDIT)
    broker.send(entrance, "a")
    expected = preview(broker, destination).messages
    broker.send(entrance, "b", "c")

    refusal = broker.try_delete(destination, force=True, expect_messages=expected)

    assert refusal.code == "changed" and "3 and not 1" in refusal.detail
    assert broker.show(destination).depth == 3
    broker.delete(destination, force=True, expect_messages=4)
    assert not broker.exists(destination)


def test_more_durable_subscriptions_than_expected_stop_it(broker):
    for number in range(21):
        broker.create(subscription("news", f"s{number}"))
    broker.connect().subscribe("/topic/news")

    contents = preview(broker, NEWS)

    assert (contents.subscriptions, len(contents.subscription_ids)) == (21, 20)
    assert "21 and not 20" in broker.try_delete(NEWS, expect_subscriptions=20).detail
    broker.cli("topic", "delete", "news", "--expect-subscriptions", "21")
    assert not broker.exists(NEWS)


def test_uncommitted_sends_count(broker):
    client = broker.connect()
    client.begin("t")
    client.send("/queue/q", "a", transaction="t")

    assert preview(broker, "q").messages == 1
    assert broker.try_delete("q", force=True, expect_messages=0).code == "changed"


def test_expectation_does_not_stand_in_for_force_and_a_dry_run_says_so(broker):
    broker.send("q", "a")

    assert broker.try_delete("q", expect_messages=1).code == "not_empty"
    assert broker.try_delete("q", dry_run=True).code == "not_empty"


def test_dry_run_and_refusal_cancel_no_consumer(broker):
    broker.connect().subscribe("/topic/news")
    broker.send(NEWS, "a")
    (plain,) = broker.items("topics/news/subscriptions")
    destination = subscription("news", plain.id)

    preview(broker, destination)
    broker.try_delete(destination, force=True, expect_messages=0)

    assert broker.show(destination).consumers == 1
    broker.delete(destination, force=True, expect_messages=1)
    assert not broker.exists(destination)
