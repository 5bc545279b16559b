-- The decision that the user named as the successor of a superseded one, or ''. Its session goes by its id, since an
-- import may bring it later or never.
ALTER TABLE decision_marks ADD COLUMN successor_session TEXT NOT NULL DEFAULT '';
ALTER TABLE decision_marks ADD COLUMN successor_turn TEXT NOT NULL DEFAULT '';
ALTER TABLE decision_marks ADD COLUMN successor_hash TEXT NOT NULL DEFAULT '';
CREATE INDEX decision_marks_by_successor ON decision_marks (successor_session);
