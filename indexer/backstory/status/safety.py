"""Warnings that history was lost, or is less private than the settings suggest."""

from backstory.history import History
from backstory.library.erasure import patterns
from backstory.library.erasure.patterns import Survey
from backstory.library.recovery.replacement import Loss, losses
from backstory.library.recovery.salvage import set_aside_libraries
from backstory.status.hook_log import recent_failure
from backstory.text.plain import counted

_NAMED = 3


def safety_warnings(history: History) -> list[str]:
    folders = history.config.folders
    hook_failure = recent_failure(folders)
    return [
        *_idle_exclusions(history),
        *urgent_warnings(history),
        *[f"The hook failed at {hook_failure} See {folders.hook_log}."] * bool(hook_failure),
        *(
            f"A damaged library was salvaged, and is kept as {file}. Delete it once you miss nothing."
            for file in set_aside_libraries(folders)
        ),
    ]


def urgent_warnings(history: History) -> list[str]:
    """Those that every command prints."""
    waiting = patterns.awaiting_consent(history.library, history.config.settings.redact)
    return [
        *(
            f"{describe_survey(number, survey)} They are hidden from agents, and erased "
            "once you agree, in your editor or in `backstory index`."
            for number, survey in waiting.items()
        ),
        *loss_warnings(history),
    ]


def loss_warnings(history: History) -> list[str]:
    return [_describe_loss(loss) for loss in losses(history.library, history.config.folders)]


def describe_survey(number: int, survey: Survey) -> str:
    """Without its examples, which may be the very secret."""
    places = f"{counted(survey.places, 'place')} in {counted(survey.sessions, 'saved session')}"
    return f"`redact` pattern {number} in config.toml matches {'ordinary text: ' * survey.is_wide}{places}."


def _idle_exclusions(history: History) -> list[str]:
    scope = history.scope
    absent = [] if history.config.hides_everything else [each for each in scope.exclusions if not each.folders]
    places = history.library.places.working_directories() if absent else []
    return [
        f"config.toml: `exclude` entry {exclusion.entry!r} matches no folder and no session."
        for exclusion in absent
        if not any(scope.is_excluded_by(exclusion, place) for place in places)
    ]


def _describe_loss(loss: Loss) -> str:
    sentences = ["The library was replaced by an older, emptied or different one."]
    lacking = [
        *[f"all or part of {counted(loss.sessions, 'session')}"] * bool(loss.sessions),
        *[counted(loss.marks, "mark")] * bool(loss.marks),
    ]
    if lacking:
        sentences.append(
            f"It lacks {' and '.join(lacking)}. What agents still have returns when its project is indexed, and "
            "`backstory import` merges a newer backup."
        )
    if loss.unforgotten:
        named = ", ".join(loss.unforgotten[:_NAMED]) + ", …" * (len(loss.unforgotten) > _NAMED)
        sentences.append(f"It holds {counted(len(loss.unforgotten), 'session')} that you had forgotten: {named}.")
    kept = [
        *[counted(loss.transcripts, "transcript")] * bool(loss.transcripts),
        *["the old library's unfinished log"] * loss.has_log,
    ]
    if kept:
        sentences.append(f"Kept, and out of reach of new `redact` patterns: {' and '.join(kept)}.")
    return " ".join([*sentences, f"To end this warning, delete {loss.folder}"])
