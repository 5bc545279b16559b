"""What is stored of decisions, apart from what makes it: to ask whether it is current must be cheap."""

from backstory.library.changes import Derived, Input
from backstory.library.shelf import Shelf

DECISIONS = Derived("decisions", 5, Input.TURNS)


def linked_by_words(model: str) -> Shelf[bool]:
    """Which sessions have been linked. That uses whatever vectors there are, so it too depends on the model."""
    return Shelf(Derived("decision links by words", DECISIONS.version, Input.TURNS | Input.MARKS, model), bool)


def linked_by_meaning(model: str) -> Shelf[bool]:
    """Which sessions have been linked since all their decisions had vectors."""
    return Shelf(Derived("decision links by meaning", DECISIONS.version, Input.TURNS, model), bool)
