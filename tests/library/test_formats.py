"""A library that a release wrote opens, whole, in every later one.

`formats/<n>.sqlite` is the sample project, saved at /srv/sample in format n. One decision in it is marked, and one
session forgotten. From format 2 on, another is superseded by a third, and one session is distilled. A released
fixture is never changed or written again.
"""

import shutil
from pathlib import Path

import pytest

from backstory.library.storage.database import FORMAT

RETRY_STORM = "1e8c7f93-b5a2-4d16-a7f0-6c9e3d2b8a54"
FORGOTTEN = "6c31f8ad-d0e5-4972-9f4c-83b6e7a20d15"


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_a_released_format_opens_whole(box, version):
    box.configure(f"[aliases]\n'/srv/sample/courier' = '{box.project}'")
    shutil.copy(Path(__file__).with_name("formats") / f"{version}.sqlite", box.data / "library.sqlite")
    box.session("This must not come back", id=FORGOTTEN)
    (box.project / "courier").mkdir()
    (box.project / "courier" / "retry.py").write_text(
        "def next_delay(attempt: int) -> float:\n"
        "    ceiling = min(BASE_SECONDS * 2**attempt, LONGEST_SECONDS)\n"
        "    return random.uniform(0, ceiling)\n"
    )

    assert [row["turns"] for row in box.json("list")] == [6, 6, 8, 9, 7, 5, 8]
    assert box.search("thundering herd") == [RETRY_STORM]
    _, cited = box.index().library.find_turn(RETRY_STORM, "451da8615201")
    assert cited.text.startswith("Every delivery failed at the same moment")
    (credit,) = box.json("why", "courier/retry.py:3")
    assert (credit["session"], credit["commit"]) == (RETRY_STORM, "9b7d21c")
    (marked,) = (row for row in box.json("decisions") if row["mark"] == "confirmed")
    assert "don't use Redis" in marked["quote"]
    successors = [row["supersededBy"]["quote"] for row in box.json("decisions") if row["superseded"]]
    assert ["80 attempts" in quote for quote in successors] == [True] * (version >= 2)
    distilled = [(row["title"], row["distilled"]["statement"]) for row in box.json("decisions") if row["distilled"]]
    assert distilled == [("Jitter for retries", "Retries wait a random time.")] * (version >= 2)
