"""Renders the Helm chart, and runs its pods as a kubelet would, as processes on loopback.

A pod's volumes are folders, and its address is one of 127.0.0.0/8. No Kubernetes is involved.
"""

import base64
import contextlib
import http.client
import os
import pathlib
import random
import re
import shutil
import socket
import ssl
import subprocess
import tempfile

import yaml

from support.broker import BINARY, ROOT
from support.rest import Rest
from support.waiting import PATIENCE_SECONDS, until

CHART = ROOT / "packaging/helm/penstock"
HELM = ROOT / "build/helm/bin/helm"


def helm(home, verb, *values, options=()):
    """Runs `helm lint` or `helm template`, neither of which needs a cluster or a repository."""
    assert HELM.exists(), f"{HELM} is missing; run make build/helm/.installed"
    words = [HELM, verb, *(["mq"] if verb == "template" else ["--strict"]), CHART, *options]
    for number, text in enumerate(values):
        (file := home / f"values-{number}.yaml").write_text(text)
        words += ["--values", file]
    return subprocess.run(words, env={"HOME": str(home)}, capture_output=True, text=True)


def render(home, *values, options=()):
    """Returns the objects by kind and name."""
    result = helm(home, "template", *values, options=options)
    assert result.returncode == 0, result.stderr
    objects = filter(None, yaml.safe_load_all(result.stdout))
    return {(it["kind"], it["metadata"]["name"]): it for it in objects}


def image_variables():
    text = (ROOT / "packaging/Containerfile").read_text().replace("\\\n", "")
    return dict(word.split("=") for word in re.search(r"^ENV (.*)", text, re.M)[1].split())


def expand(text, variables):
    """Kubernetes's rule for arguments and variables: $(NAME) is a reference, and $$ is $."""
    return re.sub(
        r"\$\$|\$\((\w+)\)", lambda it: variables.get(it[1], it[0]) if it[1] else "$", text
    )


class Pod(Rest):
    """`secrets` are the user's own, by name and key. Only root can run it as the pod's user."""

    def __init__(self, objects, secrets, ordinal=0):
        [workload] = [it for (kind, _), it in objects.items() if kind == "StatefulSet"]
        self.name = f"{workload['metadata']['name']}-{ordinal}"
        self.spec = workload["spec"]["template"]["spec"]
        [self.container] = self.spec["containers"]
        self.ports = {it["name"]: it["containerPort"] for it in self.container["ports"]}
        self.secrets = secrets | {
            name: {key: base64.b64decode(value).decode() for key, value in it["data"].items()}
            for (kind, name), it in objects.items()
            if kind == "Secret"
        }
        self.root = pathlib.Path(tempfile.mkdtemp(prefix="penstock-pod-"))
        self.root.chmod(0o755)
        (self.root / "bin").mkdir(0o755)
        shutil.copy(BINARY, self.root / "bin/penstock")
        self.identity = self.spec["securityContext"] if os.geteuid() == 0 else {}
        self.process = None
        for mount in self.container["volumeMounts"]:
            self.mount(mount)

    def own(self, path, mode):
        """With fsGroup, what Kubernetes puts in a volume belongs to root and that group."""
        os.chown(path, -1, self.identity.get("fsGroup", -1))
        path.chmod(mode)

    def mount(self, mount):
        folder = self.root / mount["name"]
        folder.mkdir()
        self.own(folder, 0o2775)
        volume = next((it for it in self.spec["volumes"] if it["name"] == mount["name"]), None)
        if not volume:
            (folder / "lost+found").mkdir(0o700)
        elif secret := volume.get("secret"):
            data = self.secrets[secret["secretName"]]
            for item in secret.get("items", [{"key": key, "path": key} for key in data]):
                (folder / item["path"]).write_text(data[item["key"]])
                self.own(folder / item["path"], secret["defaultMode"])
            folder.chmod(0o555 if self.identity else 0o755)

    def localise(self, text):
        """Replaces the paths of volumes and the addresses of the pod with what stands for them."""
        places = {it["mountPath"]: self.root / it["name"] for it in self.container["volumeMounts"]}
        pattern = "(?:^|(?<==))(?:" + "|".join(map(re.escape, places)) + ")"
        text = re.sub(pattern, lambda it: str(places[it[0]]), text)
        text = re.sub(r"^127\.0\.0\.1:", f"{self.loopback}:", text)
        return re.sub(r"\b0\.0\.0\.0:", f"{self.ip}:", text)

    def environment(self):
        fields = {"metadata.name": self.name, "status.podIP": self.ip}
        variables = {}
        for entry in self.container["env"]:
            match entry.get("valueFrom"):
                case {"secretKeyRef": {"name": name, "key": key}}:
                    value = self.secrets[name][key]
                case {"fieldRef": {"fieldPath": path}}:
                    value = fields[path]
                case _:
                    value = self.localise(expand(entry["value"], variables))
            variables[entry["name"]] = value
        own = {"PATH": f"{self.root}/bin:/usr/bin:/bin", "XDG_RUNTIME_DIR": self.localise("/tmp")}
        return image_variables() | variables | own

    def spawn(self, words, **options):
        return subprocess.Popen(
            words,
            env=self.environment(),
            cwd="/",
            user=self.identity.get("runAsUser"),
            group=self.identity.get("runAsGroup"),
            extra_groups=[self.identity["fsGroup"]] if self.identity else None,
            stdin=subprocess.DEVNULL,
            text=True,
            **options,
        )

    def execute(self, *words):
        """As `kubectl exec`. Returns the output of a command that succeeds."""
        process = self.spawn([self.localise(word) for word in words], stdout=subprocess.PIPE)
        output = process.communicate(timeout=PATIENCE_SECONDS * 2)[0]
        assert process.returncode == 0, self.log()
        return output

    def start(self):
        """A pod gets a new address at each start, and keeps its name and its volume."""
        chance = random.SystemRandom()
        network = f"127.{chance.randrange(1, 255)}.{chance.randrange(256)}"
        self.ip, self.loopback = f"{network}.11", f"{network}.12"
        words = [self.localise(expand(it, self.environment())) for it in self.container["args"]]
        with open(self.root / "log", "a") as log:
            self.process = self.spawn(["penstock", *words], stdout=log, stderr=log)

    def log(self):
        return (self.root / "log").read_text()

    def connection(self, port, is_secure):
        if not is_secure:
            return http.client.HTTPConnection(self.ip, port, timeout=PATIENCE_SECONDS)
        unverified = ssl.create_default_context()
        unverified.check_hostname, unverified.verify_mode = False, ssl.CERT_NONE
        return http.client.HTTPSConnection(
            self.ip, port, timeout=PATIENCE_SECONDS, context=unverified
        )

    def open_http(self):
        return self.connection(self.ports["https"], True)

    def passes(self, probe):
        """A kubelet names the pod's address as the Host, and verifies no certificate."""
        assert self.process.poll() is None, self.log()
        get = self.container[probe]["httpGet"]
        connection = self.connection(self.ports[get["port"]], get["scheme"] == "HTTPS")
        with contextlib.suppress(OSError), contextlib.closing(connection):
            headers = {"User-Agent": "kube-probe/1.30", "Accept": "*/*", "Connection": "close"}
            connection.request("GET", get["path"], headers=headers)
            return 200 <= connection.getresponse().status < 400
        return False

    def await_ready(self):
        for probe in ["startupProbe", "livenessProbe", "readinessProbe"]:
            until(lambda probe=probe: self.passes(probe))

    def client_of(self, host, authority):
        """Returns a client that reaches this pod by a Service's name, and verifies that name."""
        context = ssl.create_default_context(cadata=authority)

        def connect():
            connection = http.client.HTTPConnection(host, self.ports["https"])
            plain = socket.create_connection((self.ip, connection.port), PATIENCE_SECONDS)
            connection.sock = context.wrap_socket(plain, server_hostname=host)
            return connection

        client = self.with_authorization(self.authorization)
        client.open_http = connect
        return client

    def run_pre_stop_hook(self):
        self.execute(*self.container["lifecycle"]["preStop"]["exec"]["command"])

    def terminate(self):
        self.process.terminate()
        assert self.process.wait(self.spec["terminationGracePeriodSeconds"]) == 0, self.log()

    def close(self):
        if self.process:
            self.process.kill()
            self.process.wait()
        shutil.rmtree(self.root)
