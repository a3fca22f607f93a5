"""The Helm chart, with the values of docs/kubernetes.md: linted, rendered, and its pods run."""

import contextlib
import functools
import re
import shlex
import urllib.parse

import pytest
import yaml

from support.backups import run_now
from support.broker import ROOT, penstock
from support.certificates import Certificate
from support.cluster import is_balanced
from support.identity_provider import CLIENT_SECRET, IdentityProvider
from support.pods import CHART, Pod, helm, render
from support.postgres import Postgres
from support.rest import PASSWORD
from support.waiting import until

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]

PAGE = (ROOT / "docs/kubernetes.md").read_text()
ALONE, CLUSTER, PUBLISHED, UNDER_A_PATH = re.findall(r"```yaml\n(.*?)```", PAGE, re.S)
QUICK = "settings: {auth.password_iterations: 4096}\ncluster: {unrouteSeconds: 0}"
SERVICE = "mq-penstock.default.svc"


@pytest.fixture
def start_pods():
    with contextlib.ExitStack() as running:

        def start(objects, secrets):
            count = objects["StatefulSet", "mq-penstock"]["spec"]["replicas"]
            pods = [Pod(objects, secrets, ordinal) for ordinal in range(count)]
            for pod in pods:
                running.callback(pod.close)
                pod.start()
            for pod in pods:
                pod.await_ready()
            return pods

        yield start


def run_from_page(pod, verb):
    """Runs the page's `kubectl exec` line that has these words."""
    line = re.search(rf"kubectl exec mq-penstock-0 -- ([^>)\n]*{verb}[^>)\n]*)", PAGE)[1]
    return pod.execute(*shlex.split(line))


def keda_reading(pod, authority, token):
    """Makes the request of KEDA's `metrics-api` scaler, as the example configures it."""
    _, scaled = yaml.safe_load_all((CHART / "examples/keda.yaml").read_text())
    trigger = scaled["spec"]["triggers"][0]["metadata"]
    url = urllib.parse.urlsplit(trigger["url"])
    assert (url.scheme, url.port, trigger["authMode"]) == ("https", pod.ports["https"], "bearer")
    answer = pod.client_of(url.hostname, authority).with_token(token).call("GET", url.path)
    return functools.reduce(dict.get, trigger["valueLocation"].split("."), answer)


@pytest.mark.parametrize("values", [[], [CLUSTER, PUBLISHED]], ids=["defaults", "cluster"])
def test_helm_lint_passes(tmp_path, values):
    result = helm(tmp_path, "lint", *values)

    assert result.returncode == 0, result.stdout


def test_the_chart_is_for_this_version(tmp_path):
    version = yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"]

    assert version in penstock(tmp_path, "--version").stdout.split()


def test_one_broker_runs_on_its_volume(tmp_path, start_pods):
    [pod] = start_pods(render(tmp_path, ALONE, QUICK), {})
    authority = run_from_page(pod, "certificate authority")
    password = run_from_page(pod, "admin-password").strip()
    token = run_from_page(pod, "token create").strip()
    admin = pod.client_of(SERVICE, authority).as_user("admin", password)
    admin.send("orders", "a", "b")

    pod.terminate()
    pod.start()
    pod.await_ready()

    assert keda_reading(pod, authority, token) == 2
    assert admin.show("orders").attributes.max_messages == 5_000_000
    assert admin.call("GET", "broker").warnings == []
    assert '"warning"' not in pod.log()


def test_a_cluster_forms_and_drains_a_node_before_it_stops(tmp_path, start_pods):
    authority = Certificate(tmp_path, "authority")
    own = authority.issue("mq", hosts=f"DNS:{SERVICE}")
    objects = render(tmp_path, CLUSTER, QUICK)
    with Postgres() as server:
        server.folder.chmod(0o711)  # for the pods' user to reach its socket
        pods = start_pods(
            objects,
            {
                "mq-store": {"url": server.url()},
                "mq-admin": {"password": PASSWORD},
                "mq-tls": {"tls.crt": own.path.read_text(), "tls.key": own.key.read_text()},
            },
        )
        until(lambda: is_balanced(pods[0], 3))
        token = run_from_page(pods[0], "token create").strip()
        pods[0].send("orders", "kept only in memory", persistent=False)
        [owner] = [pod for pod in pods if pod.name == pods[0].show("orders").node]
        other = next(pod for pod in pods if pod is not owner)

        owner.run_pre_stop_hook()
        assert owner.passes("livenessProbe") and not owner.passes("readinessProbe")
        until(lambda: other.show("orders").node != owner.name)
        owner.terminate()
        assert keda_reading(other, authority.path.read_text(), token) == 1

        owner.start()
        owner.await_ready()
        until(lambda: is_balanced(owner, 3))
        for pod in pods:
            pod.terminate()

    assert objects["PodDisruptionBudget", "mq-penstock"]["spec"]["maxUnavailable"] == 1


def test_settings_and_secrets_reach_the_broker_as_they_were_written(tmp_path, start_pods):
    awkward = "(cn=$(PENSTOCK_DATA) #$$ 'a': \"b\")"
    more = {
        "admin": {"password": PASSWORD},
        "plaintext": {"http": True, "messaging": True},
        "settings": {"ldap.user_filter": awkward, "ldap.url": "ldaps://127.0.0.1:1"},
    }
    options = ["--set", "settings.log.level=debug"]
    objects = render(tmp_path, PUBLISHED, QUICK, yaml.dump(more), options=options)

    [pod] = start_pods(objects, {"ldap": {"dn": "cn=search", "password": "secret"}})

    values = {it.key: it.value for it in pod.items("settings")}
    assert values["ldap.user_filter"] == awkward
    assert (values["ldap.bind_dn"], values["log.level"]) == ("cn=search", "debug")
    assert pod.execute("sh", "-c", f"cat {values['ldap.password_file']}") == "secret"
    [rule] = objects["Ingress", "mq-penstock"]["spec"]["rules"]
    assert pod.call("GET", "session", headers={"Host": rule["host"], "Sec-Fetch-Site": "none"})
    assert PASSWORD not in str(objects["StatefulSet", "mq-penstock"])


def test_the_console_is_published_under_a_path_with_sign_on_and_backups(tmp_path, start_pods):
    with IdentityProvider() as provider:
        here = {
            "http.trusted_proxies": ["127.0.0.0/8"],
            "oidc.issuer": provider.issuer,
            "oidc.client_id": "confidential",
            "oidc.audience": "penstock",
        }
        objects = render(tmp_path, UNDER_A_PATH, QUICK, yaml.dump({"settings": here}))
        [pod] = start_pods(objects, {"oidc": {"client-secret": CLIENT_SECRET}})
        [rule] = objects["Ingress", "mq-penstock"]["spec"]["rules"]
        path = rule["http"]["paths"][0]["path"]
        admin = pod.with_token(provider.service_token("mq-admins"))
        forwarded = {"Host": rule["host"], "X-Forwarded-For": "192.0.2.1"}

        assert (
            "192.0.2.1" in admin.call("GET", f"{path}/api/v1/request", headers=forwarded).values()
        )
        provider.control("setAccount", "ann", {"groups": ["mq-admins"]})
        assert provider.sign_on(pod, "ann").call("GET", "session").role == "admin"
        assert pod.request("GET", f"{path}/", headers=forwarded).status == 200
        assert admin.setting("http.public_url").value == "https://tools.example.com/mq"
        run_now(admin)
        assert len(list((pod.root / "backups").glob("*.backup"))) == 1
        assert admin.call("GET", "broker").warnings == []


def test_settings_of_ones_own_replace_those_that_follow_from_the_ingress(tmp_path):
    def http_options(values):
        objects = render(tmp_path, UNDER_A_PATH, values)
        [container] = objects["StatefulSet", "mq-penstock"]["spec"]["template"]["spec"][
            "containers"
        ]
        return [it for it in container["args"] if re.search("base_path|public_url", it)]

    assert http_options("settings: {http: {base_path: none, public_url: 'https://a'}}") == [
        "--set=http.base_path=none",
        "--set=http.public_url=https://a",
    ]
    assert (
        http_options("ingress: {path: /}\nsecretSettings: {http.public_url: {name: a, key: b}}")
        == []
    )
    assert http_options("ingress: {path: /, host: '*.example.com'}") == []


def test_services_and_the_ingress_lead_to_ports_of_the_pods(tmp_path):
    objects = render(tmp_path, CLUSTER, PUBLISHED)
    workload = objects["StatefulSet", "mq-penstock"]["spec"]
    pod = workload["template"]
    ports = {it["name"]: it["containerPort"] for it in pod["spec"]["containers"][0]["ports"]}

    for name in ["mq-penstock", workload["serviceName"]]:
        service = objects["Service", name]["spec"]
        assert service["selector"].items() <= pod["metadata"]["labels"].items()
        assert {it["name"]: ports[it["targetPort"]] for it in service["ports"]} == {
            "https": 9743,
            "messaging-tls": 61617,
            "mqtt-tls": 8883,
        }
    [path] = objects["Ingress", "mq-penstock"]["spec"]["rules"][0]["http"]["paths"]
    assert path["backend"]["service"] == {"name": "mq-penstock", "port": {"name": "https"}}
    assert pod["spec"]["enableServiceLinks"] is False
    assert pod["spec"]["terminationGracePeriodSeconds"] > 5 + 30 + 60 + 3


@pytest.mark.parametrize(
    ("values", "remedy"),
    [
        ("clustre: {enabled: true}", "clustre"),
        ("cluster: {enabled: true}", "set store.existingSecret or store.url"),
        (CLUSTER.replace("mq-tls", '""'), "set tls.existingSecret"),
        ("settings: {listen: {http: '0.0.0.0:80'}}", "use the value plaintext.http"),
        ("settings: {tls.require_client_certificate: true}", "needs plaintext.http"),
        ("ingress: {enabled: true}", "set ingress.host"),
    ],
    ids=["typo", "store", "tls", "managed", "probes", "host"],
)
def test_values_that_would_not_work_are_refused(tmp_path, values, remedy):
    result = helm(tmp_path, "template", values)

    assert result.returncode == 1
    assert remedy in result.stderr
