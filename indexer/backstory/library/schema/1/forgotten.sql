-- What the user told us to forget, by id alone, so that it is not saved again.
CREATE TABLE forgotten_sessions (id TEXT PRIMARY KEY) WITHOUT ROWID;

-- A fork holds copies of these. The checksum of the text tells a copy from a turn that merely has the same id.
CREATE TABLE forgotten_turns (id TEXT NOT NULL, checksum INTEGER NOT NULL, PRIMARY KEY (id, checksum)) WITHOUT ROWID;
