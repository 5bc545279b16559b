"""Work out what adding or removing a part does to its file, and do it."""

import hashlib
import os
import stat
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import msgspec

from backstory.config.folders import Folders
from backstory.errors import BackstoryError
from backstory.system import make_private_folder, remove, write_atomically
from backstory.text.plain import BYTE_ORDER_MARK
from backstory_server.connecting.diffs import diff
from backstory_server.connecting.part import Part, Receipt, UnfitFileError


@dataclass(frozen=True)
class Change:
    """Each method reads the file anew, since an agent may write it while the user thinks."""

    part: Part
    is_undo: bool = False

    def preview(self) -> str:
        """Empty if there is nothing to do."""
        before, after, _ = self._work_out()
        ours = self.part.added_to("", Receipt())
        return diff(before.removeprefix(BYTE_ORDER_MARK), after.removeprefix(BYTE_ORDER_MARK), ours)

    def make(self) -> bool:
        """Returns whether the file changed."""
        before, after, receipt = self._work_out()
        if after == before:
            return False
        target = self._target()
        if not after and receipt.made_file:
            _remove_with_our_folders(target)
            return True
        make_private_folder(Folders.from_environment().data)
        Folders.from_environment().receipts.mkdir(exist_ok=True)
        write_atomically(_receipt_file(target), msgspec.json.encode(receipt))
        for folder in reversed([folder for folder in target.parents if not folder.exists()]):
            folder.mkdir(mode=0o700)
            _receipt_file(folder).touch()
        write_atomically(target, after.encode(), stat.S_IMODE(target.stat().st_mode) if target.exists() else 0o600)
        return True

    def _work_out(self) -> tuple[str, str, Receipt]:
        target, edit = self._target(), self.part.removed_from if self.is_undo else self.part.added_to
        try:
            before, receipt = _text_of(target), self._receipt()
            mark = BYTE_ORDER_MARK * before.startswith(BYTE_ORDER_MARK)
            after = mark + edit(before.removeprefix(mark), receipt)
            if after != before and target.exists() and not _is_writable(target):
                raise UnfitFileError("it is read-only")
        except UnfitFileError as error:
            raise BackstoryError(f"{self.part.file} was left as it is, since {error}.") from None
        return before, after, receipt

    def _target(self) -> Path:
        return Path(os.path.realpath(self.part.file))

    def _receipt(self) -> Receipt:
        if not self._target().exists():
            return Receipt(made_file=True)
        with suppress(FileNotFoundError, msgspec.DecodeError):
            return msgspec.json.decode(_receipt_file(self._target()).read_bytes(), type=Receipt)
        # With no receipt, a file that held nothing else is taken to be ours.
        may_go = self.is_undo and not self.part.file.is_symlink()
        return Receipt(made_file=may_go, made_root=may_go)


def _receipt_file(path: Path) -> Path:
    """A folder has an empty one if we made it."""
    return Folders.from_environment().receipts / hashlib.sha256(os.fsencode(path)).hexdigest()[:16]


def _remove_with_our_folders(file: Path) -> None:
    remove(file)
    remove(_receipt_file(file))
    for folder in file.parents:
        if not _receipt_file(folder).exists() or any(folder.iterdir()):
            break
        folder.rmdir()
        remove(_receipt_file(folder))


def _text_of(file: Path) -> str:
    try:
        return file.read_bytes().decode()
    except FileNotFoundError:
        return ""
    except UnicodeDecodeError:
        raise UnfitFileError("it is not UTF-8") from None
    except OSError as error:
        raise UnfitFileError(f"it cannot be read: {error.strerror}") from None


def _is_writable(file: Path) -> bool:
    return os.access(file, os.W_OK) and bool(file.stat().st_mode & stat.S_IWUSR)
