"""The OpenID Connect provider of identity_provider.js, and a browser's way through its login."""

import http.cookiejar
import json
import pathlib
import subprocess
import urllib.error
import urllib.request
from urllib.parse import parse_qsl, urlencode, urlsplit

from support.waiting import PATIENCE_SECONDS

CONSOLE = "https://console.invalid/mq/"
CLIENT_SECRET = "s3cret: +/%&"
DISCOVERY = "/.well-known/openid-configuration"
NO_PROXY = urllib.request.ProxyHandler({})


class StopAtConsole(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *arguments):
        return None if arguments[-1].startswith(CONSOLE) else super().redirect_request(*arguments)


class IdentityProvider:
    def __enter__(self):
        self.process = subprocess.Popen(
            ["node", pathlib.Path(__file__).with_suffix(".js")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
        )
        self.issuer = self.process.stdout.readline().strip()
        assert self.issuer, "the provider did not start"
        return self.reset()

    def __exit__(self, *_):
        self.process.kill()
        self.process.communicate()

    def control(self, name, *arguments):
        request = (f"{self.issuer}/control/{name}", json.dumps(arguments).encode())
        with urllib.request.build_opener(NO_PROXY).open(*request, PATIENCE_SECONDS) as answer:
            return json.load(answer)

    def reset(self):
        self.control("reset")
        self.control("configure", {"redirectUris": [CONSOLE]})
        return self

    def settings(self):
        return [
            "auth.source=local,oidc",
            f"oidc.issuer={self.issuer}",
            "oidc.client_id=console",
            "oidc.audience=penstock",
            "directory.admin_groups=admins",
        ]

    def service_token(self, *groups, opaque=False):
        self.control("setAccount", "shop", {"groups": groups})
        return self.control("serviceToken", opaque)

    def mint(self, header=None, **claims):
        return self.control("mint", {"groups": ["admins"], **claims}, header or {})

    def authorize(self, url, account):
        """Logs in at the provider, and returns the parameters that it sends to the console."""
        cookies = urllib.request.HTTPCookieProcessor(http.cookiejar.CookieJar())
        browser = urllib.request.build_opener(NO_PROXY, cookies, StopAtConsole)
        with browser.open(url, timeout=PATIENCE_SECONDS) as form:
            try:
                browser.open(form.url, urlencode({"account": account}).encode(), PATIENCE_SECONDS)
            except urllib.error.HTTPError as redirect:
                with redirect:
                    return dict(parse_qsl(urlsplit(redirect.headers["Location"]).query))
        raise AssertionError("the provider did not send the browser back")

    def code_for(self, broker, account, change_url=str):
        """Begins a login at the broker, and returns the body of the request that finishes it."""
        nobody = broker.with_authorization(None)
        begun = nobody.call("POST", "session/authorization", {"redirect_uri": CONSOLE})
        answer = self.authorize(change_url(begun.url), account)
        return {
            "redirect_uri": CONSOLE,
            "secret": begun.secret,
            "code": answer["code"],
            "authorization_state": answer["state"],
            "issuer": answer["iss"],
        }

    def sign_on(self, broker, account):
        """Returns a client with the session that the account gets by the code flow."""
        nobody = broker.with_authorization(None)
        session = nobody.call("POST", "session-by-code", self.code_for(broker, account))
        return broker.with_token(session.token)
