"""Which consumer gets a new message group."""

from proton import Message

from support.amqp import bodies, selector_filter


def send_groups(client, groups, **properties):
    client.send("q", *(Message(name, group_id=name, properties=properties) for name in groups))


def owner_of(client, groups, **options):
    link = client.ready_receiver("q", **options)
    send_groups(client, groups)
    assert bodies(client.take(link, len(groups))) == list(groups)
    return link


def test_new_groups_go_to_the_consumer_that_has_the_fewest(broker):
    client = broker.amqp()
    busy, idle = owner_of(client, "ab"), client.ready_receiver("q")

    send_groups(client, "cdab")

    assert (bodies(client.take(idle, 2)), bodies(client.take(busy, 2))) == (["c", "d"], ["a", "b"])


def test_groups_even_out_among_many_consumers(broker):
    client = broker.amqp()
    links = [owner_of(client, "abc"), *(client.ready_receiver("q") for _ in range(3))]

    send_groups(client, "defghijklmnop")

    client.until(lambda: sum(len(client.inboxes[link]) for link in links) == 13)
    assert [len(client.inboxes[link]) for link in links] == [1, 4, 4, 4]


def test_a_consumer_that_cannot_take_a_new_group_does_not_hold_it_up(broker):
    client = broker.amqp()
    busy = owner_of(client, "abc")
    choosy = client.ready_receiver("q", filters=selector_filter("colour = 'red'"))
    full = owner_of(client, "d", credit=1)

    send_groups(client, "ef")
    assert bodies(client.take(busy, 2)) == ["e", "f"]

    send_groups(client, "g", colour="red")
    assert (bodies(client.take(choosy, 1)), client.drain(full)) == (["g"], [])


def test_a_closed_group_no_longer_counts(broker):
    client = broker.amqp()
    first = client.ready_receiver("q")
    send_groups(client, "abc", JMSXGroupSeq=-1)
    closing = client.take(first, 3)
    second = owner_of(client, "de")

    for received in closing:
        client.settle(received)
    send_groups(client, "fg")

    assert (bodies(client.take(first, 2)), client.drain(second)) == (["f", "g"], [])
