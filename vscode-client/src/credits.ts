/** Which session wrote a line: a note at the end of the current line, or a column beside the whole file. */

import * as vscode from "vscode";

import { confirmBriefly, registerCommands, setContext } from "./commands";
import type { Credit } from "./protocol";
import { identify, type Connection } from "./server/connection";
import { facts, titleOf } from "./text";
import { Throttle } from "./throttle";
import { isUsersOwn } from "./workplace";

const TITLE_CHARACTERS = 30;
const AGE_CHARACTERS = 14;
const NO_BREAK_SPACE = "\u00a0";

export class Credits implements vscode.Disposable {
  private readonly note = vscode.window.createTextEditorDecorationType({
    after: { color: new vscode.ThemeColor("backstory.lineNoteForeground"), margin: "0 0 0 3em" },
    rangeBehavior: vscode.DecorationRangeBehavior.ClosedOpen,
  });
  private readonly column = vscode.window.createTextEditorDecorationType({
    before: {
      color: new vscode.ThemeColor("backstory.creditsForeground"),
      width: `${TITLE_CHARACTERS + AGE_CHARACTERS + 2}ch`,
      height: "100%",
      margin: "0 2ch 0 0",
      // The API has no `overflow`, without which wide characters would run into the code.
      textDecoration: "none; overflow: hidden; vertical-align: top",
    },
  });
  private readonly withColumn = new WeakSet<vscode.TextDocument>();
  private known = new WeakMap<vscode.TextDocument, { version: number; credits: Promise<Credit[] | undefined> }>();
  private readonly afterTyping = new Throttle(400, () => this.drawAll());
  private readonly listeners: vscode.Disposable[];

  constructor(private readonly connection: Connection) {
    this.listeners = [
      connection.onDidChangeHistory(() => {
        this.known = new WeakMap();
        this.drawAll();
      }),
      vscode.window.onDidChangeActiveTextEditor(() => this.drawAll()),
      vscode.window.onDidChangeVisibleTextEditors(() => this.drawAll()),
      vscode.window.onDidChangeTextEditorSelection(({ textEditor }) => this.moved(textEditor)),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length && isUsersOwn(document)) this.typed();
      }),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("backstory.lineNote")) this.drawAll();
      }),
      registerCommands({ toggleLineNote, toggleFileCredits: () => this.toggleColumn() }),
    ];
  }

  dispose(): void {
    vscode.Disposable.from(...this.listeners, this.afterTyping, this.note, this.column).dispose();
  }

  private async toggleColumn(): Promise<void> {
    const document = vscode.window.activeTextEditor?.document;
    if (!document) return;
    if (!this.withColumn.delete(document)) {
      const credits = await this.connection.ask("lines", { textDocument: identify(document) });
      if (credits.length) this.withColumn.add(document);
      else void vscode.window.showInformationMessage("No saved session wrote any line of this file.");
    }
    this.drawAll();
  }

  /** The note keeps out of the way until typing pauses. */
  private typed(): void {
    vscode.window.activeTextEditor?.setDecorations(this.note, []);
    this.afterTyping.cancel();
    this.afterTyping.request();
  }

  private moved(editor: vscode.TextEditor): void {
    if (!this.afterTyping.isPending) void this.drawNote(editor);
  }

  private drawAll(): void {
    const active = vscode.window.activeTextEditor;
    setContext("showsFileCredits", active && this.withColumn.has(active.document));
    for (const editor of vscode.window.visibleTextEditors) {
      void this.drawNote(editor);
      void this.drawColumn(editor);
    }
  }

  private async drawNote(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const isWanted = () =>
      editor === vscode.window.activeTextEditor &&
      !this.withColumn.has(document) &&
      vscode.workspace.getConfiguration("backstory", document).get<boolean>("lineNote");
    const credits = isWanted() ? await this.creditsOf(document) : [];
    const { line } = editor.selection.active;
    const credit = isWanted() && credits?.find(({ startLine, endLine }) => startLine <= line && line <= endLine);
    if (!credit || document.lineAt(line).isEmptyOrWhitespace) return editor.setDecorations(this.note, []);
    const { end } = document.lineAt(line).range;
    const after = { contentText: facts(titleOf(credit, 50), credit.agentName, credit.age) };
    editor.setDecorations(this.note, [{ range: new vscode.Range(end, end), renderOptions: { after } }]);
  }

  private async drawColumn(editor: vscode.TextEditor): Promise<void> {
    const { document } = editor;
    const credits = this.withColumn.has(document) ? await this.creditsOf(document) : [];
    if (credits)
      editor.setDecorations(this.column, this.withColumn.has(document) ? cells(credits, document.lineCount) : []);
  }

  /** Undefined if the buffer changed while the server answered. */
  private async creditsOf(document: vscode.TextDocument): Promise<Credit[] | undefined> {
    if (!isUsersOwn(document)) return [];
    const { version } = document;
    let entry = this.known.get(document);
    if (entry?.version !== version) {
      entry = { version, credits: this.connection.askQuietly("lines", { textDocument: identify(document) }) };
      this.known.set(document, entry);
    }
    const credits = (await entry.credits) ?? [];
    return document.version === version ? credits : undefined;
  }
}

async function toggleLineNote(): Promise<void> {
  const settings = vscode.workspace.getConfiguration("backstory");
  const isOn = !settings.get<boolean>("lineNote");
  const isSetByWorkspace = settings.inspect("lineNote")?.workspaceValue !== undefined;
  await settings.update("lineNote", isOn, !isSetByWorkspace);
  confirmBriefly(`The current line's note is ${isOn ? "on" : "off"}.`);
}

/** Every line gets a cell, so that the code stays aligned. A run of credited lines is shaded, and named at its top. */
function cells(credits: Credit[], lineCount: number): vscode.DecorationOptions[] {
  const looks = Array<vscode.ThemableDecorationAttachmentRenderOptions>(lineCount).fill({
    contentText: NO_BREAK_SPACE,
  });
  const backgroundColor = new vscode.ThemeColor("backstory.creditsBackground");
  let previous: Credit | undefined;
  for (const credit of credits) {
    looks.fill({ contentText: NO_BREAK_SPACE, backgroundColor }, credit.startLine, credit.endLine + 1);
    const continues = previous?.endLine === credit.startLine - 1 && caption(previous) === caption(credit);
    if (!continues)
      looks.fill({ contentText: caption(credit), backgroundColor }, credit.startLine, credit.startLine + 1);
    previous = credit;
  }
  return looks.map((before, line) => ({ range: new vscode.Range(line, 0, line, 0), renderOptions: { before } }));
}

function caption(credit: Credit): string {
  const text = ` ${titleOf(credit, TITLE_CHARACTERS).padEnd(TITLE_CHARACTERS)}${credit.age.padStart(AGE_CHARACTERS)}`;
  return text.replaceAll(" ", NO_BREAK_SPACE);
}
