"""Print "why" headings, each with what the first code action inserts under it, for a blind reader to judge."""

import argparse
import re
from pathlib import Path
from statistics import median

from layout import read_jsonl, sample
from product import Editor, run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a laid-out suite")
    parser.add_argument("--headings", type=Path, help="a file with one a line, instead of the suite's own questions")
    parser.add_argument("--count", type=int, default=30, help="at most so many")
    args = parser.parse_args()
    suite = args.folder.resolve()
    headings = args.headings.read_text().strip().splitlines() if args.headings else why_questions(suite)
    run(suite, suite / "data", "index")
    milliseconds = []
    with Editor(suite, suite / "data") as editor:
        editor.wait_until_ready("keywords", "vectors")
        for number, heading in enumerate(sample(headings, args.count), 1):
            edits = [action["edit"]["changes"] for action in editor.insertions(heading) if "edit" in action]
            milliseconds.append(editor.last_ms)
            inserted = next(iter(edits[0].values()))[0]["newText"].strip() if edits else "(Nothing is offered.)"
            print(f"## {suite.name} {number}. {heading}\n\n{inserted}\n", flush=True)
    print(f"{len(milliseconds)} headings. The median code action took {median(milliseconds or [0]):.0f} ms.")


def why_questions(suite: Path) -> list[str]:
    cases = read_jsonl(suite / "labels/queries.jsonl")
    return [case["query"] for case in cases if case["style"] == "question" and re.search(r"(?i)\bwhy\b", case["query"])]


if __name__ == "__main__":
    main()
