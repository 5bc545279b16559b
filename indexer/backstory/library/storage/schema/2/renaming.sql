-- The title that the user gave in Backstory, which hides `given_title` until it is taken back.
ALTER TABLE sessions ADD COLUMN renamed TEXT NOT NULL DEFAULT '';
ALTER TABLE sessions ADD COLUMN renamed_time REAL NOT NULL DEFAULT 0;
