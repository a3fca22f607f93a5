"""A real slapd on loopback, with a few users and groups, and a password policy."""

import subprocess

from support.broker import ROOT
from support.certificates import Certificate
from support.ports import free_port
from support.rest import PASSWORD
from support.waiting import PATIENCE_SECONDS, until

SLAPD = ROOT / "build/slapd"
BASE = "dc=example,dc=com"
MANAGER = f"cn=manager,{BASE}"
MANAGER_PASSWORD = "s3cret #of the manager"
SEARCHER = f"uid=searcher,{BASE}"  # unlike the manager, it is held to the size limit
POLICY = f"cn=policy,{BASE}"
SIZE_LIMIT = 10
GROUPS = {
    "admins": ["ada"],
    "ops": ["ada", "otto", "o(brien)*"],
    "apps": ["shop"],
    "chess": ["carl"],
}

# What other servers keep of an account. The OIDs are from the arc for examples.
VENDOR_ATTRIBUTES = [
    "userAccountControl",
    "msDS-User-Account-Control-Computed",
    "accountExpires",
    "lockoutTime",
    "pwdLastSet",
    "nsAccountLock",
]
VENDOR_SCHEMA = "".join(
    f"attributetype ( 1.3.6.1.4.1.32473.{number} NAME '{name}' SUP name )\n"
    for number, name in enumerate(VENDOR_ATTRIBUTES)
)


def dn_of(user):
    return f"uid={user},{BASE}"


def person(user):
    classes = "objectClass: account\nobjectClass: extensibleObject"
    return f"dn: {dn_of(user)}\n{classes}\nuid: {user}\nuserPassword: {PASSWORD}\n\n"


def group(dn, *members):
    lines = "".join(f"member: {each}\n" for each in [MANAGER, *members])
    return f"dn: {dn}\nobjectClass: groupOfNames\n{lines}\n"


def unit(name):
    return f"dn: ou={name},{BASE}\nobjectClass: organizationalUnit\n\n"


def entries():
    text = f"dn: {BASE}\nobjectClass: domain\ndc: example\n\n"
    text += "".join(map(person, {user for users in GROUPS.values() for user in users}))
    text += person("searcher").replace(PASSWORD, MANAGER_PASSWORD)
    text += f"dn: {POLICY}\nobjectClass: device\nobjectClass: pwdPolicy\n"
    text += "pwdAttribute: userPassword\npwdLockout: TRUE\n\n"
    for name, users in GROUPS.items():
        text += group(f"cn={name},{BASE}", *map(dn_of, users))
    return text


def as_options(settings):
    return [f"{key}={value}" for key, value in settings.items()]


def role_or_status(broker, user, password=PASSWORD):
    """Logs in, and returns the user's role, or the HTTP status of the refusal."""
    answer = broker.as_user(user, password).request("GET", "session")
    return answer.json.get("role", answer.status)


class Slapd:
    def __init__(self, folder, hidden="userPassword"):
        """The searcher cannot read the attributes in `hidden`."""
        self.folder = folder
        (folder / "db").mkdir(parents=True)
        self.authority = Certificate(folder, "directory-ca")
        own = self.authority.issue("directory")
        (folder / "password").write_text(MANAGER_PASSWORD + "\n")
        (folder / "slapd.conf").write_text(f"""\
include {SLAPD}/etc/ldap/schema/core.schema
include {SLAPD}/etc/ldap/schema/cosine.schema
include {SLAPD}/etc/ldap/schema/nis.schema
{VENDOR_SCHEMA}
modulepath {SLAPD}/usr/lib/ldap
moduleload back_mdb.so
moduleload ppolicy.so
sizelimit {SIZE_LIMIT}
TLSCertificateFile {own.path}
TLSCertificateKeyFile {own.key}
allow bind_anon_dn
database mdb
dbnosync
suffix "{BASE}"
rootdn "{MANAGER}"
rootpw "{MANAGER_PASSWORD}"
directory {folder}/db
access to attrs={hidden} by anonymous auth by * none
access to * by dn.exact="{SEARCHER}" read by anonymous auth by * none
overlay ppolicy
ppolicy_default "{POLICY}"
""")
        self.port, self.tls_port = free_port(), free_port()
        self.url, self.tls_url = (
            f"ldap://127.0.0.1:{self.port}",
            f"ldaps://127.0.0.1:{self.tls_port}",
        )
        self.process = None

    def __enter__(self):
        self.start()
        self.change(entries())
        return self

    def __exit__(self, *_):
        self.stop()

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
        words += ["-e", "relax"]  # to set what the server maintains
        return subprocess.run(words, input=ldif, text=True, capture_output=True)

    def change(self, ldif):
        result = self.try_change(ldif)
        assert result.returncode == 0, result.stderr

    def replace(self, dn, attributes):
        """Replaces attributes of an entry. A value of None removes the attribute."""
        changes = [
            f"replace: {name}\n" + ("" if value is None else f"{name}: {value}\n")
            for name, value in attributes.items()
        ]
        self.change(f"dn: {dn}\nchangetype: modify\n" + "-\n".join(changes))

    def remove(self, dn):
        self.change(f"dn: {dn}\nchangetype: delete\n")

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
            "ldap.bind_dn": SEARCHER,
            "ldap.password_file": str(self.folder / "password"),
            "directory.admin_groups": "Admins",
            "directory.operator_groups": "night shift, ops",
            "directory.app_groups": "apps",
        }
