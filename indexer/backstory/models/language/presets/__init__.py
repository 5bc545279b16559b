"""Coding agents as plain language models: with the user's own sign-in, and without tools, hooks or MCP servers."""

from backstory.config.distil_settings import DistilSettings
from backstory.config.folders import Folders
from backstory.models.language.contract import whole_answer
from backstory.models.language.presets import claude_code, codex, gemini_cli
from backstory.models.language.workroom import workroom

PRESETS = {"claude-code": claude_code.PRESET, "codex": codex.PRESET, "gemini-cli": gemini_cli.PRESET}
_TO_FULL_WIDTH = 0xFEE0


class PresetModel:
    def __init__(self, settings: DistilSettings, folders: Folders) -> None:
        self._settings, self._folders, self._preset = settings, folders, PRESETS[settings.preset]
        self.name = f"{settings.model} ({self._preset.name})" if settings.model else self._preset.name
        self.destination = f"{self._preset.name}, and so to {self._preset.vendor} or whichever provider you set it to"

    def ask(self, prompt: str) -> str:
        preset, model = self._preset, self._settings.model
        # What an agent would attach is not redacted, so the sign travels as its full-width twin.
        disguises = {ord(sign): ord(sign) + _TO_FULL_WIDTH for sign in preset.attaching_signs}
        with workroom(self._folders, preset.program, self._settings.timeout_seconds) as room:
            answer = preset.ask(room, prompt.translate(disguises), ["--model", model] if model else [])
        return whole_answer(preset.name, answer.translate({twin: sign for sign, twin in disguises.items()}))
