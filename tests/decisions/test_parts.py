import pytest

from backstory.decisions.parts import is_refusal, quoted_decision
from backstory.domain import Choice, Kind, Role, Session, Turn
from backstory.sources.toolkit.turns import answers


@pytest.mark.parametrize(
    ("statement", "expected"),
    [
        ("**New: `filters.py`** — Stop word lists, so that queries stay short", False),
        ("`cleanup.py`: drop rows that are older than a year", False),
        ("`vendor/` — don't touch it", True),
        ("Accept only `csv` — drop other formats", True),
        ("Too slow — skip the cache", True),
    ],
)
def test_what_code_does_is_no_refusal(statement, expected):
    assert is_refusal(statement) is expected


SESSION = Session("s1", "claude-code", "", 0, 0, "", "", 0, False, False, None, 1, 1)


def test_a_selected_answer_has_its_question_and_the_other_options():
    options = ("Memory; lost on restart", "Files")
    turn = answers("t1", [Choice("When?", "Now"), Choice("Where?", "Redis", "Shared", options)], 0)
    decision = quoted_decision(SESSION, turn, turn.text.index("Where?"), len(turn.text))
    assert (decision.question, decision.answer, decision.alternatives) == ("Where?", "Redis: Shared", options)


def test_an_arrow_in_a_message_makes_no_answer():
    turn = Turn("t1", Role.USER, Kind.MESSAGE, "Keep the queue\n→ in SQLite")
    assert not quoted_decision(SESSION, turn, 0, len(turn.text)).is_answer


@pytest.mark.parametrize(
    ("statement", "reason", "alternative"),
    [
        ("Use a map instead of the O(n) scan.", "", "the O(n) scan"),
        ("Use a map (rather than a scan) for lookups.", "", "a scan"),
        ("Use a map instead of this.", "", ""),
        ("The lock is no longer needed.", "", ""),
        ("Count all requests since restart.", "", ""),
        ("Count in memory, since a restart is rare.", "since a restart is rare", ""),
    ],
)
def test_a_reason_or_an_alternative_is_whole_or_left_out(statement, reason, alternative):
    decision = quoted_decision(SESSION, Turn("t1", Role.USER, Kind.MESSAGE, statement), 0, len(statement))
    assert (decision.reason, decision.alternative) == (reason, alternative)
