"""What a shell offers for an argument. It only reads what is saved, and says nothing of faults."""

import click
from click.shell_completion import CompletionItem

from backstory.errors import BackstoryError
from backstory.library.failures import LibraryError
from backstory.sources import readers
from backstory.text.titles import shown_title
from backstory_server.cli.opening import open_history

_MOST_SESSIONS = 50


def sessions(context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    try:
        with open_history(context.params.get("workspace") or ".") as history:
            found = [session for session in history.library.sessions(history.scope) if session.id.startswith(typed)]
            return [CompletionItem(each.id, help=history.hidden(shown_title(each))) for each in found[:_MOST_SESSIONS]]
    except (BackstoryError, LibraryError, OSError):
        return []


def files(_context: click.Context, _: click.Parameter, typed: str) -> list[CompletionItem]:
    return [CompletionItem(typed, type="file")]


def agents(_context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    return [agent for agent in readers() if agent.startswith(typed)]
