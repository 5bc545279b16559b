"""Which title a session is shown under, and a name for one that neither the agent nor the user named."""

import re
from collections.abc import Callable, Sequence
from itertools import chain

from msgspec import Struct

from backstory.domain import Kind, Session, Turn
from backstory.text.plain import one_line
from backstory.text.prompts import only_points, says_nothing
from backstory.text.prose import prose_lines, sentences, without_markup
from backstory.text.scanner import HEADING, without_fenced_spans
from backstory.text.thoughts import without_preamble

DISTILLED = " (distilled)"
"""Follows a title that a language model wrote."""
TITLES_VERSION = 2
"""A higher one has every saved session named again."""
TITLE_CHARACTERS, LONGEST_GIVEN_TITLE = 80, 160
TITLE_PROMPTS, TITLE_REPLIES = 5, 3
"""How many of a session's first ones a title may come from."""

_PLAN_LABEL = re.compile(r"^(?:implementation )?plan\s*[:—–-]\s*|\s*[:—–-]?\s*(?:implementation )?plan$", re.IGNORECASE)
_SECTION_NAMES = frozenset({"", "context", "summary", "overview", "goal", "problem", "background", "changes", "steps"})
_NOISE = re.compile(r"\[\[ ## \w+ ## \]\]|^[#>*\s-]+|`|\\$")
_MENTIONED_PATH = re.compile(r"(?<!\S)(?:@\S*/|/(?:[\w.-]+/){2,})(?=\S)")

_MENTIONED_DOCUMENT = re.compile(r"(?<!\S)@(?:\S*/)?([\w-]+)\.md\b")
_ADDRESS = re.compile(r"https?://(?:\S*/)?([^\s/?#]+)\S*")
_BANNER = re.compile(r"(?m)^[^\w\n]*[-=─━═*#~]{5,}.*$")
_COURTESY = re.compile(
    r"""(?ix) (?: (?: (?:hey|hi|hello)(?=[,.!]) | ok(?:ay)? | great | cool | thanks | please
    | (?:can|could|would|will)\ (?:you|we) | let'?s | let\ us | help\ me(?:\ to)? | we\ (?:need|have|want)\ to
    | I(?:\ want|\ need|\ would\ like|'d\ like)(?:\ you)?\ to(?:\ be\ able\ to)?
    | (?:use|using)\ (?:agent\ teams?|subagents)(?:\ to)? ) [,.!]?\ + )+"""
)
_UNTELLING = re.compile(
    r"""(?ix) ^(?:you\ are|you're|act\ as)\ (?:an?|the|my)\b
    | ^(?:run|execute|rebase|push|commit|merge|(?:create|open)\ an?\ (?:PR|pull))\b
    | ^(?:fix|why\ is)\ (?:the\ |this\ )?(?:failing\ )?(?:CI|PR|build|tests?)\b(?:\ failing|\ actions|\W*$)
    | \b(?:the\ following(?:\ \w+)?|this\ error|attached.*|in\ this\ workspace|continue|when\ (?:finished|done))\W*$
    | ^(?:if|when|once)\ (?:it'?s|you're)\b
    | ^(?:I'll|I\ will|I'm|(?:now\ )?let\ me)\ (?:start|first|read|look|check|us(?:e|ing))\b"""
)
"""Role-play, chores, and requests that lean on what a title cannot hold."""
_LEADS_UP = re.compile(
    r"""(?ix) ^(?:I|we|this|that|it|there|the|now\ I|still|note|what|why|how|where|is|are|do|does|did
    | check|look|investigate|review|get\ a)\b | \#\d+\ (?:in|of|from)\b"""
)
"""A report, a question, an inquiry or a pointer: the work follows from it, and may be anything."""
_TURNS_TO_THE_POINT = re.compile(
    r"(?i)[.!\n]\s+(?=(?:can|could) (?:you|we) |please |let'?s )(?![^.\n]*\b(?:it|this)\b)"
)
_LONGEST_LEAD = 400
_TIDIES_UP = re.compile(r"(?i)^style\b|\b(?:lint|fmt|formatting|review|rebase|bump|changeset)\b")
_TICKET_ALONE = re.compile(r"(?i)(?:\w+ ){0,2}(?:issue|ticket) #?\d+(?:$|[.,].*| in \S+$)")
_WORDS_OF_A_SLUG = 3


class Deeds(Struct, frozen=True):
    """What a session did, by which it can be named."""

    plans: Sequence[Turn]
    subjects: Sequence[str]
    """Of its commits, first those that follow the most edits."""
    files: Sequence[str]
    """The names of those that it edited most."""
    branch: str


def shown_title(session: Session, limit: int | None = None) -> str:
    """The user's own title, or else a distilled one, which keeps its label however short the limit."""
    if session.distilled_title:
        return one_line(session.distilled_title, limit) + DISTILLED
    return one_line(session.title, limit)


def derive_title(prompts: Sequence[Turn], replies: Sequence[Turn], look_up: Callable[[], Deeds]) -> str:
    """The first request if it orders the work, and else whatever says best what that was."""
    asked = [_request(turn) for turn in prompts[:1]]
    if asked and _is_an_order(asked[0]):
        return asked[0]
    deeds = look_up()
    plans = (_request(turn) for turn in (*prompts, *replies, *deeds.plans) if turn.kind is Kind.PLAN)
    subjects = (_subject(each) for each in deeds.subjects if not _TIDIES_UP.search(each))
    if name := next(filter(is_telling, chain(plans, subjects)), None):
        return name
    asked += map(_request, prompts[1:])
    documents = (_slug_words(name) for turn in prompts[:1] for name in _MENTIONED_DOCUMENT.findall(turn.text[:3000]))
    branch, answers = _slug_words(deeds.branch.rpartition("/")[2]), (opening_of(turn.text) for turn in replies)
    candidates = [*asked[:1], *documents, *map(_subject, deeds.subjects), *asked[1:], branch, *answers]
    weak = (text for text in candidates if not (says_nothing(text) or _is_a_name(text)))
    hint = next(chain(filter(is_telling, candidates), weak, filter(None, asked)), "Untitled session")
    files = [name for name in deeds.files if name not in hint]
    files = files if len("".join(files)) <= TITLE_CHARACTERS // 2 else files[:1]
    return f"{hint} ({one_line(', '.join(files), TITLE_CHARACTERS)})" if files else hint


def completed(given: str, derive: Callable[[], str]) -> str:
    """An agent's name for a session, such as "issue-57", gains what the work was if it does not say."""
    is_a_slug = len(re.split(r"[-_]", given)) >= _WORDS_OF_A_SLUG and " " not in given
    if is_a_slug or not (_is_a_label(given) or _TICKET_ALONE.fullmatch(given)) or not is_telling(gist := derive()):
        return given
    return one_line(f"{given}: {gist}", LONGEST_GIVEN_TITLE)


def is_telling(title: str) -> bool:
    return not (
        (only_points(title) and "#" not in title)
        or _is_a_name(title)
        or _UNTELLING.search(title)
        or _TICKET_ALONE.match(title)
    )


def as_in_a_title(line: str) -> str:
    """Without backticks, a leading marker, and the folders of the files that it mentions."""
    return _MENTIONED_PATH.sub("", _without_noise(line))


def _is_an_order(request: str) -> bool:
    return is_telling(request) and not (request.endswith("…") or _LEADS_UP.search(request))


def _is_a_name(text: str) -> bool:
    """A command or a file alone is a request, but a poor title."""
    return text.isascii() and " " not in text


def _without_noise(line: str) -> str:
    return _NOISE.sub("", without_fenced_spans(line))


def _is_a_label(text: str) -> bool:
    return _is_a_name(text) and bool(re.search(r"[-_/\d]", text))


def _request(turn: Turn) -> str:
    """Without the courtesies and the news that it opens with."""
    text = _BANNER.sub("", without_preamble(turn.text)).lstrip()
    if turn.kind is Kind.PLAN:
        return opening_of(text, is_plan=True)
    if _LEADS_UP.match(text) and (point := _TURNS_TO_THE_POINT.search(text, 0, _LONGEST_LEAD)):
        text = text[point.end() :]
    if not (courtesy := _COURTESY.match(text)) or not text[courtesy.end() :].strip():
        return opening_of(text)
    title = opening_of(text[courtesy.end() :]).rstrip("?")
    return title[:1].upper() + title[1:] if title.partition(" ")[0].isalpha() else title


def _subject(subject: str) -> str:
    return "" if subject.startswith("Merge ") else one_line(re.sub(r"^\W+ ", "", subject), TITLE_CHARACTERS)


def _slug_words(slug: str) -> str:
    words = re.findall(r"[^\W\d_]{2,}", re.sub(r"^\w+-\d+", "", slug))
    return one_line(" ".join(words).capitalize(), TITLE_CHARACTERS) if len(words) >= _WORDS_OF_A_SLUG else ""


def opening_of(text: str, *, is_plan: bool = False) -> str:
    """A document's name, or the first sentences."""
    lines = [line for line, _ in prose_lines(_ADDRESS.sub(r"\1", without_markup(text[:3000])))]
    is_document = is_plan or text.startswith("#")
    if is_document and (heading := next(filter(None, map(HEADING.match, lines)), None)):
        name = _PLAN_LABEL.sub("", _without_noise(heading["title"].strip()))
        if name.lower() not in _SECTION_NAMES:
            return one_line(name, TITLE_CHARACTERS)
        lines = [line for line in lines if not HEADING.match(line)]
    title = ""
    for sentence in (each for line in lines for each in sentences(as_in_a_title(line))):
        title = f"{title} {sentence}".strip()
        if len(title) >= 40:
            break
    return one_line(title, TITLE_CHARACTERS).rstrip(".:\\ ")
