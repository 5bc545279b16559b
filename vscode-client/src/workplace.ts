/** Where the user is working, which does not change when a transcript is opened on top of it. */

import * as vscode from "vscode";

import { TRANSCRIPT_SUFFIX } from "./protocol";

const PROBE_MILLISECONDS = 300;

export interface Target {
  document: vscode.TextDocument;
  position: vscode.Position;
}

export class Workplace implements vscode.Disposable {
  editor: vscode.TextEditor | undefined;

  private column: vscode.ViewColumn | undefined;
  private readonly moved = new vscode.EventEmitter<void>();
  private readonly listener = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(() => this.follow()),
    vscode.window.tabGroups.onDidChangeTabs(() => this.follow()),
  );
  readonly onDidMove = this.moved.event;

  constructor() {
    this.follow();
  }

  /** Brings it back to the front, with the cursor where it was. */
  async reveal(): Promise<Target> {
    if (!this.editor) throw new Error("Open a file first, and put the cursor where the text should go.");
    const { document, selection } = this.editor;
    const editor = await vscode.window.showTextDocument(document.uri, {
      viewColumn: this.column,
      selection,
      preview: false,
    });
    return { document: editor.document, position: editor.selection.end };
  }

  dispose(): void {
    this.listener.dispose();
    this.moved.dispose();
  }

  private follow(): void {
    const active = vscode.window.activeTextEditor;
    const hasTabs = vscode.window.tabGroups.all.some((group) => group.tabs.length > 0);
    const editor = active && isUsersOwn(active.document) ? active : undefined;
    if (!editor && hasTabs) return;
    const hasMoved = editor?.document !== this.editor?.document;
    [this.editor, this.column] = [editor, editor?.viewColumn];
    if (hasMoved) this.moved.fire();
  }
}

/** The commit message, if the cursor is in its box. That is no editor to an extension, but a hover tells where it is asked for. */
export async function focusedCommitMessage(): Promise<Target | undefined> {
  if (!vscode.workspace.textDocuments.some(({ uri }) => uri.scheme === "vscode-scm")) return undefined;
  let probe: vscode.Disposable | undefined;
  const target = await new Promise<Target | undefined>((resolve) => {
    probe = vscode.languages.registerHoverProvider(
      [{ scheme: "vscode-scm" }, { scheme: "file" }, { scheme: "untitled" }],
      {
        provideHover: (document, position) => {
          resolve({ document, position });
          return null;
        },
      },
    );
    const giveUp = () => setTimeout(() => resolve(undefined), PROBE_MILLISECONDS);
    vscode.commands.executeCommand("editor.action.showHover", { focus: "noAutoFocus" }).then(giveUp, giveUp);
  });
  probe?.dispose();
  return target?.document.uri.scheme === "vscode-scm" ? target : undefined;
}

export function isUsersOwn({ uri }: vscode.TextDocument): boolean {
  return ["file", "untitled"].includes(uri.scheme) && !uri.path.endsWith(TRANSCRIPT_SUFFIX);
}
