"""The end-to-end story: orders pile up in a queue, and an operator repairs it."""

import json
import subprocess

from support import orders
from support.rest import PASSWORD
from support.waiting import until

EAST = "region = 'east'"


class WithCurl:
    def __init__(self, broker):
        self.broker = broker

    def curl(self, path, *options):
        url = f"{self.broker.url}/api/v1/{path}"
        command = [
            "curl",
            "--silent",
            "--fail-with-body",
            "--noproxy",
            "*",
            "-u",
            f"admin:{PASSWORD}",
        ]
        return json.loads(subprocess.check_output([*command, *options, url]))

    def queues(self):
        return self.curl("destinations?type=queue")["items"]

    def create(self, name):
        self.curl(f"queues/{name}", "-X", "PUT")

    def find(self, name, text):
        return self.curl(f"queues/{name}/messages", "-G", "--data-urlencode", f"text={text}")[
            "items"
        ]

    def read(self, name, message_id):
        return self.curl(f"queues/{name}/messages/{message_id}")

    def switch(self, verb, name):
        self.curl(f"queues/{name}/{verb}", "-X", "POST")

    def start_move(self, name, to):
        request = {"to": {"type": "queue", "name": to}, "filter": {"selector": EAST}, "rate": 100}
        return self.curl(f"queues/{name}/move", "--json", json.dumps(request))["id"]

    def job(self, job_id, wait=False):
        return self.curl(f"jobs/{job_id}?wait={30 * wait}")

    def raise_priority(self, name, message_id):
        request = {"priority": 9, "filter": {"ids": [message_id]}}
        self.curl(f"queues/{name}/reprioritize?wait=30", "--json", json.dumps(request))


class WithCommandLine:
    def __init__(self, broker):
        self.broker = broker

    def penstock(self, *words):
        return json.loads(self.broker.cli(*words, "--json"))

    def queues(self):
        return self.penstock("queue", "list")["items"]

    def create(self, name):
        self.penstock("queue", "create", name)

    def find(self, name, text):
        return self.penstock("message", "list", name, "--text", text)["items"]

    def read(self, name, message_id):
        return self.penstock("message", "show", name, message_id)

    def switch(self, verb, name):
        self.penstock("queue", verb, name)

    def start_move(self, name, to):
        options = ["--to", to, "--selector", EAST, "--rate", 100, "--no-wait"]
        return self.penstock("message", "move", name, *options)["id"]

    def job(self, job_id, wait=False):
        return self.penstock("job", "show", job_id, *["--wait"] * wait)

    def raise_priority(self, name, message_id):
        self.penstock("message", "reprioritize", name, "--id", message_id, "--priority", 9)


def repair_stuck_queue(broker, operator):
    """`operator` is a WithCurl or a WithCommandLine. The broker is killed during the move."""
    orders.send(broker.port)

    [queue] = operator.queues()
    assert (queue["name"], queue["depth"], queue["consumers"]) == ("orders", 300, 0)
    [urgent] = operator.find("orders", '"order": 250,')
    assert operator.read("orders", urgent["id"])["properties"] == {"region": "east"}
    operator.create("orders.east")
    operator.switch("pause", "orders")
    operator.switch("pause", "orders.east")
    job_id = operator.start_move("orders", to="orders.east")
    until(lambda: operator.job(job_id)["done"])

    broker.kill()
    assert "ended as" not in broker.log()
    broker.start()

    job = operator.job(job_id, wait=True)
    assert (job["state"], job["matched"], job["done"]) == ("done", 200, 200)
    operator.raise_priority("orders.east", urgent["id"])
    operator.switch("resume", "orders")
    operator.switch("resume", "orders.east")
    orders.check_each_came_once(broker.port, raised=250)
    assert [queue["depth"] for queue in operator.queues()] == [0, 0]
