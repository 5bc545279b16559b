"""The signs that an agent was run by Backstory, to reach its model. Such a run is no part of anyone's history."""

import re

VARIABLE = "BACKSTORY_DISTILLING"
"""Set in its environment, and so in that of its hooks."""
FOLDER_PREFIX = "backstory-distilling-"
"""With a number, the name of the folder that it runs in."""
OPENING = "(An automatic request from Backstory, which is not to be kept as history.)"
"""The first line of its prompt, which still tells when a command leaves that folder and environment behind."""


def is_their_folder(directory: str) -> bool:
    return re.search(rf"[/\\]{FOLDER_PREFIX}\d+[/\\]?$", directory) is not None


def is_their_prompt(text: str) -> bool:
    """An agent puts the words of its own command line before what it was given to read."""
    return OPENING in text and OPENING in text.splitlines()
