"""Ask before something is destroyed."""

from contextlib import suppress

import click

from backstory.errors import BusyError
from backstory.history import History
from backstory.library import patterns
from backstory.safety import describe_survey
from backstory_server.cli.output import note


def confirmed(question: str) -> bool:
    """The end of input is a no."""
    with suppress(click.Abort):
        return click.confirm(f"{question} This cannot be undone.", err=True)
    click.echo(err=True)
    return False


def accept_narrow_patterns(history: History) -> None:
    """A command is not run by the saving of a half-typed file, so it may do what needs no second thought."""
    library, configured = history.library, history.config.settings.redact
    if configured and history.config.may_save:
        with library.database.patience(1), suppress(BusyError):
            patterns.survey_new(library, configured)
            narrow = {n: each for n, each in patterns.awaiting_consent(library, configured).items() if not each.is_wide}
            patterns.agree(library, (survey.fingerprint for survey in narrow.values()))
            for number, survey in narrow.items():
                note(f"{describe_survey(number, survey)} They are being erased.")


def ask_about_wide_patterns(history: History, *, yes: bool) -> None:
    agreed = []
    for number, survey in patterns.awaiting_consent(history.library, history.config.settings.redact).items():
        note(describe_survey(number, survey))
        for example in survey.examples:
            click.echo(f"    {example}", err=True)
        if yes or confirmed("Replace all that it matches with [redacted]?"):
            agreed.append(survey.fingerprint)
    patterns.agree(history.library, agreed)
