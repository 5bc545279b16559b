import pytest

from backstory.text.prose import blocks, prose_lines, sentences, without_markup


@pytest.mark.parametrize(
    "code",
    [
        "```sh\nmake\n```",
        "~~~\nmake\n```\n~~~",
        "````md\n```sh\nmake\n```\n````",
        "- ```sh\n  make\n  ```",
        "```\nmake```",
    ],
)
def test_fenced_code_is_not_prose(code):
    assert prose_lines(f"Before\n{code}\nAfter") == ["Before", "After"]


def test_a_fence_may_open_at_the_end_of_a_line():
    assert prose_lines("It says ```\nTypeError\n```\nWhy?") == ["It says ```", "Why?"]


def test_code_on_one_line_opens_no_fence():
    assert prose_lines("```make```\nAfter") == ["```make```", "After"]


@pytest.mark.parametrize(
    "expected",
    [
        ["Use a queue, e.g. SQLite.", "it ships with us."],
        ["Run `make. all` on v1.2.", "Does it pass?", "Yes"],
        ["**Keep it.**", "(It is small.)", "Done!"],
    ],
)
def test_sentences(expected):
    assert sentences(" ".join(expected)) == expected


def test_markup_goes_and_code_stays():
    text = "[Image #1]**Match** `**/*.ts` with **kwargs, as [the guide](docs/a.md) says"
    assert without_markup(text) == "Match `**/*.ts` with **kwargs, as the guide says"


def test_blocks_know_their_headings():
    text = "# Plan\n**Storage**\n- One file,\n  never two\n> Quoted\n## Risks\nNone."
    found = [(text[block.start : block.end], block.headings) for block in blocks(text)]
    assert found == [("One file,\n  never two", ("Plan", "Storage")), ("None.", ("Plan", "Risks"))]
