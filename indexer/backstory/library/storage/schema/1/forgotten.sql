-- What the user told us to forget, by id alone, so that it is not saved again.
CREATE TABLE forgotten_sessions (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- A fork holds copies of these. The time, or else the text's checksum, tells a copy from a turn with the same id.
CREATE TABLE forgotten_turns (
    id TEXT NOT NULL,
    time REAL NOT NULL,
    checksum INTEGER NOT NULL,
    PRIMARY KEY (id, time, checksum)
) WITHOUT ROWID;
