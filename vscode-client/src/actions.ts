/** What can be done with a session or a decision, whichever list it was chosen from. */

import * as fs from "node:fs/promises";
import * as vscode from "vscode";

import { confirmBriefly, offer } from "./commands";
import type { Excerpt } from "./pickers/preview";
import { decisionId, isDecision, placeOf } from "./protocol";
import type { DecisionForm, DecisionId, DecisionRow, HitRow, Mark, Place, SessionRow } from "./protocol";
import type { Gesture } from "./reader/panel";
import type { Reader } from "./reader/reader";
import { identify, type Connection } from "./server/connection";
import { matchedWords, plain, titleOf } from "./text";
import type { Target, Workplace } from "./workplace";

export class Actions {
  constructor(
    private readonly connection: Connection,
    private readonly workplace: Workplace,
    private readonly reader: Reader,
  ) {}

  async excerpt(place: Place): Promise<Excerpt> {
    const { uri, range } = await this.reader.locate(place);
    return { markdown: await fs.readFile(uri.fsPath, "utf8"), line: range.start.line };
  }

  open(row: Place | HitRow): Promise<void> {
    return this.reader.open(placeOf(row), "snippet" in row ? matchedWords(row) : []);
  }

  /** Without a `target`, it goes to the file that the user works in. */
  async insert(row: Place | DecisionRow, form: DecisionForm = "quote", target?: Target): Promise<void> {
    const { document, position } = target ?? (await this.workplace.reveal());
    const cursor = {
      textDocument: identify(document),
      position: { line: position.line, character: position.character },
    };
    const edit = isDecision(row)
      ? this.connection.ask("decisionInsertion", { ...cursor, ...decisionId(row), form })
      : this.connection.ask("insertion", { ...cursor, ...placeOf(row) });
    await this.connection.apply(await edit);
  }

  /** Carries out what the user did in a session's view. */
  async follow(gesture: Gesture & { session: string }): Promise<void> {
    const { session, turn } = gesture;
    switch (gesture.kind) {
      case "cite":
        await vscode.env.clipboard.writeText((await this.connection.ask("citation", { session, turn })).text);
        return confirmBriefly("Citation copied.");
      case "insert":
        return this.insert({ session, turn });
      case "mark":
        await this.connection.ask("markPassage", { session, turn, text: gesture.selected });
        return confirmBriefly("Marked as a decision.");
      case "code": {
        const { uri, line } = await this.connection.ask("code", { session, turn, touch: gesture.touch });
        const selection = line === null ? undefined : new vscode.Range(line, 0, line, 0);
        await vscode.window.showTextDocument(vscode.Uri.parse(uri), { selection });
        if (line === null) void vscode.window.showInformationMessage("None of that edit's lines is in this file now.");
      }
    }
  }

  /** Without a session, the context is that of the workspace's latest work. */
  async copyContext(session?: string): Promise<void> {
    const { text, title } = await this.connection.ask("context", { session });
    await vscode.env.clipboard.writeText(text);
    confirmBriefly(`Copied the context of “${plain(title, 60)}”.`);
  }

  async rename({ session, title }: SessionRow): Promise<void> {
    const prompt = "Leave it empty to have Backstory name the session.";
    const given = await vscode.window.showInputBox({ title: "Rename Session", value: title, prompt });
    if (given !== undefined) await this.connection.ask("rename", { session, title: given });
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
    await this.reader.closeUnrestored(row);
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
}
