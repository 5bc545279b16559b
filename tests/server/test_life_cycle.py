import json
import os
import shutil
import subprocess
import sys

import pytest
import pytest_lsp
from lsprotocol import types

from backstory.processes.locks import locked
from support.editor import Editor, RequestError
from support.processes import children, is_gone
from support.sandbox import COMMAND, eventually, model


@pytest_lsp.fixture(config=pytest_lsp.ClientServerConfig(server_command=[*COMMAND, "serve"]))
async def stock_client(box, lsp_client: pytest_lsp.LanguageClient):
    capabilities = pytest_lsp.client_capabilities("neovim")
    await lsp_client.initialize_session(types.InitializeParams(capabilities, root_uri=box.project.as_uri()))
    yield
    await lsp_client.shutdown_session()


async def test_a_stock_client_with_no_history_gets_empty_answers(stock_client):
    assert not await stock_client.workspace_symbol_async(types.WorkspaceSymbolParams("anything"))
    assert stock_client.messages == []


def test_with_no_history_the_status_says_where_it_looked(box):
    with Editor(box.project, env={"BACKSTORY_MODELS": str(box.root / "models")}) as editor:
        status = editor.ready(vectors=True).request("backstory/status")
    assert (status["sessions"], status["problems"]) == (0, [])
    assert str(box.home / ".claude") in [folder for agent in status["agents"] for folder in agent["lookedIn"]]
    assert not (box.root / "models").exists()


def test_new_sessions_and_turns_become_searchable(box):
    with Editor(box.project) as editor:
        editor.ready()
        session = box.session("The archive did not exist when the editor started")
        eventually(lambda: editor.search("archive"))
        session.say("Customers cannot sign in, since their passwords are rejected.")
        eventually(lambda: editor.search("passwords"))
        if box.has_model:
            eventually(lambda: editor.search("login failure") == [session.session])


def test_one_editor_goes_on_when_the_other_is_killed(box):
    session = box.session("Count the stock")
    with Editor(box.project) as first, Editor(box.project) as second:
        assert first.ready().search("stock") == second.ready().search("stock") == [session.session]
        workers = children(first.process.pid)
        first.process.kill()
        eventually(lambda: all(map(is_gone, workers)))
        session.say("Eleven pallets.")
        eventually(lambda: second.search("pallets"))
    assert workers


def test_a_dead_indexing_process_is_replaced(box):
    session = box.session("Count the stock")
    with Editor(box.project) as editor:
        editor.ready()
        (worker,) = children(editor.process.pid)
        os.kill(worker, 9)
        session.say("Eleven pallets.")
        eventually(lambda: editor.search("pallets"))
        eventually(lambda: not editor.ready().request("backstory/status")["problems"])


@pytest.mark.needs_model
def test_keywords_work_without_the_model_and_vectors_join_later(box):
    session = box.session("Customers cannot sign in", "Their passwords are rejected.")
    cache = box.root / "models"
    with Editor(box.project, env={"BACKSTORY_MODELS": str(cache), "HF_HUB_OFFLINE": "1"}) as editor:
        assert editor.ready().search("passwords") == [session.session]
        status = eventually(lambda: (s := editor.request("backstory/status"))["vectors"] == "unavailable" and s)
        assert "could not be downloaded" in status["problems"][0]
        assert editor.search("login failure") == []
        model(box.models)
        shutil.copytree(box.models, cache, symlinks=True, dirs_exist_ok=True)
        assert editor.ready(vectors=True).search("login failure") == [session.session]
        assert editor.request("backstory/status")["problems"] == []


@pytest.mark.needs_model
def test_a_model_folder_that_is_filled_later_is_taken_up(box):
    session = box.session("Customers cannot sign in", "Their passwords are rejected.")
    model(box.models)
    box.configure(f"model = '{box.root / 'mine'}'")
    with Editor(box.project) as editor:
        eventually(lambda: editor.request("backstory/status")["vectors"] == "unavailable")
        shutil.copytree(next(box.models.glob("models--*/snapshots/*")), box.root / "mine")
        assert editor.ready(vectors=True).search("login failure") == [session.session]


@pytest.mark.needs_model
def test_a_window_searches_by_meaning_while_another_process_embeds(box):
    session = box.session("Customers cannot sign in", "Their passwords are rejected.")
    history = box.index(vectors=True)
    box.session("Count the stock")
    with locked(history.config.folders, f"{history.scope.name}.vectors"), Editor(box.project) as editor:
        assert eventually(lambda: editor.search("login failure")) == [session.session]
        assert editor.request("backstory/status")["vectors"] == "indexing"


@pytest.mark.needs_model
def test_the_download_and_the_indexing_report_progress(box):
    for number in range(40):
        box.session(*(f"Message {n} of session {number} is about parcel {n * number}." for n in range(30)))
    capabilities, cache = {"window": {"workDoneProgress": True}}, str(box.root / "models")
    with Editor(box.project, capabilities=capabilities, env={"BACKSTORY_MODELS": cache}) as editor:
        editor.ready(vectors=True)

        def values(kind):
            return [sent["value"] for sent in editor.sent("$/progress") if sent["value"]["kind"] == kind]

        eventually(lambda: len(values("end")) == len(values("begin")))
    stages = [value["message"].split()[0] for value in values("begin")]
    assert {"Reading", "Downloading", "Embedding"} <= set(stages)


def test_an_indexing_process_with_nothing_to_do_ends_and_another_takes_the_next_turn(box):
    session = box.session("Count the stock")
    box.run("index")
    with Editor(box.project) as editor:
        editor.ready()
        eventually(lambda: not children(editor.process.pid))
        session.user("And the pallets")
        eventually(lambda: editor.search('"pallets"'))


def test_a_change_to_the_settings_file_takes_effect(box):
    box.session("Count the stock")
    with Editor(box.project) as editor:
        editor.ready()
        box.configure("model = 'off'\nmodle = 1\n")
        eventually(lambda: editor.request("backstory/status")["vectors"] == "off")
        assert "`modle` is ignored" in eventually(lambda: editor.request("backstory/status")["problems"])[0]
        editor.request("backstory/saveAllProjects")
        eventually(lambda: editor.request("backstory/status")["savesAllProjects"])
    assert (box.data / "config.toml").read_text() == "model = 'off'\nmodle = 1\nsave_all_projects = true\n"


def test_editor_settings_apply_and_a_bad_one_is_named(box):
    box.session("Count the stock")
    with Editor(box.project, options={"workspaceSymbols": False, "lineHover": "sometimes"}) as editor:
        assert editor.ready().request("workspace/symbol", query="stock") == []
        assert "backstory.lineHover" in editor.sent("window/showMessage")[0]["message"]
        editor.notify("workspace/didChangeConfiguration", settings={"backstory": {"workspaceSymbols": True}})
        eventually(lambda: editor.request("workspace/symbol", query="stock"))


def test_an_added_folder_joins_the_workspace(box):
    other = box.root / "work" / "blog"
    sessions = {box.session("Count the stock").session, box.session("Stock photos", directory=other).session}
    with Editor(box.project) as editor:
        assert len(editor.ready().search("stock")) == 1
        added = [{"uri": other.as_uri(), "name": "blog"}]
        editor.notify("workspace/didChangeWorkspaceFolders", event={"added": added, "removed": []})
        eventually(lambda: set(editor.search("stock")) == sessions)


def test_every_request_gets_a_reply(box):
    with Editor(box.project) as editor:
        for method, params, code in [
            ("textDocument/hover", {"position": "here"}, -32602),
            ("backstory/search", {"query": 7}, -32602),
            ("backstory/search", {"query": "x" * 20_000}, -32602),
            ("backstory/location", {"session": "none"}, -32803),
            ("backstory/unheard-of", {}, -32601),
        ]:
            with pytest.raises(RequestError) as refusal:
                editor.request(method, **params)
            assert refusal.value.code == code
        assert editor.hover({"uri": (box.project / "missing.py").as_uri()}, 99, 99) is None
        assert editor.hover(editor.open("huge.txt", "x\n" * 3_000_000), 0) is None
        assert editor.search("still there") == []


def test_a_waiting_request_can_be_cancelled(box):
    box.session("word " * 30_000)
    with Editor(box.project) as editor:
        editor.ready()
        *earlier, last = [
            editor.start("backstory/search", query=f'"word word other{n}" -"word word a"') for n in range(40)
        ]
        editor.notify("$/cancelRequest", id=editor.start("backstory/search", query='"word word" -"word word word"'))
        outcomes = [editor.reply(id) for id in (*earlier, last)]
        with pytest.raises(RequestError) as cancelled:
            editor.reply(last + 1)
    assert (cancelled.value.code, outcomes) == (-32800, [[]] * 40)


def test_it_exits_when_its_editor_does(box):
    host = subprocess.Popen([sys.executable, "-c", "input()"], stdin=subprocess.PIPE)
    with Editor(box.project, processId=host.pid) as editor:
        editor.ready()
        workers = children(editor.process.pid)
        host.communicate(b"\n")
        assert editor.process.wait(60) == 0
        eventually(lambda: all(map(is_gone, workers)))


def test_a_request_before_initialize_is_refused(box):
    request = b'{"jsonrpc": "2.0", "id": 1, "method": "workspace/symbol", "params": {"query": "anything"}}'
    message = b"Content-Length: %d\r\n\r\n%s" % (len(request), request)
    reply = subprocess.run([*COMMAND, "serve"], input=message, capture_output=True, check=False).stdout
    assert json.loads(reply.partition(b"\r\n\r\n")[2])["error"]["code"] == types.ErrorCodes.ServerNotInitialized.value


def test_a_request_after_shutdown_is_refused(box):
    with Editor(box.project) as editor:
        editor.request("shutdown")
        with pytest.raises(RequestError, match="shut down"):
            editor.search("anything")
        editor.notify("exit")
        assert editor.process.wait(60) == 0
