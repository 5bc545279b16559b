import os
import subprocess
import sysconfig

import pytest

ASK = 'eval "$(backstory completion bash)"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _backstory_completion backstory'


@pytest.mark.needs_posix("bash")
@pytest.mark.parametrize(
    ("typed", "offered"),
    [("sea", "search"), ("search --exp", "--explain"), ("show up", "uploads"), ("connect gem", "gemini-cli")],
)
def test_bash_completes_commands_options_sessions_and_agents(box, typed, offered):
    box.session("Retry the uploads", id="uploads")
    box.session("Bound the cache", id="cache")
    box.run("list")
    command = ["/bin/bash", "-c", f'{ASK}; echo "${{COMPREPLY[@]}}"', "bash", "backstory", *typed.split()]
    environment = os.environ | {"PATH": os.pathsep.join([sysconfig.get_path("scripts"), os.defpath])}
    assert subprocess.check_output(command, cwd=box.project, env=environment, text=True).strip() == offered
