import shutil
import subprocess

import pytest

from backstory.handoff.resume import CannotResumeError, quoted
from backstory.system import real_path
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
