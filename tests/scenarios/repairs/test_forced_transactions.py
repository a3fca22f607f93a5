"""What operators see of an XA branch that they have forced."""

import pytest


def facts(branch):
    return branch.xid, branch.destinations, branch.sends, branch.acknowledgements


@pytest.mark.parametrize("decision", ["commit", "rollback"])
def test_a_forced_branch_keeps_its_xid_queues_and_counts(broker, decision):
    broker.open_wire().open().prepare_send("orders")
    (prepared,) = broker.items("transactions")

    forced = broker.call("POST", f"transactions/{prepared.id}/{decision}")
    broker.call("DELETE", "queues/orders", force="true")
    broker.crash()

    assert facts(prepared)[1:] == ([{"type": "queue", "name": "orders"}], 1, 0)
    assert (forced.state, facts(forced)) == (f"forced_{decision}", facts(prepared))
    assert [facts(each) for each in broker.items("transactions")] == [facts(prepared)]
