"""Find the decisions in a conversation: what the user answered, and the candidates that score well."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from backstory.decisions import wording
from backstory.decisions.extract import answers, statements
from backstory.decisions.extract.candidates import Candidate, candidates
from backstory.decisions.extract.features import features
from backstory.decisions.extract.options import menu_in
from backstory.decisions.extract.scorer import Chances, trained_scorer
from backstory.decisions.extract.situation import Reaction, Situation, Voice, situation_of
from backstory.domain import Kind, Session, Turn
from backstory.domain.decisions import Decision
from backstory.system import relative_to

LEAST_CONFIDENCE, _MINOR_BELOW = 0.45, 0.58

_LONGEST_TYPED_PROMPT, _TYPED_BEFORE_A_PASTE = 4000, 600
_MOST_FILES = 5
_FILE_NAME = re.compile(r"(?<![\w.-])[\w-][\w.-]*\.[a-z]{1,5}\b")


def decisions_in(session: Session, root: str, turns: Sequence[Turn], number: int) -> list[Decision]:
    """Those of one turn of the main thread, in its order. Paths are given relative to `root`."""
    situation = situation_of(session, turns, number)
    if situation is None:
        return []
    scorer, (answered, undecided) = trained_scorer(), sifted(session, situation)
    edited = (
        situation.edited_after_reply if answered and situation.voice is Voice.REPORTING else situation.sequel.edited
    )
    found = [_with_files(_scored(each, scorer.of_an_answer), "", edited, root) for each in answered]
    for candidate in undecided:
        present = features(candidate, situation)
        if (score := scorer.score(present)).confidence >= LEAST_CONFIDENCE:
            decision = _scored(statements.described(session, situation, candidate, present), score)
            decision = replace(decision, is_minor=score.confidence < _MINOR_BELOW)
            found.append(_with_files(decision, " ".join(candidate.block.headings[-1:]), situation.sequel.edited, root))
    return sorted(found, key=lambda decision: decision.start)


def sifted(session: Session, situation: Situation) -> tuple[list[Decision], list[Candidate]]:
    """What the user's answer settles, and the candidates that are left to the scorer."""
    turn = situation.turn
    if turn.kind is Kind.ANSWER:
        return list(answers.answered_questions(session, turn)), []
    found = list(_own_candidates(situation))
    if situation.voice is not Voice.REPORTING:
        return [], found
    answered, reply = [], situation.sequel.reply
    if menu := menu_in(turn.text):
        option = menu.picked_by(reply.text) if reply else None
        if option and (picked := answers.picked_option(session, turn, menu, option)):
            answered.append(picked)
        if option or not menu.is_numbered_list:
            found = [each for each in found if not (menu.holds(each.start) or menu.holds(each.end - 1))]
    suggestions = [each for each in found if _is_suggestion(turn, each)]
    answered += filter(None, (answers.answered_recommendation(session, situation, each) for each in suggestions))
    if situation.reaction in (Reaction.REFUSAL, Reaction.DISSENT):
        return answered, []
    is_taken_up = not answered and (situation.sequel.edited or situation.edited_after_reply)
    return answered, [each for each in found if is_taken_up or each not in suggestions]


def _own_candidates(situation: Situation) -> Iterator[Candidate]:
    """A very long prompt is mostly pasted, and only its opening is taken for the user's own."""
    text = situation.turn.text
    is_pasted = situation.voice is Voice.USER and len(text) > _LONGEST_TYPED_PROMPT
    return (each for each in candidates(text) if not is_pasted or each.end <= _TYPED_BEFORE_A_PASTE)


def _is_suggestion(turn: Turn, candidate: Candidate) -> bool:
    return bool(wording.RECOMMENDATION.search(wording.plain(turn.text[candidate.start : candidate.end])))


def _scored(decision: Decision, score: Chances) -> Decision:
    return replace(decision, confidence=score.confidence, worth=score.worth)


def _with_files(decision: Decision, heading: str, edited: list[str], root: str) -> Decision:
    """Of the files that were edited next, those that it names, or else the first few."""
    paths = [inside for path in edited if (inside := relative_to(path, root))]
    names = set(_FILE_NAME.findall(f"{decision.quote} {heading}"))
    named = [path for path in paths if posixpath.basename(path) in names]
    return replace(decision, files=tuple(named or paths)[:_MOST_FILES])
