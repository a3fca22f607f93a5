"""A filter does no more than its client may ask for, and nothing once it is removed."""

from support.rest import topic


def test_a_shared_filter_creates_no_topic_while_auto_create_is_off(start_broker):
    broker = start_broker("destinations.auto_create=false")
    broker.cli("topic", "create", "known")
    device = broker.mqtt()

    answer = device.try_subscribe("$share/g/unknown", "$share/g/known", "$share/g/any/#")

    assert [code < 0x80 for code in answer.payload] == [False, True, True]
    assert not broker.exists(topic("unknown"))
