"""Agents' archives, read into the common model. Each package in `agents/` is one agent, and defines a `READER`."""

import importlib
import os
import pkgutil
from functools import cache
from pathlib import Path

from backstory.config.settings import Settings
from backstory.sources import agents
from backstory.sources.reader import Reader


@cache
def readers() -> dict[str, Reader]:
    names = (f"{agents.__name__}.{module.name}" for module in pkgutil.iter_modules(agents.__path__))
    found = (importlib.import_module(name).READER for name in names)
    return {reader.agent: reader for reader in found}


def agent_name(agent: str) -> str:
    reader = readers().get(agent)
    return reader.name if reader else agent


def archive_folders(reader: Reader, settings: Settings) -> list[Path]:
    configured = settings.archives.get(reader.agent)
    if configured is None:
        return reader.default_folders()
    folders = [configured] if isinstance(configured, str) else configured
    return list(dict.fromkeys(Path(os.path.expanduser(folder)).absolute() for folder in folders))


def is_turned_off(reader: Reader, settings: Settings) -> bool:
    return reader.agent in settings.archives and not archive_folders(reader, settings)
