"""How notifications reach a webhook, Slack, Teams and a mail server, and what happens if not."""

import json
import re

import pytest

from support.broker import ROOT
from support.certificates import Certificate
from support.outage import warnings
from support.receivers import SECRET_PATH, MailServer, Webhook
from support.waiting import until

MARKUP = "<!channel> *b* [x](y) & =?utf-8?q?z?= 注文"
REASON = "see\r\nBcc: x@localhost\r\n.\r\n<@U1>"


def pause_with_markup(broker):
    broker.create(MARKUP)
    broker.pause(MARKUP, reason=REASON)


def try_alert(broker, **attributes):
    return broker.call("POST", "alerts/new/test", attributes)


def documented_verifier():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/alerts.md").read_text(), re.S)
    names = {}
    exec(code, names)
    return names["is_authentic"]


@pytest.mark.parametrize(
    ("secret", "key"), [("plain", b"plain"), ("whsec_AAEC/w==", b"\0\1\2\xff")]
)
def test_the_documented_check_accepts_a_signature(broker, webhook, secret, key):
    assert try_alert(broker, url=webhook.url, secret=secret).delivered

    (post,) = webhook.posts
    is_authentic = documented_verifier()
    assert (post.json.status, post.json.id) == ("test", post.headers["webhook-id"])
    assert is_authentic(key, post.headers, post.raw)
    assert not is_authentic(key, post.headers, post.raw + b" ")


def test_names_stay_text_in_slack(broker, webhook, put_alert):
    put_alert(format="slack")
    pause_with_markup(broker)

    (message,) = webhook.await_taken(1)

    texts = [block.text for block in message.blocks if block.type == "section"]
    (link,) = (block.elements[0].text for block in message.blocks if block.type == "context")
    assert {text.type for text in texts} == {"plain_text"}
    assert "&lt;!channel&gt; *b* [x](y) &amp;" in texts[1].text
    assert re.fullmatch(r"<http://[\w.:]+/#/queues/[\w%.-]+\|Open in the console>", link)
    assert json.dumps(message).count("<") == 1
    assert message.mrkdwn is False


def test_names_stay_text_in_teams_and_a_card_is_bounded(broker, webhook, put_alert):
    for number in range(12):
        broker.create(name := f"{MARKUP}{number}" + "é" * 100)
        broker.pause(name, reason="注" * 340)
    put_alert(format="teams")

    (attachment,) = webhook.await_taken(1)[0].attachments

    runs = [run for block in attachment.content.body for run in block.get("inlines", [])]
    assert attachment.contentType == "application/vnd.microsoft.card.adaptive"
    assert {block.type for block in attachment.content.body} == {"RichTextBlock", "ActionSet"}
    assert runs[1].text.startswith(f'Queue "{MARKUP}')
    assert len(webhook.posts[0].raw) < 14_000


def test_names_stay_text_in_mail(broker, put_alert):
    with MailServer() as server:
        put_alert(url=server.url, to=["a@localhost", "b@localhost"], **{"from": "mq@localhost"})
        pause_with_markup(broker)
        (mail,) = until(lambda: server.mails)

    assert (mail.sender, mail.recipients) == ("mq@localhost", ["a@localhost", "b@localhost"])
    assert mail.message["Subject"] == f'[Penstock] Queue "{MARKUP}" needs attention'
    assert mail.message["To"] == "a@localhost, b@localhost"
    assert mail.message["Date"].datetime
    assert "Bcc" not in mail.message
    assert mail.raw.isascii()
    assert max(map(len, mail.raw.splitlines())) <= 78
    (line,) = (line for line in mail.message.get_content().splitlines() if "Bcc" in line)
    assert line.startswith(f'Queue "{MARKUP}": admin paused it')
    assert "/#/queues/%3C%21channel" in mail.message.get_content()


@pytest.mark.parametrize("kind", ["starttls", "tls"])
def test_mail_logs_in_over_tls(broker, tmp_path, kind):
    authority = Certificate(tmp_path, "authority")
    with MailServer(**{kind: authority.issue("mail")}, login=("mq", "right")) as server:
        given = {"url": server.url, "to": "a@localhost", "user": "mq", "starttls": "always"}
        trusting = {**given, "ca_file": str(authority.path)}

        assert "certificate" in try_alert(broker, **given, password="right").error
        assert server.logins == []
        assert "Login denied" in try_alert(broker, **trusting, password="wrong").error
        assert try_alert(broker, **trusting, password="right").delivered
        assert [mail.is_encrypted for mail in server.mails] == [True]


def test_no_password_is_sent_when_starttls_is_needed_and_not_offered(broker):
    with MailServer(login=("mq", "right")) as server:
        given = {"url": server.url, "to": "a@localhost", "user": "mq", "password": "right"}

        assert "STARTTLS not supported" in try_alert(broker, **given, starttls="always").error
        assert server.logins == []
        assert try_alert(broker, **given).delivered


def test_a_test_names_each_refused_recipient(broker):
    with MailServer() as server:
        for to in ["nobody@a, nobody@b", "nobody@a, a@localhost, nobody@b"]:
            error = try_alert(broker, url=server.url, to=to).error
            assert "mail to nobody@a (550), nobody@b (550); correct the alert's to" in error


def test_a_refused_recipient_is_reported_and_keeps_no_alert_from_the_others(broker, put_alert):
    with MailServer() as server:
        put_alert(url=server.url, to="a@localhost, nobody@localhost")

        broker.send("orders", "a")

        assert "nobody@localhost (550)" in until(lambda: warnings(broker).get("alert_failing"))
        assert "notified only some recipients" in broker.all_logs()
        broker.call("POST", "alerts/ops/silence", {"duration_ms": 3_600_000})
        assert broker.call("POST", "alerts/ops/test", {"to": "b@localhost"}).delivered
        assert [it.recipients for it in server.mails] == [["a@localhost"], ["b@localhost"]]
        assert "nobody@localhost" in broker.call("GET", "alerts/ops").last_error
        broker.call("PATCH", "alerts/ops", {"to": "a@localhost"})
        until(lambda: "alert_failing" not in warnings(broker))


def test_a_mail_server_that_hangs_at_quit_holds_up_no_other_alert(broker, webhook, put_alert):
    with MailServer() as server:
        server.answers_quit = False
        put_alert("mail", url=server.url, to="a@localhost", timeout_ms=60_000)
        broker.send("orders", "a")
        until(lambda: server.has_seen_quit)

        assert try_alert(broker, url=webhook.url).delivered
        assert until(lambda: broker.call("GET", "alerts/mail").last_sent_at)


def test_a_webhook_over_tls_needs_a_trusted_certificate(broker, tmp_path):
    authority = Certificate(tmp_path, "authority")
    with Webhook(authority.issue("receiver")) as webhook:
        assert "certificate" in try_alert(broker, url=webhook.url).error
        assert try_alert(broker, url=webhook.url, ca_file=str(authority.path)).delivered


def test_a_redirect_is_not_followed(broker, webhook):
    webhook.status = 307

    assert "redirect 307" in try_alert(broker, url=webhook.url).error
    assert [post.path for post in webhook.posts] == [SECRET_PATH]


def test_failed_notifications_are_sent_again_in_order(broker, webhook, put_alert):
    webhook.status = 503
    put_alert()
    broker.send("orders", "a")
    warning = until(lambda: warnings(broker).get("alert_failing"))
    broker.consume("orders")
    until(lambda: broker.call("GET", "alerts/ops").firing == 0 and len(webhook.posts) > 1)

    webhook.status = 200

    webhook.await_news("resolved", "orders")
    assert webhook.news() == [("firing", "orders"), ("resolved", "orders")]
    assert len({post.json.id for post in webhook.posts}) == 2
    assert warning.startswith(
        'Alert "ops" cannot notify. The receiver answered with the status 503'
    )
    assert SECRET_PATH not in warning + broker.all_logs()
    assert "alert_failing" not in warnings(broker)


def test_what_was_not_taken_survives_a_crash_with_its_id(broker, webhook, put_alert):
    webhook.status = 500
    put_alert()
    broker.send("orders", "a")
    until(lambda: webhook.posts)
    broker.quiesce()

    broker.kill()
    webhook.status = 200
    broker.start()

    assert webhook.await_taken(1)[0].id == webhook.posts[0].json.id


def test_a_receiver_that_hangs_holds_up_nothing_and_is_reported(broker, webhook, put_alert):
    with Webhook() as slow:
        slow.may_answer.clear()
        put_alert("slow", url=slow.url, timeout_ms=60_000)
        put_alert("impatient", url=slow.url, timeout_ms=100)
        broker.send("orders", "a")
        until(lambda: any(post.json.alert == "slow" for post in slow.posts))

        put_alert(subjects=None)

        webhook.await_news("firing", "orders")
        assert "timed out" in webhook.await_news("firing", "impatient").text
        assert len(broker.consume("orders")) == 1
        broker.call("DELETE", "alerts/slow")
