import pytest

from support.receivers import AT_ONCE, Webhook


@pytest.fixture
def webhook():
    with Webhook() as running:
        yield running


@pytest.fixture
def broker(start_broker):
    return start_broker("attention.after_ms=1")


@pytest.fixture
def put_alert(broker, webhook):
    """Creates an alert that posts to `webhook` at once, by default only about destinations."""

    def put(name="ops", **attributes):
        defaults = {"url": webhook.url, "subjects": "queue, topic, subscription", **AT_ONCE}
        return broker.call("PUT", f"alerts/{name}", {**defaults, **attributes})

    return put
