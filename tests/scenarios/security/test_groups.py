"""Stored groups as a resource. What they give their members is tested in interop."""

from support.rest import grant

ORDERS = [{"pattern": "orders.>", "type": "both", "rights": ["send"]}]


def test_a_group_is_changed_in_part_audited_and_stored(broker):
    broker.cli("group", "create", "/shop/dev", "--role=app", "--grant=send=orders.>")
    broker.cli("group", "create", "staff", "--role=viewer")
    broker.cli("group", "set", "/shop/dev", "--role=operator")
    broker.cli("group", "delete", "staff", "--yes")
    broker.crash()

    [group] = broker.items("groups")
    assert (group.name, group.role, group.grants) == ("/shop/dev", "operator", ORDERS)
    assert "orders.>" in broker.cli("group", "show", "/shop/dev")
    assert "operator" in broker.cli("group", "list")
    actions = [it.action for it in broker.items("audit") if it.kind == "group"]
    assert sorted(actions) == ["configure", "create", "create", "delete"]


def test_rights_that_a_role_cannot_have_are_refused(broker):
    broker.call("PUT", "groups/shop", {"role": "app", "grants": ORDERS})

    for method, path, body, cause in [
        ("PUT", "groups/new", {}, "role is missing"),
        ("PUT", "groups/new", {"role": "app", "grants": [grant("a", "manage")]}, "cannot manage"),
        ("PATCH", "groups/shop", {"role": "admin"}, "takes none"),
        ("POST", "definitions", {"groups": [{"name": "shop", "role": "viewer"}]}, "only observes"),
        ("PATCH", "groups/new", {"role": "app"}, "There is no group"),
        ("DELETE", "groups/new", None, "There is no group"),
    ]:
        assert cause in broker.try_call(method, path, body).detail
    assert [it.role for it in broker.items("groups")] == ["app"]


def test_definitions_carry_groups_for_admins_only(start_broker):
    broker, other = start_broker(), start_broker()
    broker.call("PUT", "groups/shop", {"role": "app", "grants": ORDERS})
    exported = broker.call("GET", "definitions")

    [planned] = other.call("POST", "definitions", exported, dry_run="true").differences
    assert (planned.kind, planned.name, other.items("groups")) == ("group", "shop", [])
    other.call("POST", "definitions", exported)
    assert other.call("GET", "groups/shop").grants == ORDERS
    assert other.call("POST", "definitions", exported).differences == []
    assert "groups" not in broker.add_user("otto", "operator").call("GET", "definitions")


def test_the_list_has_the_roles_that_the_settings_give(start_broker):
    broker = start_broker("directory.admin_groups=mq-admins", "directory.app_groups=shop, Staff")
    for name in "mq-admins", "staff":
        broker.call("PUT", f"groups/{name}", {"role": "viewer"})

    page = broker.call("GET", "groups")

    assert [(it.role, it.settings_role) for it in page["items"]] == [
        ("viewer", "admin"),
        ("viewer", None),
    ]
    from_settings = [["mq-admins", "admin"], ["shop", "app"], ["Staff", "app"]]
    assert [[it.name, it.role] for it in page.from_settings] == from_settings
    assert [it.split() for it in broker.cli("group", "list").splitlines()[-3:]] == from_settings
