"""A hand-off within a budget. Every line is quoted or derived from a transcript, or labelled as distilled."""

from collections.abc import Iterator, Sequence
from enum import StrEnum

from msgspec import Struct

from backstory.citations import Citation
from backstory.decisions.catalog import Decisions
from backstory.decisions.headlines import decision_line
from backstory.decisions.listing import standing_of
from backstory.domain import Fate, Role, Session, Turn
from backstory.domain.decisions import Decision, Verdict
from backstory.handoff import inert
from backstory.handoff.envelope import enveloped, estimate_tokens
from backstory.handoff.in_flight import EditedFile, FileState, files_of
from backstory.handoff.labels import decided_by, with_paraphrase
from backstory.handoff.work import Work
from backstory.summaries import loose_ends
from backstory.summaries.excerpts import closing_report, lead, requests, standing
from backstory.text.thoughts import without_preamble

DEFAULT_BUDGET = 3000
MATCH_CHARACTERS = 600


class _Section(StrEnum):
    SESSIONS = "Sessions"
    SUMMARIES = "Distilled by a language model"
    GOAL = "Goal"
    OUTCOME = "Where it stands"
    OTHER_OUTCOMES = "How the other sessions ended"
    MATCHES = "Most relevant"
    DECISIONS = "Decisions"
    REJECTED = "Rejected approaches"
    FILES = "Files in flight"
    COMMITS = "Commits"
    BLOCKERS = "Blockers"
    TODOS = "Open to-dos"
    NEXT = "Likely next steps"
    EXCHANGE = "Last exchange"


_WORTH = {
    _Section.GOAL: (100, 14),
    _Section.SESSIONS: (101, 0),
    _Section.MATCHES: (95, 15),
    _Section.OUTCOME: (92, 8),
    _Section.SUMMARIES: (89, 12),
    _Section.OTHER_OUTCOMES: (72, 20),
    _Section.REJECTED: (90, 5),
    _Section.BLOCKERS: (88, 10),
    _Section.TODOS: (85, 4),
    _Section.DECISIONS: (80, 5),
    _Section.NEXT: (82, 8),
    _Section.FILES: (78, 4),
    _Section.COMMITS: (72, 8),
}
"""What a section's best line is worth, and how much less each further one is."""
_CAVEAT = "Picked out automatically, unless the user confirmed them."
_NOTES = {
    _Section.SESSIONS: ["Below, (s1#x) cites turn x of s1."],
    _Section.DECISIONS: [_CAVEAT],
    _Section.REJECTED: [_CAVEAT],
}
_LEAST_WORTH = 25
_SMALLEST_QUOTE = 80
_MOST_FILES = 12
_SHARE_KEPT_FOR_EXCHANGE = 0.2
_ESSENTIAL_WORTH = 70
"""A line worth less than this may not take the share of the budget that is kept for the last exchange."""


class MatchedPassage(Struct, frozen=True):
    """A passage that made a session part of the pack."""

    session: Session
    turn: Turn
    text: str


def context_pack(
    works: Sequence[Work],
    catalog: Decisions,
    budget: int,
    matches: Sequence[MatchedPassage] = (),
) -> str:
    """`works` end with the one to carry on from. The pack is empty if the budget holds no line at all."""
    pack, writer = _Pack(budget), _Writer(works)
    candidates = [
        (worth, section, position, line)
        for section, lines in writer.sections(catalog, matches).items()
        for rank, (position, line) in enumerate(lines)
        if (worth := _WORTH[section][0] - rank * _WORTH[section][1]) >= _LEAST_WORTH
    ]
    for worth, section, position, line in sorted(candidates, key=lambda candidate: -candidate[0]):
        pack.add(section, position, f"- {line}", 1 if worth >= _ESSENTIAL_WORTH else 1 - _SHARE_KEPT_FOR_EXCHANGE)
    for position, byline, text in writer.last_exchange():
        room = 3 * (budget - estimate_tokens(pack.text()))
        limit = min(len(text), room // 3 if position == 0 else room)
        while not pack.add(_Section.EXCHANGE, position, "\n".join([byline, *inert.block_quote(text, limit), ""])):
            if (limit := limit * 4 // 5) < _SMALLEST_QUOTE:
                break
    return pack.text() if pack.lines else ""


class _Pack:
    def __init__(self, budget: int) -> None:
        self._budget = budget
        self.lines: list[tuple[_Section, float, str]] = []

    def add(self, section: _Section, position: float, line: str, share: float = 1) -> bool:
        self.lines.append((section, position, line))
        fits = estimate_tokens(self.text()) <= share * self._budget
        if not fits:
            self.lines.pop()
        return fits

    def text(self) -> str:
        parts = []
        for section in _Section:
            if lines := sorted((position, line) for owner, position, line in self.lines if owner is section):
                parts += ["", f"## {section}", *_NOTES.get(section, ()), *(line for _, line in lines)]
        return enveloped("\n".join(parts).rstrip("\n"))


_Lines = list[tuple[float, str]]
"""Most useful first, each with its position in the section."""


class _Writer:
    def __init__(self, works: Sequence[Work]) -> None:
        self._works = works
        self._labels = {work.session.id: f"s{number}" for number, work in enumerate(works, 1)}

    def sections(self, catalog: Decisions, matches: Sequence[MatchedPassage]) -> dict[_Section, _Lines]:
        last = self._works[-1]
        made = [decision for work in self._works for decision in catalog.of_session(work.session)]
        decisions = catalog.with_fates([decision for decision in made if not decision.is_superseded])
        fates = catalog.fates.of_sessions([work.session for work in self._works])
        introductions = list(map(self._introduction, self._works, fates))
        files = list(files_of(catalog.library, catalog.scope, catalog.fates, self._works))
        return {
            _Section.SESSIONS: [(-n, line) for n, line in enumerate(reversed(introductions))],
            _Section.SUMMARIES: [(-n, line) for n, line in enumerate(self._summaries())],
            _Section.GOAL: list(self._goals()),
            _Section.MATCHES: [
                (n, self._line(m.text, m.session, m.turn, MATCH_CHARACTERS)) for n, m in enumerate(matches)
            ],
            _Section.DECISIONS: self._decisions([d for d in decisions if d.kind is Verdict.CHOSEN]),
            _Section.REJECTED: self._decisions([d for d in decisions if d.kind is Verdict.REJECTED]),
            _Section.OUTCOME: self._remarks(last, list(loose_ends.last_words(last.turns)), 600),
            _Section.OTHER_OUTCOMES: [(-n, line) for n, line in enumerate(self._other_outcomes())],
            _Section.FILES: list(enumerate(self._files(files))),
            _Section.COMMITS: [(-n, line) for n, line in enumerate(self._commits())],
            _Section.BLOCKERS: self._remarks(last, list(loose_ends.blockers(last.turns))),
            _Section.TODOS: self._todos(),
            _Section.NEXT: self._remarks(last, list(loose_ends.next_steps(last.turns))),
        }

    def last_exchange(self) -> Iterator[tuple[int, str, str]]:
        """Most useful first: the prompt, the last reply, the report on the work, and then the replies between."""
        work = self._works[-1]
        said = [turn for turn in standing(work.turns) if turn.text and not turn.call]
        telling = requests(work.turns)
        exchange = said[said.index(telling[-1]) :] if telling else said
        order = [*exchange[:1], closing_report(work.turns), *reversed(exchange)]
        for turn in dict.fromkeys(turn for turn in order if turn in exchange):
            assert turn
            speaker = "User" if turn.role is Role.USER else "Agent"
            yield (
                exchange.index(turn),
                f"{speaker} {self._cite(work.session.id, turn.id)}:",
                without_preamble(turn.text),
            )

    def _introduction(self, work: Work, fate: Fate | None) -> str:
        session = work.session
        link = inert.link(session, Citation(session.id, work.turns[0].id), session.updated)
        branch = f", on {inert.code(session.branch)}" if session.branch else ""
        ending = f". Its work {fate.predicate}." if fate else ""
        return f"{self._labels[session.id]}: {link}{branch}{ending}"

    def _summaries(self) -> Iterator[str]:
        for work in reversed(self._works):
            if (distilled := work.session.distilled) and distilled.summary:
                yield self._line(distilled.summary, work.session, work.turns[0], 700)

    def _goals(self) -> Iterator[tuple[float, str]]:
        asked = [(number, work, requests(work.turns)) for number, work in enumerate(self._works)]
        openings = [(number, work, turns[0], 500) for number, work, turns in reversed(asked) if turns]
        later = [(number, work, turn, 220) for number, work, turns in reversed(asked) for turn in reversed(turns[1:])]
        for number, work, turn, limit in (*openings, *later):
            position = number + work.turns.index(turn) / len(work.turns)
            yield position, self._line(lead(turn.text, limit), work.session, turn, limit)

    def _decisions(self, decisions: list[Decision]) -> _Lines:
        lines, turns = [], {turn.id: turn for work in self._works for turn in work.turns}
        for decision in sorted(decisions, key=lambda d: (-d.worth * standing_of(d), -d.time)):
            citation = self._cite(decision.session, decision.turn, decision.quote_hash)
            label = decided_by(decision, turns[decision.turn])
            line = f"{label}: {inert.line(decision_line(decision), 500)} {citation}"
            lines.append((decision.time, with_paraphrase(line, decision.distilled)))
        return lines

    def _files(self, files: list[EditedFile]) -> list[str]:
        """Those in flight get a line each. The others share one for each session and state."""
        lines = []
        groups: dict[tuple[Work, FileState], list[EditedFile]] = {}
        for file in files:
            if file.state.is_in_flight:
                lines.append(
                    f"{inert.code(file.path)}, {file.state} {self._cite(file.work.session.id, file.last_edit.id)}"
                )
            else:
                groups.setdefault((file.work, file.state), []).append(file)
        for (work, state), group in groups.items():
            names = [inert.code(file.path) for file in group[:_MOST_FILES]] + ["…"] * (len(group) > _MOST_FILES)
            lines.append(f"{state}: {', '.join(names)} {self._cite(work.session.id, group[0].last_edit.id)}")
        return lines

    def _other_outcomes(self) -> Iterator[str]:
        for work in reversed(self._works[:-1]):
            if report := closing_report(work.turns):
                yield self._line(lead(report.text, 400), work.session, report, 400)

    def _commits(self) -> Iterator[str]:
        for work in reversed(self._works):
            for turn in reversed(work.turns):
                for commit in reversed(turn.call.commits) if turn.call else ():
                    yield self._line(f"{commit.hash} {commit.subject}", work.session, turn, 120)

    def _todos(self) -> _Lines:
        """A later session's list replaces an earlier one's."""
        keepers = [work for work in self._works if any(turn.call and turn.call.todos for turn in work.turns)]
        return self._remarks(keepers[-1], loose_ends.open_todos(keepers[-1].turns)) if keepers else []

    def _remarks(self, work: Work, remarks: list[loose_ends.Remark], limit: int = 260) -> _Lines:
        return [(number, self._line(text, work.session, turn, limit)) for number, (text, turn) in enumerate(remarks)]

    def _line(self, text: str, session: Session, turn: Turn, limit: int) -> str:
        return f"{inert.line(text, limit)} {self._cite(session.id, turn.id)}"

    def _cite(self, session: str, turn: str, quote_hash: str | None = None) -> str:
        return f"({self._labels[session]}#{Citation(session, turn, quote_hash).uri.partition('#')[2]})"
