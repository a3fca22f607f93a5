"""Release be88d45 could store a queue named `a,b`, and a dead_letter_queue that names it.

To make that store again, run in the folder tests:

    PENSTOCK_BINARY=PROGRAM python3 -m upgrade.test_names_with_commas
"""

import pathlib
import tempfile

import pytest

from support.broker import Broker
from support.released import unpack
from support.rest import grant
from upgrade.make_stores import pack

pytestmark = pytest.mark.only_on("sqlite")
ARCHIVE = pathlib.Path(__file__).parent / "be88d45/commas.tar.xz"


def fail_one(broker, body):
    broker.send("orders", body)
    broker.end_lease("orders", broker.receive("orders"), outcome="nack")


@pytest.fixture
def broker(tmp_path):
    unpack("commas", tmp_path)
    with Broker(tmp_path) as running:
        yield running


def test_list_keeps_its_meaning_beside_a_stored_queue_of_that_name(broker):
    broker.connect().send("a,b", "stomp")
    broker.send("a,b", "rest")

    assert broker.bodies("a") == broker.bodies("b") == ["stomp", "rest"]
    assert broker.bodies("a,b") == ["old"]


def test_operator_is_told_of_a_stored_queue_with_a_comma_and_can_empty_it(broker):
    assert 'Queue "a,b" has a comma' in broker.log()
    broker.configure("orders", max_messages=5)
    fail_one(broker, "new")
    broker.create("rescued")

    broker.move("a,b", to="rescued", auto_pause=True)
    broker.delete("a,b")

    assert broker.bodies("rescued") == ["old", "new"]


def test_grants_on_the_members_of_a_list_do_not_open_a_stored_queue_of_that_name(broker):
    user = broker.add_user("ann", "operator", grant("a", "browse"), grant("b", "browse"))

    assert user.try_call("GET", "queues/a,b/messages").status == 403


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        with Broker(home) as released:
            released.create("orders", max_redeliveries=0, dead_letter_queue="a,b")
            fail_one(released, "old")
        pack(released.data, ARCHIVE)
