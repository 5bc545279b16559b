"""What `git blame` says of a file's lines, with the sessions behind each commit."""

from collections.abc import MutableMapping, Sequence

from msgspec import Struct
from rapidfuzz.distance import Indel

from backstory.commits.contributions import Origins, Tracer
from backstory.library.fingerprints import line_keys
from backstory.library.library import Library
from backstory.library.touches import ProjectFile
from backstory.projects.scope import Scope


class Trail(Struct, frozen=True):
    """The file at HEAD. It holds nothing that is tied to a thread."""

    keys: Sequence[bytes] = ()
    origins: Sequence[Origins | None] = ()

    def over(self, lines: Sequence[str]) -> dict[int, Origins]:
        """By line of a buffer, which may have changed since."""
        keys = line_keys("\n".join(lines))
        return {
            block.b + offset: origins
            for block in Indel.editops(self.keys, keys).as_matching_blocks()
            for offset in range(block.size)
            if keys[block.b + offset] and (origins := self.origins[block.a + offset])
        }


def trail_of(library: Library, scope: Scope, file: ProjectFile, known: MutableMapping[str, Origins]) -> Trail | None:
    """None where git cannot tell. `known` is by hash, and gains the commits that it lacked."""
    tracer = Tracer(library, scope, file.project)
    blamed = tracer.repository.blame(file.path)
    if blamed is None:
        return None
    new = tracer.repository.commits_by_hash({hash for hash, _ in blamed} - known.keys())
    commits = [commit for commit in new.values() if not tracer.repository.is_cut_off(commit)]
    known.update(zip((commit.hash for commit in commits), tracer.of_commits(commits), strict=True))
    keys = line_keys("\n".join(line for _, line in blamed)) if blamed else []
    return Trail(keys, [known.get(hash) for hash, _ in blamed])
