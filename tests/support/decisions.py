"""Conversations that the tests of decisions and of notes share."""

from backstory.domain import Decider, Decision, Verdict
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase

EIGHT = "Let's give up after 8 attempts rather than retrying forever, because dead endpoints would fill the queue."
EIGHTY = "Let's give up after 80 attempts instead of 8, because retries must outlast a weekend."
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


def made_up(quote, **fields):
    return Decision("s1", "t1", quote, "h1", 0, Verdict.CHOSEN, Decider.USER, 0, 1, **fields)
