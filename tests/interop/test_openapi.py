"""The OpenAPI document against a real broker.

Schemathesis sends what the document allows, and what it forbids. A generated client does the work
of an operator.
"""

import json
import os
import subprocess

import pytest

from support.broker import ROOT
from support.effort import SEED, effort
from support.rest import PASSWORD, subscription, topic

TOOLS = ROOT / "build/venv/bin"
CHECKS = (
    "not_a_server_error,status_code_conformance,content_type_conformance,"
    "response_schema_conformance,ignored_auth"
)
# Two would end the run, one never ends, and an alert would post to a URL of the fuzzer's choice.
LEFT_OUT = "broker/stop|session/password|events|alerts/"
SETTINGS = """
[checks.not_a_server_error]
expected-statuses = ["2xx", "4xx", 507]

[parameters]
"query.wait" = 0
"""


def closed(schema):
    """The document leaves room for later fields. Here, one that it does not name is a fault."""
    return {**schema, "additionalProperties": False} if "properties" in schema else schema


def fill(broker):
    """Everything is named x, and the first job, connection and message are there to be found."""
    broker.call("PUT", "policies/x", {"max_bytes": 2**20})
    broker.call("PUT", "factories/x")
    bridge = {"url": f"amqp://127.0.0.1:{broker.port}", "remote": "far", "local": "near"}
    broker.call("PUT", "bridges/x", bridge)
    broker.create(subscription("x", "x"), selector="a IS NULL")
    broker.create(topic("x"), forward_to=["forwarded"])
    broker.send(topic("x"), *"abc")
    broker.create("x")
    broker.dead_letter("failing", *"abc")
    broker.move("DLQ", "x", auto_pause=True, release=True, filter={"ids": ["1"], "limit": 9})
    broker.move("DLQ", "x", auto_pause=True)
    (first,) = broker.send("x", "m", reply_to="x", properties={"a": 0.5}, delay_ms=600_000)
    broker.edit("x", first, body_base64="/w==")
    broker.consumer("forwarded")
    broker.open_wire().open().prepare_send("undecided")
    broker.pause("failing")


def focus(operation):
    """Random bytes and random tags are refused at once, and would leave the rest untested."""
    operation["parameters"] = [p for p in operation.parameters if not p.name.startswith("If-")]
    if operation.operationId.endswith("_import") and "requestBody" in operation:
        line = {"schema": {"$ref": "#/components/schemas/NewMessage"}}
        operation.requestBody["content"] = {"application/x-ndjson": line}


def operations_of(document):
    return [operation for path in document.paths.values() for operation in path.values()]


def schemathesis(broker, folder, *options, settings=""):
    document = broker.call("GET", "openapi.json")
    for operation in operations_of(document):
        focus(operation)
    schemas = document.components.schemas
    schemas.update({name: closed(schema) for name, schema in schemas.items()})
    (folder / "openapi.json").write_text(json.dumps(document))
    (folder / "schemathesis.toml").write_text(SETTINGS + settings)
    result = subprocess.run(
        [
            TOOLS / "schemathesis",
            "run",
            "openapi.json",
            "--url",
            broker.url,
            f"--auth=admin:{PASSWORD}",
            f"--checks={CHECKS}",
            f"--seed={SEED}",
            "--phases=fuzzing",
            "--generation-database=none",
            "--suppress-health-check=all",
            "--no-color",
            "--warnings=off",
            *options,
        ],
        cwd=folder,
        env={
            **os.environ,
            "SCHEMATHESIS_HOOKS": "interop.schemathesis_hooks",
            "PYTHONPATH": ROOT / "tests",
        },
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout[-20_000:] + result.stderr


@pytest.mark.slow
def test_schemathesis_finds_nothing_with_names_of_its_own(start_broker, tmp_path):
    examples = f"--max-examples={effort(4, 25)}"
    schemathesis(start_broker(), tmp_path, f"--exclude-path-regex={LEFT_OUT}", examples)


@pytest.mark.slow
@pytest.mark.parametrize("methods", ["GET", "POST|PUT|PATCH"])
def test_schemathesis_finds_nothing_on_what_exists(start_broker, tmp_path, methods):
    broker = start_broker("attention.after_ms=1")
    fill(broker)
    message = broker.messages("x")[-1].id
    ids = {
        "messages": message,
        "transactions": broker.items("transactions")[0].id,
        "connections": broker.items("connections")[0].id,
        "jobs": "1",
    }
    settings = '"path.name" = "x"\n"path.subscription" = "x"\n' + "".join(
        f'[[operations]]\ninclude-path-regex = "/{kind}/"\n'
        f'parameters = {{ "path.id" = "{found}" }}\n'
        for kind, found in ids.items()
    )

    schemathesis(
        broker,
        tmp_path,
        f"--include-method-regex={methods}",
        f"--exclude-path-regex={LEFT_OUT}|pause|purge|settings$",
        f"--max-examples={effort(12, 25)}",
        settings=settings,
    )


def test_document_names_each_operation_once_and_refers_only_to_what_it_has(broker):
    document = broker.call("GET", "openapi.json")
    ids = [operation.operationId for operation in operations_of(document)]
    references = {part.split('"')[0] for part in json.dumps(document).split("/schemas/")[1:]}

    assert document.openapi == "3.1.0"
    assert len(ids) == len(set(ids)) > 100
    assert references <= set(document.components.schemas)


def run_tool(folder, tool, *arguments):
    result = subprocess.run(
        [TOOLS / tool, *arguments],
        cwd=folder,
        env={**os.environ, "PYTHONPATH": folder},
        capture_output=True,
        text=True,
    )
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.slow
def test_generated_client_has_every_operation_and_does_an_operators_work(broker, tmp_path):
    document = broker.call("GET", "openapi.json")
    token = broker.call("POST", "tokens", {"name": "generated"}).token
    (tmp_path / "openapi.json").write_text(json.dumps(document))
    (tmp_path / "unformatted.yaml").write_text("post_hooks: []")
    options = ["--path=openapi.json", "--meta=none", "--config=unformatted.yaml"]
    run_tool(tmp_path, "openapi-python-client", "generate", "--fail-on-warning", *options)

    story = ROOT / "tests/interop/generated_client_story.py"
    generated = json.loads(run_tool(tmp_path, "python", story, broker.url, token))

    assert generated == sorted(operation.operationId for operation in operations_of(document))


def test_download_has_the_media_type_of_the_document_that_the_client_accepts(broker):
    broker.send("q", "a")
    operation = broker.call("GET", "openapi.json").paths["/api/v1/queues/{name}/export"]["get"]
    media_types = list(operation.responses["200"].content)

    assert media_types == ["application/x-ndjson", "application/octet-stream"]
    for accepted in media_types:
        answer = broker.request("GET", "queues/q/export", headers={"Accept": accepted})
        assert answer.headers.get_all("Content-Type") == [accepted]
        assert json.loads(answer.raw)["body"] == "a"


def test_only_a_list_parameter_may_be_repeated(broker):
    first, _, third = broker.send("q", *"abc")

    page = broker.call("GET", f"queues/q/messages?ids={first}&ids={third}")

    assert [message.body for message in page["items"]] == ["a", "c"]
    assert "given twice" in broker.try_call("GET", "queues/q/messages?text=a&text=c").detail
