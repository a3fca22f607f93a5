"""An alert tells when the identity provider is down, and when it is back."""

import pytest

from support.identity_provider import DISCOVERY
from support.receivers import AT_ONCE, Webhook

pytestmark = pytest.mark.slow


def test_a_provider_that_is_down_fires_and_resolves_an_alert(start_broker, provider):
    broker = start_broker(*provider.settings(), "oidc.refresh_ms=1000")
    with Webhook() as webhook:
        broker.call("PUT", "alerts/ops", {"url": webhook.url, **AT_ONCE, "subjects": "login"})

        provider.control("setFault", DISCOVERY, [503, "Down"])
        firing = webhook.await_news("firing", "oidc.issuer")
        provider.control("setFault", DISCOVERY, None)
        resolved = webhook.await_news("resolved", "oidc.issuer")

    assert (firing.label, firing.cause) == ("Single sign-on", "oidc_provider_down")
    assert "HTTP status 503" in firing.text
    assert firing.link.endswith("/#/settings?q=oidc")
    assert resolved.id == firing.id
