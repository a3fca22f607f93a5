"""A client of the REST API. A `try_` method expects a refusal, and returns it."""

import base64
import http.client
import json
from urllib.parse import quote, urlencode

from support.waiting import PATIENCE_SECONDS, until

PASSWORD = "correct horse"


class Fields(dict):
    """A JSON object whose fields read as attributes."""

    def __getattr__(self, name):
        try:
            return self[name]
        except KeyError as missing:
            raise AttributeError(f"{name} is not in {self}") from missing


def topic(name):
    return {"type": "topic", "name": name}


def subscription(topic_name, subscription_id):
    return {**topic(topic_name), "subscription": subscription_id}


def destination_ref(destination):
    """Returns a destination as the API writes it. A plain string names a queue."""
    return {"type": "queue", "name": destination} if isinstance(destination, str) else destination


def path_of(destination):
    destination = destination_ref(destination)
    path = f"{destination['type']}s/{quote(destination['name'], safe='')}"
    if "subscription" in destination:
        path += f"/subscriptions/{quote(destination['subscription'], safe='')}"
    return path


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def grant(pattern, *rights, **more):
    return {"pattern": pattern, "rights": rights, **more}


class Rest:
    """Acts as the admin. `as_user` and `with_token` return a client with other credentials."""

    http_port = None
    authorization = basic("admin", PASSWORD)

    def with_authorization(self, header):
        other = Rest()
        other.authorization, other.open_http = header, self.open_http
        return other

    def as_user(self, name, password=PASSWORD):
        return self.with_authorization(basic(name, password))

    def with_token(self, token):
        return self.with_authorization(f"Bearer {token}")

    def add_user(self, name, role, *grants):
        self.call(
            "PUT", f"users/{name}", {"role": role, "password": PASSWORD, "grants": grants or None}
        )
        return self.as_user(name)

    def open_http(self):
        return http.client.HTTPConnection("127.0.0.1", self.http_port, PATIENCE_SECONDS * 2)

    def request(self, method, path, body=None, headers=None, **query):
        """Returns `status`, `headers`, `raw` and, if it is JSON, `json`. None drops a header."""
        target = path if path.startswith("/") else f"/api/v1/{path}"
        if query:
            target += "?" + urlencode(query, quote_via=quote)
        if body is not None and not isinstance(body, bytes):
            body = json.dumps(body).encode()
        headers = {"Authorization": self.authorization, **(headers or {})}
        connection = self.open_http()
        try:
            connection.request(method, target, body, {k: v for k, v in headers.items() if v})
            response = connection.getresponse()
            answer = Fields(status=response.status, headers=response.headers, raw=response.read())
        finally:
            connection.close()
        if answer.raw and response.headers.get("Content-Type", "").endswith(("/json", "+json")):
            answer["json"] = json.loads(answer.raw, object_hook=Fields)
        return answer

    def call(self, method, path, body=None, **more):
        answer = self.request(method, path, body, **more)
        assert answer.status < 300, answer.raw
        return answer.get("json")

    def try_call(self, method, path, body=None, **more):
        answer = self.request(method, path, body, **more)
        assert answer.status >= 400, answer.raw
        assert answer.headers["Content-Type"] == "application/problem+json"
        assert answer.json.status == answer.status
        return answer.json

    def items(self, path, **query):
        """Returns the items of all pages of a list."""
        found, query = [], {"limit": 1000, **query}
        while True:
            page = self.call("GET", path, **query)
            found += page["items"]
            if page.next is None:
                return found
            query["cursor"] = page.next

    def setting(self, key):
        return next(item for item in self.items("settings") if item.key == key)

    def session_status(self):
        """Returns 200 if this caller's credentials are valid, and 401 if not."""
        return self.request("GET", "session").status

    def create(self, destination, **attributes):
        return self.call("PUT", path_of(destination), attributes)

    def configure(self, destination, **attributes):
        return self.call("PATCH", path_of(destination), attributes)

    def show(self, destination):
        return self.call("GET", path_of(destination))

    def exists(self, destination):
        return self.request("GET", path_of(destination)).status == 200

    def delete(self, destination, **query):
        self.call("DELETE", path_of(destination), **query)

    def try_delete(self, destination, **query):
        return self.try_call("DELETE", path_of(destination), **query)

    def pause(self, *destinations, **fields):
        for destination in destinations:
            self.call("POST", path_of(destination) + "/pause", fields)

    def resume(self, *destinations, **fields):
        for destination in destinations:
            self.call("POST", path_of(destination) + "/resume", fields)

    def send(self, destination, *bodies, **fields):
        messages = [{"body": body, **fields} for body in bodies]
        return self.call("POST", path_of(destination) + "/messages", messages).ids

    def try_send(self, destination, *bodies, **fields):
        messages = [{"body": body, **fields} for body in bodies]
        return self.try_call("POST", path_of(destination) + "/messages", messages)

    def messages(self, destination, **query):
        return self.items(path_of(destination) + "/messages", **query)

    def bodies(self, destination, **query):
        return [message.body for message in self.messages(destination, **query)]

    def receive(self, destination, wait=0, **fields):
        return self.call("POST", path_of(destination) + "/receive", fields, wait=wait)

    def end_lease(self, destination, lease, **fields):
        self.call("POST", path_of(destination) + "/settle", {"lease": lease.lease, **fields})

    def run_job(self, destination, action, wait=PATIENCE_SECONDS, **fields):
        return self.call("POST", f"{path_of(destination)}/{action}", fields, wait=wait)

    def move(self, destination, to, **fields):
        return self.run_job(destination, "move", to=destination_ref(to), **fields)

    def try_move(self, destination, to, **fields):
        return self.try_call(
            "POST", path_of(destination) + "/move", {"to": destination_ref(to), **fields}
        )

    def start_slow_move(self, destination, to, rate=1, **fields):
        """Starts a move of `rate` messages a second, and returns its job once one has moved."""
        job = self.move(destination, to, wait=0, rate=rate, **fields)
        until(lambda: self.job(job).done)
        return job

    def reprioritize(self, destination, priority, **fields):
        return self.run_job(destination, "reprioritize", priority=priority, **fields)

    def purge(self, destination, **fields):
        return self.run_job(destination, "purge", **fields)

    def undo(self, job, wait=PATIENCE_SECONDS, **fields):
        return self.call("POST", f"jobs/{job.id}/undo", fields, wait=wait)

    def restore(self, item, wait=PATIENCE_SECONDS, **fields):
        return self.call("POST", f"trash/{item.id}/restore", fields, wait=wait)

    def retained(self, destination, **query):
        return self.items(path_of(destination) + "/retained", **query)

    def trace(self, message_id):
        return self.items("trace", id=message_id)

    def consume(self, destination, limit=1000):
        """Receives and acknowledges what waits, and returns those messages."""
        lease = self.receive(destination, limit=limit)
        if lease["items"]:
            self.end_lease(destination, lease, outcome="ack")
        return lease["items"]

    def job(self, job, wait=0):
        return self.call("GET", f"jobs/{job.id}", wait=wait)

    def finish(self, job):
        return self.job(job, wait=PATIENCE_SECONDS)

    def cancel(self, job):
        return self.call("POST", f"jobs/{job.id}/cancel")

    def dead_letter(self, queue, *bodies, cause=None):
        self.create(queue, max_redeliveries=0)
        ids = self.send(queue, *bodies)
        self.end_lease(queue, self.receive(queue, limit=len(bodies)), outcome="nack", cause=cause)
        return ids

    def diagnosis(self, destination, cause):
        """Waits until the destination's diagnosis has that cause, and returns the diagnosis."""
        return until(lambda: (found := self.show(destination).diagnosis).cause == cause and found)

    def export(self, destination, **query):
        answer = self.request("GET", path_of(destination) + "/export", **query)
        assert answer.status == 200, answer.raw
        return answer.raw

    def import_lines(self, destination, lines, **query):
        return self.call("POST", path_of(destination) + "/import", lines, **query)

    def try_import(self, destination, lines, **query):
        return self.try_call("POST", path_of(destination) + "/import", lines, **query)

    def edit(self, destination, message_id, **fields):
        self.call("PATCH", f"{path_of(destination)}/messages/{message_id}", fields)

    def try_edit(self, destination, message_id, **fields):
        return self.try_call("PATCH", f"{path_of(destination)}/messages/{message_id}", fields)

    def quiesce(self):
        """Returns once a dispatch that was possible at the call would have happened."""
        for _ in range(3):  # a commit of the message, one of its dispatch mark, and a read
            self.create(topic("settle"))
