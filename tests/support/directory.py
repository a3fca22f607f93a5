"""A real slapd on loopback, with a few users and groups."""

import socket
import subprocess

from support.broker import ROOT
from support.certificates import Certificate
from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS, until

SLAPD = ROOT / "build/slapd"
BASE = "dc=example,dc=com"
MANAGER = f"cn=manager,{BASE}"
MANAGER_PASSWORD = "s3cret #of the manager"
GROUPS = {
    "admins": ["ada"],
    "ops": ["ada", "otto", "o(brien)*"],
    "apps": ["shop"],
    "chess": ["carl"],
}


def dn_of(user):
    return f"uid={user},{BASE}"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def person(user):
    classes = "objectClass: account\nobjectClass: simpleSecurityObject"
    return f"dn: {dn_of(user)}\n{classes}\nuid: {user}\nuserPassword: {PASSWORD}\n\n"


def entries():
    text = f"dn: {BASE}\nobjectClass: domain\ndc: example\n\n"
    text += "".join(map(person, {user for users in GROUPS.values() for user in users}))
    for group, users in GROUPS.items():
        members = "".join(f"member: {dn}\n" for dn in [MANAGER, *map(dn_of, users)])
        text += f"dn: cn={group},{BASE}\nobjectClass: groupOfNames\ncn: {group}\n{members}\n"
    return text


class Slapd:
    def __init__(self, folder):
        self.folder = folder
        (folder / "db").mkdir(parents=True)
        self.authority = Certificate(folder, "directory-ca")
        own = self.authority.issue("directory")
        (folder / "password").write_text(MANAGER_PASSWORD + "\n")
        (folder / "slapd.conf").write_text(f"""\
include {SLAPD}/etc/ldap/schema/core.schema
include {SLAPD}/etc/ldap/schema/cosine.schema
modulepath {SLAPD}/usr/lib/ldap
moduleload back_mdb.so
TLSCertificateFile {own.path}
TLSCertificateKeyFile {own.key}
allow bind_anon_dn
database mdb
dbnosync
suffix "{BASE}"
rootdn "{MANAGER}"
rootpw "{MANAGER_PASSWORD}"
directory {folder}/db
access to * by anonymous auth by * none
""")
        self.port, self.tls_port = free_port(), free_port()
        self.url, self.tls_url = (
            f"ldap://127.0.0.1:{self.port}",
            f"ldaps://127.0.0.1:{self.tls_port}",
        )
        self.process = None

    def start(self):
        words = ["-d0", "-f", self.folder / "slapd.conf", "-h", f"{self.url} {self.tls_url}"]
        libraries = next(SLAPD.glob("usr/lib/*/libslapi*")).parent
        self.process = subprocess.Popen(
            [SLAPD / "usr/sbin/slapd", *words], env={"LD_LIBRARY_PATH": libraries}
        )
        until(lambda: self.try_change("").returncode == 0)

    def stop(self):
        self.process.kill()
        self.process.wait(PATIENCE_SECONDS)

    def try_change(self, ldif):
        words = ["ldapmodify", "-a", "-x", "-H", self.url, "-D", MANAGER, "-w", MANAGER_PASSWORD]
        return subprocess.run(words, input=ldif, text=True, capture_output=True)

    def change(self, ldif):
        result = self.try_change(ldif)
        assert result.returncode == 0, result.stderr

    def change_member(self, group, verb, user):
        self.change(
            f"dn: cn={group},{BASE}\nchangetype: modify\n{verb}: member\nmember: {dn_of(user)}\n"
        )

    def settings(self):
        return {
            "auth.source": "local, ldap",
            "ldap.url": self.tls_url,
            "ldap.ca": str(self.authority.path),
            "ldap.base": BASE,
            "ldap.bind_dn": MANAGER,
            "ldap.password_file": str(self.folder / "password"),
            "directory.admin_groups": "Admins",
            "directory.operator_groups": "night shift, ops",
            "directory.app_groups": "apps",
        }
