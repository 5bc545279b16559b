"""No text of a transcript escapes its quote, comment or link."""

import ast
import re
import tomllib
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from backstory.citations import Citation, citations_in, decision_link
from backstory.domain import Session
from backstory.notes import comments, quotes
from support.decisions import made_up

PIECES = [
    *(
        "\n",
        "\n\n",
        "\r",
        "\u2028",
        "\x85",
        "\x0c",
        "\x00",
        "\x1b[2J",
        " ",
        "    ",
        "word",
        "\n→ ",
        "; ",
        "😀",
        "x" * 78,
    ),
    *(
        "```",
        "~~~",
        "`",
        "**",
        "# ",
        "---",
        "> ",
        "|",
        "[a](command:x)",
        "![a](http://x)",
        "[a]: http://x",
        "[a]",
        "]",
        "(",
    ),
    *(
        "<script>",
        "</script>",
        "<http://x>",
        "<!--",
        "-->",
        "--",
        "-",
        "*/",
        "/*",
        "*",
        "/",
        "?>",
        "??/",
        "\\",
        "\\u000a",
    ),
    *('"""', "'''", "coding: x", "type: ignore", "${1:x}", "{{", "]]>", "&"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=12).map(lambda pieces: "a" + "".join(pieces))
DECISIONS = st.builds(
    made_up,
    TEXTS,
    context=TEXTS,
    reason=TEXTS,
    alternative=TEXTS,
    files=st.tuples(TEXTS),
    question=st.just("") | TEXTS,
    answer=st.just("") | TEXTS,
    other_options=st.just(()) | st.tuples(TEXTS, TEXTS),
)
URI = "backstory:s1#t1/h1"


def link(decision, title):
    return decision_link(Session("s1", "claude-code", title, 0, 0, "", "", 0, False, False, None, 1, 1), decision)


@pytest.mark.parametrize("form", [quotes.quote, quotes.record, quotes.inline_quote])
@given(DECISIONS, TEXTS)
def test_markdown_has_our_link_and_no_other_markup_outside_quotes(form, decision, title):
    lines = form(decision, link(decision, title))
    tokens = MarkdownIt().enable("table").parse("\n".join([*lines, "", "# End", "", "[a]"]))
    inline = [child for token in tokens for child in token.children or ()]
    assert [child.attrs["href"] for child in inline if child.type == "link_open"] == [URI]
    assert not {"html_block", "html_inline", "image"} & {token.type for token in [*tokens, *inline]}
    outside = [token.type for token in tokens if token.level == 0 and token.nesting >= 0]
    assert outside[-2:] == ["heading_open", "paragraph_open"]
    assert set(outside[:-2]) <= {"paragraph_open", "blockquote_open"}


@given(DECISIONS, TEXTS)
def test_a_citation_is_found_again_whatever_its_title(decision, title):
    text = link(decision, title)
    (cited,) = citations_in([f"see {text}."])
    assert (cited.citation, cited.start, cited.end) == (Citation.of(decision), 4, 4 + len(text))


def commented(language, decision, title):
    syntax, cited = comments.comment_syntax(language, "", [""], 0), link(decision, title)
    lines = [
        *comments.quote_comment(syntax, decision, cited),
        *comments.record_comment(syntax, decision, cited),
        *comments.markdown_comment(syntax, quotes.quote(decision, cited)),
    ]
    assert len(list(citations_in(lines))) == 3
    assert "\n".join(lines).splitlines() == lines
    return "\n".join(lines)


@given(DECISIONS, TEXTS)
def test_a_comment_leaves_python_and_toml_as_they_were(decision, title):
    comment = commented("python", decision, title)
    assert ast.dump(ast.parse(f"{comment}\nx = 1".encode(), type_comments=True)) == ast.dump(ast.parse("x = 1"))
    assert ast.literal_eval(f'r"""\n{comment}\n"""') == f"\n{comment}\n"
    assert tomllib.loads(f"{comment}\nx = 1") == {"x": 1}


@given(DECISIONS, TEXTS)
def test_a_comment_leaves_xml_as_it_was(decision, title):
    root = ElementTree.fromstring(f"<a>{commented('xml', decision, title)}</a>")
    assert (len(root), root.text.strip()) == (0, "")


@given(DECISIONS, TEXTS)
def test_nothing_ends_or_extends_a_comment_of_the_c_family(decision, title):
    assert re.sub(r"/\*.*?\*/", "", commented("css", decision, title)).strip() == ""
    for line in commented("java", decision, title).split("\n"):
        assert line.startswith("// ")
        assert not re.search(r"\\\s*$|\?\?/|\\u|\*/|/\*|\?>|</script", line)


@pytest.mark.parametrize(
    ("language", "path", "text", "expected"),
    [
        ("python", "", "def f():\n\t$0return 1", "def f():\n\t# > q\n\t# — L\n\treturn 1"),
        ("", "/p/a.rs", "\ufeff$0fn f() {}", "\ufeff// > q\n// — L\nfn f() {}"),
        ("sh", "", "$0#!/bin/sh\nls", "#!/bin/sh\n# > q\n# — L\nls"),
        ("php", "", "$0<?php", "<?php\n// > q\n// — L"),
        ("plaintext", "/p/Makefile", "$0\n  a:", "  # > q\n  # — L\n\n  a:"),
        ("vue", "", "<script>\n$0a\n</script>", "<script>\n// > q\n// — L\na\n</script>"),
        ("html", "", "<style>\n</style>\n$0<p>", "<style>\n</style>\n<!-- > q -->\n<!-- — L -->\n<p>"),
    ],
)
def test_a_comment_is_in_the_languages_syntax_and_at_the_lines_indentation(language, path, text, expected):
    line, lines = text[: text.index("$0")].count("\n"), text.replace("$0", "").split("\n")
    comment = comments.quote_comment(comments.comment_syntax(language, path, lines, line), made_up("q"), "L")
    place = comments.place_comment(lines, line, comment)
    lines[place.line] = lines[place.line][: place.column] + place.text + lines[place.line][place.column :]
    assert "\n".join(lines) == expected
