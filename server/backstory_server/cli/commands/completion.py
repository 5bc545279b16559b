import click
from click.shell_completion import get_completion_class


@click.command("completion")
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish", "powershell"]))
def command(shell: str) -> None:
    """Print the script that completes commands, options and sessions in a shell.

    In ~/.bashrc, for one: eval "$(backstory completion bash)"
    """
    completer = get_completion_class(shell)
    assert completer
    click.echo(
        completer(click.get_current_context().find_root().command, {}, "backstory", "_BACKSTORY_COMPLETE").source()
    )
