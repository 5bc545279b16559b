"""While a history is embedded for the first time."""

import pytest

from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase
from backstory.progress import Progress, Stage
from backstory.search.index.passages import text_hashes


@pytest.mark.needs_model
def test_the_latest_sessions_go_first_and_the_rest_is_estimated(box):
    history = box.index(vectors=True)
    said = {day: [f"Parcel {day * 100 + n} left the depot late." for n in range(90)] for day in (40, 80, 1)}
    for day, messages in said.items():
        box.session(*messages, day=day)
    store, reports, completed = history.searcher.store, [], []

    def report(progress):
        if progress.stage is Stage.EMBEDDING:
            reports.append(progress)
            store.refresh()
            completed.extend(d for d in said if d not in completed and (store.find(text_hashes(said[d])) >= 0).all())

    Pipeline(history, report).run(Phase.KEYWORDS | Phase.MEANING)
    assert completed == [80, 40, 1]
    assert not reports[0].seconds_left
    assert any(each.seconds_left and each.outlook.endswith(" left") for each in reports)
    assert not reports[-1].seconds_left


@pytest.mark.parametrize(
    ("seconds", "outlook"),
    [(0, ""), (20, ", under a minute left"), (290, ", about 5 min left"), (11_000, ", about 3 h left")],
)
def test_the_time_left_is_no_more_exact_than_it_is_known(seconds, outlook):
    assert Progress(Stage.EMBEDDING, 300, 40_000, seconds).outlook == f"300/40,000{outlook}"
