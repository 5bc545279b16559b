/** Where the user is working, which does not change when a transcript is opened on top of it. */

import * as vscode from "vscode";

import { TRANSCRIPT_SUFFIX } from "./protocol";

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
  async reveal(): Promise<vscode.TextEditor> {
    if (!this.editor) throw new Error("Open a file first, and put the cursor where the text should go.");
    const { document, selection } = this.editor;
    return vscode.window.showTextDocument(document.uri, { viewColumn: this.column, selection, preview: false });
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

export function isUsersOwn({ uri }: vscode.TextDocument): boolean {
  return ["file", "untitled"].includes(uri.scheme) && !uri.path.endsWith(TRANSCRIPT_SUFFIX);
}
