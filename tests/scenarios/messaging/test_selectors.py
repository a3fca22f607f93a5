"""What selectors do is in unit/selector_test.c. This shows it through a consumer."""

from support.stomp_client import texts


def test_not_in_selects_only_strings(broker):
    broker.send("q", "number", properties={"p": 7})
    broker.send("q", "string", properties={"p": "c"})

    assert texts(broker.consumer("q", selector="p NOT IN ('a','b')").drain()) == ["string"]
