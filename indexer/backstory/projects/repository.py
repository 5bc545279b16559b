"""A checkout's commits and changes. Where git fails, there are none."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence, Set
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Self

from msgspec import Struct
from msgspec.structs import replace

from backstory.errors import BadRequestError
from backstory.projects import git
from backstory.system import on_disk
from backstory.text.plain import decode_file, one_line

ON_DISK = "on disk"
"""Stands for a blob's id, for a file as it is in the working tree."""

_LARGEST_FILE = 2_000_000
_FORMAT = "--format=%H %at %ct %P%n%an%n%B"
_TRAILER = re.compile(r"^[A-Z][A-Za-z]*(?:-[A-Za-z]+)+: .*\n?", re.MULTILINE)
_BLAMED_LINE = re.compile(rb"^([0-9a-f]{40,64}) \d+ \d+", re.MULTILINE)
_SUBMODULE_MODE = "160000"


class GitCommit(Struct, frozen=True):
    hash: str
    authored: float
    committed: float
    """Later than `authored` once it is amended or rebased."""
    parents: tuple[str, ...]
    is_a_bots: bool
    subject: str
    body: str
    """Without trailers such as `Signed-off-by`."""

    @property
    def short_hash(self) -> str:
        return self.hash[:7]

    def redacted(self, redact: Callable[[str], str]) -> Self:
        return replace(self, subject=redact(self.subject), body=redact(self.body))


class FileChange(Struct, frozen=True):
    path: str
    former_path: str
    before: str
    after: str
    """Both are the ids of blobs, and empty where there is no file."""


class Repository:
    def __init__(self, checkout: str) -> None:
        self.checkout = checkout

    def ask(self, *arguments: str, given: str = "") -> str:
        # Below a home folder that is under version control, git would answer for that.
        output = git.ask(self.checkout, *arguments, given=given) if git.is_repository(self.checkout) else None
        return output or ""

    def require(self) -> None:
        if not git.is_repository(self.checkout):
            raise BadRequestError(f"{self.checkout} is not a git repository.")
        if not self._git_folder:
            raise BadRequestError(f"git is missing, or cannot read {self.checkout}. `git status` there tells why.")

    def head_stamp(self) -> tuple[int, ...]:
        """It changes whenever HEAD moves. Only the first call runs git."""
        files = [Path(self._git_folder, name) for name in ("HEAD", "logs/HEAD", "reftable") if self._git_folder]
        return tuple(file.stat().st_mtime_ns for file in files if file.exists())

    def hash_of(self, revision: str) -> str:
        """Empty if it names no commit."""
        if "\0" in revision or "\n" in revision:
            return ""
        answer = self.ask("cat-file", "--batch-check=%(objectname)", given=f"{revision}\n").strip()
        is_object = bool(answer) and " " not in answer
        return self.ask("rev-parse", "--verify", "--quiet", f"{answer}^{{commit}}").strip() if is_object else ""

    def commit(self, revision: str) -> GitCommit | None:
        hash = self.hash_of(revision)
        return next(iter(self.commits_by_hash([hash] if hash else []).values()), None)

    def required_commit(self, revision: str) -> GitCommit:
        self.require()
        if commit := self.commit(revision):
            return commit
        raise BadRequestError(f"This repository has no commit “{one_line(revision, 80)}”.")

    def commits_by_hash(self, hashes: Iterable[str]) -> dict[str, GitCommit]:
        given = "".join(f"{hash}\n" for hash in hashes)
        return {commit.hash: commit for commit in self.log("--no-walk", "--stdin", given=given)} if given else {}

    def log(self, *arguments: str, given: str = "") -> list[GitCommit]:
        """Newest first."""
        output = self.ask(
            "log", "-z", "--no-show-signature", "--encoding=UTF-8", _FORMAT, *arguments, "--", given=given
        )
        return [_commit_from(record) for record in output.split("\0") if record]

    def changes(self, commits: Sequence[GitCommit]) -> dict[str, list[FileChange]]:
        """By hash, against the first parent. Of the oldest commits of a shallow clone, nothing is known."""
        known = [commit for commit in commits if not self.is_cut_off(commit)]
        given = "".join(f"{' '.join((commit.hash, *commit.parents[:1]))}\n" for commit in known)
        output = self.ask("diff-tree", "--stdin", "-r", "-z", "--root", "--find-renames", given=given) if given else ""
        found: dict[str, list[FileChange]] = {commit.hash: [] for commit in commits}
        fields, hash = iter(output.split("\0")), ""
        for field in fields:
            if not field.startswith(":"):
                hash = field
                continue
            _, mode, before, after, status = field.split()
            former_path = next(fields)
            path = next(fields) if status.startswith("R") else former_path
            found[hash].append(FileChange(path, former_path, _blob(before), _blob(after, mode)))
        return found

    def versions(self, paths: Iterable[str], since: float) -> dict[str, list[tuple[int, str]]]:
        """By path, the time and the blob of each version that was committed in HEAD's history, oldest first."""
        given = "".join(f"{line}\n" for line in ("HEAD", "--", *(f":(literal){p}" for p in paths if "\n" not in p)))
        shape = ("-z", "--raw", "--no-abbrev", "--no-renames", "--no-show-signature", "--format=%ct")
        output = self.ask(
            "log", *shape, "--full-history", "--reverse", f"--max-age={int(since)}", "--stdin", given=given
        )
        found: dict[str, list[tuple[int, str]]] = {}
        fields, time = iter(output.split("\0")), 0
        for field in filter(None, map(str.strip, fields)):
            if field.startswith(":"):
                found.setdefault(next(fields), []).append((time, _blob(field.split()[3])))
            else:
                time = int(field)
        return found

    def uncommitted(self) -> list[FileChange]:
        """Staged or not, and new files too."""
        # Filters are programs, and that of LFS writes to the repository.
        filters = self.ask("config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process|required)$").split()
        off = [word for name in filters for word in ("-c", f"{name}=")]
        output = self.ask(*off, "status", "--porcelain=v2", "-z", "--untracked-files=all", "--ignore-submodules")
        return list(_status_changes(iter(output.split("\0"))))

    def files(self) -> list[str]:
        """All but the ignored ones."""
        return self.ask("ls-files", "-z", "--cached", "--others", "--exclude-standard").split("\0")[:-1]

    def ignored(self, paths: Iterable[str]) -> set[str]:
        return set(self.ask("check-ignore", "-z", "--stdin", given="".join(f"{path}\0" for path in paths)).split("\0"))

    def unseen(self, paths: Set[str]) -> set[str]:
        """Those of which `text_on_disk` tells nothing: too large, or left out of a sparse checkout."""
        sparse = {entry[2:] for entry in self.ask("ls-files", "-z", "-t").split("\0") if entry.startswith("S ")}
        sizes = {path: state.st_size for path in paths if (state := self._state(path))}
        return (sparse & paths) - sizes.keys() | {path for path, size in sizes.items() if size > _LARGEST_FILE}

    def is_merging(self) -> bool:
        return bool(self._git_folder) and Path(self._git_folder, "MERGE_HEAD").exists()

    def texts(self, blobs: Iterable[str]) -> dict[str, str]:
        """By id, or by such a name as `HEAD:src/cart.py`. One that is missing is left out."""
        wanted = [blob for blob in dict.fromkeys(blobs) if blob not in ("", ON_DISK) and "\n" not in blob]
        given = "".join(f"{blob}\n" for blob in wanted)
        output = git.ask_for_bytes(self.checkout, "cat-file", "--batch", given=given) if wanted else None
        found, start = {}, 0
        for blob in wanted if output else ():
            assert output
            end = output.index(b"\n", start)
            size, start = output[start:end].rpartition(b" ")[2], end + 1
            if size.isdigit():
                found[blob] = _text_of(output[start : start + int(size)])
                start += int(size) + 1
        return found

    def text_on_disk(self, path: str) -> str:
        with suppress(OSError):
            file = Path(on_disk(f"{self.checkout}/{path}"))
            if file.is_file() and file.stat().st_size <= _LARGEST_FILE:
                return _text_of(file.read_bytes())
        return ""

    def modified(self, path: str) -> float:
        state = self._state(path)
        return state.st_mtime if state else 0

    def blame(self, path: str) -> list[tuple[str, str]] | None:
        """Each line of the file at HEAD, after the hash of the commit that brought it. None if git cannot tell."""
        if not self.hash_of("HEAD"):
            return None
        output = git.ask_for_bytes(
            self.checkout, "blame", "--porcelain", "--no-textconv", "-w", "-M", "-C", "HEAD", "--", path
        )
        if output is None:
            return None if self.texts([f"HEAD:{path}"]) else []
        lines = (line[1:].decode(errors="replace") for line in output.split(b"\n") if line.startswith(b"\t"))
        return list(zip(map(bytes.decode, _BLAMED_LINE.findall(output)), lines, strict=True))

    def is_cut_off(self, commit: GitCommit) -> bool:
        """Whether a shallow clone begins with it, so that it seems to have written all that it holds."""
        return not commit.parents and self._is_shallow

    def _state(self, path: str) -> os.stat_result | None:
        with suppress(OSError):
            return os.stat(on_disk(f"{self.checkout}/{path}"))
        return None

    @cached_property
    def _git_folder(self) -> str:
        return self.ask("rev-parse", "--absolute-git-dir").strip()

    @cached_property
    def _is_shallow(self) -> bool:
        return self.ask("rev-parse", "--is-shallow-repository").strip() == "true"


def _commit_from(record: str) -> GitCommit:
    header, author, message = record.split("\n", 2)
    hash, authored, committed, *parents = header.split()
    subject, _, body = message.strip().partition("\n")
    body, is_a_bots = _TRAILER.sub("", body).strip(), author.endswith("[bot]")
    return GitCommit(hash, int(authored), int(committed), tuple(parents), is_a_bots, subject, body)


def _status_changes(records: Iterator[str]) -> Iterator[FileChange]:
    for record in records:
        match record[:1]:
            case "?":
                yield FileChange(record[2:], record[2:], "", ON_DISK)
            case "1":
                fields = record.split(" ", 8)
                yield FileChange(fields[8], fields[8], _blob(fields[6]), "" if "D" in fields[1] else ON_DISK)
            case "2":
                fields = record.split(" ", 9)
                yield FileChange(fields[9], next(records), fields[6], ON_DISK)
            case "u":
                fields = record.split(" ", 10)
                yield FileChange(fields[10], fields[10], _blob(fields[8]), ON_DISK)


def _blob(id: str, mode: str = "") -> str:
    return id if id.strip("0") and mode != _SUBMODULE_MODE else ""


def _text_of(content: bytes) -> str:
    """Empty for what is binary or huge."""
    text = decode_file(content, "replace") if len(content) <= _LARGEST_FILE else ""
    return "" if "\0" in text else text
