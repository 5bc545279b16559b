/** For a new user: the walkthrough, and the one question that Backstory asks by itself, once. */

import * as vscode from "vscode";

import { offer } from "./commands";
import type { Connection } from "./server/connection";

const WAS_OFFERED = "offeredToSaveAllProjects";
const QUESTION =
  "Claude Code deletes its transcripts after 30 days. Backstory keeps a local copy for the projects that you open. " +
  "Keep one for all your projects?";

export function offerToSaveAllProjects(connection: Connection, memory: vscode.Memento): vscode.Disposable {
  return connection.onDidChangeStatus(() => {
    const { status } = connection;
    const isAtRisk = status?.agents.some(({ agent, found }) => agent === "claude-code" && found);
    if (!isAtRisk || status?.keywords !== "ready" || status.savesAllProjects || memory.get(WAS_OFFERED)) return;
    void memory.update(WAS_OFFERED, true);
    offer(vscode.window.showInformationMessage, QUESTION, {
      "Save All Projects": ["backstory.saveAllProjects"],
      "No, Thanks": undefined,
    });
  });
}

/** The first time that a window opens any walkthrough, VS Code shows its own instead of the one asked for. */
export async function openWalkthrough(extensionId: string): Promise<void> {
  const open = () => vscode.commands.executeCommand("workbench.action.openWalkthrough", `${extensionId}#tour`);
  await open();
  await open();
}
