"""Every front at once."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import psutil
import pytest
from mcp import Client, StdioServerParameters

from backstory.system import WINDOWS, remove
from support.chatter import WORDS, chatter
from support.editor import Editor, position
from support.processes import children, is_gone
from support.sandbox import COMMAND, eventually
from support.traces import everything_visible


async def test_two_editors_the_command_line_mcp_and_the_hook_while_the_writer_dies(box):
    sessions = chatter(box, 80, 6)
    ended = {"hook_event_name": "SessionEnd", "cwd": str(box.project), "transcript_path": str(sessions[0].file)}
    mcp = StdioServerParameters(command=COMMAND[0], args=[*COMMAND[1:], "mcp"], cwd=box.project, env=dict(os.environ))
    before = set(children(os.getpid()))
    with Editor(box.project) as first, ThreadPoolExecutor() as pool:
        eventually(lambda: first.search("parcel"))
        with Editor(box.project) as second:
            commands = [
                pool.submit(box.run, "index"),
                pool.submit(box.run, "search", "parcel"),
                pool.submit(box.run, "hook", input=json.dumps(ended)),
            ]
            async with Client(mcp) as agent:
                started = set(children(os.getpid())) - before
                for process in (first.process.pid, *children(first.process.pid)):
                    # The worker ends by itself once the server is gone.
                    with suppress(psutil.NoSuchProcess, psutil.AccessDenied):
                        psutil.Process(process).kill()
                sessions[1].say("A walrus came by.")
                eventually(lambda: second.search("walrus")[:1] == [sessions[1].session])
                assert not (await agent.call_tool("search", {"query": "parcel"})).is_error
            for command in commands:
                command.result()
            assert second.ready(vectors=True).request("backstory/status")["sessions"] == 80
    eventually(lambda: all(map(is_gone, started)))
    crowded = everything_visible(box.index(vectors=True))
    box.close()
    remove(box.data / "library.sqlite")
    assert everything_visible(box.index(vectors=True)) == crowded


def test_mixed_requests_are_answered_while_sessions_grow(box):
    assert len(megabytes_during_mixed_requests(box, 200)) == 2


@pytest.mark.skipif(WINDOWS, reason="under Wine it takes minutes, and measures Wine's memory")
def test_ten_thousand_mixed_requests_leave_memory_flat(box):
    megabytes = megabytes_during_mixed_requests(box, 10_000)
    assert megabytes[-1] - megabytes[30] < 10, megabytes


def megabytes_during_mixed_requests(box, count):
    sessions, chance = chatter(box, 12, 5), random.Random(5)
    with Editor(box.project) as editor:
        editor.ready(vectors=True)
        code, note = editor.open("cart.py", language="python"), editor.open("notes.md", "## Refunds\n\n", "markdown")
        requests = [
            lambda words: editor.search(words, limit=3),
            lambda words: editor.request("workspace/symbol", query=words),
            lambda words: editor.change(note, f"## {words}\n\n") or editor.actions(note, 2),
            lambda words: editor.request("backstory/decisions", query=words),
            lambda words: (
                editor.change(code, f"# {words}\n" + (box.project / "cart.py").read_text()) or editor.hover(code, 1)
            ),
            lambda _: editor.hover(code, 0),
            lambda _: editor.request("backstory/lines", textDocument=code),
            lambda _: editor.request("textDocument/codeLens", textDocument=code),
            lambda _: editor.request("textDocument/completion", textDocument=note, position=position(0, 2)),
            lambda _: editor.request("backstory/status"),
        ]
        megabytes = []
        for number in range(count):
            words = f"{' '.join(chance.sample(WORDS, 3))} {number}"
            chance.choice(requests)(words)
            if number % 100 == 0:
                chance.choice(sessions).user(words)
                megabytes.append(psutil.Process(editor.process.pid).memory_info().rss / 1e6)
        assert editor.request("backstory/status")["problems"] == []
    return megabytes
