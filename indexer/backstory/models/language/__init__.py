"""Reach the language model that `[distil]` names. Nothing is sent, started or probed before it is asked."""

from backstory.config.settings import Config
from backstory.errors import BackstoryError
from backstory.models.language.chat_server import ServerModel
from backstory.models.language.command import CommandModel
from backstory.models.language.contract import LanguageModel
from backstory.models.language.presets import PresetModel


def open_language_model(config: Config) -> LanguageModel:
    settings = config.settings.distil
    if settings is None:
        problems = [problem for problem in config.problems if "`distil`" in problem]
        raise BackstoryError(" ".join(problems) or "No language model is set up. Run: backstory distil --setup")
    if settings.url:
        return ServerModel(settings)
    return (PresetModel if settings.preset else CommandModel)(settings, config.folders)
