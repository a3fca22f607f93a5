"""A comma always makes a list, and a wildcard in a queue's name always stands for many queues."""

import pytest

from support.rest import path_of, subscription, topic

SEVERAL = pytest.mark.parametrize(("name", "cause"), [("a,b", "comma"), ("a.*", "wildcard")])


@SEVERAL
@pytest.mark.parametrize("path", ["queues/orders", "policies/orders"])
def test_dead_letter_queue_names_one_queue(broker, path, name, cause):
    refusal = broker.try_call("PUT", path, {"dead_letter_queue": name})

    assert f"dead_letter_queue has a {cause}" in refusal.detail


@SEVERAL
def test_each_member_of_forward_to_names_one_queue(broker, name, cause):
    refusal = broker.try_call("PUT", "topics/news", {"forward_to": [{"queue": name}]})

    assert f"forward_to has a {cause}" in refusal.detail


@pytest.mark.parametrize(
    "destination", ["a,b", "a.*", topic("a,b"), subscription("a.*,b", "s")], ids=str
)
def test_no_destination_is_created_with_a_name_that_stands_for_several(broker, destination):
    assert broker.try_call("PUT", path_of(destination), {}).code == "invalid"

    assert broker.items("destinations") == []


@pytest.mark.parametrize(
    "definitions",
    [
        {"destinations": [{"type": "queue", "name": "a,b"}]},
        {"subscriptions": [{"topic": "a,b", "id": "s"}]},
    ],
    ids=["queue", "subscription"],
)
def test_definitions_create_no_destination_with_a_comma(broker, definitions):
    assert "comma" in broker.try_call("POST", "definitions", definitions).detail

    assert broker.items("destinations") == []


def test_temporary_queue_cannot_have_a_comma(broker):
    assert "comma" in broker.connect().try_subscribe("/temp-queue/a,b").text


@pytest.mark.parametrize("name", ["orders.*", "audit,orders.>"])
def test_send_to_a_wildcard_of_queues_is_refused(broker, name):
    broker.create("orders.east")

    assert "wildcard" in broker.connect().try_send(name, "a").text
    assert "wildcard" in broker.try_send(name, "a").detail
    assert [destination.name for destination in broker.items("destinations")] == ["orders.east"]
