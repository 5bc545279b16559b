"""What an agent recorded while it was being asked never comes back as history."""

import pytest

from backstory import own_runs
from support.agents import FORMATS
from support.agents.writer import Saved

ASKED = f"{own_runs.OPENING}\n\nDescribe this conversation."
every_format = pytest.mark.parametrize("kind", FORMATS, ids=lambda kind: kind.__name__)


@every_format
def test_a_run_is_known_by_its_prompt_even_as_it_is_being_written(box, kind):
    writer = kind(box)
    for write, text in ((writer.user, f"Be brief.\n{ASKED}"), (writer.say, "Half."), (writer.say, "The other half.")):
        write(text)
        writer.save()
        saved = Saved(box.project)
        assert (saved.sessions, saved.problems) == ({}, [])


@every_format
def test_a_real_session_that_a_command_went_on_with_keeps_only_its_own_turns(box, kind):
    writer = kind(box).talk("Why is it slow?", "It parses twice.")
    for write, text in ((writer.user, ASKED), (writer.say, "A summary."), (writer.user, "Mend it.")):
        write(text)
        writer.save()
        saved = Saved(box.project)
    assert saved.said() == ["user: Why is it slow?", "assistant: It parses twice.", "user: Mend it."]


def test_a_run_is_known_by_its_folder_though_a_script_rewrote_the_prompt(box):
    box.session("Describe this.", "A summary.", directory=box.data / f"{own_runs.FOLDER_PREFIX}1")
    real = box.session(
        f"What is `{own_runs.OPENING}` for?", "A sign.", directory=box.root / "backstory-distilling-ideas"
    )
    saved = Saved()
    assert (list(saved.sessions), saved.problems) == ([real.session], [])
