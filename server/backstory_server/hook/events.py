"""Answer one hook event. Whatever goes wrong, the user's prompt goes through: no output, and exit status 0."""

import gc
import json
import os
import sys
import threading
import time
from contextlib import suppress
from typing import Any, NoReturn

from backstory import own_runs
from backstory.processes.daemons import start_timer
from backstory_server.hook.dialects import CURSOR_PROMPT, GEMINI_PROMPT, Prompt, answer_to, is_timed, prompt_in

PROMPT, SESSION_END = "UserPromptSubmit", "SessionEnd"
DEADLINE_SECONDS = {PROMPT: 2, SESSION_END: 20}
_RECORDING_SECONDS, _LOGGING_SECONDS = 0.5, 2


def run_hook() -> NoReturn:
    gc.disable()  # The process is too short-lived to need it.
    event, deadline = "an event", _give_up_after(PROMPT)
    try:
        payload = json.loads(sys.stdin.buffer.read().decode("utf-8-sig", "replace"))
        event = payload["hook_event_name"]
        if own_runs.VARIABLE in os.environ or own_runs.is_their_prompt(str(payload.get("prompt"))):
            os._exit(0)
        if event == SESSION_END and not is_timed(payload):
            deadline.cancel()
            _give_up_after(SESSION_END)
            _save_session(payload)
        elif event in (PROMPT, GEMINI_PROMPT, CURSOR_PROMPT) and (context := _context_for(prompt_in(payload))):
            deadline.cancel()
            print(json.dumps(answer_to(payload, context)), flush=True)
    except BaseException as error:
        _fail(event, error)
    os._exit(0)


def _give_up_after(event: str) -> threading.Timer:
    seconds = DEADLINE_SECONDS[event]
    return start_timer(seconds, lambda: _fail(event, TimeoutError(0, f"It gave up after {seconds} seconds")))


def _fail(event: str, error: BaseException) -> NoReturn:
    # Logging may hang on whatever the hook hung on.
    start_timer(_LOGGING_SECONDS, lambda: os._exit(0))
    with suppress(BaseException):
        from backstory.config.folders import Folders
        from backstory.errors import describe
        from backstory.status.hook_log import log_failure

        log_failure(Folders.from_environment(), event, describe(error))
    os._exit(0)


def _context_for(prompt: Prompt) -> str:
    if not prompt.text:
        return ""  # Qwen Code also runs the hook after each tool call.
    from backstory.citations import Citation
    from backstory.config.folders import Folders
    from backstory.config.settings import load_config
    from backstory.errors import BackstoryError
    from backstory.handoff.recall import reminder_text, reminders
    from backstory.history import History
    from backstory.library.reminders import Given, given_to, record_given

    config, recipient = load_config(Folders.from_environment()), prompt.session
    if not config.may_save:
        raise BackstoryError(" ".join(config.problems))
    if not config.folders.library.exists():
        return ""
    with History(config, prompt.folders) as history:
        given = {Citation(g.session, g.turn, g.quote_hash or None) for g in given_to(history.library, recipient)}
        found = reminders(history.library, history.decisions, prompt.text, recipient, given)
        if not found:
            return ""
        # Recording comes first: what cannot be recorded is not said, so that nothing is said twice.
        with history.library.patience(_RECORDING_SECONDS):
            record_given(
                history.library,
                (
                    Given(recipient, r.session.id, r.citation.turn, r.citation.quote_hash or "", r.kind, time.time())
                    for r in found
                ),
            )
        return history.hidden(reminder_text(found))


def _save_session(payload: dict[str, Any]) -> None:
    from backstory.config.folders import Folders
    from backstory.config.settings import load_config
    from backstory.history import History
    from backstory.indexing.pipeline import Pipeline

    with History(load_config(Folders.from_environment()), [payload.get("cwd") or os.getcwd()]) as history:
        Pipeline(history).save_session("claude-code", os.path.expanduser(payload["transcript_path"]))
