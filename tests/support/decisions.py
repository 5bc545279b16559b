"""Conversations that the tests of decisions and of notes share."""

from msgspec.structs import replace

from backstory.decisions.extract.findings import FINDINGS, findings_of
from backstory.decisions.parts import quote_hash
from backstory.domain.decisions import Decider, Decision, DecisionId, Verdict
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase

EIGHT = "Let's give up after 8 attempts rather than retrying forever, because dead endpoints would fill the queue."
EIGHTY = "Let's give up after 80 attempts instead of 8, because retries must outlast a weekend."
SQLITE = "Let's keep the job queue in SQLite instead of Redis, because it needs no server."
CENTS = "Let's use integer cents instead of floats for prices, because rounding errors add up."
MUNDANE = "The office is on the third floor."
GUESSING = "infer_reversals = true\n"
NO_REDIS = "No, don't use Redis. It is one more server to run and back up."


def reject_redis(box, **options):
    return box.session(
        "The job queue loses work on restart.",
        "I suggest putting the job queue in Redis, with a sorted set keyed by due time.",
        NO_REDIS,
        "Understood.",
        **options,
    )


def settled(box, **options):
    """Index, extract and link, and return the history."""
    history = box.index(**options)
    Pipeline(history).run(Phase.DECISIONS)
    return history


def id_of(history, recorder, quote):
    """As a citation of those words holds it, whether or not they are extracted."""
    turns = history.library.turns(history.library.session(recorder.session))
    return DecisionId(recorder.session, next(turn.id for turn in turns if quote in turn.text), quote_hash(quote))


def extracted_as(box, changes):
    """Index, and store these fields for the decisions with these quotes, so that a test depends on no scorer."""
    history = box.index()
    for session in history.library.sessions(history.scope):
        store_as(history.library, session, changes)
    return settled(box)


def store_as(library, session, changes):
    findings = [
        replace(each, decision=replace(each.decision, **changes.get(each.decision.quote, {})))
        for each in findings_of(library, session)
    ]
    FINDINGS.put(library, session, session.stamp, findings)


def made_up(quote, **fields):
    return Decision("s1", "t1", quote, "h1", 0, Verdict.CHOSEN, Decider.USER, 0, 1, **fields)


def found(box, recorder, *, minor=False):
    history = box.index()
    return history.decisions.of_session(history.library.session(recorder.session), minor=minor)
