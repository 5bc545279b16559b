/** What can be done with a session or a decision, whichever list it was chosen from. */

import * as fs from "node:fs/promises";
import * as vscode from "vscode";

import { confirmBriefly, offer } from "./commands";
import type { Excerpt } from "./pickers/preview";
import { decisionId, isDecision, placeOf } from "./protocol";
import type { DecisionForm, DecisionId, DecisionRow, Mark, Place, SessionRow } from "./protocol";
import { identify, type Connection } from "./server/connection";
import { plain, titleOf } from "./text";
import type { Workplace } from "./workplace";

export class Actions {
  constructor(
    private readonly connection: Connection,
    private readonly workplace: Workplace,
  ) {}

  async excerpt(place: Place): Promise<Excerpt> {
    const { uri, range } = await this.locate(place);
    return { markdown: await fs.readFile(uri.fsPath, "utf8"), line: range.start.line };
  }

  async open(place: Place): Promise<void> {
    const { uri, range } = await this.locate(place);
    const editor = await vscode.window.showTextDocument(uri, { selection: range });
    editor.revealRange(range, vscode.TextEditorRevealType.InCenter);
  }

  async insert(row: SessionRow, form: DecisionForm = "quote"): Promise<void> {
    const { document, selection } = await this.workplace.reveal();
    const { line, character } = selection.end;
    const cursor = { textDocument: identify(document), position: { line, character } };
    const edit = isDecision(row)
      ? this.connection.ask("decisionInsertion", { ...cursor, ...decisionId(row), form })
      : this.connection.ask("insertion", { ...cursor, ...placeOf(row) });
    await this.connection.apply(await edit);
  }

  /** Without a session, the context is that of the workspace's latest work. */
  async copyContext(session?: string): Promise<void> {
    const { text } = await this.connection.ask("context", { session });
    await vscode.env.clipboard.writeText(text);
    confirmBriefly("Context copied. Paste it into a new session.");
  }

  async resume(row: SessionRow): Promise<void> {
    const answer = await this.connection.ask("resume", { session: row.session, shell: vscode.env.shell });
    if ("problem" in answer) {
      offer(vscode.window.showInformationMessage, plain(answer.problem), {
        "Copy Context Instead": ["backstory.copyContext", { row }],
      });
      return;
    }
    const terminal = vscode.window.createTerminal({ name: row.agentName, cwd: answer.directory });
    terminal.show();
    terminal.sendText(answer.command, false);
  }

  async forget(row: SessionRow): Promise<void> {
    const question = `Forget “${titleOf(row, 80)}”?`;
    const detail =
      "Backstory deletes its copy, which may be the only one, and never saves this session again. " +
      "Turns that it shares with its forks and resumed sessions go too. " +
      `${row.agentName}'s own files are not touched.`;
    if (!(await vscode.window.showWarningMessage(question, { modal: true, detail }, "Forget"))) return;
    await this.connection.ask("forget", { session: row.session });
    confirmBriefly("Session forgotten.");
  }

  async mark(decision: DecisionRow, mark: Mark, successor?: DecisionId | null): Promise<void> {
    const named = successor ? decisionId(successor) : undefined;
    await this.connection.ask("markDecision", { ...decisionId(decision), mark, successor: named });
    if (mark !== "dismissed") return;
    offer(vscode.window.showInformationMessage, `Dismissed “${plain(decision.headline, 60)}”`, {
      Undo: ["backstory.restoreMark", { row: decision }],
    });
  }

  async restore(decision: DecisionRow): Promise<void> {
    await this.connection.ask("restoreDecision", decisionId(decision));
    confirmBriefly("Decision restored.");
  }

  async markSelection(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (!editor || editor.selection.isEmpty) throw new Error("Select the decision's words in a transcript first.");
    const { start, end } = editor.selection;
    await this.connection.ask("markSelection", { textDocument: identify(editor.document), range: { start, end } });
    confirmBriefly("Marked as a decision.");
  }

  private async locate(place: Place): Promise<vscode.Location> {
    const { uri, range } = await this.connection.ask("location", placeOf(place));
    return new vscode.Location(vscode.Uri.parse(uri), new vscode.Position(range.start.line, 0));
  }
}
