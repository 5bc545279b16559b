"""The answer to `backstory/status`, which is also sent unasked to our own client."""

from backstory.errors import describe
from backstory.live.messages import State
from backstory.status.safety import loss_warnings
from backstory_server.lsp.connection import Context
from backstory_server.rows.status import Status, status_row


def current_status(context: Context, *, everything: bool = False) -> Status:
    """Never fails, since it is how the user learns that the library cannot be opened."""
    activity = context.workspace.activity(everything=everything)
    try:
        history = context.workspace.history(everything=everything)
        status = status_row(history, activity.keywords, activity.vectors, activity.problems)
    except Exception as error:
        context.workspace.note_failure(error)
        folders, problems = context.workspace.config.folders, [describe(error)]
        return Status(
            0, State.INDEXING, State.UNAVAILABLE, problems, [], str(folders.config_file), str(folders.data), False, 0
        )
    if progress := activity.progress:
        status.progress = {
            "stage": progress.stage,
            "amount": progress.outlook,
            "done": progress.done,
            "total": progress.total,
            "secondsLeft": round(progress.seconds_left) or None,
        }
    return status


def losses_of(context: Context) -> list[str]:
    """For a client that shows no status."""
    if not context.workspace.config.folders.rescued.exists():
        return []
    try:
        return loss_warnings(context.history)
    except Exception as error:
        return [describe(error)]
