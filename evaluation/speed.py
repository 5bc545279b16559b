"""Time the product, and beside it claude-recall (SQLite FTS5, keywords only) on the same archive."""

import json
import os
import subprocess
import tempfile
import time
from pathlib import Path
from statistics import median, quantiles

from layout import read_jsonl
from product import Editor, environment, run
from quality import Figures, rank_figures

PEER_SEARCH = """
import json, sys, time
from claude_recall import config, search, storage
db = storage.open_db(config.load_config().db_path)
for query in json.load(sys.stdin):
    ask = lambda limit: search.run_search(db, query, days=36500, limit=limit, extract_keywords=True).results
    started = time.perf_counter()
    ask(20)
    print(json.dumps([(time.perf_counter() - started) * 1000, list(dict.fromkeys(r.session_id for r in ask(300)))]))
"""


def peer(suite: Path, _data: Path) -> Figures:
    """PEER_PYTHON is an interpreter whose environment has claude-recall installed."""
    python = Path(os.environ["PEER_PYTHON"])
    cases = list(read_jsonl(suite / "labels/queries.jsonl"))
    queries = [case["query"] for case in cases]
    with tempfile.TemporaryDirectory() as scratch:
        env = {**environment(suite, Path(scratch)), "HOME": scratch}

        def timed(*args: str) -> float:
            started = time.perf_counter()
            subprocess.run(
                [python.with_name("claude-recall"), *args], env=env, cwd=scratch, capture_output=True, check=True
            )
            return time.perf_counter() - started

        index_s = timed("index", "--archive-root", str(suite / "home/.claude/projects"), "--no-embed")
        command_ms = 1000 * median(timed("search", q, "--days", "36500", "--extract-keywords") for q in queries[:9])
        output = subprocess.check_output([python, "-c", PEER_SEARCH], input=json.dumps(queries), env=env, text=True)
    times, rankings = zip(*map(json.loads, output.splitlines()), strict=True)
    figures = {
        "index_s": index_s,
        "command_ms": command_ms,
        "search_p50_ms": median(times),
        "search_p95_ms": _p95(list(times)),
    }
    return figures | rank_figures(cases, list(rankings))


def speed(suite: Path, data: Path) -> Figures:
    queries = [case["query"] for case in read_jsonl(suite / "labels/queries.jsonl")]
    figures: Figures = {}
    with tempfile.TemporaryDirectory() as empty:
        started = time.perf_counter()
        run(suite, Path(empty), "index", "--no-vectors")
        figures["index_s"] = time.perf_counter() - started
    with tempfile.TemporaryDirectory() as empty:
        started = time.perf_counter()
        with Editor(suite, Path(empty)) as editor:
            while not editor.request("workspace/symbol", query=queries[0] + " " + queries[1]):
                if time.perf_counter() - started > 300:
                    raise SystemExit("no result within 300 s of a first start")
                time.sleep(0.05)
            figures["cold_first_result_s"] = time.perf_counter() - started
            figures["busy_search_p95_ms"] = _p95(_search_times(editor, queries))
    started = time.perf_counter()
    with Editor(suite, data) as editor:
        editor.wait_until_ready("keywords")
        if not editor.request("workspace/symbol", query="test"):
            raise SystemExit("no result for 'test' from a ready index")
        figures["warm_first_result_s"] = time.perf_counter() - started
        editor.wait_until_ready("vectors")
        times = _search_times(editor, queries, answered=0.9)
        figures |= {"search_p50_ms": median(times), "search_p95_ms": _p95(times)}
        figures |= _hover_times(editor, suite)
        figures["memory_mb"] = editor.memory_mb()
    commands = []
    for query in queries[:5]:
        started = time.perf_counter()
        run(suite, data, "search", query, "--json")
        commands.append((time.perf_counter() - started) * 1000)
    figures["command_ms"] = median(commands)
    if "PEER_PYTHON" in os.environ:
        theirs = peer(suite, data)
        figures |= {f"{name}/peer": figures[name] / theirs[name] for name in theirs if name in figures}
        figures["warm_first_result/peer_command"] = figures["warm_first_result_s"] * 1000 / theirs["command_ms"]
        figures["first_hover/peer_search"] = figures["first_hover_p95_ms"] / theirs["search_p95_ms"]
    return figures


def _search_times(editor: Editor, queries: list[str], answered: float = 0.5) -> list[float]:
    times, hits = [], 0
    for query in queries:
        hits += bool(editor.request("workspace/symbol", query=query))
        times.append(editor.last_ms)
    if hits < answered * len(queries):
        raise SystemExit(f"only {hits} of {len(queries)} timed searches had a result")
    return times


def _hover_times(editor: Editor, suite: Path) -> Figures:
    first, later = [], []
    answers = 0
    for case in read_jsonl(suite / "labels/lines.jsonl"):
        text = (suite / "workspace" / case["path"]).read_bytes().decode(errors="replace")
        document, rows = editor.open(case["path"], text), text.split("\n")
        if written := [
            n for a, b, sessions in case["spans"] if sessions for n in range(a, b + 1) if n and rows[n].strip()
        ]:
            for times, line in ((first, written[0]), (later, written[len(written) // 2])):
                answers += bool(editor.hover(document, rows, line))
                times.append(editor.last_ms)
    return {
        "first_hover_p95_ms": _p95(first),
        "hover_p95_ms": _p95(later),
        "hovers_answered": answers / len(first + later),
    }


def _p95(times: list[float]) -> float:
    return quantiles(times, n=20)[-1]
