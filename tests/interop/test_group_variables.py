"""A group's grant with a variable, for the users of an identity provider."""

import pytest

from support.rest import grant

pytestmark = pytest.mark.slow


def test_each_member_of_a_group_has_its_own_destinations(start_broker, provider):
    broker = start_broker(*provider.settings())
    by_user = {"role": "app", "grants": [grant("inbox.${user}", "send")]}
    by_id = {"role": "app", "grants": [grant("devices.${client_id}", "send")]}
    broker.call("PUT", "groups/staff", by_user)
    broker.call("PUT", "groups/devices", by_id)
    token = provider.mint(preferred_username="ann@example.com", groups=["staff", "devices"])
    client = broker.connect_as("", token, **{"client-id": "phone"})

    broker.with_token(token).send("inbox.ann@example/com", "m")
    client.send("inbox.ann@example/com", "m")
    client.send("devices.phone", "m")

    assert client.try_send("inbox.bob@example/com", "m")["code"] == "forbidden"
