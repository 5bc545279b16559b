/** Search decisions as one types and see the full record: to insert one, name it as a successor, or restore it. */

import * as vscode from "vscode";

import type { Actions } from "../actions";
import { decisionId, type DecisionRow } from "../protocol";
import type { Connection } from "../server/connection";
import { caveats, day, facts, paraphraseOf, plain, standing, titleOf } from "../text";
import { focusedCommitMessage } from "../workplace";
import { ALTERNATIVE_KEY, notice, pick, type Item } from "./picker";
import type { Excerpt } from "./preview";

const LIMIT = 30;

export async function insertDecision(connection: Connection, actions: Actions): Promise<void> {
  const target = await focusedCommitMessage();
  let minor = false;
  const choice = await pick<DecisionRow>({
    title: () => `Insert Decision${minor ? ", Minor Ones Included" : ""}`,
    placeholder: `Search decisions. Enter inserts a quote, ${ALTERNATIVE_KEY} the full record.`,
    alternative: { iconPath: new vscode.ThemeIcon("note"), tooltip: `Insert the Full Record (${ALTERNATIVE_KEY})` },
    toggle: {
      button: () => ({
        iconPath: new vscode.ThemeIcon(minor ? "filter" : "filter-filled"),
        tooltip: `${minor ? "Hide" : "Show"} Minor Decisions`,
      }),
      flip: () => (minor = !minor),
    },
    previewsAtOnce: true,
    preview: record,
    list: async (query, token) => {
      const rows = await connection.ask("decisions", { query: query || undefined, limit: LIMIT, minor }, token);
      return rows.length ? rows.map(item) : [notice(query ? "No decision matches" : "No decisions yet")];
    },
  });
  if (choice) await actions.insert(choice.row, choice.isAlternative ? "record" : "quote", target);
}

/** The decision's own row stands for naming no successor. */
export async function supersede(connection: Connection, actions: Actions, old: DecisionRow): Promise<void> {
  const unnamed = { row: old, label: "$(history) Name no successor", detail: "It just no longer holds." };
  const choice = await pick<DecisionRow>({
    title: () => `What Superseded “${plain(old.headline, 60)}”?`,
    placeholder: "Search for the decision that took its place.",
    preview: record,
    list: async (query, token) => {
      const rows = await connection.ask("successors", { ...decisionId(old), query, limit: LIMIT }, token);
      if (!query) return [unnamed, ...rows.map(item)];
      return rows.length ? rows.map(item) : [notice("No decision matches")];
    },
  });
  if (choice) await actions.mark(old, "superseded", choice.row === old ? undefined : choice.row);
}

export async function restoreDecision(connection: Connection, actions: Actions): Promise<void> {
  const choice = await pick<DecisionRow>({
    title: () => "Restore a Dismissed Decision",
    placeholder: "Search the decisions that you dismissed.",
    preview: record,
    list: async (query, token) => {
      const rows = await connection.ask("decisions", { query, limit: LIMIT, dismissed: true }, token);
      return rows.length ? rows.map(item) : [notice(query ? "No dismissed decision matches" : "None is dismissed")];
    },
  });
  if (choice) await actions.restore(choice.row);
}

function record(row: DecisionRow): Promise<Excerpt> {
  return Promise.resolve({ markdown: row.preview, line: 0 });
}

function item(row: DecisionRow): Item<DecisionRow> {
  const { word, icon } = standing(row);
  const detail = facts(word, ...caveats(row), day(row.date), paraphraseOf(row), titleOf(row));
  return { row, label: `$(${icon}) ${plain(row.headline)}`, detail };
}
