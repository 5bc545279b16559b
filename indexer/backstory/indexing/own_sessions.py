"""Keep out of the library what an agent recorded while Backstory was asking its model."""

from msgspec.structs import replace

from backstory import own_runs
from backstory.domain import Kind, Role
from backstory.sources.reader import Reading, Source


def without_own_runs(reading: Reading, source: Source) -> Reading:
    """Exchange by exchange, since a command that the user wrote may go on with one of their real sessions."""
    if own_runs.is_their_folder(reading.visits[0][0] if reading.visits else source.directory):
        return replace(reading, turns=(), skipped={})
    kept, is_ours = [], False
    for turn in reading.turns:
        if turn.role is Role.USER and turn.kind is Kind.MESSAGE and not turn.subagent:
            is_ours = own_runs.is_their_prompt(turn.text)
        if not is_ours:
            kept.append(turn)
    # From a checkpoint within such an exchange, the rest of its answer would be read without its prompt.
    checkpoint = None if is_ours and not reading.more else reading.checkpoint
    skipped = {} if is_ours and not kept else reading.skipped
    return replace(reading, turns=tuple(kept), checkpoint=checkpoint, skipped=skipped)
