import importlib
import io
import logging
import os
import sys
from typing import Any

import click

from backstory import __version__
from backstory.config.folders import Folders
from backstory.errors import BackstoryError, BadRequestError, describe
from backstory.library.failures import LibraryError, is_damage


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(
            name.removesuffix(".py")
            for name in os.listdir(os.path.join(os.path.dirname(__file__), "commands"))
            if name[0].isalpha()
        )

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        command: click.Command = importlib.import_module(f"{__package__}.commands.{cmd_name}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except BadRequestError as error:
            raise click.UsageError(str(error)) from None
        except BrokenPipeError:
            raise
        except LibraryError as error:
            if is_damage(error):
                raise
            raise click.ClickException(f"{Folders.from_environment().library} cannot be used: {error}") from None
        except (BackstoryError, OSError) as error:
            raise click.ClickException(describe(error)) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, prog_name="backstory", message="%(prog)s %(version)s")
@click.option("--workspace", type=click.Path(exists=True, file_okay=False), hidden=True)
def commands(workspace: str | None) -> None:
    """Search a project's coding-agent history, and see which conversation wrote what."""


def run_command() -> None:
    # What goes wrong in reading is reported as a problem, without a traceback.
    logging.getLogger("backstory").addHandler(logging.NullHandler())
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    try:
        commands(prog_name="backstory")
    except LibraryError as damage:
        _salvage_and_run_again(damage)


def _salvage_and_run_again(damage: LibraryError) -> None:
    from backstory.library.recovery.salvage import salvage

    try:
        if aside := salvage(Folders.from_environment()):
            click.echo(f"The library was damaged ({damage}). It is kept as {aside}, and was salvaged.", err=True)
        commands(prog_name="backstory")
    except (LibraryError, OSError) as error:
        sys.exit(f"Error: The library is damaged and could not be salvaged: {describe(error)}. It was left as it is.")
