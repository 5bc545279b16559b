"""Options that mean the same in every command."""

import click

from backstory_server.rows import DEFAULT_LIMIT

workspace = click.option(
    "--workspace",
    type=click.Path(exists=True, file_okay=False),
    default=lambda: click.get_current_context().find_root().params.get("workspace") or ".",
    metavar="DIR",
    help="The project's folder. By default, the current directory.",
)
everything = click.option("--all", "everything", is_flag=True, help="Every project, not only this workspace.")
as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
limit = click.option(
    "--limit",
    type=click.IntRange(0, 1 << 31),
    default=DEFAULT_LIMIT,
    show_default=True,
    metavar="N",
    help="At most N rows.",
)
no_vectors = click.option("--no-vectors", is_flag=True, help="Keywords only: leave the embedding model alone.")


class TextCommand(click.Command):
    """Takes `-word` as text, since it excludes a word from a search, while an unknown `--option` stays a wrong call."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        known = {name for parameter in self.get_params(ctx) for name in parameter.opts}
        for argument in args[: args.index("--")] if "--" in args else args:
            name = argument.partition("=")[0]
            if name.startswith("--") and name not in known and " " not in name:
                raise click.NoSuchOption(name, f"No such option: {name}. To search for it, put it after --.", ctx=ctx)
        return super().parse_args(ctx, args)


TAKES_ANY_TEXT = {"ignore_unknown_options": True, "help_option_names": ["--help"]}
