"""Make repositories with git or, where there is none, as under Wine, with libgit2. Backstory itself runs neither."""

import shutil
import subprocess

import pytest

from backstory.system import remove

HAS_GIT = bool(shutil.which("git"))
NAME, EMAIL = "Test", "test@example.invalid"


def run(folder, *arguments):
    if not HAS_GIT:
        pytest.skip("git is not installed")
    identity = ["-c", f"user.name={NAME}", "-c", f"user.email={EMAIL}", "-c", "init.defaultBranch=main"]
    command = ["git", *identity, *map(str, arguments)]
    return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stdout


def start_repository(folder):
    if HAS_GIT:
        run(folder, "init")
        run(folder, "commit", "--allow-empty", "-m", "Start")
    else:
        import pygit2

        repository, author = pygit2.init_repository(folder, initial_head="main"), pygit2.Signature(NAME, EMAIL)
        repository.create_commit("HEAD", author, author, "Start", repository.TreeBuilder().write(), [])


def add_worktree(folder, tree, branch=None):
    """The new branch is named after the worktree, unless `branch` is given."""
    branch = branch or tree.name
    if HAS_GIT:
        run(folder, "worktree", "add", "-b", branch, tree)
    else:
        import pygit2

        repository = pygit2.Repository(folder)
        tree.parent.mkdir(parents=True, exist_ok=True)
        repository.add_worktree(tree.name, str(tree), repository.branches.create(branch, repository.head.peel()))
    return tree


def remove_worktree(folder, tree):
    if HAS_GIT:
        run(folder, "worktree", "remove", "--force", tree)
    else:
        remove(tree)
        remove(folder / ".git" / "worktrees" / tree.name)
