-- As `stamp` is for a session's turns: the stamps of the last change to its marks, and to its decisions' links.
ALTER TABLE sessions ADD COLUMN marks_stamp INTEGER NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN links_stamp INTEGER NOT NULL DEFAULT 0;

DELETE FROM meta WHERE name = 'decisions';
