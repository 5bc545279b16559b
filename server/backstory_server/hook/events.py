"""Answer one hook event. Whatever goes wrong, the user's prompt goes through: no output, and exit status 0."""

import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

PROMPT, SESSION_END = "UserPromptSubmit", "SessionEnd"
DEADLINE_SECONDS = {PROMPT: 2, SESSION_END: 20}


def run_hook() -> NoReturn:
    gc.disable()  # The process is too short-lived to need it.
    deadline = _give_up_after(DEADLINE_SECONDS[PROMPT])
    with suppress(BaseException):
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        if payload["hook_event_name"] == SESSION_END:
            deadline.cancel()
            _give_up_after(DEADLINE_SECONDS[SESSION_END])
            _save_session(payload)
        elif payload["hook_event_name"] == PROMPT and (context := _context_for(payload)):
            deadline.cancel()
            print(
                json.dumps({"hookSpecificOutput": {"hookEventName": PROMPT, "additionalContext": context}}), flush=True
            )
    os._exit(0)


def _give_up_after(seconds: float) -> threading.Timer:
    timer = threading.Timer(seconds, os._exit, [0])
    timer.start()
    return timer


def _context_for(payload: dict[str, Any]) -> str:
    from backstory.config import Folders, load_config
    from backstory.handoff.recall import reminder_text, reminders
    from backstory.history import History
    from backstory.library.reminders import Given, given_to, record_given
    from backstory.notes.citations import Citation

    config, recipient = load_config(Folders.from_environment()), str(payload["session_id"])
    if not config.may_save or not config.folders.library.exists():
        return ""
    history = History(config, [payload.get("cwd") or os.getcwd()])
    given = {Citation(g.session, g.turn, g.quote_hash or None) for g in given_to(history.library, recipient)}
    found = reminders(history.library, history.decisions, payload["prompt"], recipient, given)
    if not found:
        return ""
    # Recording comes first: what cannot be recorded is not said, so that nothing is said twice.
    record_given(
        history.library,
        (
            Given(recipient, r.session.id, r.citation.turn, r.citation.quote_hash or "", r.label, time.time())
            for r in found
        ),
    )
    # A pattern that was added since the last indexing has not cleaned the library yet.
    if config.settings.redact:
        from backstory.redaction.redactor import Redactor

        return Redactor(config.settings.redact)(reminder_text(found))
    return reminder_text(found)


def _save_session(payload: dict[str, Any]) -> None:
    from backstory.config import Folders, load_config
    from backstory.history import History
    from backstory.indexing.indexer import Indexer

    with History(load_config(Folders.from_environment()), [payload.get("cwd") or os.getcwd()]) as history:
        Indexer(history, lambda _: None).save_session("claude-code", os.path.expanduser(payload["transcript_path"]))
