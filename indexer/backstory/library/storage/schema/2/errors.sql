-- With `keep_errors = false`, every command looks for these.
CREATE INDEX turns_with_errors ON turns (session) WHERE instr(detail, CAST('"error":"' AS BLOB));
