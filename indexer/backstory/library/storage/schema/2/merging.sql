-- The later of two marks wins a merge, so a mark that was taken back stays as 'none'.
ALTER TABLE decision_marks ADD COLUMN time REAL NOT NULL DEFAULT 0;

-- 0: read from a source that holds it. 1: the source has lost it. 2: imported. Only the first can be read again.
-- 3: as 0, but a better reader has yet to confirm it.
ALTER TABLE turns ADD COLUMN backing INTEGER NOT NULL DEFAULT 0;

-- Hashes of each repository's remotes and first commits, by which another machine's path finds its project here.
CREATE TABLE repositories (
    -- SQLite 3.40 reports damage in such a table unless its key's columns come first, and in order.
    imported INTEGER NOT NULL,
    path TEXT NOT NULL,
    signature TEXT NOT NULL,
    PRIMARY KEY (imported, path, signature)
) WITHOUT ROWID;

CREATE INDEX unconfirmed_turns ON turns (session, subagent) WHERE backing = 3;
