"""Tell the user what goes to their language model, and what came of it."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import click

from backstory.distillation.asking import Asker, GaveUpError
from backstory.text.plain import counted, one_line
from backstory_server.cli.output import note

_MOST_CAUSES = 3


def agrees_to_send(asker: Asker, what: str, prompts: int, tokens: int, *, yes: bool) -> bool:
    """The end of input is a no."""
    click.echo(what, err=True)
    amount = f"{counted(prompts, 'prompt')} of about {round(tokens, -2):,} tokens in all"
    click.echo(one_line(f"That is {amount}, with secrets redacted, for {asker.model.destination}."), err=True)
    with suppress(click.Abort):
        if yes or click.confirm("Send it?", err=True):
            return True
    note("It was not sent.")
    return False


@contextmanager
def reporting_failures(asker: Asker) -> Iterator[None]:
    """The command fails if a prompt did, once all that could be done is done."""
    problems = []
    try:
        yield
    except GaveUpError as error:
        problems.append(str(error))
    for cause, count in asker.unanswered.most_common(_MOST_CAUSES):
        note(f"{counted(count, 'prompt')} got no answer: {cause}")
    for cause, count in asker.unusable.most_common(_MOST_CAUSES):
        note(f"{counted(count, 'prompt')} got no usable answer, though asked twice: {cause}")
    if problems or asker.unanswered or asker.unusable:
        raise click.ClickException(one_line(" ".join([*problems, "Not all was answered. Run it again to retry."])))
