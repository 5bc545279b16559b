import click

from backstory.processes.children import WORKER, start_child


@click.command("serve")
@click.option("--stdio", is_flag=True, expose_value=False, help="Accepted, and the only transport.")
def command() -> None:
    """Run the language server on standard input and output."""
    # The worker imports its libraries while the server imports its own.
    worker = start_child(WORKER)
    from backstory_server.lsp.main import serve

    serve(worker)
