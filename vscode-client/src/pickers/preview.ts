/** Show a picker's selected row in the editor behind it, and afterwards leave the tabs as they were. */

import { createHash } from "node:crypto";
import * as vscode from "vscode";

export interface Excerpt {
  markdown: string;
  /** The line to bring into view. */
  line: number;
}

const SCHEME = "backstory-preview";
/** It has a language of its own, since Markdown's would list its headings among the workspace's symbols. */
const NAME = "/Session Preview";
/** The picker covers the top of the editor, so a preview is a copy with blank lines above it to scroll clear by. */
const BLANK_LINES = 60;

export class Preview {
  private readonly origin = vscode.window.activeTextEditor;
  private text = "";
  private readonly provider = vscode.workspace.registerTextDocumentContentProvider(SCHEME, {
    provideTextDocumentContent: () => this.text,
  });
  private readonly highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.selectionHighlightBackground"),
  });
  private queue: Promise<unknown> = Promise.resolve();
  private wanted: (() => Promise<Excerpt>) | undefined;

  /** A preview that fails is skipped: accepting the row reports the cause. */
  show(fetch: () => Promise<Excerpt>): void {
    this.wanted = fetch;
    this.queue = this.queue
      .then(async () => {
        const excerpt = this.wanted === fetch ? await fetch() : undefined;
        if (excerpt && this.wanted === fetch) await this.open(excerpt);
      })
      .catch(() => undefined);
  }

  clear(): void {
    this.wanted = undefined;
    this.queue = this.queue.then(() => this.putBack()).catch(() => undefined);
  }

  async close(): Promise<void> {
    this.clear();
    await this.queue;
    vscode.Disposable.from(this.provider, this.highlight).dispose();
  }

  private async putBack(): Promise<void> {
    // The preview takes the place of a tab that was itself only a preview.
    if (this.origin && previewTabs().some((tab) => tab.isActive)) {
      const { document, viewColumn, selection } = this.origin;
      await vscode.window.showTextDocument(document.uri, { viewColumn, selection, preserveFocus: true });
    }
    await vscode.window.tabGroups.close(previewTabs(), true);
  }

  private async open({ markdown, line }: Excerpt): Promise<void> {
    this.text = "\n".repeat(BLANK_LINES) + markdown;
    const query = createHash("sha256").update(markdown).digest("hex");
    const uri = vscode.Uri.from({ scheme: SCHEME, path: NAME, query });
    const range = new vscode.Range(BLANK_LINES + line, 0, BLANK_LINES + line, 0);
    const editor = await vscode.window.showTextDocument(uri, { preview: true, preserveFocus: true, selection: range });
    editor.options = { lineNumbers: vscode.TextEditorLineNumbersStyle.Off };
    editor.setDecorations(this.highlight, [range]);
    editor.revealRange(range, vscode.TextEditorRevealType.InCenter);
    await vscode.window.tabGroups.close(
      previewTabs().filter((tab) => !tab.isActive),
      true,
    );
  }
}

function previewTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap((group) => group.tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && input.uri.scheme === SCHEME);
}
