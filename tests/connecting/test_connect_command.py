import json
import stat

import pytest

from backstory.sources import readers
from backstory_server.connecting.agents import agents

BOTH = ("--mcp", "--hook", "--yes")


def put(file, content):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_bytes(content if isinstance(content, bytes) else content.encode())
    return file


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def states(rows):
    return [(row["agent"], row["kind"], row["state"]) for row in rows]


def test_every_agent_that_is_read_is_answered_for():
    assert set(readers()) <= set(agents())


def test_all_agents_are_connected_once_and_the_undo_leaves_no_trace(box):
    put(box.home / ".gemini/settings.json", '\ufeff// Mine.\r\n{\r\n\t"mcpServers": { },\r\n}')
    put(box.home / ".codex/config.toml", "model = 'a'  # Mine.")
    put(box.home / ".cursor/hooks.json", "{}")
    put(box.home / ".claude/settings.json", "")
    before = contents(box.home)
    rows = box.json("connect", *agents(), *BOTH)
    assert [row for row in states(rows) if row[2] != "changed"] == [
        ("aider", "mcp", "unsupported"),
        ("aider", "hook", "unsupported"),
        ("vscode-chat", "hook", "unchanged"),  # It shares Copilot CLI's.
    ]
    connected = contents(box.home)
    assert {row["state"] for row in box.json("connect", *BOTH)} == {"unchanged"}
    assert contents(box.home) == connected
    box.run("connect", "--undo", "--yes")
    assert contents(box.home) == before


def test_only_agents_that_are_found_are_offered_and_a_dry_run_writes_nothing(box):
    assert "No agent was found" in box.run("connect").stderr
    (box.home / ".codex").mkdir()
    (box.home / ".aider").mkdir()
    shown = box.run("connect", "--dry-run", "--yes").stdout
    assert "MCP server: the agent has no means to use one." in shown
    assert f"Codex: add the MCP server to {box.home / '.codex' / 'config.toml'}\n@@ -0,0 +1," in shown
    assert "+[mcp_servers.backstory]\n" in shown
    assert "Claude" not in shown
    assert (len(contents(box.home)), box.stored()) == (2, [])
    assert "The names are aider, claude-code" in box.run("connect", "claude", status=2).stderr


@pytest.mark.parametrize(
    ("arguments", "answers", "expected"),
    [
        ((), "", ["offered"]),
        ((), "y\n\n", ["changed"]),
        ((), "n\ny\ny\n", ["offered", "changed"]),
        ((), "y\ny\nn\n", ["changed", "offered"]),
        (("--yes",), "y\ny\n", ["changed"]),
    ],
)
def test_each_change_is_asked_for_and_the_hook_apart(box, arguments, answers, expected):
    done = box.run("connect", "codex", "--json", *arguments, input=answers)
    assert [row["state"] for row in json.loads(done.stdout)] == expected
    written = [(box.home / ".codex" / name).exists() for name in ("config.toml", "hooks.json")]
    assert written == [expected[0] == "changed", expected[1:] == ["changed"]]
    assert "beside the point" in done.stderr
    assert ("+[mcp_servers.backstory]" in done.stderr) == (not arguments)


@pytest.mark.parametrize(
    ("agent", "variable"),
    [
        ("claude-code", "CLAUDE_CONFIG_DIR"),
        ("cline", "CLINE_DIR"),
        ("codex", "CODEX_HOME"),
        ("copilot-cli", "COPILOT_HOME"),
        ("cursor", "CURSOR_CONFIG_DIR"),
        ("gemini-cli", "GEMINI_CLI_HOME"),
        ("opencode", "OPENCODE_CONFIG_DIR"),
        ("opencode", "XDG_CONFIG_HOME"),
        ("pi", "PI_CODING_AGENT_DIR"),
        ("qwen-code", "QWEN_HOME"),
    ],
)
def test_a_moved_home_is_followed(box, monkeypatch, agent, variable):
    monkeypatch.setenv(variable, str(box.root / "moved"))
    parts = [*agents()[agent].servers, *agents()[agent].hooks]
    assert [part.file.is_relative_to(box.root / "moved") for part in parts] == [True, True]


def test_a_server_is_told_where_the_library_and_the_archives_are(box, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(box.root / "moved"))
    box.run("connect", "pi", "--yes")
    variables = json.loads((box.home / ".pi/agent/mcp.json").read_bytes())["mcpServers"]["backstory"]["env"]
    assert (variables["BACKSTORY_HOME"], variables["CODEX_HOME"]) == (str(box.data), str(box.root / "moved"))


@pytest.mark.parametrize("indent", [None, 2])
def test_later_edits_stay_and_no_key_is_shown_or_stored(box, indent):
    theirs = {"mcpServers": {"mine": {"command": "a", "args": ["hunter2"]}}, "apiKey": "hunter2"}
    file = put(box.home / ".claude.json", json.dumps(theirs, indent=indent))
    shown = box.run("connect", "--yes").stdout
    settings = json.loads(file.read_bytes())
    settings["mcpServers"]["backstory"]["env"]["TOKEN"] = "hunter2"
    settings["mcpServers"]["later"] = theirs["mcpServers"]["later"] = {"command": "b"}
    put(file, json.dumps(settings, indent=indent))
    assert "hunter2" not in str(contents(box.data))
    shown += box.run("connect", "--undo", "--dry-run", "--json").stdout + box.run("connect", "--undo", "--yes").stdout
    assert (shown.count('backstory": {'), "hunter2" in shown) == (2, False)
    assert file.read_text() == json.dumps(theirs, indent=indent)


@pytest.mark.parametrize(
    ("agent", "name", "content", "reason"),
    [
        ("claude-code", ".claude.json", '{"key": "hunter2', "not valid JSON"),
        ("claude-code", ".claude.json", "// Claude Code takes no comments.\n{}", "not valid JSON"),
        ("claude-code", ".claude.json", "{}".encode("utf-16"), "not UTF-8"),
        ("claude-code", ".claude.json", '{"mcpServers": []}', "not laid out as the agent expects"),
        ("claude-code", ".claude.json", '{"mcpServers": {"backstory": {"url": "hunter2"}}}', "another server"),
        ("gemini-cli", ".gemini/settings.json", '{"a": [,]}', "not valid JSON"),
        ("codex", ".codex/config.toml", "key = hunter2", "not valid TOML"),
        ("pi", ".pi/agent/extensions/backstory.js", "// Mine.", "Backstory did not write it"),
    ],
)
def test_a_file_that_does_not_fit_is_refused_and_the_others_go_on(box, agent, name, content, reason):
    file = put(box.home / name, content)
    before = file.read_bytes()
    done = box.run("connect", agent, "qwen-code", *BOTH, status=1)
    assert f"{file} was left as it is, since " in done.stderr
    assert (reason in done.stderr, "hunter2" in done.stderr, file.read_bytes()) == (True, False, before)
    assert "backstory" in (box.home / ".qwen/settings.json").read_text()


@pytest.mark.needs_posix("symbolic links and modes")
def test_links_and_permissions_stay_and_a_read_only_file_is_refused(box):
    target = put(box.root / "dotfiles" / "claude.json", "{}\n")
    (link := box.home / ".claude.json").symlink_to(target)
    target.chmod(0o440)
    assert "it is read-only" in box.run("connect", "--yes", status=1).stderr
    target.chmod(0o640)
    for arguments, is_there in (((), True), (("--undo",), False)):
        box.run("connect", "--yes", *arguments)
        assert (link.is_symlink(), stat.S_IMODE(target.stat().st_mode)) == (True, 0o640)
        assert ("backstory" in target.read_text()) == is_there
    assert target.read_text() == "{}\n"


def test_what_was_set_up_in_other_ways_is_recognised(box):
    by_hand = {"mcpServers": {"history": {"command": "uvx", "args": ["backstory", "mcp"]}}}
    put(box.home / ".claude.json", json.dumps(by_hand))
    box.run("hook", "install")
    rows = box.json("connect", *BOTH)
    assert states(rows) == [("claude-code", "mcp", "unchanged"), ("claude-code", "hook", "unchanged")]
    assert rows[1]["file"] == str(box.project / ".claude" / "settings.local.json")
    box.remove_data()
    box.run("connect", "--undo", "--yes")
    assert list((box.project / ".claude").iterdir()) == []
    assert json.loads((box.home / ".claude.json").read_bytes()) == by_hand
