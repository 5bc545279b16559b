-- `identity` tells caches which library they were made from. `stamp` grows with every change.
CREATE TABLE meta (name TEXT PRIMARY KEY, value NOT NULL) WITHOUT ROWID;
INSERT INTO meta VALUES ('identity', lower(hex(randomblob(8)))), ('stamp', 0);

CREATE TABLE sessions (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    agent TEXT NOT NULL,
    title TEXT NOT NULL DEFAULT '',
    given_title TEXT,
    titled_by_user INTEGER NOT NULL DEFAULT 0,
    started REAL NOT NULL DEFAULT 0,
    updated REAL NOT NULL DEFAULT 0,
    branch TEXT NOT NULL DEFAULT '',
    directory TEXT NOT NULL DEFAULT '',
    turn_count INTEGER NOT NULL DEFAULT 0,
    automated INTEGER NOT NULL DEFAULT 0,
    time_guessed INTEGER NOT NULL DEFAULT 1,
    forked_from TEXT,
    stamp INTEGER NOT NULL DEFAULT 0,
    -- The stamp of the last change that outdated all of the session's passages at once.
    reset_stamp INTEGER NOT NULL DEFAULT 0
);
CREATE INDEX sessions_by_stamp ON sessions (stamp);

CREATE TABLE turns (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    id TEXT NOT NULL,
    subagent TEXT NOT NULL,
    position INTEGER NOT NULL,
    role TEXT NOT NULL,
    kind TEXT NOT NULL,
    time REAL,
    rewound INTEGER NOT NULL,
    -- A fork's copy of a turn that another session owns.
    inherited INTEGER NOT NULL DEFAULT 0,
    stamp INTEGER NOT NULL,
    digest INTEGER NOT NULL,
    text TEXT NOT NULL,
    -- JSON: the tool call without its hunks, or the choices.
    detail BLOB,
    UNIQUE (session, id)
);
CREATE INDEX turns_in_order ON turns (session, subagent, position, inherited, time, stamp);
CREATE INDEX prompts_by_id ON turns (id) WHERE role = 'user';
CREATE INDEX prompts_in_order ON turns (session, subagent, position) WHERE role = 'user';

CREATE TABLE places (
    key INTEGER PRIMARY KEY AUTOINCREMENT,
    path TEXT NOT NULL,
    repository TEXT NOT NULL,
    checkout TEXT NOT NULL,
    UNIQUE (path, repository, checkout)
);

-- Where sessions worked or edited files. Unsaved sessions are here too, so that no archive is parsed twice.
CREATE TABLE visits (
    session TEXT NOT NULL,
    place INTEGER NOT NULL REFERENCES places,
    branch TEXT NOT NULL,
    worked_in INTEGER NOT NULL,
    PRIMARY KEY (session, place, branch, worked_in)
) WITHOUT ROWID;
CREATE INDEX visits_by_place ON visits (place, branch, worked_in);

-- How far each source has been read. `state` is JSON.
CREATE TABLE ledger (
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    session TEXT NOT NULL,
    signature TEXT NOT NULL,
    version INTEGER NOT NULL,
    saved INTEGER NOT NULL,
    has_turns INTEGER NOT NULL,
    problem TEXT NOT NULL,
    state BLOB NOT NULL,
    PRIMARY KEY (agent, name)
);
CREATE INDEX ledger_by_session ON ledger (session);

-- A cache of what features work out from one session. It may be emptied at any time.
CREATE TABLE derived (
    session INTEGER NOT NULL REFERENCES sessions ON DELETE CASCADE,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    stamp INTEGER NOT NULL,
    body BLOB NOT NULL,
    PRIMARY KEY (name, session)
);
