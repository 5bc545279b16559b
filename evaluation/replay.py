"""Replay sessions' opening prompts in date order, and print what the hook adds to each, for a blind reader to judge.

The archive is copied to a scratch home as it grew, so a prompt sees only what was said before it.
"""

import argparse
import json
import re
import tempfile
import time
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

from layout import prose, records, sample
from product import OWN_ENGINE, run

SLASH_COMMAND = re.compile(r"<command-name>(.*?)</command-name>.*?<command-args>(.*?)</command-args>", re.S)
NOT_TYPED = ("<command-", "[Request interrupted", "This session is being continued", "Caveat:")
PREAMBLE = re.compile(r"\A(?:\s*<([a-z]+[_-][\w-]+)>.*?</\1>)*\s*", re.S)
SHOWN_CHARACTERS = 1200


class Prompt(NamedTuple):
    timestamp: str
    session: str
    text: str


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="a laid-out suite")
    parser.add_argument("--count", type=int, default=30, help="at most so many prompts")
    args = parser.parse_args()
    suite = args.folder.resolve()
    archive = {file.relative_to(suite): file.read_bytes() for file in suite.glob("home/.claude/projects/*/*.jsonl")}
    prompts = sorted(filter(None, (opening_prompt(path.stem, data) for path, data in archive.items())))
    chosen = set(sample([prompt.session for prompt in prompts], args.count))
    added, seconds = [], []
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        for shared in ("workspace", OWN_ENGINE):
            (scratch / shared).symlink_to(suite / shared)
        for number, prompt in enumerate((prompt for prompt in prompts if prompt.session in chosen), 1):
            for path, data in archive.items():
                grow(scratch / path, data if path.stem != prompt.session else b"", prompt.timestamp)
            run(scratch, scratch / "data", "index", "--no-vectors")
            started = time.perf_counter()
            added.append(ask_hook(scratch, suite / "workspace", prompt))
            seconds.append(time.perf_counter() - started)
            shown = " ".join(PREAMBLE.sub("", prompt.text).split())[:SHOWN_CHARACTERS]
            print(f"## {suite.name} {number}, {prompt.timestamp[:10]}\n\nPrompt: {shown}\n")
            print(f"{added[-1].strip() or '(Nothing is added.)'}\n", flush=True)
        log = scratch / "data/hook.log"
        failures = len(log.read_bytes().splitlines()) if log.exists() else 0
    print(f"The hook added to {sum(map(bool, added))} of {len(added)} prompts, and failed on {failures}.", end=" ")
    print(f"It took {median(seconds) * 1000:.0f} ms at the median, and {max(seconds) * 1000:.0f} ms at most.")


def opening_prompt(session: str, transcript: bytes) -> Prompt | None:
    for record in records(transcript):
        if text := typed(record):
            return Prompt(record["timestamp"], session, text)
    return None


def typed(record: dict[str, Any]) -> str:
    if record.get("type") != "user" or record.get("isMeta") or record.get("isSidechain") or "timestamp" not in record:
        return ""
    text = prose(record)
    if (command := SLASH_COMMAND.search(text)) and command[2].strip():
        return f"{command[1]} {command[2]}"
    return "" if text.startswith(NOT_TYPED) else text


def grow(file: Path, transcript: bytes, until: str) -> None:
    """Append the lines that come before the first record of that time or later."""
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("ab") as copy:
        for line in transcript[copy.tell() :].splitlines(keepends=True):
            if any(record.get("timestamp", "") >= until for record in records(line)):
                break
            copy.write(line)


def ask_hook(scratch: Path, workspace: Path, prompt: Prompt) -> str:
    event = {"hook_event_name": "UserPromptSubmit", "session_id": prompt.session, "cwd": str(workspace)}
    answer = run(scratch, scratch / "data", "hook", stdin=json.dumps(event | {"prompt": prompt.text}))
    return answer and json.loads(answer)["hookSpecificOutput"]["additionalContext"]


if __name__ == "__main__":
    main()
