"""The command line as a person meets it: on a terminal, and in a shell."""

import contextlib
import os
import pty
import re
import select
import shlex
import subprocess

import pytest

from support.broker import BINARY, environment
from support.rest import subscription, topic
from support.waiting import PATIENCE_SECONDS


def on_terminal(broker, *words, types=b"", until=None, answers=()):
    """Returns all that it printed, by its end or by the text that is waited for.

    Each of `answers` is called once the next question is on the screen, and gives what to type.
    """
    ours, theirs = pty.openpty()
    process = subprocess.Popen(
        [BINARY, *map(str, words)],
        env=environment(broker.home),
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
    )
    os.close(theirs)
    os.write(ours, types)
    screen = b""
    answered = 0
    with contextlib.suppress(OSError):
        while not (until and until(screen)) and select.select([ours], [], [], PATIENCE_SECONDS)[0]:
            screen += os.read(ours, 65536)
            if answered < min(len(answers), screen.count(b"[y/N]")):
                os.write(ours, answers[answered]())
                answered += 1
    if until:
        process.terminate()
    process.wait(PATIENCE_SECONDS)
    os.close(ours)
    return screen.decode()


def in_bash(broker, script):
    path = f"{BINARY.parent}:{os.environ['PATH']}"
    return subprocess.check_output(
        ["bash", "-c", script], env=environment(broker.home, PATH=path), text=True
    )


def test_purge_asks_with_the_count_and_yes_skips_that(broker):
    broker.send("orders", "a", "b", "c")

    assert "Delete the 3 matching" in on_terminal(
        broker, "message", "purge", "orders", types=b"n\n"
    )
    assert broker.show("orders").depth == 3
    on_terminal(broker, "message", "purge", "orders", "--text", "a", types=b"y\n")
    assert "?" not in on_terminal(broker, "message", "purge", "orders", "--text", "b", "--yes")
    assert broker.bodies("orders") == ["c"]


def yes_after(change):
    def answer():
        change()
        return b"y\n"

    return answer


@pytest.mark.parametrize("command", ["purge orders", "move orders --to o --auto-pause --release"])
def test_confirmed_job_leaves_what_arrived_during_the_question(broker, command):
    broker.send("orders", "a", "b")
    broker.create("o")
    answer = yes_after(lambda: broker.send("orders", "late"))

    screen = on_terminal(broker, "message", *command.split(), answers=[answer])

    assert "2 matched, 2 would be done" in screen
    assert broker.bodies("orders") == ["late"]


@pytest.mark.parametrize("command", ["message purge orders", "queue delete orders --force"])
def test_question_says_for_good_only_of_what_skips_the_trash(broker, command):
    broker.send("orders", "a")

    usual = on_terminal(broker, *command.split(), types=b"\n")
    permanent = on_terminal(broker, *command.split(), "--permanent", types=b"y\n")

    assert "go to the trash" in usual and "for good" not in usual
    assert "for good" in permanent and "trash" not in permanent
    assert broker.items("trash") == []


def test_replay_asks_and_leaves_what_was_consumed_during_the_question(broker):
    broker.create("orders", retain_ms=3_600_000)
    broker.send("orders", "a", "late")
    broker.consume("orders", limit=1)
    answer = yes_after(lambda: broker.consume("orders"))

    screen = on_terminal(broker, "message", "replay", "orders", answers=[answer])

    assert "Send the 1 matching message again, to queue orders?" in screen
    assert broker.bodies("orders") == ["a"]


def test_emptying_the_trash_asks_again_if_there_is_a_new_item(broker):
    broker.send("early", "a")
    broker.send("late", "b")
    broker.purge("early")
    answers = [yes_after(lambda: broker.purge("late")), lambda: b"n\n"]

    first, second, _ = on_terminal(broker, "trash", "empty", answers=answers).split("[y/N]")

    assert "queue late" not in first and "queue late" in second
    assert len(broker.items("trash")) == 2
    on_terminal(broker, "trash", "empty", types=b"y\n")
    assert broker.items("trash") == []


def test_apply_asks_again_if_the_differences_have_changed(broker, tmp_path):
    broker.create("a", max_messages=5)
    file = tmp_path / "definitions.json"
    file.write_text('{"destinations": [{"name": "a", "max_messages": 5}, {"name": "b"}]}')
    answers = [yes_after(lambda: broker.create("a", max_messages=9)), lambda: b"y\n"]

    screen = on_terminal(broker, "definitions", "apply", file, answers=answers)

    assert re.findall(r"\d (?:would change|changed)", screen) == [
        "1 would change",
        "2 would change",
        "2 changed",
    ]


def test_delete_names_the_subscriptions_and_asks_again_if_there_is_more(broker):
    broker.create(subscription("news", "audit"))
    answers = [
        yes_after(lambda: broker.send(topic("news"), "late")),
        yes_after(lambda: broker.create(subscription("news", "billing"))),
        lambda: b"y\n",
    ]

    screen = on_terminal(broker, "topic", "delete", "news", "--force", answers=answers)

    assert re.findall(r"Delete it with (.*?)\?", screen) == [
        "0 messages and 1 durable subscription: audit",
        "1 message and 1 durable subscription: audit",
        "1 message and 2 durable subscriptions: audit, billing",
    ]
    assert not broker.exists(topic("news"))


@pytest.mark.parametrize(
    "command",
    [
        "queue delete q",
        "policy delete p",
        "factory delete f",
        "connection close 1",
        "broker stop",
        "message retry q --release",
        "message empty-retained q",
        "trash delete 1",
    ],
)
def test_anything_destructive_asks_first(broker, command):
    broker.create("q")

    screen = on_terminal(broker, *command.split(), types=b"\n")

    assert "[y/N]" in screen and "Nothing was changed" in screen


@pytest.mark.only_on("sqlite", "postgresql")
def test_job_shows_a_progress_bar_only_on_a_terminal(broker):
    broker.send("orders", "a", "b")
    broker.create("other")
    options = ["--rate", "2", "--auto-pause"]

    assert "[###############               ]  50%" in on_terminal(
        broker, "message", "move", "orders", "--to", "other", *options
    )
    assert broker.cli("job", "undo", "1", *options) == "Job 2 done: 2 matched, 2 done.\n"


def test_top_redraws_with_the_deepest_first(broker):
    broker.send("shallow", "a")
    broker.send("tall", "a", "b")

    screen = on_terminal(broker, "top", until=lambda shown: shown.count(b"shallow") == 2)

    assert screen.count("\x1b[H") == 2
    assert screen.index("3 messages") < screen.index("tall") < screen.index("shallow")
    assert "\x1b" not in broker.cli("top")


def test_users_text_cannot_steer_the_terminal(broker):
    attack = "\x1b[2J\x9b2J"
    (first,) = broker.dead_letter("orders", attack, cause=attack)
    broker.pause("DLQ", reason=attack)
    commands = [
        "status",
        "queue why DLQ",
        "audit list",
        "audit list --csv",
        "dead-letter list",
        "message export DLQ",
        f"message show DLQ {first} --body",
        "message list DLQ --json",
    ]

    for command in commands:
        screen = on_terminal(broker, *command.split())
        assert "2J" in screen and "\x1b" not in screen and "\x9b" not in screen, command
    assert "\x1b" not in broker.log()


def test_remedy_that_status_prints_can_be_pasted(broker):
    destination = subscription("it's $(news)", "a b")
    broker.create(destination)
    broker.pause(destination)

    in_bash(broker, broker.cli("status").split("Remedy: ")[1])

    assert broker.show(destination).state == "running"


def test_edit_changes_one_property_and_keeps_the_types_of_the_rest(broker):
    (first,) = broker.send(
        "orders", "a", properties={"n": 1, "s": 2}, property_types={"n": "long", "s": "short"}
    )

    broker.cli("message", "edit", "orders", first, "--property", "s=text")

    (message,) = broker.messages("orders")
    assert (message.properties, message.property_types) == ({"n": 1, "s": "text"}, {"n": "long"})


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("qu", ["queue"]),
        ("message re", ["retry", "reprioritize", "replay", "retained"]),
        ("message move x --to-", ["--to-topic", "--to-subscription"]),
        ("queue pause o", ["old\\ orders", "orders"]),
        ("message move orders --to ord", ["orders"]),
    ],
)
def test_bash_completes_commands_options_and_names(broker, typed, offered):
    broker.create("orders")
    broker.create("old orders")
    words = ["penstock", *typed.split()]
    script = f"""eval "$(penstock completion bash)"
        COMP_WORDS=({shlex.join(words)}) COMP_CWORD={len(words) - 1}
        _penstock penstock; printf '%s\\n' "${{COMPREPLY[@]}}" """

    assert in_bash(broker, script).splitlines() == offered


def test_every_command_has_help(broker):
    lines = [line.split() for line in broker.cli("--help").splitlines() if line.startswith("  ")]

    assert len(lines) > 70
    for words in lines:
        assert broker.cli(*words[: 1 + words[1].islower()], "--help").startswith("Usage: penstock ")


def test_deleting_a_bridge_discards_no_more_than_the_question_counted(broker):
    attributes = {"direction": "push", "local": "news", "local_type": "topic", "remote": "out"}
    broker.call("PUT", "bridges/b", {"url": "amqp://127.0.0.1:1", **attributes})
    broker.send(topic("news"), "a")

    def agree_too_late():
        broker.send(topic("news"), "b")
        return b"y\n"

    screen = on_terminal(broker, "bridge", "delete", "b", "--force", answers=[agree_too_late])

    assert "with 1 message that it has not carried?" in screen and "2 and not 1" in screen
    assert broker.call("GET", "bridges/b").waiting == 2


@pytest.mark.parametrize("verb", ["commit", "rollback", "forget"])
def test_a_branch_is_shown_before_the_question_about_it(broker, verb):
    broker.open_wire().open().prepare_send("orders")
    (branch,) = broker.items("transactions")

    screen = on_terminal(broker, "transaction", verb, branch.id, types=b"\n")

    shown, outcome = screen.split("[y/N]")
    assert branch.xid["global"] in shown and "orders" in shown
    assert "Nothing was changed" in outcome and broker.items("transactions") == [branch]
