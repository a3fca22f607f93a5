"""The upgrade of a released PostgreSQL store by a login that is not the store's owner."""

import pytest

from support import released
from support.broker import Broker
from support.postgres import Postgres

pytestmark = [pytest.mark.slow, pytest.mark.only_on("sqlite")]


def test_a_member_of_the_owner_upgrades_in_its_name_and_another_login_is_told_to_join(tmp_path):
    dump = (released.unpack("postgresql", tmp_path) / "dump.sql").read_text()
    with Postgres() as server:
        server.sql(
            "CREATE ROLE owner; GRANT CREATE ON DATABASE postgres TO owner;"
            f"CREATE ROLE ann LOGIN; SET ROLE owner; {dump};"
            f"GRANT USAGE ON SCHEMA {released.SCHEMA} TO ann;"
            f"GRANT ALL ON ALL TABLES IN SCHEMA {released.SCHEMA} TO ann"
        )
        url = server.url(released.SCHEMA).replace("penstock@", "ann@")
        broker = Broker(tmp_path, f"store.url={url}", "node.name=old")

        assert "member of the role that owns the store" in broker.try_start()
        server.sql("GRANT owner TO ann")
        with broker:
            broker.send("upgraded", "x")

        owners = f"SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = '{released.SCHEMA}'"
        assert server.sql(owners) == "owner"
