/** The sessions behind a branch, and behind a commit. */

import * as vscode from "vscode";

import type { Actions } from "./actions";
import { registerCommands } from "./commands";
import { pickVisit } from "./pickers/visits";
import type { Connection } from "./server/connection";
import type { Workplace } from "./workplace";

export function reviewCommands(connection: Connection, actions: Actions, workplace: Workplace): vscode.Disposable {
  const folderOf = (given?: vscode.Uri) => {
    const uri = given ?? workplace.editor?.document.uri;
    return uri && vscode.workspace.getWorkspaceFolder(uri) ? uri.toString() : given?.toString();
  };
  const review = async (range: string, folder?: vscode.Uri) => {
    const progress = { location: vscode.ProgressLocation.Window, title: "Reviewing" };
    const { text } = await vscode.window.withProgress(progress, () =>
      connection.ask("review", { range, folder: folderOf(folder) }),
    );
    const document = await vscode.workspace.openTextDocument({ language: "markdown", content: text });
    await vscode.window.showTextDocument(document);
  };
  return registerCommands({
    reviewBranch: (repository?: vscode.SourceControl) => review("", repository?.rootUri),
    reviewRange: async () => {
      const range = await vscode.window.showInputBox({ title: "Review a Range of Commits", value: "main..HEAD" });
      if (range) await review(range);
    },
    // A commit in the Timeline view gives itself and its file.
    showCommitSessions: async (entry?: { ref: string }, file?: vscode.Uri) => {
      const revision =
        entry?.ref ?? (await vscode.window.showInputBox({ title: "Show Sessions Behind a Commit", value: "HEAD" }));
      if (!revision) return;
      const rows = await connection.ask("commit", { revision, folder: folderOf(file) });
      await pickVisit(actions, { title: `Sessions behind ${entry ? revision.slice(0, 7) : revision}`, rows });
    },
  });
}
