/** Search decisions as one types, see the full record, and insert it. */

import * as vscode from "vscode";

import type { Actions } from "../actions";
import type { DecisionRow } from "../protocol";
import type { Connection } from "../server/connection";
import { day, facts, plain, standing } from "../text";
import { ALTERNATIVE_KEY, notice, pick, type Item } from "./picker";

const LIMIT = 30;

export async function insertDecision(connection: Connection, actions: Actions): Promise<void> {
  const choice = await pick<DecisionRow>({
    title: () => "Insert Decision",
    placeholder: `Search decisions. Enter inserts a quote, ${ALTERNATIVE_KEY} the full record.`,
    alternative: { iconPath: new vscode.ThemeIcon("note"), tooltip: `Insert the Full Record (${ALTERNATIVE_KEY})` },
    previewsAtOnce: true,
    preview: (row) => Promise.resolve({ markdown: row.preview, line: 0 }),
    list: async (query, token) => {
      const rows = await connection.ask("decisions", { query: query || undefined, limit: LIMIT }, token);
      return rows.length ? rows.map(item) : [notice(query ? "No decision matches" : "No decisions yet")];
    },
  });
  if (choice) await actions.insert(choice.row, choice.isAlternative ? "record" : "quote");
}

function item(row: DecisionRow): Item<DecisionRow> {
  const { word, icon } = standing(row);
  return { row, label: `$(${icon}) ${plain(row.headline)}`, detail: facts(word, day(row.date), row.title) };
}
