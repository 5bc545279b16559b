-- The status is asked for often, and should not pass over every source's state.
CREATE INDEX ledger_with_turns ON ledger (agent, has_turns, session);
CREATE INDEX ledger_with_problems ON ledger (problem) WHERE problem != '';
CREATE INDEX ledger_with_skips ON ledger (session) WHERE instr(state, CAST('"skipped":{"' AS BLOB));
