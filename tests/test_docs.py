"""The docs name every command, flag, setting, custom method and tool, and link only to what exists."""

import json
import re
from pathlib import Path

import click
import msgspec
import pytest

from backstory.config.settings import Settings
from backstory_server.cli.main import commands
from backstory_server.lsp import publisher
from backstory_server.lsp.client import EditorSettings
from backstory_server.lsp.features import all_features
from backstory_server.lsp.features.file_history import PICK_COMMAND
from backstory_server.lsp.features.marks import PICK_SUCCESSOR

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "evaluation" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
PROTOCOL = ROOT / "docs" / "protocol.md"


def names():
    context = click.Context(commands)
    for name in commands.list_commands(context):
        yield f"backstory {name}"
        yield from (
            flag for option in commands.get_command(context, name).params for flag in option.opts if "--" in flag
        )
    yield from (f"`{name}`" for name in Settings.__struct_fields__)
    yield from (f"backstory.{field.encode_name}" for field in msgspec.structs.fields(EditorSettings))
    contributes = json.loads((ROOT / "vscode-client" / "package.json").read_bytes())["contributes"]
    yield from contributes["configuration"]["properties"]
    yield from (command["title"] for command in contributes["commands"])


def test_everything_is_documented():
    text = " ".join(" ".join(page.read_text(encoding="utf-8").split()) for page in PAGES)
    assert sorted({name for name in names() if name not in text}) == []


def routes():
    return [route for feature in all_features() for route in (*feature.methods, *feature.commands)]


def test_the_protocol_page_names_all_that_the_server_speaks_and_no_more():
    spoken = {route.name for route in routes()} | {publisher.STATUS_CHANGED, publisher.HISTORY_CHANGED}
    spoken |= {PICK_COMMAND, PICK_SUCCESSOR}
    named = set(re.findall(r"`(\w+[/.]\w+)`", PROTOCOL.read_text(encoding="utf-8")))
    assert spoken - named == set()
    assert {name for name in named if name.startswith("backstory")} - spoken == set()


@pytest.mark.parametrize("route", [route for route in routes() if route.params], ids=lambda route: route.name)
def test_the_protocol_page_gives_the_parameters(route):
    [cell] = re.findall(rf"^\| `{re.escape(route.name)}` \|([^|]*)", PROTOCOL.read_text(encoding="utf-8"), re.MULTILINE)
    taken = [field.encode_name + ("" if field.required else "?") for field in msgspec.structs.fields(route.params)]
    assert re.findall(r"`(.*?)`", cell) == taken


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.relative_to(ROOT).as_posix())
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
