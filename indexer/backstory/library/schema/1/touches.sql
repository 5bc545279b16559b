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
