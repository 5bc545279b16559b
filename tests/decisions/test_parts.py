import pytest

from backstory.decisions.extract.parts import is_refusal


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
