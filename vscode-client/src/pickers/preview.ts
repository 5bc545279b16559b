/** Show a picker's selected row in the editor behind it, and afterwards leave the tabs as they were. */

import * as vscode from "vscode";

export class Preview {
  private readonly origin = vscode.window.activeTextEditor;
  private readonly wasOpen = new Set(textTabs().map(({ uri }) => uri));
  private readonly shown = new Set<string>();
  private readonly highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.rangeHighlightBackground"),
  });
  private queue: Promise<unknown> = Promise.resolve();
  private wanted: (() => Promise<vscode.Location>) | undefined;

  /** A preview that fails is skipped: accepting the row reports the cause. */
  show(locate: () => Promise<vscode.Location>): void {
    this.wanted = locate;
    this.queue = this.queue
      .then(async () => {
        const location = this.wanted === locate ? await locate() : undefined;
        if (location && this.wanted === locate) await this.open(location);
      })
      .catch(() => undefined);
  }

  async close(): Promise<void> {
    this.wanted = undefined;
    await this.queue;
    this.highlight.dispose();
    // An editor that the user clicked into stays.
    const active = vscode.window.activeTextEditor?.document.uri.toString();
    if (this.origin && active && this.shown.has(active)) {
      const { document, viewColumn, selection } = this.origin;
      await vscode.window.showTextDocument(document.uri, { viewColumn, selection });
    }
    await this.closeTabs();
  }

  private async open({ uri, range }: vscode.Location): Promise<void> {
    this.shown.add(uri.toString());
    const editor = await vscode.window.showTextDocument(uri, { preview: true, preserveFocus: true });
    editor.setDecorations(this.highlight, [range]);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenter);
    await this.closeTabs(uri.toString());
  }

  private async closeTabs(except?: string): Promise<void> {
    const ours = textTabs().filter(({ uri }) => this.shown.has(uri) && !this.wasOpen.has(uri) && uri !== except);
    await vscode.window.tabGroups.close(
      ours.map(({ tab }) => tab),
      true,
    );
  }
}

function textTabs(): { tab: vscode.Tab; uri: string }[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .flatMap((tab) => (tab.input instanceof vscode.TabInputText ? [{ tab, uri: tab.input.uri.toString() }] : []));
}
