from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import click

from backstory.errors import BadRequestError
from backstory.text.plain import counted, one_line
from backstory_server.cli import completing, options
from backstory_server.cli.output import note, print_json
from backstory_server.connecting.agents import Agent, agents
from backstory_server.connecting.diffs import HIDDEN
from backstory_server.connecting.offers import Kind, Offer, State, offer_all

_NAMES = {Kind.MCP: "MCP server", Kind.HOOK: "prompt hook"}
_EXPLANATIONS = {
    Kind.MCP: "The MCP server lets an agent search the history of the project that it works in, when it chooses to. "
    "That project's sessions are then saved, and what the agent finds goes to its model.",
    Kind.HOOK: "The prompt hook adds up to three quotes from earlier sessions to a prompt, unasked, and so sends them "
    "to the agent's model. Each prompt waits for it, at most two seconds. In replays it added to one opening prompt in "
    "four, and about half of what it added was beside the point or told little.",
}
_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


@click.command("connect")
@click.argument("names", nargs=-1, metavar="[AGENT]...", shell_complete=completing.agents)
@click.option("--mcp", is_flag=True, help="The MCP server.")
@click.option("--hook", is_flag=True, help="The prompt hook, which --yes alone does not add.")
@click.option("--undo", is_flag=True, help="Take them out again.")
@click.option("--dry-run", is_flag=True, help="Show the changes, and make none.")
@click.option("--yes", is_flag=True, help="Do not ask.")
@options.as_json
@options.workspace
def command(
    names: tuple[str, ...], mcp: bool, hook: bool, undo: bool, dry_run: bool, yes: bool, as_json: bool, workspace: str
) -> None:
    """Offer the MCP server and the prompt hook to your agents, showing each change first.

    By default to every agent that is found, for all your projects. --mcp and --hook choose what is offered.
    """
    chosen, dialogue = _chosen(names), _Dialogue(undo, dry_run, yes, as_json)
    kinds = [kind for kind, is_named in ((Kind.MCP, mcp), (Kind.HOOK, hook)) if is_named] or list(Kind)
    offers = []
    for kind in kinds if chosen else ():
        if not undo:
            click.echo(f"{_EXPLANATIONS[kind]}\n", err=True)
        if kind is Kind.HOOK and not (hook or undo or dialogue.wants_the_hook()):
            break
        for offer in offer_all(chosen, kind, Path(workspace).absolute(), dialogue.agrees, is_undo=undo):
            dialogue.report(offer)
            offers.append(offer)
        click.echo(err=True)
    if as_json:
        print_json(offers)
    if not undo and any(offer.state is State.CHANGED for offer in offers):
        note("Agents that are running need a restart. To take it all out again: backstory connect --undo")
    if failed := {offer.file for offer in offers if offer.state is State.FAILED}:
        raise click.ClickException(f"{counted(len(failed), 'file')} could not be changed.")


def _chosen(names: tuple[str, ...]) -> dict[str, Agent]:
    known = agents()
    if unknown := [name for name in names if name not in known]:
        raise BadRequestError(f"No agent is named {one_line(unknown[0])}. The names are {', '.join(known)}.")
    chosen = {name: agent for name, agent in known.items() if (name in names if names else agent.is_found())}
    if not chosen:
        note(f"No agent was found. You can name one: {', '.join(known)}.")
    return chosen


@dataclass(frozen=True)
class _Dialogue:
    undo: bool
    dry_run: bool
    yes: bool
    as_json: bool

    def wants_the_hook(self) -> bool:
        if not (self.yes or self.dry_run) and _confirmed("See the changes for the prompt hook too?"):
            return True
        note("The prompt hook was left as it is. It is offered by: backstory connect --hook")
        return False

    def agrees(self, offer: Offer) -> bool:
        if not (self.as_json and (self.yes or self.dry_run)):
            self._show(offer)
        return not self.dry_run and (self.yes or _confirmed("Make this change?"))

    def report(self, offer: Offer) -> None:
        outcome = {
            State.OFFERED: "not changed.",
            State.CHANGED: "removed." if self.undo else "connected.",
            State.UNCHANGED: f"nothing to remove from {offer.file}."
            if self.undo
            else f"in {offer.file} already. {offer.note}",
            State.UNSUPPORTED: "the agent has no means to use one.",
            State.FAILED: offer.note,
        }[offer.state]
        line = one_line(f"{offer.agent_name}, {_NAMES[offer.kind]}: {outcome}")
        if offer.state is State.FAILED:
            note(line)
        elif not self.as_json:
            click.echo(line + "\n" * bool(offer.diff))

    def _show(self, offer: Offer) -> None:
        action = f"remove the {_NAMES[offer.kind]} from" if self.undo else f"add the {_NAMES[offer.kind]} to"
        click.secho(one_line(f"{offer.agent_name}: {action} {offer.file}"), bold=True, err=self.as_json)
        for line in offer.diff.split("\n"):
            click.secho(line, fg=_COLOURS[line[0]], err=self.as_json)
        if remarks := f"{HIDDEN} stands for your own text. " * (HIDDEN in offer.diff) + offer.note:
            click.secho(remarks.strip(), dim=True, err=self.as_json)


def _confirmed(question: str) -> bool:
    """The end of input is a no, while Ctrl+C ends the command."""
    with suppress(EOFError):
        click.echo(f"{question} [y/N]: ", nl=False, err=True)
        return input().strip().lower() in ("y", "yes")
    click.echo(err=True)
    return False
