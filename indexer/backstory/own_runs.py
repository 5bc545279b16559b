"""The signs that an agent was run by Backstory, to reach its model. Such a run is no part of anyone's history."""

VARIABLE = "BACKSTORY_DISTILLING"
"""Set in its environment, and so in that of its hooks."""
FOLDER_PREFIX = "backstory-distilling-"
"""Begins the name of the folder that it runs in."""
OPENING = "(An automatic request from Backstory, which is not to be kept as history.)"
"""The first line of its prompt, which still tells when a command leaves that folder and environment behind."""
