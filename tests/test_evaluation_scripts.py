"""The arithmetic behind the published figures, and that the labels hold offsets instead of text."""

import importlib
import json
import re
from pathlib import Path

import pytest

EVALUATION = Path(__file__).parents[1] / "evaluation"
DECISION_LABELS = sorted(file for name in ("decisions", "training") for file in EVALUATION.glob(f"*/*/{name}.jsonl"))
QUEUE = "keep the queue in SQLite instead of Redis"
JITTER = "wait a random time before each retry"
NAMING = "name the flag after what it turns off"


@pytest.fixture
def score(monkeypatch):
    monkeypatch.syspath_prepend(EVALUATION)
    return importlib.import_module("score")


def decision_figures(score, *quotes):
    labels = [(QUEUE, "clear"), (JITTER, "clear"), (NAMING, "borderline")]
    decisions = [{"quote": quote, "grade": grade, "group": group} for group, (quote, grade) in enumerate(labels)]
    found = [{"session": "labelled", "quote": quote} for quote in quotes] + [{"session": "other", "quote": JITTER}]
    return score.quality.decision_figures([{"session": "labelled", "decisions": decisions}], found)


def test_every_style_of_query_weighs_the_same(score):
    cases = [{"style": style, "sessions": ["right"]} for style in ("keyword", "vague", "vague")]
    figures = score.quality.rank_figures(cases, [["right"], ["wrong", "right"], ["wrong"] * 10 + ["right"]])
    assert figures == {
        "hit@1": 0.5,
        "hit@3": 0.75,
        "hit@10": 0.75,
        "keyword.hit@3": 1,
        "vague.hit@3": 0.5,
        "mrr": 0.625,
    }


def test_a_restatement_counts_once_and_a_borderline_decision_for_precision_only(score):
    figures = decision_figures(score, QUEUE, f"We will {QUEUE}.", NAMING, "let me run the tests again")
    assert figures == pytest.approx({"precision": 2 / 3, "recall": 1 / 2, "f1": 4 / 7, "worth": 1 / 3})


@pytest.mark.parametrize("quotes", [[], [QUEUE + " and so on" * 70]], ids=["nothing", "a whole page"])
def test_what_earns_nothing(score, quotes):
    assert set(decision_figures(score, *quotes).values()) == {0}


def test_a_suite_without_a_figure_is_left_out_of_its_mean(score):
    assert score.means([{"hit@1": 1.0}, {}, {"hit@1": 0.5}]) == {"hit@1": 0.75}


def test_a_suite_is_not_laid_out_in_a_checkout(score, tmp_path):
    (tmp_path / ".git").mkdir()
    with pytest.raises(SystemExit, match="git checkout"):
        score.layout.lay("forge", tmp_path / "forge", clone=tmp_path)


@pytest.mark.parametrize("file", DECISION_LABELS, ids=lambda file: f"{file.parent.name}/{file.stem}")
def test_decision_labels_hold_no_text(file):
    for line in file.read_bytes().splitlines():
        for decision in json.loads(line)["decisions"]:
            assert set(decision) == {"message", "kind", "grade", "group", "span"}
            assert re.fullmatch(r"[0-9a-f]{8}", decision["message"])


@pytest.mark.usefixtures("score")
def test_a_replayed_archive_holds_only_what_came_before(tmp_path):
    grow = importlib.import_module("replay").grow
    lines = [json.dumps({"timestamp": f"2026-03-0{day}"}).encode() + b"\n" for day in (1, 2, 3)]
    for until, count in (("2026-03-01", 0), ("2026-03-02", 1), ("2026-03-09", 3)):
        grow(tmp_path / "copy.jsonl", b"".join(lines), until)
        assert (tmp_path / "copy.jsonl").read_bytes() == b"".join(lines[:count])


@pytest.mark.usefixtures("score")
def test_training_learns_what_projects_share_and_leaves_out_the_words_of_one():
    train = importlib.import_module("train")

    def project(name):
        chosen, said = {"word:instead", f"word:{name}"}, {"word:running"}
        features = [chosen] * 30 + [{"word:maybe"}] * 30 + [said] * 140
        return train.Examples(features, [1.0] * 27 + [0.0] * 3 + [0.5] * 6 + [0.0] * 164, [1.0, 0.0])

    scorer = train.trained([project(name) for name in ("apples", "pears", "plums")])
    assert set(scorer.weights) == {"word:instead", "word:maybe", "word:running"}
    assert scorer.score({"word:instead"}).confidence == pytest.approx(0.9, abs=0.05)
    assert scorer.score({"word:running"}).confidence < 0.1
