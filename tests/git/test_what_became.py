"""Whether a session's work is in the checkout, and what decisions, packs and the hook say of it."""

import json

import pytest

from backstory.domain import Fate
from support.commits import LONG, REFUND, RETRY, WRAPPED
from support.credits import by_hand
from support.decisions import CENTS, EIGHT, NO_REDIS, extracted_as, reject_redis
from support.sandbox import DAY, UNHURRIED


def fate(box, id="a"):
    history = box.index()
    return history.decisions.fates.of_sessions([history.library.session(id)])[0]


def worked(box, request="Back off between retries", id="a", name="retry.py", text=RETRY):
    session = box.session(request, id=id)
    session.write(name, text)
    session.say("The delay now doubles with each attempt, and has a cap.")
    return session


def abandoned(box, commit, request=EIGHT):
    box.git("switch", "-c", "experiment")
    commit("Try", worked(box, request))
    box.git("switch", "main")


def test_work_is_here_committed_or_not_reformatted_or_moved(box, commit):
    session = worked(box)
    assert fate(box) is Fate.PRESENT
    commit("Back off", session)
    (box.project / "retry.py").unlink()
    by_hand(box, "net/waiting.py", REFUND + RETRY.replace("    ", "\t"))
    commit("Move", session.time + DAY)
    assert fate(box) is Fate.PRESENT


def test_work_is_here_when_wrapped_or_under_another_extension(box, commit):
    worked(box, text=LONG)
    by_hand(box, "retry.py", WRAPPED)
    assert fate(box) is Fate.PRESENT
    (box.project / "retry.py").unlink()
    by_hand(box, "retry.pyx", LONG)
    assert fate(box) is Fate.PRESENT


def test_nothing_is_said_of_a_file_that_cannot_be_compared(box, commit):
    commit("Back off", worked(box, name="src/retry.py"))
    box.git("sparse-checkout", "set", "docs")
    worked(box, id="huge")
    by_hand(box, "retry.py", RETRY + "# padding\n" * 300_000)
    box.configure('model = "off"\nredact = ["customer_[0-9]"]')
    worked(box, id="secret", name="pay.py", text=LONG)
    assert [fate(box, id) for id in ("a", "huge", "secret")] == [None] * 3


def test_work_on_another_branch_is_here_once_it_is_merged(box, commit):
    abandoned(box, commit)
    history = box.index()
    fates, sessions = history.decisions.fates, [history.library.session("a")]
    assert fates.of_sessions(sessions) == [Fate.ABSENT]
    box.git("merge", "experiment")
    assert fates.of_sessions(sessions) == [Fate.PRESENT]


def test_work_may_be_partly_here_or_rewritten(box, commit):
    session = worked(box)
    session.write("refund.py", REFUND)
    commit("Pay", session)
    by_hand(box, "refund.py", "raise NotImplementedError\n")
    assert fate(box) is Fate.PARTIAL
    by_hand(box, "retry.py", "import tenacity\n")
    assert fate(box) is Fate.REWRITTEN


def test_what_a_session_took_back_itself_does_not_count(box, commit):
    worked(box).write("retry.py", REFUND)
    assert fate(box) is Fate.PRESENT


@pytest.mark.parametrize("doubt", ["no git", "too little", "ignored", "committed other work"])
def test_nothing_is_said_where_it_cannot_be_told(box, doubt, request):
    commit = None if doubt == "no git" else request.getfixturevalue("commit")
    session = worked(box, text=RETRY.split("\n")[0] if doubt == "too little" else RETRY)
    (box.project / "retry.py").unlink()
    if doubt == "ignored":
        by_hand(box, ".gitignore", "retry.py\n")
    if doubt == "committed other work":
        session.commit("abc1234", "Regenerate the client")
        commit("Client (#3)\n\n* Regenerate the client", session)
    assert fate(box) is None


def test_a_decision_whose_code_is_gone_says_so_and_ranks_lower(box, commit):
    abandoned(box, commit)
    worked(box, CENTS, "b", "refund.py", REFUND)
    extracted_as(box, {EIGHT: {"worth": 0.9, "is_minor": False}, CENTS: {"worth": 0.7, "is_minor": False}})
    rows = box.json("decisions", "--order", "worth")
    assert [(row["quote"], row["fate"]) for row in rows] == [(CENTS, None), (EIGHT, "not in this checkout")]
    assert "its code is not in this checkout" in box.run("decisions").stdout
    assert "**Its code is not in this checkout.**" in box.run("decisions", "--markdown").stdout
    box.git("merge", "experiment")
    assert [row["quote"] for row in box.json("decisions", "--order", "worth")] == [EIGHT, CENTS]


def test_a_rejection_stands_whatever_became_of_the_code(box, commit):
    reject_redis(box, id="a").write("retry.py", RETRY)
    (box.project / "retry.py").unlink()
    assert fate(box) is Fate.ABSENT
    assert [row["fate"] for row in box.json("decisions") if row["quote"] in NO_REDIS] == [None]


def test_a_pack_asks_git_what_is_committed(box, commit):
    session = worked(box)
    commit("By hand", session)
    session.write("refund.py", REFUND)
    pack = box.run("context").stdout
    assert "`refund.py`, has uncommitted changes" in pack
    assert "Edited, with nothing left to commit: `retry.py`" in pack
    assert "no commit since" not in pack


def test_packs_and_the_hook_do_not_present_abandoned_work_as_current(box, commit):
    abandoned(box, commit)
    box.session("Translate the invoices into Welsh", "They are translated.")
    pack = box.run("context", "a").stdout
    assert "Its work is not in this checkout." in pack
    assert "Edits that are not in this checkout: `retry.py`" in pack
    assert "The user said (its code is not in this checkout): Let's give up" in pack
    prompt = "Dead endpoints fill the queue. Should we give up retrying after some attempts?"
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "new", "cwd": str(box.project), "prompt": prompt}
    assert "(its code is not in this checkout)" in box.run("hook", input=json.dumps(event), program=UNHURRIED).stdout
