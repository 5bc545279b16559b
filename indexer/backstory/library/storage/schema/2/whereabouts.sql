-- Clues by which a session's project is found once its folder is gone. Unsaved sessions are here too.
CREATE TABLE named_remotes (session TEXT PRIMARY KEY, signature TEXT NOT NULL) WITHOUT ROWID;
CREATE TABLE written_lines (
    session TEXT NOT NULL,
    path TEXT NOT NULL,
    -- JSON.
    fingerprints TEXT NOT NULL,
    PRIMARY KEY (session, path)
) WITHOUT ROWID;

-- Such clues gave the place its repository, and they hold only for the sessions that visited it.
ALTER TABLE places ADD COLUMN inferred INTEGER NOT NULL DEFAULT 0;

-- As `with_projects_below` does for new visits, but for plain folders.
UPDATE OR IGNORE visits SET worked_in = 1 WHERE NOT worked_in AND EXISTS (
    SELECT 1 FROM visits AS working JOIN places AS above ON above.key = working.place, places AS edited
    WHERE working.session = visits.session AND working.worked_in AND edited.key = visits.place
        AND instr(edited.path, rtrim(above.path, '/') || '/') = 1
        AND edited.repository NOT IN ('', above.repository)
);

-- The time that the agent recorded, while that lies in the future. `time` then stands in for it.
ALTER TABLE turns ADD COLUMN future_time REAL;
CREATE INDEX turns_in_the_future ON turns (future_time) WHERE future_time NOT NULL;
