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
