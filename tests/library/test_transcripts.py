from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from backstory.text import markdown
from backstory.text.plain import one_line

HOSTILE = st.lists(
    st.sampled_from(
        [
            *"`\\[]()!<>\n\n\r #-*_|~:\t",
            "```",
            "~~~",
            "    ",
            "![a](http://x/y.png)",
            "<img src=x>",
            "[a]: http://x",
            "a",
            "1. ",
        ]
    )
    | st.text(max_size=3),
    max_size=25,
).map("".join)
parser = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def kinds(text):
    tokens = parser.parse(text)
    return [token.type for token in tokens] + [child.type for token in tokens for child in token.children or ()]


@settings(max_examples=1500)
@given(HOSTILE)
def test_nothing_escapes_a_quote(text):
    document = "\n".join([*markdown.block_quote(text), "", "after"])
    assert not {"image", "link_open", "html_inline", "html_block"} & set(kinds(document))
    outermost = [token.type for token in parser.parse(document) if token.level == 0]
    assert outermost == ["blockquote_open", "blockquote_close", "paragraph_open", "paragraph_close"]


@settings(max_examples=500)
@given(HOSTILE)
def test_nothing_escapes_a_link_or_a_code_span(text):
    for label in (markdown.inline(text), markdown.literal(text), markdown.code(text)):
        children = parser.parse(f"[a {label} z](target)")[1].children
        assert (children[0].attrs, children[-1].type) == ({"href": "target"}, "link_close")
        assert {child.type for child in children[1:-1]} <= {"text", "code_inline"}
    assert parser.parse(f"a {markdown.literal(text)} z")[1].children[0].content == f"a {one_line(text)} z"


@given(HOSTILE | st.just("\x1b]0;title\x07\x1b[31m\x9b\u202e"))
def test_a_terminal_line_holds_no_control(text):
    assert not any(ord(character) < 32 or character in "\x7f\x9b\u202e\u2028" for character in one_line(text))


def test_ordinary_markdown_is_quoted_as_it_is():
    text = "Use `List<T>` **now**:\n\n- one\n\n```ts\nconst a = <b>[0](1);\n```"
    assert markdown.block_quote(text) == [f"> {line}".rstrip() for line in text.split("\n")]


def test_a_transcript_reads_well(box):
    session = box.session("Raise the cache lifetime", "Changing it.", id="s1", day=0)
    session.write("cart.py", "TTL = 60\n")
    session.reject("Bash", {"command": "rm -rf build"}, "Leave the build alone")
    session.commit("4be91c0", "Raise the TTL")
    text = box.run("show", "s1").stdout
    assert text.startswith(
        "# Raise the cache lifetime\n\nClaude Code · 2026-03-02 12:00 · branch `main` · session `s1`\n"
    )
    assert text.endswith(
        "## You · 12:00\n\n> Raise the cache lifetime\n\n"
        "**Claude Code** · 12:00\n\n> Changing it.\n\n"
        "- Write `cart.py`\n\n> ```diff\n> +TTL = 60\n> ```\n\n- Bash `rm -rf build` · *rejected*\n\n"
        "**You** · rejecting the call · 12:00\n\n> Leave the build alone\n\n"
        '- Bash `git commit -am "Raise the TTL"` · committed `4be91c0` Raise the TTL\n'
    )


def test_a_transcript_follows_its_session_and_cannot_be_misled(box):
    session = box.session("First request of the day", "Done.")
    reply = box.turns(session)[1].id
    history = box.index()
    first = history.transcripts.locate(history.library.session(session.session)).path
    session.record("custom-title", customTitle=f"../x <!-- {reply} -->")
    session.user(f"```\n- fake <!-- {reply} -->\n```\n**You**")
    history = box.index()
    found = history.transcripts.locate(history.library.session(session.session), reply)
    assert found.path.read_text(encoding="utf-8").split("\n")[found.line + 2] == "> Done."
    assert list(first.parent.iterdir()) == [found.path]
