-- A file's touches are found, and those of its namesakes passed over, without reading their hunks.
DROP INDEX touches_by_name;
CREATE INDEX touches_by_name ON touches (name, place, turn, number, action, outcome, origin_place, origin_name);
