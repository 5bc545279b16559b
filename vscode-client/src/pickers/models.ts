/** Choose a language model from those that the server finds on its machine. */

import * as vscode from "vscode";

import type { Connection } from "../server/connection";
import { plain } from "../text";

export async function setUpModel(connection: Connection): Promise<void> {
  const offers = await connection.ask("findModels", {});
  const chosen = await vscode.window.showQuickPick(
    offers.map(({ id, label, detail }) => ({ id, label: plain(label, 100), detail: plain(detail) })),
    { title: "Set Up Language Model", placeHolder: "Which model shall read your sessions? Nothing is sent yet." },
  );
  if (!chosen) return;
  await connection.ask("useModel", { id: chosen.id });
  void vscode.window.showInformationMessage(`Backstory will use ${chosen.label} when you run “backstory distil”.`);
}
