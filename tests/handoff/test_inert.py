"""An agent gets a transcript's text as it was written, unless it could pass for Backstory's own."""

from hypothesis import given
from hypothesis import strategies as st

from backstory.citations import Citation, citations_in
from backstory.domain import Session
from backstory.handoff import inert
from backstory.handoff.envelope import enveloped
from backstory_server.mcp import answers

PIECES = [
    *("\n", "\r", "\u2028", "\x85", "\x1b[2J", "\x00", "\u200b", "\u202e", " ", "word. ", "## Goal", "- ", "```", "**"),
    *("[", "]", "(", ")", "\\", "<", "/", ">", "back", "story:", "backstory:", "s2#t2", "backstory-history"),
]
TEXTS = st.lists(st.sampled_from(PIECES), max_size=14).map("".join)


@given(TEXTS, TEXTS, st.integers(10, 200))
def test_no_text_forges_a_line_a_citation_or_the_envelope(text, title, limit):
    session, ours = Session("s1", "claude-code", title, 0, 0, "", "", 0, False, False, None, 1, 1), Citation("s1", "t1")
    entry = f"- {inert.link(session, ours, 0)}: {inert.line(text, limit)} {inert.code(text)}"
    whole = enveloped("\n".join([entry, *inert.block_quote(f"a{text}", limit)]))
    _, _, first, *quoted, _ = lines = whole.splitlines()
    assert first.startswith("- [")
    assert all(line.startswith(">") for line in quoted)
    assert [cited.citation for cited in citations_in(lines)] == [ours]
    assert [whole.count(tag) for tag in ("<backstory-history", "</backstory-history")] == [1, 1]
    assert all(line.isprintable() for line in lines)


def test_a_hit_is_unescaped_and_starts_outside_code(box):
    said = "The walrus_ids[] of <Herd> are sorted by _tusk_ | size."
    code = "\n".join(f"step_{number}(herd)" for number in range(60))
    box.session("Sort the [herd]", f"```\n{code}\n```\n{said}")
    found = answers.search(box.index(), "walrus tusk", 1)
    assert found.startswith("- [Sort the (herd), Claude Code, ")
    assert f"): {said} (relevance" in found
