"""A rewind deletes nothing: the new prompt just follows the same record as an earlier one did."""

import msgspec
from msgspec import Struct

_REMEMBERED_LINKS = 256


class Rewinds(Struct):
    """Kept from one reading to the next. Feeding it a record twice changes nothing."""

    prompt_after: dict[str, str] = {}
    """For each record that a prompt follows, the latest such prompt."""
    anchor_of_parent: dict[str, str] = {}
    recent_anchors: dict[str, str] = {}
    """Hooks and attachments are links in the parent chain too; each stands for the conversation record before it."""

    @classmethod
    def restore(cls, memory: str) -> "Rewinds":
        return msgspec.json.decode(memory, type=cls) if memory else cls()

    def memory(self) -> str:
        return msgspec.json.encode(self).decode()

    def pass_through(self, uuid: str, parent: str) -> None:
        self.recent_anchors[uuid] = self._anchor(parent) or uuid
        if len(self.recent_anchors) > _REMEMBERED_LINKS:
            del self.recent_anchors[next(iter(self.recent_anchors))]

    def displaced_by(self, prompt: str, parent: str) -> str | None:
        """The earlier prompt, if any, that this one competes with."""
        anchor = self._anchor(parent)
        if not anchor:
            return None
        if anchor != parent:
            self.anchor_of_parent[parent] = anchor
        earlier = self.prompt_after.get(anchor)
        self.prompt_after[anchor] = prompt
        return earlier if earlier != prompt else None

    def _anchor(self, uuid: str) -> str:
        return self.recent_anchors.get(uuid) or self.anchor_of_parent.get(uuid) or uuid
