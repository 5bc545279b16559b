"""What the editor is like and what its user prefers. Editor quirks stay here."""

from collections.abc import Sequence
from typing import Any, Literal, Self

import msgspec
from lsprotocol import types
from msgspec import Struct

SETTINGS_SECTION = "backstory"


class Profile(Struct, frozen=True):
    is_vscode: bool = False
    """Its symbol picker sends the first word only, then filters and sorts by name."""
    has_extension: bool = False
    """Our own client is there, with its `backstory.*` commands and its ear for our notifications."""
    shows_progress: bool = False
    shows_documents: bool = False
    answers_configuration: bool = False
    refreshes_code_lenses: bool = False
    hovers_in_plain_text: bool = False
    documents_in_plain_text: bool = False
    """Those of completions. Both are for a client that lists its formats, without Markdown."""

    @classmethod
    def of(cls, params: types.InitializeParams) -> Self:
        window, workspace = params.capabilities.window, params.capabilities.workspace
        options = params.initialization_options
        has_extension = isinstance(options, dict) and options.get("client") == "vscode"
        name = params.client_info.name if params.client_info else ""
        text = params.capabilities.text_document
        item = text.completion.completion_item if text and text.completion else None
        return cls(
            is_vscode=has_extension or name.startswith(("Visual Studio Code", "code-server", "VSCodium", "Cursor")),
            has_extension=has_extension,
            shows_progress=bool(window and window.work_done_progress),
            shows_documents=bool(window and window.show_document and window.show_document.support),
            answers_configuration=bool(workspace and workspace.configuration),
            refreshes_code_lenses=bool(workspace and workspace.code_lens and workspace.code_lens.refresh_support),
            hovers_in_plain_text=_lacks_markdown(text.hover.content_format if text and text.hover else None),
            documents_in_plain_text=_lacks_markdown(item.documentation_format if item else None),
        )


class EditorSettings(Struct, frozen=True, rename="camel"):
    """Presentation only. What affects stored data is in `config.toml`."""

    file_hover: bool = True
    line_hover: Literal["anywhere", "start", "off"] = "anywhere"
    commit_hover: bool = True
    code_lens: bool = True
    workspace_symbols: bool = True
    superseded_hints: bool = True
    rejection_hints: bool = True

    def updated(self, given: Any) -> tuple[Self, list[str]]:
        """With those of the given settings that are valid, and a complaint for each other one."""
        given = given.get(SETTINGS_SECTION, given) if isinstance(given, dict) else None
        settings, problems = self, []
        for name, value in given.items() if isinstance(given, dict) else ():
            try:
                settings = msgspec.convert(msgspec.to_builtins(settings) | {name: value}, type(self))
            except msgspec.ValidationError as error:
                problems.append(f"The editor setting {SETTINGS_SECTION}.{name} is ignored: {error}")
        return settings, problems


def _lacks_markdown(formats: Sequence[types.MarkupKind] | None) -> bool:
    return bool(formats) and types.MarkupKind.Markdown not in (formats or ())
