"""The REST API in the words of a story. A `try_` method returns the refusal that it expects."""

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


def place_of(place):
    """A bare name is a queue's."""
    return {"type": "queue", "name": place} if isinstance(place, str) else place


def path_of(place):
    place = place_of(place)
    path = f"{place['type']}s/{quote(place['name'], safe='')}"
    if "subscription" in place:
        path += f"/subscriptions/{quote(place['subscription'], safe='')}"
    return path


def basic(user, password):
    return "Basic " + base64.b64encode(f"{user}:{password}".encode()).decode()


def grant(pattern, *rights, **more):
    return {"pattern": pattern, "rights": rights, **more}


class Rest:
    """Acts as the admin, unless it comes from `as_user` or `with_token`."""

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
        """Every page of a list."""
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
        """200 if this caller's credentials are valid, and 401 if not."""
        return self.request("GET", "session").status

    def create(self, place, **attributes):
        return self.call("PUT", path_of(place), attributes)

    def configure(self, place, **attributes):
        return self.call("PATCH", path_of(place), attributes)

    def show(self, place):
        return self.call("GET", path_of(place))

    def exists(self, place):
        return self.request("GET", path_of(place)).status == 200

    def delete(self, place, **query):
        self.call("DELETE", path_of(place), **query)

    def try_delete(self, place, **query):
        return self.try_call("DELETE", path_of(place), **query)

    def pause(self, *places, **fields):
        for place in places:
            self.call("POST", path_of(place) + "/pause", fields)

    def resume(self, *places, **fields):
        for place in places:
            self.call("POST", path_of(place) + "/resume", fields)

    def send(self, place, *bodies, **fields):
        messages = [{"body": body, **fields} for body in bodies]
        return self.call("POST", path_of(place) + "/messages", messages).ids

    def try_send(self, place, *bodies, **fields):
        messages = [{"body": body, **fields} for body in bodies]
        return self.try_call("POST", path_of(place) + "/messages", messages)

    def messages(self, place, **query):
        return self.items(path_of(place) + "/messages", **query)

    def bodies(self, place, **query):
        return [message.body for message in self.messages(place, **query)]

    def receive(self, place, wait=0, **fields):
        return self.call("POST", path_of(place) + "/receive", fields, wait=wait)

    def end_lease(self, place, lease, **fields):
        self.call("POST", path_of(place) + "/settle", {"lease": lease.lease, **fields})

    def run_job(self, place, action, wait=PATIENCE_SECONDS, **fields):
        return self.call("POST", f"{path_of(place)}/{action}", fields, wait=wait)

    def move(self, place, to, **fields):
        return self.run_job(place, "move", to=place_of(to), **fields)

    def try_move(self, place, to, **fields):
        return self.try_call("POST", path_of(place) + "/move", {"to": place_of(to), **fields})

    def start_slow_move(self, place, to, rate=1, **fields):
        """Returns once a message has moved. At this rate, the rest take a second each."""
        job = self.move(place, to, wait=0, rate=rate, **fields)
        until(lambda: self.job(job).done)
        return job

    def reprioritize(self, place, priority, **fields):
        return self.run_job(place, "reprioritize", priority=priority, **fields)

    def purge(self, place, **fields):
        return self.run_job(place, "purge", **fields)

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

    def diagnosis(self, place, cause):
        """Waits for that to be the cause."""
        return until(lambda: (found := self.show(place).diagnosis).cause == cause and found)

    def export(self, place, **query):
        answer = self.request("GET", path_of(place) + "/export", **query)
        assert answer.status == 200, answer.raw
        return answer.raw

    def import_lines(self, place, lines, **query):
        return self.call("POST", path_of(place) + "/import", lines, **query)

    def try_import(self, place, lines, **query):
        return self.try_call("POST", path_of(place) + "/import", lines, **query)

    def edit(self, place, message_id, **fields):
        self.call("PATCH", f"{path_of(place)}/messages/{message_id}", fields)

    def try_edit(self, place, message_id, **fields):
        return self.try_call("PATCH", f"{path_of(place)}/messages/{message_id}", fields)

    def settle(self):
        """Returns once a dispatch that was possible at the call would have happened."""
        for _ in range(3):  # a commit of the message, one of its dispatch mark, and a read
            self.create(topic("settle"))
