import random

import pytest
from whoosh import scoring
from whoosh.index import open_dir
from whoosh.query import Term

from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase, Task
from backstory.models.embedder import Embedder
from backstory.search.index.postings import FIELD
from backstory.search.query.parsing import parse_query
from backstory.system import remove
from support.sandbox import model

WORDS = "cart total tax invoice coupon refund stock order parcel label price export".split()


def scores(history, query):
    hits = history.searcher.search(parse_query(query), 20)
    return [(hit.passage.session.id, hit.passage.text, pytest.approx(hit.relevance, abs=1e-4)) for hit in hits]


def test_whoosh_reads_the_index_as_ranking_does(box):
    box.session("Refund the refund fee", "No refund is due.", "What about the coupon?")
    index = box.index().searcher.index
    holders, counts = index.snapshot().postings("refund")
    with open_dir(index.store.folder).searcher(weighting=scoring.Frequency()) as searcher:
        found = searcher.search(Term(FIELD, "refund"), limit=None)
        assert sorted(found.items()) == list(zip(holders.tolist(), counts.tolist(), strict=True))
    assert sorted(counts) == [1, 2, 2]


def test_many_appends_leave_few_segments_and_the_same_ranking(box):
    chance = random.Random(1)
    sessions = [box.session("go") for _ in range(4)]
    history = box.index(vectors=True)
    pipeline = Pipeline(history)
    for number in range(200):
        session = chance.choice(sessions)
        chance.choice([session.user, session.say])(" ".join(chance.sample(WORDS, 5)) + f" {number}")
        pipeline.run(Phase.KEYWORDS, Task(changed=[str(session.file)]))
        assert len(history.searcher.index.snapshot().parts) <= 5
        if number % 40 == 39:
            if box.has_model:
                pipeline.run(Phase.MEANING)
            assert scores(history, "tax refund")
    piecemeal = scores(history, "tax refund")
    box.remove_data()
    assert scores(box.index(vectors=True), "tax refund") == piecemeal


@pytest.mark.parametrize("text", ["why did we retry?", "Größe 购物车 😀", "word, " * 400, ""])
@pytest.mark.needs_model
def test_queries_get_the_vectors_that_fastembed_gives(box, text):
    assert model(box.models).query(text) == pytest.approx(model(box.models).passage(text), abs=1e-5)


@pytest.mark.needs_model
def test_no_text_is_embedded_twice(box, monkeypatch):
    embedded, embed = [], Embedder.passage
    monkeypatch.setattr(Embedder, "passage", lambda self, text: embedded.append(text) or embed(self, text))
    for _ in range(2):
        session = box.session("Print the parcel labels", "The labels are printed.")
    box.index(vectors=True)
    session.record("custom-title", customTitle="Shipping label printer")
    remove(box.data / "indexes")
    box.index(vectors=True, everything=True)
    assert "Shipping label printer" in embedded
    assert len(embedded) == len(set(embedded))
