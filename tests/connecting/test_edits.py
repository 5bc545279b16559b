"""Whatever a file looks like, an addition changes nothing else, and its removal gives the same text back."""

import json
import tomllib
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from backstory_server.connecting import program
from backstory_server.connecting.diffs import diff
from backstory_server.connecting.hooks import Hook
from backstory_server.connecting.json_text import JsonText
from backstory_server.connecting.part import Receipt, UnfitFileError
from backstory_server.connecting.servers import Server

SERVER = Server(Path("settings.json"), allows_comments=True)
HOOK = Hook(Path("settings.json"), allows_comments=True)
FLAT_HOOK = Hook(Path("settings.json"), allows_comments=True, is_flat=True)
TOML_SERVER = Server(Path("config.toml"), group="mcp_servers")
SECRET = "hunter2"

gaps = st.lists(st.sampled_from([" ", "\t", "\n", "\n    ", f' // {SECRET}, "}} \n', f"/* {SECRET} ] */"]), max_size=3)
gaps = gaps.map("".join)
scalars = st.sampled_from(["1.50", "null", f'"{SECRET}"', r'"a // b, } \" \u00e9 é"', "[]", '{"a": [1, {}]}'])


@st.composite
def containers(draw, brackets, members):
    members = [draw(gaps) + member + draw(gaps) for member in draw(members)]
    return brackets[0] + ",".join(members) + "," * (bool(members) and draw(st.booleans())) + draw(gaps) + brackets[1]


def objects(**fields):
    members = st.fixed_dictionaries({}, optional=fields).map(lambda found: [f'"{k}": {v}' for k, v in found.items()])
    return containers("{}", members.flatmap(st.permutations))


events = objects(UserPromptSubmit=containers("[]", st.lists(scalars, max_size=2)), Stop=scalars)
roots = objects(key=scalars, hooks=events, mcpServers=objects(mine=scalars), version=st.just("1"))
documents = st.tuples(gaps, roots | st.just(""), gaps).map("".join)
newlines = st.sampled_from(["\n", "\r\n"])


def value_of(text):
    return JsonText(text, Receipt(), allows_comments=True).value


@given(documents, newlines, st.sampled_from([HOOK, FLAT_HOOK]), st.data())
def test_json_comes_back_as_it_was_in_whichever_order(before, newline, hook, data):
    text = before = before.replace("\n", newline)
    receipt = Receipt()
    for part in data.draw(st.permutations([SERVER, hook])):
        earlier, text = text, part.added_to(text, receipt)
        assert part.added_to(text, receipt) == text != earlier
        assert SECRET not in diff(earlier, text, part.added_to("", Receipt()))
    assert text.count(SECRET) == before.count(SECRET)
    assert "\n" not in text.replace(newline, "") or "\n" not in before
    assert value_of(text)["mcpServers"]["backstory"]["args"][-1] == "mcp"
    *theirs, ours = value_of(text)["hooks"]["UserPromptSubmit"]
    assert (theirs, "backstory" in str(ours)) == (value_of(before).get("hooks", {}).get("UserPromptSubmit", []), True)
    for part in data.draw(st.permutations([SERVER, hook])):
        text = part.removed_from(text, receipt)
    assert text == before


@pytest.mark.parametrize("indent", ["  ", "    ", "\t"])
@pytest.mark.parametrize("theirs", [{"é": 1}, {"mcpServers": {}}, {"mcpServers": {"mine": {"args": ["a"]}}, "z": 1}])
def test_json_is_added_in_the_files_own_layout(indent, theirs):
    after = SERVER.added_to(json.dumps(theirs, indent=indent, ensure_ascii=False), Receipt())
    assert after == json.dumps(json.loads(after), indent=indent, ensure_ascii=False)


@pytest.mark.parametrize(
    ("servers", "left"),
    [
        ('{\n  OURS,\n  // Mine.\n  "b": 1\n}', '{\n  // Mine.\n  "b": 1\n}'),
        ('{"a": 1, // Mine.\n  OURS, "b": 2}', '{"a": 1, // Mine.\n   "b": 2}'),
        ('{"a": 1, // Mine.\n  OURS}', '{"a": 1 // Mine.\n  }'),
        ("{\n  // Mine.\n  OURS\n}", "{\n  // Mine.\n}"),
    ],
)
def test_what_was_written_around_our_entry_stays(servers, left):
    text = '{"mcpServers": ' + servers.replace("OURS", '"backstory": {"command": "backstory", "args": ["mcp"]}') + "}"
    assert SERVER.removed_from(text, Receipt()) == '{"mcpServers": ' + left + "}"


TOML_PIECES = [
    f"# {SECRET}",
    "",
    "[mcp_servers]",
    f"[mcp_servers.backstory-notes] # Mine.\nenv = {{ KEY = '{SECRET}' }}",
    "[[hooks.Stop]]\nlimit = nan",
    '[ projects . "/a b" ]\n  lists = [\n    [1],\n  ]',
]


@given(st.lists(st.sampled_from(TOML_PIECES), unique=True), st.sampled_from(["", "\n", "\n\n"]), newlines)
def test_toml_comes_back_as_it_was(pieces, ending, newline):
    before = ("\n".join(pieces) + ending).replace("\n", newline)
    after = TOML_SERVER.added_to(before, Receipt())
    assert after.startswith(before)
    assert tomllib.loads(after)["mcp_servers"]["backstory"]["args"][-1] == "mcp"
    assert TOML_SERVER.added_to(after, Receipt()) == after
    assert TOML_SERVER.removed_from(after, Receipt()) == before


def test_toml_keeps_what_was_added_later(box):
    later = '\n# Mine.\n[projects."/a/c#/n=[1]"]\ntrust_level = "trusted"\n'
    text = TOML_SERVER.added_to("a = 1\n", Receipt()) + later + "\n[mcp_servers.backstory.tools.why]\nask = false\n"
    assert TOML_SERVER.removed_from(text, Receipt()) == "a = 1\n" + later


def test_toml_that_a_table_cannot_be_added_to_is_refused():
    with pytest.raises(UnfitFileError, match="not written as tables"):
        TOML_SERVER.added_to("mcp_servers = { mine = { command = 'a' } }\n", Receipt())


@pytest.mark.parametrize("part", [SERVER, TOML_SERVER, HOOK], ids=["json", "toml", "hook"])
def test_an_entry_follows_the_installation(part, monkeypatch, tmp_path):
    with monkeypatch.context() as earlier:
        earlier.setattr("sys.executable", str(tmp_path / "earlier one" / "python"))
        before = part.added_to("", Receipt())
    after = part.added_to(before, Receipt())
    assert ("earlier one" in before, "earlier one" in after) == (True, False)
    assert after.count(program.program()[0]) == 1


def hook_running(command):
    return json.dumps({"hooks": {"UserPromptSubmit": [{"hooks": [{"type": "command", "command": command}]}]}})


@pytest.mark.parametrize(
    "command", ["backstory hook", "uvx backstory hook", "BACKSTORY_HOME=/x /bin/backstory hook", "backstory hook 2>log"]
)
def test_a_hook_that_was_added_by_hand_keeps_its_wording(command):
    assert HOOK.added_to(hook_running(command), Receipt()) == hook_running(command)
    assert HOOK.removed_from(hook_running(command), Receipt()) == "{}"


@pytest.mark.parametrize("command", ["/bin/log-prompt;/bin/backstory hook", "backstory hook | tee log"])
def test_a_command_that_does_more_than_run_the_hook_is_not_lost(command):
    assert HOOK.added_to(hook_running(command), Receipt()) == hook_running(command)
    with pytest.raises(UnfitFileError, match="a command of your own"):
        HOOK.removed_from(hook_running(command), Receipt())


@pytest.mark.parametrize(
    "command", [program.for_sh(["/R&D/O'Neil; 2/backstory", "hook"]), "& 'C:/Jo O''Neil/backstory.exe' hook"]
)
def test_a_hook_with_a_quoted_path_is_updated_and_removed(command):
    assert "Neil" not in HOOK.added_to(hook_running(command), Receipt())
    assert HOOK.removed_from(hook_running(command), Receipt()) == "{}"


def test_only_line_ends_count_for_a_diffs_numbers():
    before = '{\r\n  "a": "\u2028\x85",\r\n'
    assert diff(before, before + "ours\r\n", "ours") == "@@ -2,0 +3,1 @@\n+ours"


def test_a_path_with_spaces_is_a_command_in_powershell(monkeypatch):
    monkeypatch.setattr(program, "WINDOWS", True)
    assert program.for_system_shell(["C:/Jo O'Neil/backstory.exe", "hook"]) == "& 'C:/Jo O''Neil/backstory.exe' hook"
    assert program.for_system_shell(["C:/jo/backstory.exe", "hook"]) == "C:/jo/backstory.exe hook"
