CREATE TABLE touches (
    turn INTEGER NOT NULL REFERENCES turns ON DELETE CASCADE,
    number INTEGER NOT NULL,
    place INTEGER NOT NULL REFERENCES places,
    name TEXT NOT NULL COLLATE NOCASE,
    action TEXT NOT NULL,
    outcome TEXT NOT NULL,
    origin_place INTEGER REFERENCES places,
    origin_name TEXT,
    -- JSON.
    hunks BLOB NOT NULL,
    PRIMARY KEY (turn, number)
);
CREATE INDEX touches_by_name ON touches (name);
CREATE INDEX moves_by_name ON touches (name) WHERE action = 'move';

-- Hashes of a few telling lines of each change, by which a file is recognised under a new name.
CREATE TABLE fingerprints (
    turn INTEGER NOT NULL,
    number INTEGER NOT NULL,
    hash INTEGER NOT NULL,
    PRIMARY KEY (turn, number, hash),
    FOREIGN KEY (turn, number) REFERENCES touches ON DELETE CASCADE
) WITHOUT ROWID;
CREATE INDEX fingerprints_by_hash ON fingerprints (hash);
