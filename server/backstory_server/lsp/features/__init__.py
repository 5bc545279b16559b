"""One module per feature, each with a `FEATURE`. Hovers, code actions and links are gathered from them all."""

import importlib
import pkgutil
from collections.abc import Sequence
from functools import partial

from lsprotocol import types

from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, Route
from backstory_server.lsp.markup import markup

_ACTION_KINDS = [types.CodeActionKind.QuickFix, types.CodeActionKind.Refactor]


def all_features() -> list[Feature]:
    modules = (importlib.import_module(f"{__name__}.{module.name}") for module in pkgutil.iter_modules(__path__))
    features: list[Feature] = sorted((module.FEATURE for module in modules), key=lambda feature: feature.order)
    hover = Route(types.TEXT_DOCUMENT_HOVER, partial(_hover, features))
    options = types.CodeActionOptions(code_action_kinds=_ACTION_KINDS)
    actions = Route(types.TEXT_DOCUMENT_CODE_ACTION, partial(_code_actions, features), options=options)
    links = Route(types.TEXT_DOCUMENT_DOCUMENT_LINK, partial(_document_links, features))
    return [*features, Feature(methods=(hover, actions, links))]


def _hover(features: Sequence[Feature], context: Context, params: types.HoverParams) -> types.Hover | None:
    if context.document.is_too_large:
        return None
    hovers = [hover for feature in features if feature.hover and (hover := feature.hover(context, params))]
    texts = [hover.contents.value for hover in hovers if isinstance(hover.contents, types.MarkupContent)]
    if not hovers:
        return None
    return types.Hover(
        markup("\n\n---\n\n".join(texts), is_plain=context.profile.hovers_in_plain_text), hovers[0].range
    )


def _code_actions(
    features: Sequence[Feature], context: Context, params: types.CodeActionParams
) -> list[types.CodeAction]:
    wanted = [f"{_name(kind)}." for kind in params.context.only or ()]
    is_on_offer = not wanted or any(asked.startswith(f"{kind.value}.") for asked in wanted for kind in _ACTION_KINDS)
    if context.document.is_too_large or not is_on_offer:
        return []
    if len(context.document.selection(params.range)) <= 1:
        # In Helix the cursor is always a selection of one character.
        params.range = types.Range(params.range.start, params.range.start)
    actions = (
        action for feature in features if feature.code_actions for action in feature.code_actions(context, params)
    )
    offered: list[types.CodeAction] = []
    for action in actions:
        # A hint and the line that it is on may both offer one mark.
        is_repeated = action.command and any(action.command == earlier.command for earlier in offered)
        if not is_repeated and (not wanted or f"{_name(action.kind or '')}.".startswith(tuple(wanted))):
            offered.append(action)
    return offered


def _document_links(features: Sequence[Feature], context: Context, _: object) -> list[types.DocumentLink]:
    return [link for feature in features if feature.document_links for link in feature.document_links(context)]


def _name(kind: types.CodeActionKind | str) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind
