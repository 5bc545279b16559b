import pytest

from backstory.errors import BadRequestError
from backstory.search.query.parsing import parse_query


@pytest.fixture
def names(box):
    first = box.session("Cache the price list", "The price cache lives in memory.", day=0)
    first.write("src/prices/cache.py", "CACHE = {}\n")
    second = box.session("The list of prices is slow", "A Redis cache would help.", day=10, branch="feature/speed")
    second.read("docs/notes.md")
    second.read("docs/Übersicht.md")
    return {first.session: "first", second.session: "second"}


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("cache", "first second"),
        ("cache agent:claude", "first second"),
        ("cache agent:codex", ""),
        ("cache branch:main", "first"),
        ("cache branch:feature/*", "second"),
        ("cache file:cache.py", "first"),
        ("cache file:src/prices", "first"),
        ("cache file:*.md", "second"),
        ("cache file:ache.py", ""),
        ("cache since:2026-03-05", "second"),
        ("cache before:2026-03-05", "first"),
        ("cache since:2026-04", ""),
        ("cache by:me", "first"),
        ('"price list"', "first"),
        ('"list price"', ""),
        ("cache -redis", "first"),
        ('cache -"in memory"', "second"),
        ("branch:main", "first"),
        ("--cache", "first second"),
        ('"cache', "first second"),
        ("price cache file:///tmp", "first second"),
        ("cache before: 2026-03-05", "first"),
        ("cache after:2026-03-05", "second"),
        ("cache After: 2026-03-05", "second"),
        ("cache by: me", "first"),
        ("cache agent: codex", ""),
        ('cache agent:"Claude Code"', "first second"),
        ("cache file: cache.py", "first"),
        ("cache file:cache", "first"),
        ("cache file:cache.py:12", "first"),
        ("cache file:“cache.py”", "first"),
        ("cache file:Übersicht.md", "second"),
        ("cache file:U\u0308BERSICHT", "second"),
        ("cache branch:speed", "second"),
        ("cache branch:feature", "second"),
        ("cache branch:spee", ""),
        ("cache -“in memory”", "second"),
        ("cache commit -a", "first second"),
        ("cache go test -redis", "second"),
        ("cache `run -redis`", "second"),
        ("error: the price cache said -redis", "first second"),
        ("the cache before: it was slow", "first second"),
    ],
)
def test_filter(box, names, query, expected):
    assert sorted(names[id] for id in box.search(query)) == expected.split()


@pytest.mark.needs_model
def test_filters_hold_for_hits_by_meaning(box, names):
    assert [names[id] for id in box.search("costs are sluggish -memory", vectors=True)] == ["second"]


@pytest.mark.parametrize("date", ["2026-13-01", "lastweek", "03/04/2026"])
def test_a_mistyped_date_is_named(date):
    with pytest.raises(BadRequestError, match=f"since:{date} is not a date"):
        parse_query(f"cache since:{date}")
