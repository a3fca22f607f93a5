"""A filter does no more than its client may ask for, and nothing once it is removed."""

from support.rest import topic


def test_a_shared_filter_creates_no_topic_while_auto_create_is_off(start_broker):
    broker = start_broker("destinations.auto_create=false")
    broker.cli("topic", "create", "known")
    device = broker.mqtt()

    answer = device.try_subscribe("$share/g/unknown", "$share/g/known", "$share/g/any/#")

    assert [code < 0x80 for code in answer.payload] == [False, True, True]
    assert not broker.exists(topic("unknown"))


def test_a_removed_filter_gets_no_more_retained_messages(broker):
    count, room = 10, 2
    publisher = broker.mqtt()
    for stem in ["removed", "kept"]:
        for number in range(count):
            publisher.publish(f"{stem}/{number}", stem, retain=True)
    broker.cli("policy", "create", "Penstock.Session.>", f"max_messages={room}")
    device = broker.mqtt("device", lasting=True).subscribe("removed/#")
    device.unsubscribe("removed/#")

    device.subscribe("kept/#")
    texts = []
    while texts.count("kept") < count:
        texts.append(device.receive().text)

    assert texts.count("removed") == room
