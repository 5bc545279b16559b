"""Our Markdown, for a client that may show only plain text."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from lsprotocol import types

if TYPE_CHECKING:
    from markdown_it.token import Token


def markup(markdown: str, *, is_plain: bool) -> types.MarkupContent:
    if not is_plain:
        return types.MarkupContent(types.MarkupKind.Markdown, markdown)
    from markdown_it import MarkdownIt

    parser = MarkdownIt()
    parser.validateLink = lambda url: True  # type: ignore[method-assign]
    return types.MarkupContent(types.MarkupKind.PlainText, "".join(_texts(parser.parse(markdown))).strip())


def _texts(tokens: "list[Token]") -> Iterator[str]:
    for token in tokens:
        match token.type:
            case "inline":
                yield from _texts(token.children or [])
            case "list_item_open":
                yield "- "
            case "softbreak" | "hardbreak" | "bullet_list_close" | "ordered_list_close":
                yield "\n"
            case "paragraph_close" | "heading_close":
                yield "\n" if token.hidden else "\n\n"
            case _:
                yield token.content
