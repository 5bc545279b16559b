"""`config.toml`: every setting that affects what is stored, or that all fronts must agree on."""

import re
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import msgspec
import re2
from msgspec import Struct

from backstory.config.distil_settings import DistilSettings
from backstory.config.folders import Folders
from backstory.config.toml_statements import Unreadable, readable_part
from backstory.errors import BackstoryError
from backstory.system import patiently, write_atomically
from backstory.text.plain import decode_file

DEFAULT_MODEL = "Xenova/all-MiniLM-L6-v2"
EVERY_FOLDER = "**"
"""Stands in for an `exclude` that cannot be read."""
_LISTS = ("exclude", "redact")
_PRIVACY_SETTINGS = (*_LISTS, "keep_errors")
_ESCAPE_ADVICE = "which is what TOML makes of a backslash between double quotes; write it in 'single quotes'"
_WHOLE_PATH = re.compile(r"[/\\~]|[A-Za-z]:|file://")
_SYNTAX_HINTS = (
    ("\xa0", "it holds no-break spaces; type plain ones"),
    ("[‘’“”]", "it holds curly quotes; type straight ones"),
    (r"\\", "write Windows paths and patterns in 'single quotes'"),
)


class Settings(Struct, frozen=True):
    model: str = DEFAULT_MODEL
    """A FastEmbed model's name, a folder, or "off"."""
    save_all_projects: bool = False
    infer_reversals: bool = False
    """Whether a decision that a later one seems to reverse is shown as possibly changed."""
    keep_errors: bool = True
    """Whether the lines that tell why a command failed are saved."""
    exclude: tuple[str, ...] = ()
    redact: tuple[str, ...] = ()
    aliases: dict[str, str] = {}
    archives: dict[str, tuple[str, ...] | str] = {}
    distil: DistilSettings | None = None


class Config(Struct, frozen=True):
    folders: Folders
    settings: Settings = Settings()
    problems: tuple[str, ...] = ()
    may_save: bool = True
    """False while a privacy setting cannot be read, since saving without it could store what the user ruled out."""

    @property
    def hides_everything(self) -> bool:
        return EVERY_FOLDER in self.settings.exclude


def load_config(folders: Folders) -> Config:
    """A bad line or setting costs only itself, and is listed in `problems`. Privacy settings fail closed."""
    file = folders.config_file
    try:
        table, unreadable = readable_part(decode_file(patiently(file.read_bytes)))
    except (FileNotFoundError, NotADirectoryError):
        link = next((path for path in (file, file.parent) if path.is_symlink() and not path.exists()), None)
        return _closed(folders, f"{link} is a link to {link.readlink()}, which is missing") if link else Config(folders)
    except (OSError, ValueError) as error:
        return _closed(folders, f"{file} is ignored: {error}")
    accepted, problems = {}, [_syntax_problem(file, statement) for statement in unreadable]
    lost = {name for statement in unreadable for name in _named_in(statement)}
    for name, value in table.items():
        try:
            accepted[name] = _checked(name, value)
        except ValueError as error:
            problems.append(f"{file}: `{name}` is ignored: {error}")
            lost |= _meant_by(name, *(value if isinstance(value, dict) else ()))
    # The line that was lost may have been the limit on what is sent.
    if any(re.match(r"\W*distil\b", statement.heading) for statement in unreadable) and accepted.pop("distil", None):
        problems.append(f"{file}: `distil` is ignored until all its lines can be read")
    # An alias can be what puts a moved project's old sessions into an excluded folder.
    if "exclude" in lost or ("aliases" in lost and accepted.get("exclude")):
        accepted["exclude"], lost = (EVERY_FOLDER,), lost | {"exclude"}
    return Config(folders, Settings(**accepted), tuple(problems), may_save=lost.isdisjoint(_PRIVACY_SETTINGS))


def save_setting(folders: Folders, name: str, value: bool) -> None:
    with editing_settings(folders) as document:
        document[name] = value


@contextmanager
def editing_settings(folders: Folders) -> Iterator[MutableMapping[str, Any]]:
    """The rest of the file is kept as the user wrote it."""
    import tomlkit

    file = folders.config_file.resolve()
    try:
        document = tomlkit.parse(decode_file(file.read_bytes()) if file.exists() else "")
    except ValueError as error:
        raise BackstoryError(f"{file} was left as it is, since it cannot be read: {error}") from None
    yield document
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    write_atomically(file, tomlkit.dumps(document).encode())


def _checked(name: str, value: Any) -> Any:
    if name not in Settings.__struct_fields__:
        raise ValueError(f"the settings are {', '.join(Settings.__struct_fields__)}")
    if name in _LISTS and isinstance(value, str):
        value = [value]
    own_keys = DistilSettings.__struct_fields__ if name == "distil" else ()
    if isinstance(value, dict) and (misplaced := set(value).difference(own_keys) & set(Settings.__struct_fields__)):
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
        if re.search("[\0-\x1f]", path):
            raise ValueError(f"{path!r} holds a control character, {_ESCAPE_ADVICE}")
    return checked


def _closed(folders: Folders, problem: str) -> Config:
    return Config(folders, Settings(exclude=(EVERY_FOLDER,)), (problem,), may_save=False)


def _syntax_problem(file: Path, statement: Unreadable) -> str:
    hint = next((f" ({advice})" for sign, advice in _SYNTAX_HINTS if re.search(sign, statement.line)), "")
    return f"{file}: line {statement.number} is ignored: {statement.reason}{hint}"


def _named_in(statement: Unreadable) -> set[str]:
    """The settings that an unreadable line may have been part of."""
    key, heading = (re.findall(r"^\W*(\w+)", line) for line in (statement.line, statement.heading))
    return _meant_by(*key, *heading) | {name for name in _PRIVACY_SETTINGS if name in statement.line}


def _meant_by(*names: str) -> set[str]:
    """Also where a setting is misspelt, or has slipped below a table's heading."""
    from difflib import get_close_matches

    first, *others = names or ("",)
    guarded = (*_PRIVACY_SETTINGS, "aliases")
    return {*get_close_matches(first.lower(), guarded), *(name for name in others if name in guarded)}


def _check_pattern(number: int, pattern: str) -> None:
    # A pattern may spell out the very secret, so errors name it by its number.
    if re.search("[\0-\b\x0b\x0e-\x1f]", pattern):
        raise ValueError(f"pattern {number} holds a control character, {_ESCAPE_ADVICE}")
    options = re2.Options()
    options.log_errors = False
    try:
        matches_nothing = re2.compile(pattern, options).fullmatch("")
    except re2.error as error:
        reason = error.args[0].decode(errors="replace").partition(":")[0]
        raise ValueError(f"pattern {number} is not valid RE2 syntax: {reason}") from None
    if matches_nothing:
        raise ValueError(f"pattern {number} matches the empty text")
