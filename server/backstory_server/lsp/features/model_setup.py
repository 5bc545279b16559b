"""Choose a language model from those that this machine has."""

from msgspec import Struct

from backstory.errors import BackstoryError, BadRequestError
from backstory.models.language.offers import NOTHING_FOUND, find_offers, take_offer
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, NoParams, Route


class OfferRow(Struct):
    id: str
    label: str
    detail: str


class UseModelParams(Struct):
    id: str


def find_models(_context: Context, _: NoParams) -> list[OfferRow]:
    if not (offers := find_offers()):
        raise BackstoryError(NOTHING_FOUND)
    return [OfferRow(offer.id, offer.label, offer.detail) for offer in offers]


def use_model(context: Context, params: UseModelParams) -> None:
    """A client chooses among the offers, and so cannot name a command or a remote address."""
    offer = next((offer for offer in find_offers() if offer.id == params.id), None)
    if offer is None:
        raise BadRequestError("That model is not on offer. Has its server stopped?")
    take_offer(context.workspace.config.folders, offer)


FEATURE = Feature(
    methods=(
        Route("backstory/findModels", find_models, NoParams),
        Route("backstory/useModel", use_model, UseModelParams),
    )
)
