"""Leaves lasting MQTT sessions that are away, with filters, a pending will and a backlog.

Usage: python -m support.mqtt_devices PORT CLIENT_ID...
"""

import sys

from support.mqtt_client import MqttClient, Will
from support.rest import PASSWORD

DAY_SECONDS = 24 * 60 * 60


def connect(port, client_id, **options):
    client = MqttClient(port)
    assert client.try_connect(client_id, "admin", PASSWORD, **options).reason == 0
    return client


def add_device(port, name):
    will = Will(f"plant/{name}/status", "lost", properties={"will_delay": 3600})
    device = connect(port, name, clean=False, session_expiry=DAY_SECONDS, will=will)
    device.subscribe(f"commands/{name}/#", no_local=True).subscribe("firmware/+", qos=2)
    device.publish(f"plant/{name}/temp", "21.5", retain=True, message_expiry=DAY_SECONDS)
    device.disconnect(reason=4)  # with its will
    connect(port, "controller").publish(f"commands/{name}/valve", "open", "close")


if __name__ == "__main__":
    for argument in sys.argv[2:]:
        add_device(int(sys.argv[1]), argument)
