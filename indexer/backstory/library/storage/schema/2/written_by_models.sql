-- What a language model wrote of a stretch of a session. It cannot be had again for free, so it is no cache.
CREATE TABLE distilled_parts (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id TEXT NOT NULL,
    -- JSON.
    body BLOB NOT NULL,
    PRIMARY KEY (session, id)
);

-- The sessions about which a prompt got no usable answer, when asked twice.
CREATE TABLE distil_failures (session INTEGER PRIMARY KEY REFERENCES sessions ON DELETE CASCADE);

-- Whether a language model took the later decision to undo the earlier one.
CREATE TABLE judged_pairs (
    earlier_session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    earlier_turn TEXT NOT NULL,
    earlier_hash TEXT NOT NULL,
    later_session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    later_turn TEXT NOT NULL,
    later_hash TEXT NOT NULL,
    undoes INTEGER NOT NULL,
    model TEXT NOT NULL,
    time REAL NOT NULL,
    PRIMARY KEY (earlier_session, earlier_turn, earlier_hash, later_session, later_turn, later_hash)
) WITHOUT ROWID;
CREATE INDEX judged_pairs_by_later ON judged_pairs (later_session);

-- JSON. As `title` follows from the turns, this follows from the parts.
ALTER TABLE sessions ADD COLUMN distilled BLOB;
