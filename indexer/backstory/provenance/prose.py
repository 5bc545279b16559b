"""Pick the part of a message or a plan that speaks of some code."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import groupby

from msgspec import Struct

_FENCE = re.compile(r"\s*(```|~~~)")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_LIST_MARK = re.compile(r"^(?:>\s*)*(?:(?:[-*+]|\d+[.)])\s+(?:\[[ x]\]\s+)?)?")
_NUMBERING = re.compile(r"^(?:(?:step|phase|task|part)\s+)?\d+\w?(?:\.\d+)*\s*[.):—–-]\s*", re.IGNORECASE)
_DECORATION = re.compile(r"\*\*|\[(?:Image|Pasted text)[^\]\n]*\]")
_LINK = re.compile(r"\[([^\[\]\n]+)\]\([^()\s]+\)")
_FOLDERS = re.compile(r"(?<![\w/:.@-])@?/?(?:[\w.@-]+/)+(?=[\w.-]+\.\w)")
_NAME = re.compile(r"[^\W\d][\w-]+\w")
_NAME_PART = re.compile(r"[A-Z]?[^\W\dA-Z_]{3,}|[A-Z]{3,}(?![a-z])")
_COMPOUND = re.compile(r"[^\W_][_-][^\W_]|[a-z\d][A-Z]")
_FILE_NAME = re.compile(r"`([\w.-]+\.[a-z]{1,4})(?::[\d-]+)?`")
_WORD = re.compile(r"[^\W\d_]")
_SENTENCE_END = re.compile(r"(?<=[.?!])(?<!e\.g\.)(?<!i\.e\.)\s+(?=[A-Z`])")
_PURPOSE = re.compile(
    r"""\b(?: but | however | because | instead | so\ that | no\ way | only | cannot | can't | doesn't | don't | not
    | want | need | should | goal | aim | problem | bug | fail | missing | lack | wrong | broken | caus | leads?\ to
    )(?:s|es|ed|ing|e)?\b""",
    re.VERBOSE | re.IGNORECASE,
)
_LEAD_IN = re.compile(r"^(?:Goal:|However,|But) ")
_REFERS_BACK = re.compile(r"(?:This|That|These|Those|It|They)\b")
_NEARBY_LINES = 6
_LONGEST_TEXT = 30_000

LEAST_RELEVANCE = 1.5


class Topic(Struct, frozen=True):
    """The code in question."""

    weights: dict[str, float] = {}
    """By term."""
    file_name: str = ""
    names: frozenset[str] = frozenset()
    """The terms that tell its line from other code."""


class Paragraph(Struct, frozen=True):
    """A paragraph or a list item, without its markup but for code spans."""

    text: str
    heading: str
    terms: frozenset[str]
    nearby_terms: frozenset[str]
    """Those of its headings and of the code that follows it."""


@lru_cache(maxsize=256)
def paragraphs(markdown: str) -> tuple[Paragraph, ...]:
    found = []
    for headings, blocks in groupby(_blocks(markdown[:_LONGEST_TEXT]), key=lambda block: block[0]):
        heading, section = _NUMBERING.sub("", _plain(headings[-1])), terms(_plain(" ".join(headings)))
        for _, marked, code in blocks:
            if _WORD.search(text := _plain(marked)):
                found.append(Paragraph(text, heading, terms(text), section | terms(" ".join(code))))
    return tuple(found)


def passage_from(parts: Sequence[Paragraph], start: int) -> str:
    """A paragraph, with what it leads into if it ends in a colon."""
    text = parts[start].text
    following = parts[start + 1 : start + 2]
    if text.endswith(":") and following and following[0].heading == parts[start].heading:
        text += f" {following[0].text}"
    return text.rstrip(":")


def purpose(parts: Sequence[Paragraph], title: str) -> str:
    """A plan opens with background. This starts at the sentence that names the problem or the aim instead."""
    opening = [part for part in parts[:4] if part.heading == parts[0].heading]
    sentences = [sentence for part in opening for sentence in _SENTENCE_END.split(part.text)]
    named = terms(title)

    def merit(number: int) -> float:
        sentence = sentences[number]
        cues = {cue.lower() for cue in _PURPOSE.findall(sentence)}
        return min(len(cues), 2) + len(terms(sentence) & named) / 4 - number / 3 - bool(_REFERS_BACK.match(sentence))

    text = _LEAD_IN.sub("", " ".join(sentences[max(range(len(sentences)), key=merit, default=0) :]))
    return text.rstrip(":")


def terms(text: str) -> frozenset[str]:
    """Names, both whole and in parts."""
    return frozenset().union(*map(_terms_of_name, set(_NAME.findall(text))))


def topic_of(file_name: str, lines: Sequence[str], line: int) -> Topic:
    nearby = "\n".join(text[:300] for text in lines[max(line - _NEARBY_LINES, 0) : line + _NEARBY_LINES + 1])
    text = lines[line][:1000]
    weighted = ((nearby, 0.4), (file_name.rpartition(".")[0] or file_name, 0.6), (text, 1.0))
    weights = {term: weight for source, weight in weighted for term in terms(source)}
    return Topic(weights, file_name, frozenset(name.lower() for name in compound_names(text)))


def compound_names(code: str) -> set[str]:
    """Such as `maxRetries` or `max_retries`, which no one writes by accident."""
    return set(filter(_COMPOUND.search, _NAME.findall(code)))


def relevance(candidates: Sequence[Paragraph], topic: Topic) -> list[float]:
    """How much each paragraph says of the weighted terms. A term that all of them use says little."""
    wanted = topic.weights
    own = [each.terms.intersection(wanted) for each in candidates]
    nearby = [each.nearby_terms.intersection(wanted) - each.terms for each in candidates]
    counts = Counter(term for found in own + nearby for term in found)
    worth = {term: wanted[term] * min(len(term), 12) / 6 / math.sqrt(count) for term, count in counts.items()}
    return [
        (sum(map(worth.__getitem__, ours)) + sum(map(worth.__getitem__, theirs)) / 2) / (1 + len(each.terms) / 60)
        if (ours or theirs) and not _is_about_other_files(each, topic)
        else 0
        for each, ours, theirs in zip(candidates, own, nearby, strict=True)
    ]


def most_relevant(parts: Sequence[Paragraph], topic: Topic) -> int | None:
    scores = relevance(parts, topic)
    return scores.index(max(scores)) if parts and max(scores) >= LEAST_RELEVANCE else None


def _is_about_other_files(paragraph: Paragraph, topic: Topic) -> bool:
    files = _FILE_NAME.findall(f"{paragraph.heading} {paragraph.text}")
    return bool(files) and topic.file_name not in files and topic.names.isdisjoint(paragraph.terms)


@lru_cache(maxsize=20_000)
def _terms_of_name(name: str) -> frozenset[str]:
    return frozenset(part.lower() for part in (name, *_NAME_PART.findall(name)))


def _plain(text: str) -> str:
    text = _DECORATION.sub("", text)
    return " ".join((_FOLDERS.sub("", _LINK.sub(r"\1", text)) if "/" in text or "](" in text else text).split())


def _blocks(markdown: str) -> Iterator[tuple[list[str], str, list[str]]]:
    """Each block's headings, text and following code."""
    headings, text, code = [""], "", list[str]()
    is_open = in_fence = False
    for line in markdown.split("\n"):
        if _FENCE.match(line):
            in_fence, is_open = not in_fence, False
            continue
        if in_fence:
            code.append(line)
            continue
        line = line.strip()
        heading, content = _HEADING.match(line), _LIST_MARK.sub("", line)
        if line.startswith("|"):
            content = " · ".join(cell.strip() for cell in line.strip("|").split("|"))
        if is_open and line and content == line and not heading:
            text += f" {line}"
        elif line:
            yield headings, text, code
            text, code = "" if heading else content, []
            if heading:
                headings = [*(headings + [""] * 6)[: len(heading[1]) - 1], heading[2]]
        is_open = bool(line) and not heading
    yield headings, text, code
