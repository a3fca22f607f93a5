"""A store's URL means what it means to libpq, and no part of a secret in it is ever shown."""

import pytest

from support.broker import Broker, penstock

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]

# Each secret is made of HEAD and TAIL. However a URL is read, its host is a missing socket folder.
WITH_SECRETS = [
    "postgresql://app:HEAD@%2FTAIL@%2Fnowhere/mq",
    "postgresql://app:HEAD@%2Fx/TAIL@%2Fnowhere/mq",
    "postgresql://app:HEAD@%2FTAIL?x@%2Fnowhere/mq",
    "postgresql://%2Fapp:HEAD/TAIL@%2Fnowhere/mq",
    "postgresql://app:HEAD?TAIL@%2Fnowhere/mq",
    "postgresql://app:HEAD%TAIL@%2Fnowhere/mq",
    "postgresql://%2Fnowhere:5432/mq?password=HEAD@TAIL",
    "postgresql://%2Fnowhere:5432?password=HEAD@%2FTAIL",
    "postgresql://%2Fnowhere/mq?password=HEAD&TAIL",
    "postgresql://%2Fnowhere/mq?password=HEAD&TAIL=x",
    "postgresql://%2Fnowhere/mq?%70assword=HEAD-TAIL",
    "postgresql://%2Fnowhere/mq?sslpassword=HEAD?TAIL",
    "postgresql://%2Fnowhere/mq&password=HEAD-TAIL",
]


def output(result):
    return result.stdout + result.stderr


@pytest.mark.parametrize("url", WITH_SECRETS)
def test_no_part_of_a_password_is_shown(tmp_path, url):
    setting = f"--set=store.url={url}"
    with Broker(tmp_path) as broker:
        broker.send("orders", "to migrate")

    said = [
        Broker(tmp_path, f"store.url={url}").try_start(),
        output(penstock(tmp_path, "config", "show", setting)),
        output(penstock(tmp_path, "store", "check", setting)),
        output(penstock(tmp_path, "store", "migrate", "--to", url)),
    ]

    assert all("postgresql://" in text for text in said)
    assert not [text for text in said if "HEAD" in text or "TAIL" in text]


@pytest.mark.parametrize(
    ("password", "login", "parameter"),
    [
        ("HEAD?schema=TAIL", "app:HEAD?schema=TAIL", ""),
        ("HEAD?x&schema=TAIL", "app:HEAD?x&schema=TAIL", ""),
        ("HEAD@TAIL", "app:HEAD%40TAIL", ""),
        ("HEAD@TAIL?", "app", "&password=HEAD@TAIL?"),
    ],
)
def test_a_password_may_hold_what_libpq_allows(server, tmp_path, password, login, parameter):
    server.sql(f"CREATE ROLE app LOGIN PASSWORD '{password}'")
    server.sql("GRANT CREATE ON DATABASE postgres TO app")
    (server.data / "pg_hba.conf").write_text("local all app scram-sha-256\nlocal all all trust\n")
    server.sql("SELECT pg_reload_conf()")
    url = server.url("orders").replace("penstock@", f"{login}@") + parameter

    with Broker(tmp_path, f"store.url={url}") as broker:
        broker.send("orders", "one")
        shown = {setting.key: setting.value for setting in broker.items("settings")}["store.url"]

    assert server.sql("SELECT count(*) FROM orders.messages") == "1"
    assert shown.startswith("postgresql://app") and "***" in shown
    assert "HEAD" not in shown and "TAIL" not in shown
