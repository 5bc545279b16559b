/** Search decisions as one types, see the full record, and insert it. */

import * as vscode from "vscode";

import type { Actions } from "../actions";
import type { DecisionRow } from "../protocol";
import type { Connection } from "../server/connection";
import { day, facts, plain, standing } from "../text";
import { ALTERNATIVE_KEY, notice, pick, type Item } from "./picker";

const LIMIT = 30;
const PREVIEW_SCHEME = "backstory-decision";
/** The picker covers the top of the editor, so a record has blank lines above it to scroll clear by. */
const BLANK_LINES = 60;

export async function insertDecision(connection: Connection, actions: Actions): Promise<void> {
  const choice = await pick<DecisionRow>({
    title: () => "Insert Decision",
    placeholder: `Search decisions. Enter inserts a quote, ${ALTERNATIVE_KEY} the full record.`,
    alternative: { iconPath: new vscode.ThemeIcon("note"), tooltip: `Insert the Full Record (${ALTERNATIVE_KEY})` },
    preview: (row) => Promise.resolve(recordLocation(row)),
    list: async (query, token) => {
      const rows = await connection.ask("decisions", { query: query || undefined, limit: LIMIT }, token);
      return rows.length ? rows.map(item) : [notice(query ? "No decision matches" : "No decisions yet")];
    },
  });
  if (choice) await actions.insert(choice.row, choice.isAlternative ? "record" : "quote");
}

export function registerDecisionPreview(): vscode.Disposable {
  return vscode.workspace.registerTextDocumentContentProvider(PREVIEW_SCHEME, {
    provideTextDocumentContent: (uri) => "\n".repeat(BLANK_LINES) + uri.query,
  });
}

function recordLocation(row: DecisionRow): vscode.Location {
  const uri = vscode.Uri.from({ scheme: PREVIEW_SCHEME, path: "/Decision.md", query: row.preview });
  return new vscode.Location(uri, new vscode.Position(BLANK_LINES, 0));
}

function item(row: DecisionRow): Item<DecisionRow> {
  const { word, icon } = standing(row);
  return { row, label: `$(${icon}) ${plain(row.quote)}`, detail: facts(word, day(row.date), row.title) };
}
