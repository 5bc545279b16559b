import shutil
import sqlite3
import subprocess
from contextlib import closing

import pytest

from backstory.handoff.resume import CannotResumeError, quoted, resumption
from backstory.system import real_path
from support.agents import OpenCode
from support.agents.writer import OTHER, SESSION
from support.editor import Editor

AWKWARD = "a b'c\"d$HOME`x`;e\\"


def test_a_session_is_resumed_or_else_handed_over(box):
    session = box.session("Count the stock in the warehouse", "Eleven pallets.", id="abc-123")
    with Editor(box.project) as editor:
        answer = editor.ready().request("backstory/resume", session="abc-123", shell="/bin/zsh")
        assert answer == {"command": "claude --resume abc-123", "directory": real_path(box.project)}
        session.file.unlink()
        assert "no longer has" in editor.request("backstory/resume", session="abc-123", shell="/bin/zsh")["problem"]
        assert "Eleven pallets." in editor.request("backstory/context", session="abc-123")["text"]


def test_a_session_that_was_deleted_from_a_shared_database_cannot_be_resumed(box):
    file = OpenCode(box).talk("Start").save().file
    OpenCode(box, session=OTHER).talk("Go on").save()
    library = box.index().library
    with closing(sqlite3.connect(file)) as database, database:
        database.execute("DELETE FROM session WHERE id = ?", (SESSION,))
    assert resumption(library, library.session(OTHER), "sh").command == f"opencode --session {OTHER}"
    with pytest.raises(CannotResumeError, match="no longer has"):
        resumption(library, library.session(SESSION), "sh")
    file.write_bytes(b"torn" * 2000)
    with pytest.raises(CannotResumeError, match="cannot be read"):
        resumption(library, library.session(OTHER), "sh")


@pytest.mark.skipif(not shutil.which("bash"), reason="needs bash")
def test_bash_reads_a_quoted_word_back():
    echoed = subprocess.run(["bash", "-c", f"printf %s {quoted(AWKWARD, '/bin/bash')}"], capture_output=True, text=True)
    assert echoed.stdout == AWKWARD


def test_other_shells_get_their_own_quoting():
    assert quoted("a'b’$c", r"C:\Program Files\PowerShell\7\pwsh.exe") == "'a''b’’$c'"
    assert quoted("a'b\\", "/usr/bin/fish") == "'a\\'b\\\\'"
    assert quoted("abc-1", "cmd.exe") == "abc-1"
    with pytest.raises(CannotResumeError, match="cmd"):
        quoted("a&b", "cmd.exe")
