-- What the prompt hook has added to which agent session. `recipient` need not be saved here.
CREATE TABLE reminders (
    recipient TEXT NOT NULL,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    turn TEXT NOT NULL,
    quote_hash TEXT NOT NULL,
    label TEXT NOT NULL,
    time REAL NOT NULL,
    PRIMARY KEY (recipient, session, turn, quote_hash)
) WITHOUT ROWID;
CREATE INDEX reminders_by_session ON reminders (session);
