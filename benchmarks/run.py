"""Time the real command and server on a generated archive, in a scratch home. `make benchmark` runs it."""

import argparse
import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import psutil

from archive import Writer, generate, work
from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.history import History
from backstory.indexing.pipeline import Pipeline
from backstory.indexing.steps.step import Phase
from backstory.models.pool import Models
from backstory.models.vectors import Vectors, normalised
from backstory_server.demo.recorder import Recorder

sys.path.append(str(Path(__file__).parents[1] / "tests"))

from support.editor import Editor
from support.sandbox import Sandbox

Figures = Iterator[tuple[str, float]]
_IDLE_SECONDS = 10
_COMMITS = 50


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sessions", type=int, default=1000)
    sessions = parser.parse_args().sessions
    models = Folders.from_environment().models
    with tempfile.TemporaryDirectory() as scratch:
        box = Sandbox(Path(scratch).resolve(), models)
        box.enter(os.environ.pop, os.environ.__setitem__)
        generate(box.home, box.project, sessions)
        print(f"{sessions:,} sessions, {sum(file.stat().st_size for file in box.home.rglob('*.jsonl')) / 1e6:,.0f} MB")
        writer = Writer(sessions)
        for measure in (_indexing, _commands, _git, _serving):
            for name, value in measure(box, writer):
                print(f"{name:<42}{value:>10.2f}", flush=True)


def _indexing(box: Sandbox, writer: Writer) -> Figures:
    yield "index --no-vectors, s", _seconds(lambda: box.run("index", "--no-vectors"))
    config = load_config(Folders.from_environment())
    model, texts = Models(config).obtain(lambda _: None), [f"{n} {_PASSAGE}" for n in range(400)]
    yield "embedding, passages of 600 characters/s", len(texts) / _seconds(lambda: model.passages(texts))
    # Latency does not depend on what the vectors hold, and embedding them all would take most of the run.
    chance = np.random.default_rng(1)

    def random_vectors(texts: list[str]) -> Vectors:
        return normalised(chance.standard_normal((len(texts), 384), np.float32))

    model.passages = random_vectors
    with History(config, [box.project], Models(config, model)) as history:
        pipeline = Pipeline(history)
        yield "decisions and transcripts, s", _seconds(lambda: pipeline.run(Phase.CHORES))
        pipeline.run(Phase.MEANING)
        yield "passages, thousands", len(history.searcher.index.snapshot()) / 1000


def _commands(box: Sandbox, writer: Writer) -> Figures:
    def median_ms(*arguments: str, input: Callable[[], str] = str) -> float:
        return 1000 * statistics.median(_seconds(lambda: box.run(*arguments, input=input())) for _ in range(11))

    def prompt() -> str:
        return json.dumps({"hook_event_name": "UserPromptSubmit", "session_id": "new", "prompt": writer.prose(1)})

    yield "search, whole command, ms", median_ms("search", writer.query())
    yield "search --no-vectors, whole command, ms", median_ms("search", writer.query(), "--no-vectors")
    yield "hook on a prompt, whole process, ms", median_ms("hook", input=prompt)


def _git(box: Sandbox, writer: Writer) -> Figures:
    box.git("init")
    box.git("add", "--all")
    box.git("commit", "-m", "Start")
    box.git("switch", "-c", "work")
    for number in range(_COMMITS):
        session = Recorder(box.home / ".claude", box.project, f"commit-{number}", time.time() - 300)
        work(session, writer, requests=2)
        box.git("add", "--all")
        box.git("commit", "-m", writer.words(6))
    box.run("index", "--no-vectors")

    def median_s(*arguments: str) -> float:
        return statistics.median(_seconds(lambda: box.run(*arguments)) for _ in range(5))

    yield "start-up (list), whole command, s", median_s("list")
    yield "why --commit, whole command, s", median_s("why", "--commit", "HEAD")
    yield f"review of {_COMMITS} commits, first, s", _seconds(lambda: box.run("review"))
    yield f"review of {_COMMITS} commits, again, s", median_s("review")


def _serving(box: Sandbox, writer: Writer) -> Figures:
    with ExitStack() as editors:
        started = time.perf_counter()
        editor = editors.enter_context(Editor(box.project)).ready()
        editor.request("workspace/symbol", query="test")
        yield "warm start to first result, s", time.perf_counter() - started
        editor.ready(vectors=True)
        yield "search p95, ms", _p95_ms([lambda: editor.request("workspace/symbol", query=writer.query())] * 200)
        documents = [editor.open(file, language="python") for file in sorted(box.project.glob("src/*"))[:100]]
        hovers = [[_seconds(lambda d=d, n=n: editor.hover(d, n)) for n in (5, 80)] for d in documents]
        for name, times in zip(("first hover", "hover"), zip(*hovers, strict=True), strict=True):
            yield f"{name} p95, ms", 1000 * statistics.quantiles(times, n=20)[-1]
        yield "memory, one window, MB", _megabytes([editor])
        session = Recorder(box.home / ".claude", box.project, "appended", time.time())
        yield (
            "new turn to searchable, worst of 10, s",
            max(_seconds(lambda n=n: _append(editor, session, n)) for n in range(10)),
        )
        windows = [editor, *(editors.enter_context(Editor(box.project)).ready(vectors=True) for _ in range(2))]
        for window in windows:
            window.search(writer.query())
        yield "memory, three windows, MB", _megabytes(windows)
        while any(len(_processes(window)) > 1 for window in windows):
            time.sleep(1)
        yield "memory, three idle windows, MB", _megabytes(windows)
        before = sum(_processes(editor)[0].cpu_times()[:2])
        time.sleep(_IDLE_SECONDS)
        yield "idle CPU, % of one core", 100 * (sum(_processes(editor)[0].cpu_times()[:2]) - before) / _IDLE_SECONDS


def _append(editor: Editor, session: Recorder, number: int) -> None:
    session.user(f"walrus {number}")
    while not editor.search(f'"walrus {number}"'):
        time.sleep(0.02)


def _processes(editor: Editor) -> list[psutil.Process]:
    server = psutil.Process(editor.process.pid)
    return [server, *server.children(recursive=True)]


def _megabytes(editors: list[Editor]) -> float:
    return sum(process.memory_info().rss for editor in editors for process in _processes(editor)) / 1e6


def _p95_ms(calls: list[Callable[[], object]]) -> float:
    return 1000 * statistics.quantiles(map(_seconds, calls), n=20)[-1]


def _seconds(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


_PASSAGE = (
    "The importer reads each row of the supplier's file and looks up the product by its code. When a code is missing "
    "we used to stop the whole import, which left the stock half updated. Now the row is skipped and listed in a "
    "report, because a partial import with a clear account of what was left out is easier to repair than one that "
    "stopped at an unknown point. The report is written beside the file, and its path is logged. I also moved the "
    "lookup out of the loop, so that a file of ten thousand rows makes one query and no longer ten thousand of them, "
    "and added a test for both cases."
)

if __name__ == "__main__":
    main()
