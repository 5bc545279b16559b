"""Choose a language model from those that this machine has."""

import click

from backstory.config.folders import Folders
from backstory.errors import BackstoryError
from backstory.models.language.offers import NOTHING_FOUND, find_offers, take_offer
from backstory.text.plain import one_line


def set_up_model(folders: Folders) -> None:
    if not (offers := find_offers()):
        raise BackstoryError(NOTHING_FOUND)
    for number, offer in enumerate(offers, 1):
        click.echo(f"{number:>2}. {one_line(offer.label, 100)}  {click.style(offer.detail, dim=True)}", err=True)
    chosen = offers[click.prompt("Which shall read your sessions?", type=click.IntRange(1, len(offers)), err=True) - 1]
    take_offer(folders, chosen)
    click.echo(f"{one_line(chosen.label, 100)} is now set in {folders.config_file}. Nothing has been sent to it.")
