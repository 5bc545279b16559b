"""Reach the language model that `[distil]` names. Nothing is sent, started or probed before it is asked."""

from backstory.config.settings import Config
from backstory.errors import BackstoryError
from backstory.models.language.command import CommandModel
from backstory.models.language.contract import LanguageModel


def open_language_model(config: Config) -> LanguageModel:
    settings = config.settings.distil
    if settings is None:
        problems = [problem for problem in config.problems if "`distil`" in problem]
        raise BackstoryError(" ".join(problems) or "No language model is set up. Run: backstory distil --setup")
    if not settings.command:
        raise BackstoryError("Only `command` can reach a model so far.")
    return CommandModel(settings)
