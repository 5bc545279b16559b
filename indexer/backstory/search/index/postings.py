"""The Whoosh index. No other module imports Whoosh.

A document is a passage. Whoosh keeps the term dictionary and the segments, and publishes commits atomically. Its stock
codec handles postings one Python call at a time, so ours stores each term's postings as two arrays. Whoosh's own
searcher reads them too, but ranking takes the arrays straight to numpy.
"""

import errno
import os
import warnings
import zlib
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from backstory.system import make_private_folder, open_to_keep, patiently, remove

with warnings.catch_warnings():
    warnings.simplefilter("ignore")
    from whoosh import fields, formats
    from whoosh.codec.whoosh3 import W3Codec, W3FieldWriter, W3TermInfo
    from whoosh.filedb.filestore import FileStorage
    from whoosh.filedb.structfile import BufferFile, StructFile
    from whoosh.index import TOC, clean_files
    from whoosh.matching import ListMatcher
    from whoosh.reading import TermNotFound

Postings = tuple[NDArray[np.int32], NDArray[np.uint8]]
"""The passages that hold a term, in order, and how often each does."""

FIELD = "text"
_INDEX_NAME = "MAIN"
_ATTACHMENT = ".psg"
_ERRORS_OF_DAMAGE = (errno.ENOENT, errno.ENOTDIR, errno.EISDIR, errno.EINVAL, errno.ENAMETOOLONG)
"""What a missing file raises, or a garbled name or offset. Any other `OSError` says nothing about the index."""


class DamagedIndexError(Exception):
    pass


class Segment:
    """An immutable batch of passages. Only its set of deleted passages changes from commit to commit."""

    def __init__(self, storage: Any, record: Any) -> None:
        self.record = record
        self.name: str = record.segment_id()
        for name, checksum in record.checksums.items():
            if _checksum(Path(storage.folder, name)) != checksum:
                raise DamagedIndexError(f"{name} fails its checksum")
        self.attachment = patiently(Path(storage.folder, record.make_filename(_ATTACHMENT)).read_bytes)
        """Whatever the writer stored beside the postings."""
        self._terms = record.codec().terms_reader(storage, record)

    def __del__(self) -> None:
        if hasattr(self, "_terms"):
            self._terms.close()

    @property
    def deleted(self) -> list[int]:
        return list(self.record.deleted_docs())

    def delete(self, passages: Iterable[int]) -> None:
        """Takes effect with the next commit."""
        for passage in passages:
            self.record.delete_document(passage)

    def packed_postings(self, term: str) -> bytes:
        try:
            return _read(self._terms._postfile, self._terms.term_info(FIELD, term.encode()))
        except TermNotFound:
            return b""


def postings_in(segments: Sequence[Segment], starts: Sequence[int], term: str) -> Postings:
    """Each segment's passages are numbered from its start."""
    return _unpack([segment.packed_postings(term) for segment in segments], starts)


class Store:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._storage = _Storage(str(folder), supports_mmap=False)

    def version(self) -> tuple[int, int] | None:
        """Changes with each commit, also if the folder is made anew. None if there is no index."""
        missing = -1
        while (generation := self._generation()) not in (-1, missing):
            try:
                return generation, patiently((self.folder / TOC._filename(_INDEX_NAME, generation)).stat).st_mtime_ns
            except FileNotFoundError:
                missing = generation  # A commit may have replaced it since the folder was listed.
        return None

    def open(self, reusable: Iterable[Segment] = ()) -> list[Segment]:
        """The segments of the latest commit."""
        known = {segment.name: segment for segment in reusable}
        while True:
            version = self.version()
            try:
                records = TOC.read(self._storage, _INDEX_NAME, schema=_schema()).segments
                return [self._segment(record, known) for record in records]
            except Exception as error:
                # Whoosh's failures on a damaged file are of many kinds. A commit meanwhile is no damage.
                if self.version() != version:
                    continue
                if isinstance(error, OSError) and error.errno not in _ERRORS_OF_DAMAGE:
                    raise
                raise DamagedIndexError(str(error)) from error

    def write_segment(self, size: int, postings: Iterable[tuple[str, Postings]], attachment: bytes) -> Segment:
        """`postings` are sorted by term. The segment is not visible until a commit names it."""
        make_private_folder(self.folder)
        codec = ArrayCodec()
        record = codec.new_segment(self._storage, _INDEX_NAME)
        record.set_doc_count(size)
        writer = _ArrayFieldWriter(codec, self._storage, record)
        writer.start_field(FIELD, _schema()[FIELD])
        for term, (passages, counts) in postings:
            writer.add_term(term, passages, counts)
        writer.finish_field()
        writer.close()
        (self.folder / record.make_filename(_ATTACHMENT)).write_bytes(attachment)
        record.checksums = {name: _checksum(self.folder / name) for name in record.list_files(self._storage)}
        return Segment(self._storage, record)

    def commit(self, segments: Sequence[Segment]) -> None:
        """The caller holds the index's lock."""
        make_private_folder(self.folder)
        generation, records = self._generation() + 1, [segment.record for segment in segments]
        TOC(_schema(), records, generation).write(self._storage, _INDEX_NAME)
        clean_files(self._storage, _INDEX_NAME, generation, records)

    def _generation(self) -> int:
        return int(TOC._latest_generation(self._storage, _INDEX_NAME))

    def _segment(self, record: Any, known: dict[str, Segment]) -> Segment:
        segment = known.get(record.segment_id()) or Segment(self._storage, record)
        segment.record = record
        return segment


class _Storage(FileStorage):  # type: ignore[misc]
    """Whoosh's own takes a folder that it cannot list for empty, and its readers keep files from being removed."""

    def list(self) -> list[str]:
        try:
            return patiently(lambda: os.listdir(self.folder))
        except (FileNotFoundError, NotADirectoryError):
            return []

    def open_file(self, name: str, **options: Any) -> Any:
        file = Path(self.folder, name)
        if name.endswith(W3Codec.TERMS_EXT):  # It is small, and a look-up reads it in five places.
            return BufferFile(patiently(file.read_bytes), name=name, **options)
        return StructFile(open_to_keep(file), name=name, **options)

    def delete_file(self, name: str) -> None:
        remove(Path(self.folder, name))

    def rename_file(self, oldname: str, newname: str, safe: bool = False) -> None:
        rename = super().rename_file
        patiently(lambda: rename(oldname, newname, safe))


class ArrayCodec(W3Codec):  # type: ignore[misc]
    def postings_reader(self, dbfile: Any, terminfo: Any, format_: Any, term: Any = None, scorer: Any = None) -> Any:
        passages, counts = _unpack([_read(dbfile, terminfo)], [0])
        return ListMatcher(passages.tolist(), counts.tolist(), None, format_, scorer, term=term, terminfo=terminfo)


class _ArrayFieldWriter(W3FieldWriter):  # type: ignore[misc]
    def add_term(self, term: str, passages: NDArray[np.int32], counts: NDArray[np.uint8]) -> None:
        content = passages.tobytes() + counts.tobytes()
        info = W3TermInfo(
            weight=sum(content[-len(counts) :]),
            df=len(passages),
            maxweight=max(content[-len(counts) :]),
            minid=int(passages[0]),
            maxid=int(passages[-1]),
        )
        info.set_extent(self._postfile.tell(), len(content))
        self._postfile.write(content)
        self._tindex.add(self._fieldid.to_bytes(2) + term.encode(), info.to_bytes())


def _read(file: Any, terminfo: Any) -> bytes:
    return bytes(file.get(terminfo.extent()[0], 5 * terminfo.doc_frequency()))


def _unpack(packed: Sequence[bytes], starts: Sequence[int]) -> Postings:
    sizes = [len(each) // 5 for each in packed]
    passages = b"".join(each[: 4 * size] for each, size in zip(packed, sizes, strict=True))
    counts = b"".join(each[4 * size :] for each, size in zip(packed, sizes, strict=True))
    shifts = np.array(starts[: len(sizes)], np.int32).repeat(sizes)
    return np.frombuffer(passages, "<i4") + shifts, np.frombuffer(counts, np.uint8)


def _checksum(file: Path) -> int:
    checksum = 0
    with patiently(lambda: file.open("rb")) as stream:
        while block := stream.read(1 << 18):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _schema() -> Any:
    return fields.Schema(**{FIELD: fields.FieldType(formats.Frequency(), analyzer=None)})
