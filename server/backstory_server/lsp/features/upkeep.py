"""See how indexing stands, and steer it."""

from msgspec import Struct

from backstory.config.settings import save_setting
from backstory_server.lsp.connection import Context
from backstory_server.lsp.feature import Feature, NoParams, Route
from backstory_server.lsp.status import current_status
from backstory_server.rows.status import Status


class StatusParams(Struct):
    all: bool = False


def status(context: Context, params: StatusParams) -> Status:
    return current_status(context, everything=params.all)


def rebuild(context: Context, _: NoParams) -> None:
    context.workspace.rebuild()


def save_all_projects(context: Context, _: NoParams) -> None:
    save_setting(context.workspace.config.folders, "save_all_projects", True)


FEATURE = Feature(
    methods=(
        Route("backstory/status", status, StatusParams),
        Route("backstory/rebuild", rebuild, NoParams),
        Route("backstory/saveAllProjects", save_all_projects, NoParams),
    )
)
