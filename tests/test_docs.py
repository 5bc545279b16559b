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

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def names():
    context = click.Context(commands)
    for name in commands.list_commands(context):
        yield f"backstory {name}"
        yield from (
            flag for option in commands.get_command(context, name).params for flag in option.opts if "--" in flag
        )
    yield from (f"`{name}`" for name in Settings.__struct_fields__)
    yield from (f"backstory.{field.encode_name}" for field in msgspec.structs.fields(EditorSettings))
    for feature in all_features():
        yield from (route.name for route in (*feature.methods, *feature.commands))
    yield from (publisher.STATUS_CHANGED, publisher.HISTORY_CHANGED)
    contributes = json.loads((ROOT / "vscode-client" / "package.json").read_bytes())["contributes"]
    yield from contributes["configuration"]["properties"]
    yield from (command["title"] for command in contributes["commands"])


def test_everything_is_documented():
    text = " ".join(" ".join(page.read_text(encoding="utf-8").split()) for page in PAGES)
    assert sorted({name for name in names() if name not in text}) == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")):
        file = page.parent / target if target else page
        assert file.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(encoding="utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
