"""Train the scorer of decisions on laid-out suites, and write its weights. See README.md."""

import argparse
import os
import shutil
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import patch

import msgspec
import numpy as np
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression

import backstory
import layout
import product
from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.decisions.extract.extraction import sifted
from backstory.decisions.extract.features import PLAIN_CHOICE, features
from backstory.decisions.extract.scorer import WEIGHTS, Calibration, Chances, Scorer
from backstory.decisions.extract.situation import situation_of
from backstory.domain import Kind
from backstory.history import History
from backstory.library.threads import main_thread
from quality import same_passage

NONE, BORDERLINE, CLEAR = 0.0, 0.5, 1.0
GRADES = {"borderline": BORDERLINE, "clear": CLEAR}
FREEDOM = {"form": 1.0, "cue": 2.0, "argument": 3.0, "section": 2.0, "pair": 0.7, "said": 0.5, "intro": 0.5}
"""How far a family's weights may stray from zero, where a word's may by 1. General features carry over best."""
INVERSE_PENALTY = 0.1
FEWEST_PROJECTS = 2
"""A feature of one project alone is its vocabulary, or its authors' names."""
SMALLEST_WEIGHT = 0.01


@dataclass
class Examples:
    """One project's."""

    features: list[set[str]] = field(default_factory=list)
    grades: list[float] = field(default_factory=list)
    grades_of_answers: list[float] = field(default_factory=list)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", type=Path, nargs="+", help="at least three")
    parser.add_argument("--unseen", action="store_true", help="give each folder weights from the others instead")
    args = parser.parse_args()
    if len(args.folders) - args.unseen <= FEWEST_PROJECTS:
        parser.error("calibration leaves one project out, so it takes at least three to train on")
    projects = {folder: examples_of(folder) for folder in map(Path.resolve, args.folders)}
    if not args.unseen:
        save(trained(list(projects.values())), WEIGHTS)
        return
    engine = Path(backstory.__file__).parent
    for suite in projects:
        copy = suite / product.OWN_ENGINE / engine.name
        shutil.copytree(engine, copy, dirs_exist_ok=True)
        others = [examples for folder, examples in projects.items() if folder != suite]
        save(trained(others), copy / WEIGHTS.relative_to(engine))


def save(scorer: Scorer, file: Path) -> None:
    file.write_bytes(msgspec.json.format(msgspec.json.encode(scorer), indent=1) + b"\n")


def trained(projects: list[Examples]) -> Scorer:
    totals, grades = [], np.concatenate([project.grades for project in projects])
    for unseen in projects:
        weights, bias = _fitted([project for project in projects if project is not unseen])
        totals += [bias + sum(weights.get(name, 0) for name in present) for present in unseen.features]
    weights, bias = _fitted(projects)
    answers = np.concatenate([project.grades_of_answers for project in projects])
    is_plain = np.array([PLAIN_CHOICE in present for project in projects for present in project.features])
    return Scorer(
        confidence=_calibrated(np.array(totals) - bias, grades > NONE),
        worth=_calibrated(np.array(totals) - bias, grades == CLEAR),
        of_an_answer=Chances(_share(answers > NONE), _share(answers == CLEAR)),
        of_a_plain_choice=_share(grades[is_plain] > NONE),
        weights=weights,
    )


def examples_of(suite: Path) -> Examples:
    """Only of text that the labelling model was shown."""
    examples, data = Examples(), suite / "data-for-training"
    product.run(suite, data, "index", "--no-vectors")
    with patch.dict(os.environ, product.environment(suite, data), clear=True):
        config = load_config(Folders.from_environment())
    with History(config, None) as history:
        for case in _cases(suite):
            session, shown = history.library.session(case["session"]), _shown(suite, case["session"])
            turns = list(main_thread(history.library, session, 0).values())
            for situation in filter(None, (situation_of(session, turns, number) for number in range(len(turns)))):
                turn, (answered, undecided) = situation.turn, sifted(session, situation)
                if turn.kind is Kind.ANSWER:
                    known = (each for each in answered if each.question in shown and not each.is_minor)
                    examples.grades_of_answers += [_grade(each.quote, case) for each in known]
                elif turn.kind is not Kind.PLAN or turn.is_prompt:
                    examples.features += [features(candidate, situation) for candidate in undecided]
                    examples.grades += [_grade(turn.text[each.start : each.end], case) for each in undecided]
    return examples


def _cases(suite: Path) -> Iterator[dict]:
    for labels in ("decisions", "training"):
        yield from layout.read_jsonl(suite / f"labels/{labels}.jsonl")


def _shown(suite: Path, session: str) -> str:
    records = layout.read_jsonl(next(suite.glob(f"home/.claude/projects/*/{session}.jsonl")))
    return "\n".join(layout.prose(record) for record in records if record.get("type") == "user")


def _grade(quote: str, case: dict) -> float:
    return max(
        (GRADES[gold["grade"]] for gold in case["decisions"] if same_passage(quote, gold["quote"])), default=NONE
    )


def _fitted(projects: list[Examples]) -> tuple[dict[str, float], float]:
    """The weights and the bias. A borderline decision counts half for and half against."""
    spread = Counter(name for project in projects for name in set().union(*project.features))
    scales = {name: FREEDOM.get(name.partition(":")[0], 1) for name in spread if spread[name] >= FEWEST_PROJECTS}
    vectorizer = DictVectorizer()
    rows = vectorizer.fit_transform(
        {name: scales[name] for name in present if name in scales} for each in projects for present in each.features
    )
    grades, everyone = np.concatenate([project.grades for project in projects]), np.arange(rows.shape[0])
    model = LogisticRegression(C=INVERSE_PENALTY, solver="liblinear", intercept_scaling=10, random_state=0).fit(
        rows[np.tile(everyone, 2)], np.repeat([1, 0], len(grades)), np.concatenate([grades, 1 - grades])
    )
    weights = zip(vectorizer.feature_names_, model.coef_[0], strict=True)
    scaled = {name: round(float(weight * scales[name]), 2) for name, weight in weights}
    return {name: weight for name, weight in scaled.items() if abs(weight) > SMALLEST_WEIGHT}, float(
        model.intercept_[0]
    )


def _share(truths: np.ndarray) -> float:
    """With one case for and one against, so that a few cases promise no certainty."""
    return round((int(truths.sum()) + 1) / (len(truths) + 2), 2)


def _calibrated(totals: np.ndarray, truths: np.ndarray) -> Calibration:
    """Fitted to the best fifth, since nothing else is ever shown."""
    best = totals >= np.quantile(totals, 0.8)
    model = LogisticRegression().fit(totals[best, None], truths[best])
    return Calibration(round(float(model.coef_[0, 0]), 3), round(float(model.intercept_[0]), 3))


if __name__ == "__main__":
    main()
