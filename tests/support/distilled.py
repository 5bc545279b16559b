"""A conversation with its distilled entry, which the tests of distilling share."""

from backstory.distillation.asking import Asker
from backstory.distillation.distiller import Distiller
from support.scripted_command import decision

ASKED = "The job queue loses work on restart."
QUOTE = "The queue lives in SQLite from today."
REPLY = f"I looked at the workers. {QUOTE} Nothing else has to run beside it."
STATEMENT = "Pending jobs are kept in an embedded database."
EIGHT, EIGHTY = "Deliveries are given up after 8 attempts.", "Deliveries are given up after 80 attempts."
ENTRY = {
    "title": "Durable queue",
    "wanted": "Jobs should outlive a restart.",
    "outcome": "They are kept on disk.",
    "open": "Old jobs are never pruned.",
    "topics": ["Errands vanished whenever the machine was switched off."],
    "decisions": [decision(QUOTE, STATEMENT, reason="It needs no daemon.", passed_over="A broker")],
}


def queue_session(box, model, **options):
    model.entry(ASKED, **ENTRY)
    return box.session(ASKED, REPLY, **options)


def distil(box):
    """All sessions, in this process. Returns the history, indexed."""
    history = box.index()
    distiller = Distiller(history.config, history.decisions, Asker(history.config, history.library))
    for session in history.library.sessions(history.scope):
        list(distiller.distil(session))
    return box.index()


def distilled_decisions(history):
    sessions = history.library.sessions(history.scope)
    return [
        each for session in sessions for each in history.decisions.of_session(session, minor=True) if each.distilled
    ]


def with_a_reversal(box, model, undoes=True, input="y\ny\n"):
    sessions = [box.session("How often do we retry?", words) for words in (EIGHT, EIGHTY)]
    for words in (EIGHT, EIGHTY):
        model.entry(words, title="Retry limit", decisions=[decision(words, words.replace("given up", "abandoned"))])
    if undoes:
        model.affirms("80")
    box.run("distil", input=input)
    return sessions
