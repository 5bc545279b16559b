"""Where Backstory keeps its files."""

import hashlib
import os
from pathlib import Path
from typing import Self

from msgspec import Struct


class Folders(Struct, frozen=True):
    data: Path
    config_file: Path
    models: Path

    @classmethod
    def from_environment(cls) -> Self:
        home, models = (os.environ.get(name) for name in ("BACKSTORY_HOME", "BACKSTORY_MODELS"))
        if home and models:
            return cls(_absolute(home), _absolute(home) / "config.toml", _absolute(models))
        from platformdirs import PlatformDirs

        platform = PlatformDirs("backstory", appauthor=False)
        return cls(
            data=_absolute(home) if home else platform.user_data_path,
            config_file=(_absolute(home) if home else platform.user_config_path) / "config.toml",
            models=_absolute(models) if models else platform.user_cache_path / "models",
        )

    @property
    def library(self) -> Path:
        return self.data / "library.sqlite"

    @property
    def indexes(self) -> Path:
        return self.data / "indexes"

    @property
    def vectors(self) -> Path:
        return self.data / "vectors"

    @property
    def transcripts(self) -> Path:
        return self.data / "transcripts"

    def transcripts_of(self, session_id: str) -> Path:
        return self.transcripts / hashlib.sha256(session_id.encode()).hexdigest()[:12]

    @property
    def rescued(self) -> Path:
        return self.data / "rescued"

    @property
    def hook_log(self) -> Path:
        return self.data / "hook.log"

    @property
    def receipts(self) -> Path:
        """Of what was added to agents' settings."""
        return self.data / "receipts"

    @property
    def locks(self) -> Path:
        return self.data / "locks"


def _absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()
