"""The mistakes that an operator who comes from an MQTT broker makes, and what the log says."""

from support.mqtt_client import DISCONNECT
from support.rest import grant, topic
from support.waiting import until


def test_a_pause_of_one_sessions_topic_holds_up_no_publisher(broker):
    paused, other = (broker.mqtt(name, lasting=True).subscribe("all") for name in ("a", "b"))
    broker.pause(topic("Penstock.Session.a"))
    broker.mqtt().publish("all", "news")
    assert other.receive().text == "news"
    assert paused.pending() == []
    broker.resume(topic("Penstock.Session.a"))
    assert paused.receive().text == "news"


def test_a_pattern_in_mqtts_spelling_is_refused_with_the_right_one(broker):
    user = {"role": "app", "password": "a long password", "grants": [grant("tele/+/#", "send")]}
    for path, body in [("users/device", user), ("policies/tele%2F%2B%2F%23", {"max_messages": 5})]:
        answer = broker.request("PUT", path, body)
        assert answer.status == 400
        assert 'write "tele.*.>"' in answer.json["detail"]
    assert "dots for its slashes" in broker.request("GET", "topics/a%2Fb").json["detail"]


def test_a_send_to_a_queue_with_a_sessions_name_is_refused(broker):
    broker.try_send("Penstock.Session.a", "lost")
    assert not broker.exists("Penstock.Session.a")


def test_the_log_names_the_client_and_does_not_repeat_itself(broker):
    for _ in range(30):
        device = broker.mqtt("looping-device")
        device.write(device.publish_packet("no/+/wildcards"))
        assert device.expect(DISCONNECT).reason == 0x90
    until(lambda: 'client id "looping-device"' in broker.log())
    assert broker.log().count("looping-device") == 1


def test_the_log_says_that_a_clean_start_discarded_the_backlog(broker):
    broker.mqtt("device", lasting=True).subscribe("a").disconnect()
    broker.mqtt().publish("a", "waiting")
    broker.mqtt("device")
    until(lambda: "MQTT session expired or started clean" in broker.all_logs())
