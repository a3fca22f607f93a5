"""A webhook and a mail server on loopback, which keep what alerts send them."""

import asyncio
import email
import email.policy
import http.server
import json
import ssl
import threading

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from support.ports import free_port
from support.rest import Fields
from support.waiting import until

# The timing of an alert that waits for nothing.
AT_ONCE = {"for_ms": 0, "clear_ms": 0, "group_ms": 0, "retry_delay_ms": 100}
SECRET_PATH = "/hooks/T0-hidden"


def server_context(certificate):
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate.path, certificate.key)
    return context


class WebhookHandler(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        raw = self.rfile.read(int(self.headers["Content-Length"]))
        status = self.server.status
        self.server.posts.append(
            Fields(
                path=self.path,
                headers=self.headers,
                raw=raw,
                json=json.loads(raw, object_hook=Fields),
                status=status,
            )
        )
        self.server.may_answer.wait()
        body = f"Cannot POST {self.path}".encode()
        self.send_response(status)
        self.send_header("Content-Length", str(len(body)))
        self.send_header("Location", "/elsewhere")
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


class Webhook(http.server.ThreadingHTTPServer):
    """Answers each POST with `status`, as soon as `may_answer` is set."""

    def __init__(self, certificate=None):
        super().__init__(("127.0.0.1", 0), WebhookHandler)
        if certificate:
            self.socket = server_context(certificate).wrap_socket(self.socket, server_side=True)
        self.origin = f"http{'s' if certificate else ''}://127.0.0.1:{self.server_port}"
        self.url = self.origin + SECRET_PATH
        self.status = 200
        self.posts = []
        self.may_answer = threading.Event()
        self.may_answer.set()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.02]).start()
        return self

    def __exit__(self, *_):
        self.may_answer.set()
        self.shutdown()
        self.server_close()

    def handle_error(self, *_):
        """A broker that has given up leaves a broken pipe, which is no fault."""

    def taken(self):
        return [post.json for post in self.posts if post.status == 200]

    def await_taken(self, count):
        until(lambda: len(self.taken()) >= count)
        return self.taken()

    def news(self):
        """Returns the status and the subject's name of every incident taken so far, in order."""
        return [(it.status, incident.name) for it in self.taken() for incident in it.incidents]

    def await_news(self, status, name):
        """Waits until such an incident has been taken, and returns the latest."""
        until(lambda: (status, name) in self.news())
        told = [each for it in self.taken() if it.status == status for each in it.incidents]
        return next(each for each in reversed(told) if each.name == name)


class MailServer:
    """aiosmtpd. With `login`, it takes mail only from that user and password."""

    def __init__(self, starttls=None, tls=None, login=None):
        self.mails, self.logins = [], []
        self.login = login
        self.answers_quit, self.has_seen_quit = True, False
        port = free_port()
        self.url = f"smtp{'s' if tls else ''}://127.0.0.1:{port}"
        self.controller = Controller(
            self,
            hostname="127.0.0.1",
            port=port,
            server_hostname="localhost",
            ready_timeout=30,
            ssl_context=tls and server_context(tls),
            tls_context=starttls and server_context(starttls),
            authenticator=self.authenticate,
            auth_require_tls=False,
        )

    def __enter__(self):
        self.controller.start()
        return self

    def __exit__(self, *_):
        self.controller.stop()

    def authenticate(self, _server, _session, _envelope, _mechanism, given):
        self.logins.append((given.login.decode(), given.password.decode()))
        return AuthResult(success=self.logins[-1] == self.login, handled=False)

    async def handle_RCPT(self, _server, session, envelope, address, _options):  # noqa: N802
        if address.startswith("nobody@") or (self.login and not session.authenticated):
            return "550 Refused"
        envelope.rcpt_tos.append(address)
        return "250 OK"

    async def handle_DATA(self, server, _session, envelope):  # noqa: N802
        self.mails.append(
            Fields(
                sender=envelope.mail_from,
                recipients=envelope.rcpt_tos,
                raw=envelope.content,
                message=email.message_from_bytes(envelope.content, policy=email.policy.default),
                is_encrypted=server.transport.get_extra_info("ssl_object") is not None,
            )
        )
        return "250 OK"

    async def handle_QUIT(self, *_):  # noqa: N802
        self.has_seen_quit = True
        if not self.answers_quit:
            await asyncio.Event().wait()
        return "221 Bye"
