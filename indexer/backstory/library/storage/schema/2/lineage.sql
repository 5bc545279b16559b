-- A random token for each stamp. Two copies of a library that went their own ways reuse stamps, but never tokens.
CREATE TABLE revisions (stamp INTEGER PRIMARY KEY, token TEXT NOT NULL);
INSERT INTO revisions VALUES (0, lower(hex(randomblob(8))));

-- Changed by every transaction; see `write_ahead_log.py`.
INSERT INTO meta VALUES ('seal', 'seal:0000000000000000:0000000000000000');
