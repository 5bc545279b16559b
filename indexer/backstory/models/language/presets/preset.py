from collections.abc import Callable

from msgspec import Struct

from backstory.models.language.workroom import Workroom

ROLE = "Answer the request in the form that it asks for. Use no tools."
"""Takes the place of an agent's system prompt, which is long and about coding."""


class Preset(Struct, frozen=True, kw_only=True):
    name: str
    vendor: str
    program: str
    ask: Callable[[Workroom, str, list[str]], str]
    """Given the prompt, and the arguments that choose the model."""
    attaching_signs: str = ""
    """Before a name anywhere in a prompt, these make the agent attach a file, and it cannot be told not to."""
