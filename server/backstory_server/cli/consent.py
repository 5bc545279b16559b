"""Ask before something is destroyed."""

from contextlib import suppress

import click

from backstory.history import History
from backstory.library.erasure import patterns
from backstory.status.safety import describe_survey
from backstory_server.cli.output import note


def confirmed(question: str) -> bool:
    """The end of input is a no."""
    with suppress(click.Abort):
        return click.confirm(f"{question} This cannot be undone.", err=True)
    click.echo(err=True)
    return False


def ask_about_patterns(history: History, *, yes: bool) -> None:
    """Whoever runs `index` has finished typing, so only a wide pattern needs a second thought."""
    library, configured, agreed = history.library, history.config.settings.redact, []
    patterns.survey_new(library, configured)
    for number, survey in patterns.awaiting_consent(library, configured).items():
        note(describe_survey(number, survey) + " They are being erased." * (not survey.is_wide))
        for example in survey.examples if survey.is_wide else ():
            click.echo(f"    {example}", err=True)
        if not survey.is_wide or yes or confirmed("Replace all that it matches with [redacted]?"):
            agreed.append(survey.fingerprint)
    patterns.agree(library, agreed)
