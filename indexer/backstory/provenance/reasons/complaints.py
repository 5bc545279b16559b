"""The error that an edit answers."""

from itertools import takewhile

from backstory.domain import Role
from backstory.library.library import Library
from backstory.library.threads import ThreadPosition, turns_before
from backstory.provenance.names import names_in
from backstory.provenance.reasons.topics import Topic

_MOST_TURNS = 12
_LINES_AROUND = 1


def complaint_about(library: Library, point: ThreadPosition, topic: Topic) -> str:
    """Of the last command that failed shortly before, the lines that name the file. Empty if none does."""
    recent = takewhile(lambda turn: turn.role is Role.ASSISTANT, turns_before(library, point, _MOST_TURNS))
    lines = next((turn.error for turn in recent if turn.error), "").split("\n")
    naming = [number for number, line in enumerate(lines) if topic.file_name and topic.file_name in line]

    def around(number: int) -> str:
        """A line that only gives the place needs its neighbours."""
        is_whole = len(lines[number].split()) > 4
        return " ".join(
            lines[number : number + 1]
            if is_whole
            else lines[max(number - _LINES_AROUND, 0) : number + 1 + _LINES_AROUND]
        )

    return max(
        map(around, naming), key=lambda text: sum(topic.weights.get(name, 0) for name in names_in(text)), default=""
    )
