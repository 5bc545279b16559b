"""A cache of vectors by text hash: one append-only, memory-mapped pair of files per model, shared by all projects."""

import hashlib
import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import cast

import numpy as np
import simsimd
from numpy.typing import NDArray

from backstory.config.folders import Folders
from backstory.models.vectors import Vectors
from backstory.processes.locks import locked
from backstory.system import make_private_folder

_LAYOUT = 1
"""Raise it when rows are laid out differently."""
_DENSE = 4
"""Scanning this many rows in place costs about as much as gathering one."""
_ERASURE_MARK = "erased."
_PATIENCE_SECONDS = 2


class VectorStore:
    """Rows are quantised to a byte a dimension. A key is written after its row, so a listed row is whole."""

    def __init__(self, folders: Folders, model: str) -> None:
        self._folders = folders
        self._folder = folders.vectors / f"{hashlib.sha256(model.encode()).hexdigest()[:16]}-{_LAYOUT}"
        self._state: tuple[int, ...] = ()
        self._keys: NDArray[np.uint64] = np.zeros(0, np.uint64)
        self._runs: list[tuple[NDArray[np.uint64], NDArray[np.intp]]] = []
        self._rows: NDArray[np.void] = np.zeros(0, _row_type(0))
        self.epoch = 0
        """Grows when row numbers lose their meaning, since the files were replaced."""

    def __len__(self) -> int:
        return len(self._keys)

    @property
    def dimensions(self) -> int:
        return int(self._rows["values"].shape[1])

    def refresh(self) -> None:
        """Take in what any process has added."""
        # A passing fault leaves what is mapped as it is. Only a writer must know the truth, and `add` insists on it.
        with suppress(OSError):
            self._refresh()

    def find(self, hashes: NDArray[np.uint64]) -> NDArray[np.intp]:
        """The row of each hash, or -1. A row that a crash left blank does not count, and a later one replaces it."""
        rows = np.full(len(hashes), -1, np.intp)
        for keys, order in self._runs:
            places = np.searchsorted(keys, hashes, side="right") - 1
            found = keys[places] == hashes
            rows[found] = order[places[found]]
        listed = np.flatnonzero(rows >= 0)
        rows[listed[~(self._rows["scale"][rows[listed]] > 0) | (hashes[listed] == 0)]] = -1
        return rows

    def vectors(self, rows: NDArray[np.intp]) -> Vectors:
        found = self._rows.take(rows)
        return cast(Vectors, found["values"] * found["scale"][:, None])

    def sums(self, rows: NDArray[np.intp], selectors: NDArray[np.bool_]) -> Vectors:
        """For each selector, the sum of the rows that it selects."""
        found = self._rows.take(rows)
        return cast(Vectors, (selectors * found["scale"]) @ found["values"].astype(np.float32))

    def similarities(self, rows: NDArray[np.intp], queries: Vectors) -> Vectors:
        """A line of dot products per query, taken on the bytes as they lie, with no float copy of the store."""
        if not len(rows):
            return np.zeros((len(queries), 0), np.float32)
        first, last = int(rows.min()), int(rows.max()) + 1
        is_dense = last - first < _DENSE * len(rows)
        scanned, asked = self._rows[first:last] if is_dense else self._rows.take(rows), _quantised(queries)
        products = np.asarray(simsimd.cdist(asked["values"], scanned["values"], metric="dot", out_dtype="float32"))
        products = products * scanned["scale"] * asked["scale"][:, None]
        return cast(Vectors, products.take(rows - first, axis=1) if is_dense else products)

    def add(self, hashes: Sequence[int], vectors: Vectors) -> None:
        make_private_folder(self._folder)
        rows, dimensions = _quantised(vectors), vectors.shape[1]
        with _writing(self._folders):
            self._refresh()
            if self.dimensions != dimensions:
                for outdated in self._folder.iterdir():
                    outdated.unlink()
                self._reset(())
            # Keys that outlived a truncated file of rows must go before new rows take their places.
            _write_at(self._folder / "keys", len(self) * 8, b"")
            _write_at(self._folder / f"rows.{dimensions}", len(self) * rows.itemsize, rows.tobytes())
            _write_at(self._folder / "keys", len(self) * 8, np.array(hashes, "<u8").tobytes())
        self.refresh()

    def _refresh(self) -> None:
        try:
            self._map()
        except (FileNotFoundError, NotADirectoryError, ValueError, StopIteration):
            self._reset(())

    def _map(self) -> None:
        keys_file = self._folder / "keys"
        names = os.listdir(self._folder)
        rows_file = self._folder / next(name for name in names if name.startswith("rows."))
        keys, rows, row_type = keys_file.stat(), rows_file.stat(), _row_type(int(rows_file.suffix[1:]))
        erasures = sum(name.startswith(_ERASURE_MARK) for name in names)
        state = (erasures, keys.st_ino, keys.st_mtime_ns, keys.st_size, rows.st_size)
        if state == self._state:
            return
        if state[:2] != self._state[:2]:
            self._reset(state[:2])
        count, known = min(keys.st_size // 8, rows.st_size // row_type.itemsize), len(self)
        overlap = min(known, 16)
        fresh = np.fromfile(keys_file, "<u8", max(count - known + overlap, 0), offset=(known - overlap) * 8)
        if count < known or not np.array_equal(fresh[:overlap], self._keys[known - overlap :]):
            self._reset(state[:2])
            fresh, overlap = np.fromfile(keys_file, "<u8", count), 0
        if count > len(self):
            self._rows = np.asarray(np.memmap(rows_file, row_type, "r", shape=count))
            self._append_keys(fresh[overlap:])
        self._state = state

    def _append_keys(self, fresh: NDArray[np.uint64]) -> None:
        """Keys are kept as a few sorted runs of falling size, so that an append sorts little."""
        first = len(self)
        self._keys = np.concatenate([self._keys, fresh])
        while self._runs and len(self._runs[-1][0]) <= 4 * (len(self) - first):
            first -= len(self._runs.pop()[0])
        order = np.argsort(self._keys[first:], kind="stable") + first
        self._runs.append((self._keys[order], order))

    def _reset(self, state: tuple[int, ...]) -> None:
        self.epoch += bool(len(self))
        self._state, self._keys, self._runs = state, np.zeros(0, np.uint64), []
        self._rows = np.zeros(0, _row_type(0))


def erase_vectors(folders: Folders, keep: NDArray[np.uint64]) -> None:
    """Zero all other rows of every model. That is done in place, since other processes may have the files mapped."""
    with _writing(folders):
        for rows_file in folders.vectors.glob("*/rows.*"):
            keys_file, row_size = rows_file.with_name("keys"), _row_type(int(rows_file.suffix[1:])).itemsize
            keys = np.fromfile(keys_file, "<u8") if keys_file.exists() else np.zeros(0, np.uint64)
            kept = np.isin(keys, keep)
            _write_at(keys_file, 0, (keys * kept).tobytes())
            with rows_file.open("r+b") as rows:
                for row in range(rows_file.stat().st_size // row_size):
                    if row >= len(kept) or not kept[row]:
                        rows.seek(row * row_size)
                        rows.write(bytes(row_size))
            rows_file.with_name(f"{_ERASURE_MARK}{time.time_ns()}").touch()


def _writing(folders: Folders) -> AbstractContextManager[object]:
    return locked(folders, "vector-store", _PATIENCE_SECONDS)


def _quantised(vectors: Vectors) -> NDArray[np.void]:
    peaks = np.abs(vectors).max(axis=1, keepdims=True).clip(min=1e-9)
    rows = np.zeros(len(vectors), _row_type(vectors.shape[1]))
    rows["values"], rows["scale"] = np.rint(vectors / peaks * 127), peaks[:, 0] / 127
    return rows


def _row_type(dimensions: int) -> np.dtype[np.void]:
    """The scale comes last, so that a row of which a crash left only the start reads as blank."""
    return np.dtype([("values", "i1", (dimensions,)), ("scale", "<f4")])


def _write_at(file: Path, offset: int, content: bytes) -> None:
    with open(os.open(file, os.O_RDWR | os.O_CREAT | getattr(os, "O_BINARY", 0), 0o600), "r+b") as stream:
        if not content:
            stream.truncate(offset)
        stream.seek(offset)
        stream.write(content)
