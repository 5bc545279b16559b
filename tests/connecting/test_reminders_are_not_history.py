import pytest

from backstory.handoff.envelope import enveloped
from support.agents import FORMATS
from support.agents.writer import Saved


@pytest.mark.parametrize("format", FORMATS)
def test_a_reminder_that_an_agent_records_with_the_prompt_is_left_out(box, format):
    format(box).talk("Raise the TTL\n\n" + enveloped("- The user said: No Redis."), "Done.").save()
    assert Saved(box.project).said() == ["user: Raise the TTL", "assistant: Done."]
