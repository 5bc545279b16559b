-- What the user said about a decision. Its text is found again from `start`, `length` and the hash.
CREATE TABLE decision_marks (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn TEXT NOT NULL,
    quote_hash TEXT NOT NULL,
    mark TEXT NOT NULL,
    start INTEGER NOT NULL,
    length INTEGER NOT NULL,
    PRIMARY KEY (session, turn, quote_hash)
) WITHOUT ROWID;

-- A cache: the later decision repeats or reverses the earlier one.
CREATE TABLE decision_links (
    earlier_session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    earlier_turn TEXT NOT NULL,
    earlier_hash TEXT NOT NULL,
    later_session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    later_turn TEXT NOT NULL,
    later_hash TEXT NOT NULL,
    relation TEXT NOT NULL,
    PRIMARY KEY (earlier_session, earlier_turn, earlier_hash, later_session, later_turn, later_hash)
) WITHOUT ROWID;
CREATE INDEX decision_links_by_later ON decision_links (later_session);
