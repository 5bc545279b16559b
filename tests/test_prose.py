import random

import pytest
from markdown_it import MarkdownIt

from backstory.text.markdown import block_quote
from backstory.text.prompts import says_nothing
from backstory.text.prose import blocks, prose_lines, sentences, without_markup
from backstory.text.scanner import CODE, LineScanner, fence_open_at

WELL_FORMED_BLOCKS = [
    "Some text",
    "Text that is\n    wrapped and indented",
    "Text with ```code``` in it",
    "# Heading",
    "# Heading\n    code",
    "Heading\n===",
    "---",
    "* * *",
    "> Quoted\nlazily",
    "| a | b |\n| - | - |\n| 1 | 2 |",
    "- One\n    - Nested\n\n    More of one",
    "1. One\nlazily\n\n    More of one",
    "- One\n\n  ```\n  code\n  ```\n\n    More of one",
    "1. ~~~sh\n   code\n   ~~~",
    "Before\n\n    code\n\n    - more\n    ```",
    "Before\n\n\t# code",
    "Before\n```py\n# code\n\n~~~\n```\nAfter",
    "~~~\n```\n- code\n~~~~\n    code",
    "````md\n```\ncode\n```\n````",
]


def prose(text):
    return [line for line, _ in prose_lines(text)]


@pytest.mark.parametrize("is_chat", [True, False])
def test_code_is_where_commonmark_has_it(is_chat):
    parser, chance = MarkdownIt().enable("table"), random.Random(0)
    for _ in range(500):
        text = "\n\n".join(chance.choices(WELL_FORMED_BLOCKS, k=chance.randint(1, 6)))
        code = (range(*token.map) for token in parser.parse(text) if token.type in ("fence", "code_block"))
        lines, scanner = text.split("\n"), LineScanner(is_chat=is_chat)
        found = [number for number, line in enumerate(lines) if scanner.read(line) in CODE and line]
        assert found == [number for block in code for number in block if lines[number]], text


@pytest.mark.parametrize("text", [*WELL_FORMED_BLOCKS, "It says ```\nTypeError\n```", "```\nmake```"])
def test_a_quote_keeps_its_lines_and_what_follows_code_is_not_code(text):
    quoted = block_quote(f"{text}\n\nEnd")
    assert len(quoted) == text.count("\n") + 3
    assert "<p>End</p>" in MarkdownIt().render("\n".join(quoted))


def test_an_excerpt_knows_the_fence_that_it_starts_in():
    text = "Type ``` for code.\n~~~~\nmake\n~~~~\nAfter"
    assert [fence_open_at(text, text.index(word)) for word in ("make", "After")] == ["~~~~", ""]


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
    assert prose(f"Before\n{code}\nAfter") == ["Before", "After"]


def test_a_fence_may_open_at_the_end_of_a_line():
    assert prose("It says ```\nTypeError\n```\nWhy?") == ["It says ```", "Why?"]


def test_code_on_one_line_opens_no_fence():
    assert prose("```make```\nAfter") == ["```make```", "After"]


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


@pytest.mark.parametrize("prompt", ["", "2", "Yes, go ahead!", "commit and push", "Tool loaded.", "weiter", "继续"])
def test_a_prompt_that_only_lets_the_work_go_on_says_nothing(prompt):
    assert says_nothing(prompt)


@pytest.mark.parametrize("prompt", ["add tests", "Yes, with Redis", "修复登录页面"])
def test_a_short_prompt_may_say_something(prompt):
    assert not says_nothing(prompt)


def test_markup_goes_and_code_stays():
    text = "[Image #1]**Match** `**/*.ts` with **kwargs, as [the guide](docs/a.md) says"
    assert without_markup(text) == "Match `**/*.ts` with **kwargs, as the guide says"


def test_blocks_know_their_headings():
    text = "# Plan\n**Storage**\n- One file,\n  never two\n> Quoted\n## Risks\nNone."
    found = [(text[block.start : block.end], block.headings) for block in blocks(text)]
    assert found == [("One file,\n  never two", ("Plan", "Storage")), ("None.", ("Plan", "Risks"))]
