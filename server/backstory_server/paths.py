import os

from backstory.system import real_path


def named_file(name: str, workspace: str) -> str:
    """The canonical path of a file that a user named, from the workspace or else from the current directory."""
    is_in_workspace = os.path.exists(os.path.join(workspace, name)) or not os.path.exists(name)
    return real_path(os.path.join(workspace, name) if is_in_workspace else name)
