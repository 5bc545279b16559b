"""Lay a suite out from its manifest and labels, and a clone of the public project that holds its transcripts."""

import hashlib
import json
import re
import subprocess
import uuid
from collections import defaultdict
from datetime import datetime
from pathlib import Path

SUITES = Path(__file__).with_name("suites")
UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{4}-[0-9a-f]{12}")
SENTENCE_END = re.compile(r"(?<=[a-z]{2})(?=[.:]?\\n\\n|\. )")
MESSAGE = re.compile(r'("type":"text","text":"(?:[^"\\]|\\.)*+)(?<![>\]])"')
WRAPPERS = re.compile(
    r"<(system-reminder|ide_opened_file|ide_selection|local-command-\w+|task-notification"
    r"|command-message|bash-stdout|bash-stderr)>.*?</\1>",
    re.S,
)
ERROR = re.compile(r"error|panic|exception|fatal|cannot|undefined|not found|denied|failed to", re.I)
NOT_THE_PROJECTS = re.compile(
    r"tool_use_error|the user|permission to use|hook|REDACTED|\x1b|/Users/|/home/|^Exit code", re.I
)
MOST_FILES, MOST_ERRORS, MOST_COMMITS = 100, 30, 40


def lay(name, target, clone=None, times=1):
    """Write `home`, `workspace` and `labels` into `target`. Without a `clone`, the project is cloned there too."""
    folder = SUITES / name
    manifest = json.loads((folder / "manifest.json").read_bytes())
    if any((parent / ".git").exists() for parent in (target, *target.parents)):
        raise SystemExit(f"{target} is in a git checkout, and would count as part of that project")
    if target.exists() and any(target.iterdir()):
        raise SystemExit(f"{target} is not empty")
    target.mkdir(parents=True, exist_ok=True)
    if clone is None:
        clone = target / "clone.git"
        git(target, "clone", "-q", "--bare", f"https://github.com/{manifest['repo']}.git", clone)
    transcripts = {
        entry["session"]: git(clone, "show", f"{manifest['commit']}:{entry['from']}") for entry in manifest["files"]
    }

    workspace = target / "workspace"
    git(target, "clone", "-q", "--shared", "--no-checkout", "--single-branch", clone, workspace)
    git(workspace, "checkout", "-q", manifest["source_head"])

    archive = target / "home/.claude/projects" / re.sub(r"[^A-Za-z0-9]", "-", str(workspace))
    archive.mkdir(parents=True)
    for session, data in transcripts.items():
        moved = reroot(data, manifest["root_pattern"], workspace)
        (archive / f"{session}.jsonl").write_bytes(moved)
        for copy in range(1, times):
            file = archive / varied(f"{session}.jsonl", copy)
            file.write_bytes(varied(moved.decode(errors="replace"), copy).encode())

    linked = linked_commits(clone, manifest, transcripts)
    labels = {
        "queries": read_jsonl(folder / "queries.jsonl"),
        "errors": error_labels(transcripts),
        "decisions": decision_labels(folder / "decisions.jsonl", transcripts),
        "training": decision_labels(folder / "training.jsonl", transcripts),
        "lines": line_labels(clone, manifest, linked),
        "commits": commit_labels(clone, linked, transcripts),
    }
    (target / "labels").mkdir()
    for kind, rows in labels.items():
        (target / f"labels/{kind}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))


def varied(text, copy):
    """A copy gets its own ids and wording, so that no cache can fold it into the original."""
    text = UUID.sub(lambda found: str(uuid.uuid5(uuid.NAMESPACE_OID, f"{copy}{found[0]}")), text)
    return MESSAGE.sub(rf'\1 v{copy}"', SENTENCE_END.sub(f" v{copy}", text))


def decision_labels(file, transcripts):
    """The labels hold offsets only. Their quotes come from the transcripts."""
    for case in read_jsonl(file):
        by_id = {r["uuid"][:8]: r for r in reversed(list(records(transcripts[case["session"]]))) if "uuid" in r}
        for decision in case["decisions"]:
            first, last = decision.pop("span")
            decision["quote"] = prose(by_id[decision["message"]])[first:last]
        yield case


def linked_commits(clone, manifest, transcripts):
    """Each commit's recorded sessions; none for one that is older than them all, or a bot's."""
    linked = defaultdict(set)
    for entry in manifest["files"]:
        for commit in entry.get("commits", []):
            linked[commit].add(entry["session"])
    began = min(
        r["timestamp"] for data in transcripts.values() for r in records(data) if "timestamp" in r and "uuid" in r
    )
    start = datetime.fromisoformat(began).timestamp()
    for line in git(clone, "log", "--format=%H %at %an", manifest["source_head"]).decode().splitlines():
        commit, when, author = line.split(" ", 2)
        if int(when) < start or author.endswith("[bot]"):
            linked.setdefault(commit, set())
    return {commit: sorted(sessions) for commit, sessions in linked.items()}


def line_labels(clone, manifest, linked):
    head = manifest["source_head"]
    present = [
        p for p in git(clone, "ls-tree", "-r", "--name-only", head).decode().splitlines() if not p.startswith('"')
    ]
    changed = {path for commit, sessions in linked.items() if sessions for path in changed_files(clone, commit)}
    typed = re.compile(r"\.(go|rs|py|cs|[jt]sx?|svelte|css|md|toml|sh|ya?ml)$")
    paths = sample([p for p in changed.intersection(present) if typed.search(p) and "generated" not in p], MOST_FILES)
    for path in paths:
        # Moved and reformatted lines have two defensible authors, so they stay unlabelled.
        try:
            agreed = blame(clone, head, path) & blame(clone, head, path, "-w", "-M", "-C")
        except subprocess.CalledProcessError:
            continue  # The clone lacks a large file that blame would compare with.
        spans = []
        for line, commit in sorted(agreed):
            if commit not in linked:
                continue
            if spans and spans[-1][1] == line - 1 and spans[-1][2] == linked[commit]:
                spans[-1][1] = line
            else:
                spans.append([line, line, linked[commit]])
        if spans:
            yield {"path": path, "spans": spans}


def commit_labels(clone, linked, transcripts):
    """Commits with a file that one of their sessions edited, and a quarter as many that had no session."""
    edited = {session: set() for session in transcripts}
    for session, data in transcripts.items():
        edits = (block for block in blocks(data, "tool_use") if block["name"] in ("Edit", "MultiEdit", "Write"))
        edited[session].update(block["input"].get("file_path", "") for block in edits)

    def shares_a_file(commit):
        endings = tuple(f"/{name}" for name in changed_files(clone, commit))
        return any(path.endswith(endings) for session in linked[commit] for path in edited[session])

    with_sessions = sample([commit for commit in linked if linked[commit] and shares_a_file(commit)], MOST_COMMITS)
    for commit in with_sessions + sample([commit for commit in linked if not linked[commit]], MOST_COMMITS // 4):
        try:
            git(clone, "show", commit)
        except subprocess.CalledProcessError:
            continue  # The clone lacks one of its files.
        yield {"commit": commit, "sessions": linked[commit]}


def error_labels(transcripts):
    """The first telling line of a failed command, as a query for the sessions whose output held it."""
    outputs, lines = defaultdict(str), set()
    for session, data in transcripts.items():
        commands = {block["id"] for block in blocks(data, "tool_use") if block["name"] == "Bash"}
        for block in blocks(data, "tool_result"):
            if isinstance(text := block.get("content"), str):
                outputs[session] += text
                if block.get("is_error") and block["tool_use_id"] in commands:
                    telling = [
                        line.strip()
                        for line in text.splitlines()
                        if ERROR.search(line) and not NOT_THE_PROJECTS.search(line)
                    ]
                    lines.update([line for line in telling if 30 <= len(line) <= 160][:1])
    cases = {line: sorted(session for session, text in outputs.items() if line in text) for line in lines}
    return [
        {"query": line, "style": "error", "sessions": cases[line]}
        for line in sample([c for c in cases if len(cases[c]) <= 3], MOST_ERRORS)
    ]


def sample(items, most):
    return sorted(items, key=lambda item: hashlib.sha1(item.encode(errors="replace")).digest())[:most]


def git(where, *args):
    return subprocess.run(["git", "-C", where, *args], capture_output=True, check=True).stdout


def changed_files(clone, commit):
    return git(clone, "diff-tree", "-r", "--root", "--no-commit-id", "--name-only", commit).decode().splitlines()


def blame(clone, head, path, *options):
    rows = re.findall(rb"^([0-9a-f]{40}) \d+ (\d+)", git(clone, "blame", *options, "-p", head, "--", path), re.M)
    return {(int(line) - 1, commit.decode()) for commit, line in rows}


def blocks(data, kind):
    for record in records(data):
        content = (record.get("message") or {}).get("content")
        yield from (block for block in content if block.get("type") == kind) if isinstance(content, list) else ()


def read_jsonl(path):
    return records(path.read_bytes())


def records(data):
    for line in data.split(b"\n"):
        try:
            record = json.loads(line)
        except ValueError:
            continue
        if isinstance(record, dict):
            yield record


def prose(record):
    """The text of one record as the labelling model saw it; decision labels are offsets into this."""
    content = record["message"]["content"]
    parts = []
    for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
        if block.get("type") == "text":
            parts.append(WRAPPERS.sub("", block["text"]).strip())
        elif block.get("type") == "tool_result":
            text = block.get("content")
            text = text if isinstance(text, str) else " ".join(x.get("text", "") for x in text or [])
            if text.startswith("User has answered"):
                parts.append(text)
            elif "the user said:" in text[:400]:
                parts.append("(rejecting a tool call) " + text.split("the user said:", 1)[1].strip())
    return "\n".join(filter(None, parts))


def reroot(data, pattern, workspace):
    """Move a transcript's project folder (the first cwd it records, less known subfolders) to the workspace."""
    found = re.search(rb'"(?:cwd|file_path|path|fsPath)": ?"(/(?:Users|home|path|tmp)/[^"]+)"', data)
    if not found:
        return data
    root = re.match(pattern.encode(), found[1])
    return data.replace(root[0], bytes(workspace)) if root else data
