"""Print what the product says about a suite, with no score or label, for a blind reader to judge. See README.md."""

import argparse
import json
import re
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from layout import read_jsonl, sample
from product import Editor, run

NOTHING = "(Nothing is offered.)"
SECONDS_FOR_GIT = 2


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=READINGS)
    parser.add_argument("folder", type=Path, help="a laid-out suite")
    parser.add_argument("--text", type=Path, help="for `hints`, a note; for `headings` and `reviews`, one a line")
    parser.add_argument(
        "--count", type=int, default=30, help="at most so many decisions, reversals, headings, errors, cards or titles"
    )
    args = parser.parse_args()
    if args.what == "hints" and not args.text:
        parser.error("`hints` needs --text")
    suite, text = args.folder.resolve(), args.text.read_text() if args.text else ""
    run(suite, suite / "data", "index")
    for number, item in enumerate(READINGS[args.what](suite, text, args.count), 1):
        print(f"## {suite.name} {number}. {item}\n", flush=True)


def decisions(suite: Path, _: str, count: int) -> Iterator[str]:
    """Drawn from the whole default list."""
    return map(_described, _drawn(_listed(suite), count))


def leading(suite: Path, _: str, count: int) -> Iterator[str]:
    """Those with which the list begins."""
    return map(_described, _listed(suite, "--order", "worth", "--limit", str(count)))


def reversals(suite: Path, _: str, count: int) -> Iterator[str]:
    rows = {(row["turn"], row["quoteHash"]): row for row in _listed(suite, "--minor")}
    for row in _drawn([row for row in rows.values() if row["possiblyChangedBy"]], count):
        change = row["possiblyChangedBy"]
        later = rows.get((change["turn"], change["quoteHash"]))
        yield f"{_described(row)}\n\nPossibly changed later by: {_described(later) if later else change['quote']}"


def hints(suite: Path, note: str, _: int) -> Iterator[str]:
    """Each line that gets a rejection hint, with the rejection that its quick fix quotes."""
    with Editor(suite, suite / "data") as editor:
        editor.wait_until_ready("keywords", "vectors")
        document = editor.open("note.md", note, "markdown")
        for number, line in enumerate(note.split("\n")):
            place = {end: {"line": number, "character": 0} for end in ("start", "end")}
            hint = {"range": place, "message": "", "source": "Backstory", "code": "rejected"}
            context = {"diagnostics": [hint], "only": ["quickfix"]}
            actions = editor.request("textDocument/codeAction", textDocument=document, range=place, context=context)
            fixes = [action for action in actions or [] if action.get("diagnostics")]
            if line.strip() and fixes:
                yield f"{line}\n\nThis was turned down before:\n\n{_first_insertion(fixes)}"


def headings(suite: Path, text: str, count: int) -> Iterator[str]:
    """Each with what the first code action inserts under it. By default, the suite's own "why" questions."""
    questions = (case["query"] for case in read_jsonl(suite / "labels/queries.jsonl") if case["style"] == "question")
    asked = text.strip().splitlines() or [each for each in questions if re.search(r"(?i)\bwhy\b", each)]
    with Editor(suite, suite / "data") as editor:
        editor.wait_until_ready("keywords", "vectors")
        for heading in sample(asked, count):
            yield f"{heading}\n\n{_first_insertion(editor.insertions(heading))}"


def fixes(suite: Path, _: str, count: int) -> Iterator[str]:
    """The first hit for the suite's error lines, but for those that are a passing test's name."""
    lines = [case["query"] for case in read_jsonl(suite / "labels/errors.jsonl") if "(pass)" not in case["query"]]
    for line in sample(lines, count):
        yield f"{line}\n\n{run(suite, suite / 'data', 'search', '--limit', '1', '-', stdin=line) or NOTHING}"


def cards(suite: Path, salt: str, count: int) -> Iterator[str]:
    """The hover on one line each of as many sessions, below the code around it. Each text gives another draw."""
    lines: dict[str, dict[str, tuple[dict[str, str], list[str], int]]] = {}
    with Editor(suite, suite / "data") as editor:
        editor.wait_until_ready("keywords")
        for case in read_jsonl(suite / "labels/lines.jsonl"):
            document = {"uri": (suite / "workspace" / case["path"]).as_uri()}
            rows = (suite / "workspace" / case["path"]).read_bytes().decode(errors="replace").split("\n")
            for span in editor.request("backstory/lines", textDocument=document):
                for n in (
                    n for n in range(max(span["startLine"], 1), span["endLine"] + 1) if len(rows[n].strip()) > 25
                ):
                    lines.setdefault(span["session"] + salt, {})[f"{case['path']}:{n + 1}{salt}"] = document, rows, n
        for session in sample(lines, count):
            (place,) = sample(lines[session], 1)
            document, rows, line = lines[session][place]
            editor.hover(document, rows, line)
            time.sleep(SECONDS_FOR_GIT)
            code = (f"{'>' if n == line else ' '} {rows[n][:160]}" for n in range(max(line - 6, 0), len(rows))[:13])
            card = editor.hover(document, rows, line)["contents"]["value"]
            yield "\n".join([place.removesuffix(salt), "", "````", *code, "````", "", card])


def reviews(suite: Path, text: str, _: int) -> Iterator[str]:
    """Of the ranges in the text, one a line."""
    return (f"{each}\n\n{run(suite, suite / 'data', 'review', each)}" for each in text.split())


def titles(suite: Path, _: str, count: int) -> Iterator[str]:
    """Each with the path of its transcript, by which to check a guess."""
    rows = {
        row["session"]: row for row in json.loads(run(suite, suite / "data", "list", "--json", "--limit", "100000"))
    }
    for session in sample(rows, count):
        yield f"{rows[session]['title']}\n\n{run(suite, suite / 'data', 'show', session, '--path')}"


READINGS = {
    each.__name__: each for each in (decisions, leading, reversals, hints, headings, fixes, cards, reviews, titles)
}


def _listed(suite: Path, *options: str) -> list[dict[str, Any]]:
    return json.loads(run(suite, suite / "data", "decisions", "--json", "--limit", "100000", *options))


def _drawn(rows: list[dict[str, Any]], count: int) -> list[dict[str, Any]]:
    by_id = {row["turn"] + row["quoteHash"]: row for row in rows}
    return [by_id[id] for id in sample(by_id, count)]


def _described(row: dict[str, Any]) -> str:
    return f"{row['date'][:10]}\n\n{row['preview']}"


def _first_insertion(actions: list[Any]) -> str:
    edits = [action["edit"]["changes"] for action in actions if "edit" in action]
    return next(iter(edits[0].values()))[0]["newText"].strip() if edits else NOTHING


if __name__ == "__main__":
    main()
