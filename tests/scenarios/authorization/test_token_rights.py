"""A token is listed with what it can really do."""

from support.rest import grant


def test_a_token_is_listed_with_the_rights_that_it_shares_with_its_owner(broker):
    broker.add_user("ann", "operator", grant("orders.*.eu", "manage"), grant("news", "browse"))
    wanted = [grant("orders.new.>", "send", type="queue"), grant("billing", "manage")]
    body = {"name": "t", "owner": "ann", "role": "operator", "grants": wanted}
    token = broker.with_token(broker.call("POST", "tokens", body).token)

    assert broker.items("tokens")[0].effective == {
        "rights": ["send", "observe"],
        "grants": [{"pattern": "orders.new.eu", "type": "queue", "rights": ["send"]}],
    }
    token.send("orders.new.eu", "allowed")
    assert token.try_send("billing", "refused").status == 403


def test_a_token_loses_in_the_list_what_its_owner_loses(broker):
    broker.add_user("ann", "admin")
    broker.call("POST", "tokens", {"name": "t", "owner": "ann"})

    broker.call("PATCH", "users/ann", {"role": "viewer"})

    assert broker.items("tokens")[0].effective == {"rights": ["observe"], "grants": None}


def test_a_refusal_says_whether_the_role_of_the_token_or_of_its_owner_is_the_cause(broker):
    otto = broker.add_user("otto", "operator")
    backup = broker.call("POST", "tokens", {"name": "nightly", "role": "backup"}).token
    ottos = otto.call("POST", "tokens", {"name": "script"}).token
    broker.call("PATCH", "users/otto", {"role": "viewer"})

    refusal = broker.with_token(backup).try_call("GET", "destinations")
    assert "This token has the role backup, which may not observe" in refusal.detail
    refusal = broker.with_token(ottos).try_send("orders", "m")
    assert 'User "otto" has no role that may send;' in refusal.detail
