import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory.errors import BadRequestError
from backstory.search.query.parsing import MAX_QUERY_CHARACTERS, parse_query
from backstory.search.snippets import snippet
from backstory_server.rows.hits import hit_row


@pytest.fixture
def others(box):
    box.session("Rename the footer links", "The footer now says Contact and Imprint.")
    box.session("Upgrade the test runner", "The runner is on its latest version, and all tests pass.")


@pytest.mark.parametrize(
    ("said", "query"),
    [
        ("Call getRecentOrders here", "getRecentOrders"),
        ("Call getRecentOrders here", "recent orders"),
        ("Call getRecentOrders here", "get_recent_orders"),
        ("Set MAX_RETRY_COUNT to five", "retry count"),
        ("The HTTPServerError is thrown", "http server"),
        ("We use websocket-client", "websocketclient"),
        ("It is in src/billing/invoice.py now", "invoice.py"),
        ("The caches were invalidated", "cache invalidation"),
        ("Le café est prêt", "cafe pret"),
        ("购物车的总价算错了", "总价"),
        ("购物车的总价算错了", "车"),
        ("修复parseInvoice函数", "parseInvoice"),
        ("カートの合計がおかしい", "合計"),
        ("장바구니 합계가 틀렸습니다", "합계"),
        ("Исправить расчёт скидки", "скидки"),
        ("Recalculate the discount", "recalcualte"),
        ("Recalculate the discount", "the disc"),
    ],
)
def test_keywords_match(box, others, said, query):
    session = box.session(said)
    assert box.search(query) == [session.session]


def test_touched_files_and_commits_match(box, others):
    session = box.session("Tidy up")
    session.write("lib/ledger_export.rb", "puts 1\n")
    session.commit("4be91c0", "Add the export")
    for query in ("ledger_export.rb", "4be91c0", "4be91c07d2aa90135be2f1c55d1e0a9b7c3d2e1f"):
        assert box.search(query) == [session.session]
        assert box.search(query, vectors=True)[0] == session.session


@pytest.mark.needs_model
def test_a_hit_needs_no_word_in_common(box, others):
    session = box.session("Customers cannot sign in", "Their passwords were rejected because the hash changed.")
    assert box.search("login failure") == []
    assert box.search("login failure", vectors=True)[0] == session.session


@pytest.mark.needs_model
def test_a_real_word_is_not_taken_for_a_typo(box):
    box.session("Show the full address in the shipping form")
    (hit,) = box.index(vectors=True).searcher.search(parse_query("dull shipping form"), 1)
    assert [word.read_as for word in hit.words] == ["", "", ""]


@pytest.mark.parametrize("vectors", [False, True])
def test_what_was_never_discussed_finds_nothing(box, others, vectors):
    assert box.search("sourdough hydration ratio", vectors=vectors) == []
    assert box.search("?!", vectors=vectors) == []


@pytest.mark.needs_model
def test_relevance_is_comparable_between_queries(box, others):
    box.session("Round the cart total once, at the end", "Rounding each line lost a cent.")
    searcher = box.index(vectors=True).searcher
    (exact,), (loose,) = (searcher.search(parse_query(q), 1) for q in ("cart total rounding", "cart icon colour theme"))
    assert exact.relevance > 0.5 > loose.relevance


def test_one_row_per_session_with_its_best_passage(box):
    filler = "\n\n".join(f"Paragraph {n} is about the layout of the page and nothing else at all." for n in range(40))
    box.session("Review the checkout", f"{filler}\n\nThe coupon is applied twice.\n\n{filler}", "and the coupon?")
    history = box.index()
    (hit,) = history.searcher.search(parse_query("coupon applied twice"), 10)
    row = hit_row(history, hit)
    assert [row.snippet[start:end] for start, end in row.highlights] == ["coupon", "applied", "twice"]


def test_a_long_session_does_not_win_by_length(box):
    topics = [f"Now adjust the spacing of panel {n}, its invoice label and its border." for n in range(60)]
    box.session(*topics, "the rounding of corners too")
    short = box.session("Invoice rounding is off by a cent")
    assert box.search("invoice rounding", vectors=True)[0] == short.session


def test_recency_and_the_open_file_break_ties(box):
    old, new = (box.session("Fix the tax rate") for _ in range(2))
    assert box.search("tax rate") == [new.session, old.session]
    history = box.index()
    favoured = [history.library.session(old.session).key]
    assert history.searcher.search(parse_query("tax rate"), 1, favoured=favoured)[0].passage.session.id == old.session


def test_an_empty_query_lists_the_latest_sessions(box):
    sessions = [box.session(f"Task number {n}").session for n in range(3)]
    assert box.search("") == sessions[::-1]


def test_a_session_stays_searchable_after_its_source_is_deleted(box):
    session = box.session("Why is the warehouse sync slow?")
    box.index()
    session.file.unlink()
    assert box.search("warehouse") == [session.session]


def test_no_query_makes_search_raise(box, others):
    history = box.index(vectors=True)
    pieces = st.sampled_from(
        ['"', "-", "file:", "since:", "before:2", "agent:", "by:me", "*", "[", "\ud800", "\0", " ", "the"]
    )

    @given(st.lists(pieces | st.text(max_size=8), max_size=8).map("".join))
    def check(typed):
        try:
            query = parse_query(typed)
        except BadRequestError as error:
            assert "is not a date" in str(error)  # noqa: PT017
            return
        assert all(0 <= hit_row(history, hit).relevance <= 1 for hit in history.searcher.search(query, 5))

    check()


def test_an_endless_query_is_refused():
    with pytest.raises(BadRequestError, match="the limit is 10,000"):
        parse_query("a" * (MAX_QUERY_CHARACTERS + 1))


@given(st.text(), st.text())
def test_highlights_lie_within_the_snippet(before, after):
    shown = snippet(f"{before} needle {after}", frozenset({"needl"}), width=60)
    assert all(shown.text[start:end].lower().startswith("needl") for start, end in shown.highlights)
    assert "\n" not in shown.text


def test_a_snippet_drops_the_markers_of_blocks_and_keeps_a_number_sign():
    passage = "## Plan\n#162 needs this:\n~~~sh\nmake\n~~~\n| a | b |\n| --- | --- |"
    assert snippet(passage, frozenset()).text == "Plan #162 needs this: make | a | b |"
