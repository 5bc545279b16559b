from datetime import UTC, datetime
from pathlib import Path

import pytest

from backstory_server.demo.sample import create_sample

QUERIES = Path(__file__).with_name("sample_queries.jsonl")


@pytest.mark.needs_model
def test_the_sample_queries_do_not_regress(box, monkeypatch):
    sample = create_sample(box.root / "sample", now=datetime(2026, 6, 1, tzinfo=UTC).timestamp())
    monkeypatch.setenv("BACKSTORY_HOME", str(sample.data))
    scores = {score["method"]: score for score in box.json("eval", QUERIES, cwd=sample.project)}
    assert scores["both"]["hit@3"] == 1
    assert scores["both"]["hit@1"] >= 0.9
    assert min(scores["both"]["mrr"], scores["vectors"]["mrr"]) > scores["keywords"]["mrr"] >= 0.7


def test_a_query_sees_the_history_of_its_date(box):
    old = box.session("Look into shipping", "Shipping costs depend on weight, among other things.", day=0)
    new = box.session("Shipping costs", "Shipping costs are flat now.", day=20)
    file = box.root / "queries.jsonl"
    label = f'{{"query": "shipping costs", "sessions": ["{old.session[:8]}"]'
    file.write_bytes(f'\ufeff{label}, "date": "2026-03-02"}}\r\n\r\n{label}}}'.encode())
    (score,) = box.json("eval", file, "--no-vectors")
    assert (score["hit@1"], score["hit@3"], score["mrr"]) == (0.5, 1, 0.75)
    assert [(miss["line"], miss["rank"], miss["found"][0]) for miss in score["misses"]] == [(3, 2, new.session)]
    assert "rank 2" in box.run("eval", file, "--no-vectors").stdout


@pytest.mark.parametrize(
    ("line", "complaint"),
    [
        ("{not json", "line 1: JSON is malformed"),
        ('{"query": "x"}', "line 1: `sessions` names no session"),
        ('{"query": "x", "sessions": ["zzz"]}', "starts with 'zzz'"),
        ('{"query": "x", "sessions": ["abc"], "date": "soon"}', "soon is not a date"),
        ('{"query": "x", "sessions": ["abc"], "date": "2020-01-01"}', "had begun by 2020-01-01"),
        ("", "holds no queries"),
    ],
)
def test_a_bad_label_is_named(box, line, complaint):
    box.session("Look into shipping", id="abc")
    (box.root / "queries.jsonl").write_text(line)
    assert complaint in box.run("eval", box.root / "queries.jsonl", status=1).stderr
