"""Runs a broker through nothing but a client that openapi-python-client has generated.

test_openapi.py starts this with the generator's Python, with the package `penstock_client` on its
path, and with the broker's URL and an API token as arguments.
"""

import datetime
import importlib
import inspect
import io
import json
import pathlib
import sys

import penstock_client
from penstock_client import models
from penstock_client.types import File

PACKAGE = pathlib.Path(penstock_client.__file__).parent
OPERATIONS = {
    path.stem: importlib.import_module(f"penstock_client.api.{path.parent.name}.{path.stem}")
    for path in PACKAGE.glob("api/*/[!_]*.py")
}
QUEUE = models.DestinationType.QUEUE


class Api:
    """Each operation is a method. It returns the response, which must have the expected status."""

    def __init__(self, url, token):
        self.client = penstock_client.AuthenticatedClient(
            url, token, raise_on_unexpected_status=True, httpx_args={"trust_env": False}
        )

    def __getattr__(self, operation):
        def call(*path, status=None, **arguments):
            response = OPERATIONS[operation].sync_detailed(*path, client=self.client, **arguments)
            code = response.status_code
            assert code == status if status else code < 300, (operation, response.content)
            return response

        return call


def bodies(api, queue, **query):
    return [each.body for each in api.get_queues_name_messages(queue, **query).parsed.items]


def configure_conditionally(api):
    forwards = [models.Forward(queue="copies", selector="region = 'north'")]
    change = models.AttributeChange(max_messages=100)
    created = api.put_queues_name("orders", body=change, if_none_match="*", status=201)
    tag = created.headers["ETag"]
    api.get_queues_name("orders", if_none_match=tag, status=304)
    api.put_topics_name("news", body=models.AttributeChange(forward_to=forwards))

    change = models.AttributeChange(max_messages=None, retain_ms=60_000)
    changed = api.patch_queues_name("orders", body=change, if_match=tag).parsed
    refusal = api.patch_queues_name("orders", body=change, if_match=tag, status=412).parsed

    assert (changed.attributes.max_messages, changed.attributes.retain_ms) == (None, 60_000)
    assert refusal.code == "precondition_failed"


def send_and_browse(api):
    east = models.NewMessageProperties.from_dict({"region": "east"})
    messages = [models.NewMessage(body="one", properties=east), models.NewMessage(body="二")]
    ids = api.post_queues_name_messages("orders", body=messages, idempotency_key="k").parsed.ids
    api.post_queues_name_messages("orders", body=messages, idempotency_key="k")
    api.post_queues_name_messages("orders", body=models.NewMessage(body="three"))
    binary = api.post_queues_name_messages("a/b c%", body=models.NewMessage(body_base64="/wA="))
    download = api.get_queues_name_messages_id_body("a/b c%", binary.parsed.ids[0]).parsed
    tomorrow = datetime.datetime.now(datetime.UTC) + datetime.timedelta(days=1)
    states = [models.MessageState.READY, models.MessageState.HELD]

    assert bodies(api, "orders", states=states, before=tomorrow) == ["one", "二", "three"]
    assert bodies(api, "orders", ids=ids) == ["one", "二"]
    assert download.payload.read() == b"\xff\x00"
    assert api.get_queues_name_messages("orders", selector="(", status=400).parsed.position
    assert api.get_queues_name("missing", status=404).parsed.code == "not_found"


def export_and_import(api):
    exported = api.get_queues_name_export("orders").parsed
    report = api.post_queues_name_import("restored", body=exported, idempotency_key="i").parsed
    progress = api.get_queues_name_import("restored", idempotency_key="i").parsed
    mixed = File(io.BytesIO(b'{"body": "good"}\nbad\n'))
    skipping = api.post_topics_name_import("news", body=mixed, skip_bad=True).parsed

    assert report.imported == progress.line == 3
    assert bodies(api, "restored") == ["one", "二", "three"]
    assert [each.line for each in skipping.bad_lines] == [2]


def repair(api):
    api.put_queues_name("east")
    move = models.PostQueuesNameMoveBody(
        to=models.DestinationRef(type_=QUEUE, name="east"),
        filter_=models.Filter(selector="region = 'east'"),
        auto_pause=True,
    )
    job = api.post_queues_name_move("restored", body=move).parsed
    assert api.get_jobs_id(job.id, wait=30.0).parsed.state == models.JobState.DONE
    assert bodies(api, "east") == ["one"]

    purge = api.post_queues_name_purge("restored", wait=30.0).parsed
    assert bodies(api, "restored") == []
    api.post_jobs_id_undo(purge.id, wait=30.0)
    assert bodies(api, "restored") == ["二", "three"]


def consume(api):
    lease = api.post_queues_name_receive("orders", body=models.PostQueuesNameReceiveBody(limit=1))
    api.post_queues_name_settle(
        "orders", body=models.PostQueuesNameSettleBody(lease=lease.parsed.lease)
    )

    assert json.load(api.get_queues_name_retained_export("orders").parsed.payload)["body"] == "one"


def administer(api):
    grants = [models.Grant(pattern="orders", rights=[models.Right.SEND])]
    user = models.PutUsersNameBody(role=models.Role.APP, grants=grants, password=None)
    group = models.PutGroupsNameBody(role=models.Role.APP, grants=grants)
    alert = models.AlertChange(url="http://127.0.0.1:1/hook", pattern="none")
    silence = models.PostAlertsNameSilenceBody(duration_ms=60_000)
    bridge = models.BridgeChange(url="amqp://127.0.0.1:1", remote="far", local="near")
    setting = models.PatchSettingsBody.from_dict({"attention.after_ms": 5})
    api.put_users_name("orders", body=user)
    api.put_groups_name("orders", body=group, if_none_match="*", status=201)
    api.put_alerts_name("orders", body=alert, if_none_match="*", status=201)
    api.post_alerts_name_silence("orders", body=silence)
    assert not api.post_alerts_name_test("orders", body=models.AlertChange()).parsed.delivered
    api.put_bridges_name("orders", body=bridge)
    api.put_policies_name("orders", body=models.PolicyChange(max_redeliveries=3))
    api.put_factories_name("orders", body=models.FactoryChange(prefetch=7))
    api.put_topics_name_subscriptions_subscription("orders", "audit")
    api.patch_settings(body=setting, if_match=api.get_settings().headers["ETag"])

    exported = api.get_definitions()
    assert exported.parsed.alerts[0].name == exported.parsed.groups[0].name == "orders"
    assert api.post_definitions(body=exported.parsed, replace=True).parsed.differences == []
    exported.parsed.destinations.append(models.DestinationDefinition(name="declared"))
    applied = api.post_definitions(body=exported.parsed, if_match=exported.headers["ETag"]).parsed
    assert [each.name for each in applied.differences] == ["declared"]
    assert api.get_backup().parsed.payload.read().startswith(b"SQLite format 3")


def read_everything(api):
    """Each GET that needs no more than a name gives a model that holds all of the answer."""
    known = {"client": api.client, "name": "orders", "subscription": "audit"}
    read = 0
    for name, operation in OPERATIONS.items():
        parameters = inspect.signature(operation.sync_detailed).parameters.values()
        needed = [each.name for each in parameters if each.default is each.empty]
        if name.startswith("get_") and name != "get_events" and set(needed) <= set(known):
            response = operation.sync_detailed(**{each: known[each] for each in needed})
            assert response.parsed is not None, name
            if hasattr(response.parsed, "to_dict"):
                assert response.parsed.to_dict().keys() == json.loads(response.content).keys()
            read += response.status_code == 200
    assert read > 40


def main(url, token):
    api = Api(url, token)
    for step in [
        configure_conditionally,
        send_and_browse,
        export_and_import,
        repair,
        consume,
        administer,
        read_everything,
    ]:
        step(api)
    print(json.dumps(sorted(OPERATIONS)))


if __name__ == "__main__":
    main(*sys.argv[1:])
