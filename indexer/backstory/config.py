"""Where Backstory keeps its files, and `config.toml`: every setting that affects what is stored."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any, Self

import msgspec
import re2
from msgspec import Struct

from backstory.errors import BackstoryError
from backstory.system import write_atomically
from backstory.text import decode_file

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
_PRIVACY_SETTINGS = ("exclude", "redact")
_WHOLE_PATH = re.compile(r"[/\\~]|[A-Za-z]:|file://")
_SYNTAX_HINTS = (
    ("\xa0", "it holds no-break spaces; type plain ones"),
    ("[‘’“”]", "it holds curly quotes; type straight ones"),
    (r"\\", "write Windows paths and patterns in 'single quotes'"),
)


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

    @property
    def locks(self) -> Path:
        return self.data / "locks"


class Settings(Struct, frozen=True):
    model: str = DEFAULT_MODEL
    """A FastEmbed model's name, a folder, or "off"."""
    save_all_projects: bool = False
    exclude: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
    aliases: dict[str, str] = {}
    archives: dict[str, tuple[str, ...] | str] = {}


class Config(Struct, frozen=True):
    folders: Folders
    settings: Settings = Settings()
    problems: tuple[str, ...] = ()
    may_save: bool = True
    """False while a privacy setting cannot be read, since saving without it could store what the user ruled out."""


def load_config(folders: Folders) -> Config:
    """A bad setting costs that setting only, and is listed in `problems`."""
    file, text = folders.config_file, ""
    try:
        text = decode_file(file.read_bytes())
        table = tomllib.loads(text)
    except (FileNotFoundError, NotADirectoryError):
        return Config(folders)
    except (OSError, ValueError) as error:
        hint = next((f" ({advice})" for sign, advice in _SYNTAX_HINTS if re.search(sign, text)), "")
        may_save = bool(text) and not any(name in text for name in _PRIVACY_SETTINGS)
        return Config(folders, problems=(f"{file} is ignored: {error}{hint}",), may_save=may_save)
    accepted, problems = {}, {}
    for name, value in table.items():
        try:
            accepted[name] = _checked(name, value)
        except ValueError as error:
            problems[name] = f"{file}: `{name}` is ignored: {error}"
    may_save = not any(_concerns_privacy(name, table[name]) for name in problems)
    return Config(folders, Settings(**accepted), tuple(problems.values()), may_save)


def save_setting(folders: Folders, name: str, value: bool) -> None:
    """Change one setting, and keep the rest of the file as the user wrote it."""
    import tomlkit

    file = folders.config_file.resolve()
    try:
        document = tomlkit.parse(decode_file(file.read_bytes()) if file.exists() else "")
    except ValueError as error:
        raise BackstoryError(f"{file} was left as it is, since it cannot be read: {error}") from None
    document[name] = value
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(file, tomlkit.dumps(document).encode())


def _checked(name: str, value: Any) -> Any:
    if name not in Settings.__struct_fields__:
        raise ValueError(f"the settings are {', '.join(Settings.__struct_fields__)}")
    if name in _PRIVACY_SETTINGS and isinstance(value, str):
        value = [value]
    if isinstance(value, dict) and (misplaced := set(value) & set(Settings.__struct_fields__)):
        raise ValueError(f"move `{misplaced.pop()}` above the first [table]")
    checked = getattr(msgspec.convert({name: value}, Settings), name)
    if name == "redact":
        for number, pattern in enumerate(checked, 1):
            _check_pattern(number, pattern)
    paths = (*checked, *checked.values()) if name == "aliases" else checked if name == "exclude" else ()
    for path in paths:
        # Editors start the server in any directory, so a relative path would mean something else each time.
        if not _WHOLE_PATH.match(path):
            raise ValueError(f"{path!r} is not a whole path, such as '~/work/shop'")
    return checked


def _concerns_privacy(name: str, value: Any) -> bool:
    """Also where the setting is misspelt, or has slipped below a table's heading."""
    from difflib import get_close_matches

    names = (name, *value) if isinstance(value, dict) else (name,)
    return any(each in _PRIVACY_SETTINGS for each in names) or bool(get_close_matches(name.lower(), _PRIVACY_SETTINGS))


def _check_pattern(number: int, pattern: str) -> None:
    # A pattern may spell out the very secret, so errors name it by its number.
    options = re2.Options()
    options.log_errors = False
    try:
        matches_nothing = re2.compile(pattern, options).fullmatch("")
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").partition(":")[0]
        raise ValueError(f"pattern {number} is not valid RE2 syntax: {reason}") from None
    if matches_nothing:
        raise ValueError(f"pattern {number} matches the empty text")


def _absolute(path: str) -> Path:
    return Path(path).expanduser().absolute()
