"""Refusals and audit entries come with a template and arguments, for a client to word them."""

import json
import re


def filled(answer):
    return re.sub(r"\{(\d+)\}", lambda blank: answer.arguments[int(blank[1]) - 1], answer.template)


def test_refusal_has_its_template_and_arguments_whatever_a_name_holds(broker):
    name = '注文 {2} "%s"; check'

    refusal = broker.try_call("GET", "queues/_", name=name)

    assert refusal.template == 'There is no {1} "{2}"; check the name, or create it first.'
    assert refusal.arguments == ["queue", name]
    assert filled(refusal) == refusal.detail


def test_refusal_with_context_has_its_cause_as_the_last_argument(broker):
    refusal = broker.try_call("POST", "queues/q/messages", [{"body": "a"}, {"body": 5}, 7])

    assert refusal.template == "Nothing was sent, because of the message at index {1}. {2}"
    assert filled(refusal) == refusal.detail


def test_audit_entry_keeps_its_template_and_arguments_over_a_crash(broker):
    broker.send("orders", "a", "b")
    broker.delete("orders", force=True)
    broker.crash()

    (entry,) = broker.items("audit", action="delete")

    assert entry.template == "{1} was deleted with {2} messages"
    assert entry.arguments == ['Queue "orders"', "2"]


def test_audit_search_needs_each_term_and_finds_phrases_outside_names(broker):
    broker.create("was paused")
    broker.create("orders")
    broker.pause("orders")

    def found(*terms):
        return [entry.detail for entry in broker.items("audit", terms=json.dumps(terms))]

    assert found({"phrases": ["was paused"]}) == ['Queue "orders" was paused']
    assert found({"phrases": ["paused was", "pause", ""]}) == []
    assert found({"actions": ["create"]}, {"text": "ORDERS", "kinds": ["topic"]}) == [
        'Queue "orders" was created'
    ]
    assert len(found({"kinds": ["queue"]})) == 3
    assert found({"has_token": True}) == []


def test_audit_refuses_an_unknown_action_and_malformed_terms_by_name(broker):
    assert 'action cannot be "paws"' in broker.try_call("GET", "audit", action="paws").detail
    for terms, cause in [
        ("[", "not valid JSON"),
        ("{}", "terms must be a list"),
        (json.dumps([{}] * 17), "up to 16 terms"),
        ("[1]", "must be an object"),
        ('[{"txt": "a"}]', '"terms.txt"'),
        ('[{"kinds": [1]}]', "terms.kinds must be a list"),
        (json.dumps([{"phrases": ["a"] * 129}]), "up to 128 strings"),
    ]:
        assert cause in broker.try_call("GET", "audit", terms=terms).detail
