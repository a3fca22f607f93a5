"""Real nginx and HAProxy in front of a broker, configured by the recipes in docs/proxy.md.

As a program, it takes `nginx|haproxy keep|strip FOLDER HTTP_PORT MESSAGING_PORT`, prints its URL,
and runs until its standard input ends.
"""

import configparser
import http.client
import os
import pathlib
import re
import socket
import subprocess
import sys
import sysconfig

from support.broker import ROOT
from support.certificates import Certificate, client_context
from support.ports import free_port
from support.rest import Rest
from support.waiting import PATIENCE_SECONDS, until

UNPACKED = ROOT / "build/proxies"
LIBRARIES = UNPACKED / "usr/lib" / sysconfig.get_config_var("MULTIARCH")
# Every address of 127.0.0.0/8 is loopback, so a client can differ from the proxy at 127.0.0.1.
CLIENT = "127.0.0.7"


def recipes(language):
    page = (ROOT / "docs/proxy.md").read_text()
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.M | re.S)


def recipe_settings():
    parser = configparser.ConfigParser()
    parser.read_string(recipes("ini")[0])
    return [f"http.{key}={value}" for key, value in parser["http"].items()]


def replaced(text, old, new):
    assert old in text, f"the recipe has no {old}"
    return text.replace(old, new)


class ReverseProxy:
    def __init__(self, folder, http_port, messaging_port, strips=False):
        self.folder = pathlib.Path(folder)
        self.folder.mkdir()
        self.authority = Certificate(self.folder, "authority")
        self.tls = client_context(self.authority.path)
        self.https_port, self.port = free_port(), free_port()
        self.url = f"https://127.0.0.1:{self.https_port}/mq"
        certificate = self.authority.issue("mq")
        certificate.key.rename(f"{certificate.path}.key")
        places = {
            "/etc/ssl/mq.pem": str(certificate.path),
            "127.0.0.1:9700": f"127.0.0.1:{http_port}",
            "127.0.0.1:61616": f"127.0.0.1:{messaging_port}",
            " 443 ": f" 127.0.0.1:{self.https_port} ",
            " :443 ": f" 127.0.0.1:{self.https_port} ",
            " 61617 ": f" 127.0.0.1:{self.port} ",
            " :61617 ": f" 127.0.0.1:{self.port} ",
        }
        self.config = self.folder / "config"
        self.config.write_text(
            re.sub("|".join(map(re.escape, places)), lambda it: places[it[0]], self.recipe(strips))
        )

    def __enter__(self):
        self.process = subprocess.Popen(
            self.words(), env=os.environ | {"LD_LIBRARY_PATH": str(LIBRARIES)}
        )
        try:
            until(lambda: self.listens(self.https_port) and self.listens(self.port))
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()

    def listens(self, port):
        assert self.process.poll() is None, "the proxy did not start"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    def rest(self, source=CLIENT):
        return rest_client(self.https_port, source, "/mq", self.tls)

    def dial(self, source=CLIENT):
        """Returns a TLS socket to the messaging port."""
        return self.tls.wrap_socket(dial(self.port, source), server_hostname="127.0.0.1")


class Nginx(ReverseProxy):
    def recipe(self, strips):
        server, stream = recipes("nginx")
        if strips:
            server = replaced(server, ":9700;", ":9700/;")
        kinds = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"]
        folders = "".join(f"{kind}_temp_path {kind};" for kind in kinds)
        return f"""
            load_module {UNPACKED}/usr/lib/nginx/modules/ngx_stream_module.so;
            daemon off; master_process off; pid pid; error_log stderr; events {{}}
            http {{ access_log off; {folders} {server} }}
            {stream}"""

    def words(self):
        return [UNPACKED / "usr/sbin/nginx", "-e", "stderr", "-p", self.folder, "-c", self.config]


class Haproxy(ReverseProxy):
    def recipe(self, strips):
        assert not strips
        return "global\n    maxconn 100\n    nbthread 1\n" + recipes("haproxy")[0]

    def words(self):
        return [UNPACKED / "usr/sbin/haproxy", "-db", "-f", self.config]


def dial(port, source):
    return socket.create_connection(("127.0.0.1", port), PATIENCE_SECONDS, (source, 0))


def rest_client(port, source, prefix="", tls=None):
    """Returns a REST client that connects from `source`, and puts `prefix` before each path."""

    class Connection(http.client.HTTPConnection):
        def connect(self):
            plain = dial(port, source)
            self.sock = tls.wrap_socket(plain, server_hostname="127.0.0.1") if tls else plain

        def putrequest(self, method, url, **options):
            super().putrequest(method, prefix + url, **options)

    client = Rest()
    client.open_http = lambda: Connection("127.0.0.1", port)
    return client


if __name__ == "__main__":
    kind, mode, *where = sys.argv[1:]
    with {"nginx": Nginx, "haproxy": Haproxy}[kind](*where, strips=mode == "strip") as proxy:
        print(proxy.url, flush=True)
        sys.stdin.read()
