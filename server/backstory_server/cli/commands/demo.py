import asyncio
import shlex
import tempfile
from contextlib import nullcontext
from pathlib import Path

import click


@click.command("demo")
@click.option(
    "--keep",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="DIR",
    help="Leave the sample in this new or empty folder, to open in an editor.",
)
def command(keep: Path | None) -> None:
    """Try search, hover and insert on a sample project. Your own history is not touched."""
    from rich.console import Console

    from backstory_server.demo.sample import create_sample
    from backstory_server.demo.tour import run_tour

    if keep and keep.exists() and any(keep.iterdir()):
        raise click.UsageError(f"{keep} is not empty.")
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory(prefix="backstory-demo-") as folder:
        sample = create_sample(Path(folder).resolve())
        asyncio.run(run_tour(sample, Console(highlight=False)))
    if keep:
        click.echo("\nTo open the sample, start your editor with BACKSTORY_HOME set to its data folder:")
        click.echo(f"  BACKSTORY_HOME={shlex.quote(str(sample.data))} code {shlex.quote(str(sample.project))}")
