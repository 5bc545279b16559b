"""Which commits a range names, as people type it."""

from msgspec import Struct

from backstory.errors import BadRequestError
from backstory.projects.checkouts import TRUNK_BRANCHES
from backstory.projects.repository import GitCommit, Repository

_MOST_COMMITS = 1000


class CommitRange(Struct, frozen=True):
    base: str
    """Empty if there is nothing to compare with."""
    tip: str
    commits: list[GitCommit]
    """Oldest first, and without merges."""
    with_uncommitted: bool
    """Never during a merge, when they are the other branch's."""


def span_of(repository: Repository, typed: str) -> CommitRange:
    """`A..B`, a base to compare HEAD with, or a branch to compare with the trunk. By default, the current branch."""
    repository.require()
    current = repository.ask("symbolic-ref", "--quiet", "--short", "HEAD").strip() or "HEAD"
    base, dots, tip = typed.strip().replace("...", "..").partition("..")
    if dots:
        base, tip = base or "HEAD", tip or "HEAD"
    elif base and _is_a_base(repository, base, current):
        tip = "HEAD"
    else:
        tip = base or "HEAD"
        base = _base_of(repository, tip, current if tip == "HEAD" else tip)
    commits = _between(repository, base, tip) if base else []
    return CommitRange(
        base,
        current if tip == "HEAD" else tip,
        commits,
        with_uncommitted=not typed.strip() and not repository.is_merging(),
    )


def _is_a_base(repository: Repository, revision: str, current: str) -> bool:
    hash = repository.required_commit(revision).hash
    if revision in ("HEAD", "@", current):
        return False
    return revision in _trunks(repository) or repository.ask("merge-base", hash, "HEAD").strip() == hash


def _base_of(repository: Repository, tip: str, name: str) -> str:
    """The trunk that the tip is nearest to. For a trunk itself, that is its copy on the remote."""
    hash, trunks = repository.hash_of(tip), _trunks(repository)
    others = [each for each in trunks if each != name and (name not in trunks or each.endswith(f"/{name}"))]
    if not (hash and others):
        return ""
    return min(others, key=lambda trunk: int(repository.ask("rev-list", "--count", hash, f"^{trunk}", "--") or 0))


def _trunks(repository: Repository) -> list[str]:
    default = repository.ask("symbolic-ref", "--quiet", "--short", "refs/remotes/origin/HEAD").strip().partition("/")[2]
    names = [*filter(None, [default]), *sorted(TRUNK_BRANCHES - {"", "HEAD"})]
    patterns = (f"refs/{where}/{name}" for where in ("heads", "remotes/*") for name in names)
    return repository.ask("for-each-ref", "--format=%(refname:short)", *patterns).split()


def _between(repository: Repository, base: str, tip: str) -> list[GitCommit]:
    first, last = repository.required_commit(base), repository.required_commit(tip)
    commits = repository.log("--no-merges", "--topo-order", f"-{_MOST_COMMITS + 1}", last.hash, f"^{first.hash}")
    if len(commits) > _MOST_COMMITS:
        raise BadRequestError(f"{base}..{tip} has more than {_MOST_COMMITS:,} commits. Name a shorter range.")
    return commits[::-1]
