import click


@click.command("serve")
@click.option("--stdio", is_flag=True, expose_value=False, help="Accepted, and the only transport.")
def command() -> None:
    """Run the language server on standard input and output."""
    from backstory_server.lsp.main import serve

    serve()
