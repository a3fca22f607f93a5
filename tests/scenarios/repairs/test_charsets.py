"""Bodies are read and edited as text in the character set that their message declares."""

import base64
import codecs
import json

from proton import Message


def send_bytes(broker, body, **fields):
    fields["body_base64"] = base64.b64encode(body).decode()
    return broker.call("POST", "queues/q/messages", fields).ids[0]


def stored(broker, message_id):
    return broker.request("GET", f"queues/q/messages/{message_id}/body").raw


def labelled(charset):
    return f"text/plain; charset={charset}"


def test_text_is_read_and_edited_in_its_own_character_set(broker):
    for content_type, codec, mark, text in [
        (labelled("Shift_JIS"), "cp932", b"", "注文①\\～"),
        (labelled("iso-2022-jp"), "iso2022_jp", b"", "注文"),
        ('text/csv;CHARSET="EUC-JP"; header=present', "euc_jp", b"", "注文〜−"),
        (labelled("ISO-8859-1"), "latin_1", b"", "café"),
        (labelled("UTF-16"), "utf_16_be", codecs.BOM_UTF16_BE, "注文😀"),
        (labelled("UTF-16"), "utf_16_le", codecs.BOM_UTF16_LE, "注文😀"),
        (labelled("UTF-16BE"), "utf_16_be", b"", "注文"),
        (None, "utf_16_be", codecs.BOM_UTF16_BE, "注文"),
        (None, "cp932", b"", "<?xml version='1.0' encoding='Shift_JIS'?><a>注文</a>"),
    ]:
        sent = send_bytes(broker, mark + text.encode(codec), content_type=content_type)
        assert broker.messages("q")[-1].body_text == text

        broker.edit("q", sent, body_text=f"{text} 2 {text}")

        assert stored(broker, sent) == mark + f"{text} 2 {text}".encode(codec)


def test_list_cuts_text_between_characters_and_gives_none_for_stray_bytes(broker):
    send_bytes(broker, "注文".encode("cp932"), content_type=labelled("Shift_JIS"))
    send_bytes(broker, b"\x81 ", content_type=labelled("Shift_JIS"))

    cut, stray = broker.messages("q", max_body_bytes=3)

    assert (cut.charset, cut.body_text) == ("Shift_JIS", "注")
    assert "body_text" not in stray


def test_character_that_the_set_lacks_is_refused_by_name(broker):
    sent = send_bytes(broker, b"caf\xe9", content_type=labelled("ISO-8859-1"))

    lacking = broker.try_edit("q", sent, body_text="café 5€")
    unknown = broker.try_edit("q", sent, body_text="a", content_type=labelled("runes"))
    twice = broker.try_edit("q", sent, body_text="a", body="b")

    assert 'ISO-8859-1 has no character "€" (U+20AC)' in lacking.detail
    assert '"runes" is not known' in unknown.detail
    assert twice.code == "invalid"
    assert stored(broker, sent) == b"caf\xe9"
    broker.edit("q", sent, body_text="café 5€", content_type=labelled("utf-8"))
    assert stored(broker, sent) == "café 5€".encode()


def test_body_is_stored_as_utf8_whatever_the_message_declares(broker):
    xml = '<?xml version="1.0" encoding="Shift_JIS"?><a>{}</a>'
    (mislabelled,) = broker.send("q", "注文", content_type=labelled("Shift_JIS"))
    (string,) = broker.send("q", xml.format("a"))

    broker.edit("q", string, body_text=xml.format("注文"))

    assert stored(broker, mislabelled) == "注文".encode()
    assert broker.bodies("q") == ["注文", xml.format("注文")]
    assert not any("charset" in message for message in broker.messages("q"))


def test_xml_declaration_sets_the_character_set_of_a_bytes_message(broker):
    xml = '<?xml version="1.0" encoding="Shift_JIS"?><a>注</a>'

    sent = broker.call("POST", "queues/q/messages", {"body_text": xml, "body_type": "bytes"})

    assert stored(broker, sent.ids[0]) == xml.encode("cp932")


def test_characters_that_share_a_code_read_back_as_one_of_them(broker):
    message = {"body_text": "¥‾〜−", "content_type": labelled("Shift_JIS")}

    broker.call("POST", "queues/q/messages", message)

    assert broker.messages("q")[0].body_text == "\\~～－"


def test_import_keeps_the_bytes_of_exported_and_of_browsed_messages(broker):
    body = "注文".encode("iso2022_jp")
    send_bytes(broker, body, content_type=labelled("ISO-2022-JP"))

    lines = [broker.request("GET", "queues/q/export").raw.decode().strip()]
    lines.append(json.dumps(broker.messages("q")[0]))
    broker.call("POST", "queues/q/import", "\n".join(lines).encode())

    assert [stored(broker, message.id) for message in broker.messages("q")] == [body] * 3


def test_amqp_consumer_gets_an_edited_body_in_its_character_set(broker):
    client = broker.amqp()
    client.send("q", Message(b"order", inferred=True, content_type=labelled("Shift_JIS")))

    broker.edit("q", broker.messages("q")[0].id, body_text="注文")

    assert broker.messages("q")[0].body_type == "bytes"
    assert client.receive(client.receiver("q")).message.body == "注文".encode("cp932")


def test_command_line_sends_edits_and_lists_text_in_its_character_set(broker):
    sent = broker.cli("message", "send", "q", "注文", "--content-type", labelled("EUC-JP")).strip()
    assert stored(broker, sent) == "注文".encode("euc_jp")

    broker.cli("message", "edit", "q", sent, "返品")

    assert stored(broker, sent) == "返品".encode("euc_jp")
    assert "返品" in broker.cli("message", "list", "q")
