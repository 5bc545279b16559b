"""How right the answers are. Each measure takes a suite and an indexed data folder, and returns figures."""

import json
import re
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import mean
from typing import Any
from urllib.parse import unquote, urlparse

from layout import read_jsonl
from product import Editor, run

Figures = dict[str, float]
CITATION = re.compile(r"\(backstory:([^#)\s]+)#[^)\s]+\)")


def rank_figures(cases: list[dict[str, Any]], rankings: list[list[str]]) -> Figures:
    """Score rankings of strings that each contain one session id. Every style of query weighs the same."""
    ranks = defaultdict(list)
    for case, ranking in zip(cases, rankings, strict=True):
        hits = (n for n, found in enumerate(ranking[:10], 1) if any(s in found for s in case["sessions"]))
        ranks[case["style"]].append(next(hits, float("inf")))
    figures = {f"hit@{k}": mean(mean(r <= k for r in rs) for rs in ranks.values()) for k in (1, 3, 10)}
    figures |= {f"{style}.hit@3": mean(r <= 3 for r in rs) for style, rs in sorted(ranks.items())}
    return figures | {"mrr": mean(mean(1 / r for r in rs) for rs in ranks.values())}


def search(suite: Path, data: Path) -> Figures:
    return _searched(suite, data, list(read_jsonl(suite / "labels/queries.jsonl")))


def _searched(suite: Path, data: Path, cases: list[dict[str, Any]]) -> Figures:
    with Editor(suite, data) as editor:
        editor.wait_until_ready("keywords", "vectors")
        answers = [editor.request("workspace/symbol", query=case["query"]) or [] for case in cases]
        files = [[Path(unquote(urlparse(symbol["location"]["uri"]).path)) for symbol in answer] for answer in answers]
        return rank_figures(cases, [[file.name if file.is_file() else "" for file in answer] for answer in files])


def errors(suite: Path, data: Path) -> Figures:
    """Pasted into a search, does a failed command's error line find a session that met it?"""
    if len(cases := list(read_jsonl(suite / "labels/errors.jsonl"))) < 8:
        return {}
    changed = [case | {"query": with_other_numbers_and_paths(case["query"])} for case in cases]
    runs = {"": _searched(suite, data, cases), "changed.": _searched(suite, data, changed)}
    return {prefix + name: figures[name] for prefix, figures in runs.items() for name in ("hit@1", "hit@3")}


def with_other_numbers_and_paths(line: str) -> str:
    """Every digit is another, and so is every folder of whatever has a slash in it."""
    elsewhere = re.sub(r"(?:[\w.@-]+/)+", "other/place/", line)
    return elsewhere.translate(str.maketrans("0123456789", "3456789012"))


def insert(suite: Path, data: Path) -> Figures:
    """With a question as a note's heading, do the offered insertions cite a session that answers it?"""
    cases = [case for case in read_jsonl(suite / "labels/queries.jsonl") if case["style"] == "question"]
    rankings = []
    with Editor(suite, data) as editor:
        editor.wait_until_ready("keywords", "vectors")
        for case in cases:
            actions = editor.insertions(case["query"])
            citations = (CITATION.search(json.dumps(action.get("edit"))) for action in actions)
            rankings.append([citation[1] for citation in citations if citation])
    figures = rank_figures(cases, rankings)
    return {name: figures[name] for name in ("hit@1", "hit@3")}


def commits(suite: Path, data: Path) -> Figures:
    """How often a commit's first session is a recorded one, and how often a commit that had none is given one."""
    cases = list(read_jsonl(suite / "labels/commits.jsonl"))
    answers = [
        (case["sessions"], json.loads(run(suite, data, "why", "--commit", case["commit"], "--json"))) for case in cases
    ]
    return {
        "hit@1": mean(bool(rows) and rows[0]["session"] in sessions for sessions, rows in answers if sessions),
        "invented": mean([bool(rows) for sessions, rows in answers if not sessions] or [0]),
    }


def inferred(suite: Path, data: Path) -> Figures:
    """As `lines`, with the credits that are inferred from commits, and then the precision of those alone."""
    together, alone = (_lines(suite, data, kinds) for kinds in ({False, True}, {True}))
    return {name: value for name, value in together.items() if name != "hover_agrees"} | {"alone": alone["precision"]}


def lines(suite: Path, data: Path) -> Figures:
    """Compare line credits with git blame joined to the sessions recorded for each commit."""
    return _lines(suite, data, {False})


def _lines(suite: Path, data: Path, kinds: set[bool]) -> Figures:
    """`kinds` are the values of `inferred` that count."""
    right = credited = written = unwritten = falsely_credited = 0
    hovers = []
    with Editor(suite, data) as editor:
        editor.wait_until_ready("keywords")
        for case in read_jsonl(suite / "labels/lines.jsonl"):
            text = (suite / "workspace" / case["path"]).read_bytes().decode(errors="replace")
            document, rows = editor.open(case["path"], text), text.split("\n")
            spans = editor.request("backstory/lines", textDocument=document, inferred=True in kinds) or []
            spans = [span for span in spans if span.get("inferred", False) in kinds]
            credit = {n: span["session"] for span in spans for n in range(span["startLine"], span["endLine"] + 1)}
            for first, last, sessions in case["spans"]:
                for n in (n for n in range(first, last + 1) if rows[n].strip()):
                    credited += n in credit
                    right += credit.get(n) in sessions
                    written += bool(sessions)
                    unwritten += not sessions
                    falsely_credited += not sessions and n in credit
            for line in [n for n in sorted(credit) if 0 < n < len(rows) and rows[n].strip()][::40]:
                hovers.append(credit[line] in json.dumps(editor.hover(document, rows, line)))
    figures = {"precision": right / max(credited, 1), "coverage": right / written, "hover_agrees": mean(hovers or [0])}
    return figures | ({"false_credit": falsely_credited / unwritten} if unwritten else {})


def decision_figures(cases: list[dict[str, Any]], found: list[dict[str, Any]]) -> Figures:
    """Precision counts each labelled decision once, however often found; recall counts those with a clear statement."""
    right = offered = recalled = wanted = 0
    for case in cases:
        quotes = [decision["quote"] for decision in found if decision["session"] == case["session"]]
        matches = [
            {gold["group"] for gold in case["decisions"] if same_passage(quote, gold["quote"])} for quote in quotes
        ]
        clear = {gold["group"] for gold in case["decisions"] if gold["grade"] == "clear"}
        distinct = len({min(groups) for groups in matches if groups})
        offered += distinct + matches.count(set())
        right += distinct
        wanted += len(clear)
        recalled += len(clear & set().union(*matches))
    precision, recall = right / max(offered, 1), recalled / wanted
    f1 = 2 * precision * recall / (precision + recall or 1)
    return {"precision": precision, "recall": recall, "f1": f1, "worth": recalled / max(offered, 1)}


def decisions(suite: Path, data: Path) -> Figures:
    found = json.loads(run(suite, data, "decisions", "--json", "--limit", "100000"))
    return decision_figures(list(read_jsonl(suite / "labels/decisions.jsonl")), found)


def same_passage(quote: str, gold: str) -> bool:
    """Half of the shorter one's word pairs recur in the other, and the quote is no whole page."""
    a, b = (set(pairwise(words)) for words in (re.findall(r"\w+", text.lower()) for text in (quote, gold)))
    return len(quote) <= 700 and len(a & b) >= max(3, min(len(a), len(b)) / 2)
