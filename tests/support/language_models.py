"""Set a sandbox's `[distil]` table, and open the model that it names."""

import sys

import tomlkit

from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.models.language import open_language_model


def configured_model(box, **table):
    box.configure(tomlkit.dumps({"distil": table}))
    return open_language_model(load_config(Folders.from_environment()))


def python_running(script):
    return [sys.executable, "-X", "utf8", "-c", script]
