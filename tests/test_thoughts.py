import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.text.scanner import fence_open_at
from backstory.text.thoughts import LONGEST_THOUGHT, thoughts, whole_opening

PIECES = [
    "A b.",
    "C d:",
    "**E:**",
    "F?",
    " ",
    "\n",
    "\n\n",
    "\n- ",
    "\n  - ",
    "\n1. ",
    "\n```\n",
    "\n# ",
    "\n| g",
    "h " * 300,
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


def quotes(text):
    return [text[each.start : each.end] for each in thoughts(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("One.\n\nTwo.\n\n# Other\n\nThree.", ["One.", "One.\n\nTwo.", "Two.", "Three."]),
        ("Causes:\n- one\n- two", ["Causes:\n- one\n- two", "one", "two"]),
        ("- one\n  - deep\n  - deeper\n- two", ["one", "one\n  - deep\n  - deeper", "deep", "deeper", "two"]),
        ("It leaks. See:\n```\nopen()\n\nread()\n```", ["It leaks.", "It leaks. See:\n```\nopen()\n\nread()\n```"]),
        ("Closing it, since it leaks:", ["Closing it, since it leaks"]),
        ("It leaks. Shall I close it?", ["It leaks.", "It leaks. Shall I close it?"]),
        ("<system_instruction>\nBe brief.\n</system_instruction>\n\nIt leaks.", ["It leaks."]),
    ],
)
def test_what_can_be_quoted_alone(text, expected):
    assert quotes(text) == expected


def test_a_long_paragraph_is_quoted_in_whole_sentences():
    found = quotes(" ".join(f"Sentence {number} is here." for number in range(100)))
    assert found[-1] == "Sentence 99 is here."
    assert all(quote.startswith("Sentence") and quote.endswith(".") for quote in found)


@given(TEXTS)
def test_no_thought_starts_in_code_or_ends_at_a_colon(text):
    for each in thoughts(text):
        quote = text[each.start : each.end]
        assert 0 < len(quote) <= LONGEST_THOUGHT
        assert not fence_open_at(text, each.start)
        assert not quote.rstrip("*").endswith(":")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It is short.", "It is short."),
        ("The pool leaks. Each worker opens one more.", "The pool leaks. …"),
        ("The pool leaks. Causes:\n1. Workers open one more.", "The pool leaks. …"),
        ("A sentence that goes on and on and on and on", "A sentence that goes on and…"),
    ],
)
def test_an_opening_ends_with_a_sentence(text, expected):
    assert whole_opening(text, 30) == expected
