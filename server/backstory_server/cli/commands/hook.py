from pathlib import Path

import click

from backstory_server.cli import options
from backstory_server.cli.output import note
from backstory_server.connecting.changes import Change
from backstory_server.connecting.hooks import project_hook
from backstory_server.hook.events import run_hook
from backstory_server.hook.ignoring import keep_out_of_git


@click.group("hook", invoke_without_command=True)
def command() -> None:
    """Remind Claude Code of earlier decisions, and save its sessions as they end.

    Without a subcommand, answer any agent's event on standard input. `backstory connect --hook` sets that up.
    """
    if click.get_current_context().invoked_subcommand is None:
        run_hook()


@command.command()
@options.workspace
def install(workspace: str) -> None:
    """Add the hook to this project's .claude/settings.local.json."""
    hook = project_hook(Path(workspace).absolute())
    click.echo(f"Added the hook to {hook.file}." if Change(hook).make() else f"The hook is in {hook.file} already.")
    if advice := keep_out_of_git(hook.file):
        note(advice)


@command.command()
@options.workspace
def uninstall(workspace: str) -> None:
    """Take the hook out again."""
    hook = project_hook(Path(workspace).absolute())
    was_there = Change(hook, is_undo=True).make()
    click.echo(f"Removed the hook from {hook.file}." if was_there else f"The hook is not in {hook.file}.")
