"""`$0` is the cursor."""

import pytest

from backstory.notes.note import Note

BLOCK = ["> q", ">", "> — c"]


def at_cursor(text, **options):
    return Note(text.replace("$0", "").split("\n"), **options), text[: text.index("$0")].count("\n")


@pytest.mark.parametrize(
    ("text", "topic"),
    [
        ("# Top\n\n## Why SQLite? ##\n\n$0", "Why SQLite?"),
        ("\ufeff# Why SQLite?\n$0", "Why SQLite?"),
        ("Why SQLite?\n===\n\n$0", "Why SQLite?"),
        (
            "# Top\n\nThe queue lives in\nthe [main](db.md) $0database.\n\nOther.",
            "The queue lives in the [main] database.",
        ),
        ("# Top\n- first item of the list\n- $0second item of the list", "second item of the list"),
        ("# Storage\n\n- $0queue", "Storage queue"),
        ("# Storage\n\n```sh\n# a comment\n```\n\n$0", "Storage"),
        ("---\n# a comment\ntitle: x\n---\n$0", ""),
        ("Plain text about the queue.\n$0", "Plain text about the queue."),
        ("$0", ""),
    ],
)
def test_the_topic_is_the_paragraph_or_else_the_nearest_heading(text, topic):
    note, line = at_cursor(text)
    assert note.topic_at(line) == topic
    assert note.topic_at(line, "what is\nselected") == "what is selected"


def test_a_commit_messages_comments_and_diff_are_not_its_topic():
    note, line = at_cursor("Move the queue\n$0\n# On branch main\n# --- >8 ---\nwe could", is_commit_message=True)
    assert note.topic_at(line) == "Move the queue"
    assert list(note.paragraphs()) == [(0, 0, "")]


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("# H\n\n$0", "# H\n\n> q\n>\n> — c\n"),
        ("\ufeff$0", "\ufeff> q\n>\n> — c\n"),
        ("# H\n$0\n# I", "# H\n\n> q\n>\n> — c\n\n# I"),
        ("$0H\n===\ntext", "H\n===\n\n> q\n>\n> — c\n\ntext"),
        ("a$0\nb\n\nc", "a\nb\n\n> q\n>\n> — c\n\nc"),
        ("- a$0\n- b", "- a\n\n  > q\n  >\n  > — c\n\n- b"),
        ("1. a\n   - b\n     c$0\n", "1. a\n   - b\n     c\n\n     > q\n     >\n     > — c\n"),
        ("- a\n\t- b$0\n", "- a\n\t- b\n\n\t  > q\n\t  >\n\t  > — c\n"),
        ("- a\n-$0\n", "- a\n- > q\n  >\n  > — c\n"),
        ("10. a\n\n    $0\n", "10. a\n\n    > q\n    >\n    > — c\n"),
        ("a\n\n     $0\n", "a\n\n     \n> q\n>\n> — c\n"),
        ("- a\n\n$0\n", "- a\n\n> q\n>\n> — c\n"),
        ("```\na$0\n\nb\n```\n", "```\na\n\nb\n```\n\n> q\n>\n> — c\n"),
        ("---\na: b$0\n---\n", "---\na: b\n---\n\n> q\n>\n> — c\n"),
        ("> a$0\n> b\n", "> a\n> b\n\n> q\n>\n> — c\n"),
        ("| a |$0\n| - |\n| b |\n", "| a |\n| - |\n| b |\n\n> q\n>\n> — c\n"),
    ],
)
def test_a_block_fits_its_surroundings(text, result):
    note, line = at_cursor(text)
    insertion, lines = note.place(line, BLOCK), list(note.lines)
    lines[insertion.line] = lines[insertion.line][: insertion.column] + insertion.text
    assert "\n".join(lines) == result
