"""A logistic regression over a candidate's features. `evaluation/train.py` makes its weights."""

import math
from functools import cache
from pathlib import Path

import msgspec
from msgspec import Struct

from backstory.decisions.extract.features import PLAIN_CHOICE

WEIGHTS = Path(__file__).with_name("weights.json")


class Chances(Struct, frozen=True):
    confidence: float
    """The probability that it is a decision."""
    worth: float
    """The probability that a maintainer would want it in a log."""


class Calibration(Struct, frozen=True):
    """From a sum of weights to a probability, fitted to projects that the weights had not seen."""

    slope: float
    intercept: float

    def probability(self, total: float) -> float:
        return round(0.5 + math.tanh((self.slope * total + self.intercept) / 2) / 2, 2)


class Scorer(Struct, frozen=True):
    confidence: Calibration
    worth: Calibration
    of_an_answer: Chances
    """What the user answers to a question is judged by how such answers were labelled, in whatever language it is."""
    of_a_plain_choice: float
    """The least confidence in one. They are too rare to earn their weight, so this is the share that were decisions."""
    weights: dict[str, float]

    def score(self, features: set[str]) -> Chances:
        total = math.fsum(filter(None, map(self.weights.get, features)))
        floor = self.of_a_plain_choice if PLAIN_CHOICE in features else 0
        return Chances(max(self.confidence.probability(total), floor), self.worth.probability(total))


@cache
def trained_scorer() -> Scorer:
    return msgspec.json.decode(WEIGHTS.read_bytes(), type=Scorer)
