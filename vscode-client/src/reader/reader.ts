/** Opens sessions, in a view or as Markdown, and knows which one is on the screen. */

import * as fs from "node:fs/promises";
import * as vscode from "vscode";

import type { Kept } from "../page/messages";
import { placeOf, TRANSCRIPT_SUFFIX, type Place, type SessionRow, type Titled } from "../protocol";
import { identify, type Connection } from "../server/connection";
import { Panel, tabTitle, type Gesture } from "./panel";

const VIEW_TYPE = "backstory.session";
/** An editor's selection arrives a moment after the editor. */
const SELECTION_MILLISECONDS = 120;

export class Reader implements vscode.Disposable {
  private readonly panels = new Set<Panel>();
  /** Transcripts that stay Markdown whatever the setting, for as long as they are open. */
  private readonly askedAsMarkdown = new Set<string>();
  private readonly gestured = new vscode.EventEmitter<Gesture & { session: string }>();
  private readonly listeners: vscode.Disposable;
  readonly onDidGesture = this.gestured.event;

  constructor(
    private readonly connection: Connection,
    private readonly extension: vscode.Uri,
  ) {
    this.listeners = vscode.Disposable.from(
      this.gestured,
      vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
        deserializeWebviewPanel: (view, kept?: Kept) => {
          if (kept) this.adopt(view, kept.session);
          else view.dispose();
          return Promise.resolve();
        },
      }),
      vscode.window.onDidChangeActiveTextEditor((editor) => editor && void this.divert(editor)),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => {
        for (const tab of closed) this.askedAsMarkdown.delete(transcriptOf(tab)?.toString() ?? "");
      }),
      connection.onDidChangeHistory(() => void closeVanishedTranscripts()),
      // Without a provider, VS Code takes "#162" for a colour.
      vscode.languages.registerColorProvider([{ pattern: `**/*${TRANSCRIPT_SUFFIX}` }, "backstory-preview"], {
        provideDocumentColors: () => [],
        provideColorPresentations: () => [],
      }),
    );
  }

  async open(place: Place, words: string[] = []): Promise<void> {
    if (!usesView()) return this.openMarkdown(place);
    const reading = await this.connection.ask("reading", { ...place, since: Number.MAX_SAFE_INTEGER });
    if (!reading) throw new Error("This conversation is not in your Backstory library.");
    await this.closeUnrestored(reading);
    const options = { retainContextWhenHidden: true };
    const panel =
      Array.from(this.panels).find(({ session }) => session === reading.session) ??
      this.adopt(
        vscode.window.createWebviewPanel(VIEW_TYPE, "Session", vscode.ViewColumn.Active, options),
        reading.session,
      );
    panel.go({ turn: reading.focus ?? undefined, start: place.start, words });
  }

  async openMarkdown(place: Place): Promise<void> {
    const { uri, range } = await this.locate(place);
    this.askedAsMarkdown.add(uri.toString());
    const editor = await vscode.window.showTextDocument(uri, { selection: range });
    editor.revealRange(range, vscode.TextEditorRevealType.InCenter);
  }

  async locate(place: Place): Promise<vscode.Location> {
    const { uri, range } = await this.connection.ask("location", placeOf(place));
    return new vscode.Location(vscode.Uri.parse(uri), new vscode.Position(range.start.line, 0));
  }

  async onScreen(): Promise<SessionRow | undefined> {
    const visible = Array.from(this.panels).filter(({ view }) => view.visible);
    const document = vscode.window.activeTextEditor?.document;
    if (!document?.uri.path.endsWith(TRANSCRIPT_SUFFIX))
      return (visible.find(({ view }) => view.active) ?? visible[0])?.reading;
    const place = await this.connection.ask("place", { textDocument: identify(document), line: 0 });
    return (place && (await this.connection.ask("reading", { ...place, since: Number.MAX_SAFE_INTEGER }))) ?? undefined;
  }

  /** After a reload, VS Code tells nothing of a tab in the background but its label. */
  async closeUnrestored(session: Titled): Promise<void> {
    const title = tabTitle(session);
    if (Array.from(this.panels).some(({ view }) => view.title === title)) return;
    const isOurs = ({ input }: vscode.Tab) =>
      input instanceof vscode.TabInputWebview && input.viewType.endsWith(VIEW_TYPE);
    await vscode.window.tabGroups.close(
      allTabs().filter((tab) => isOurs(tab) && tab.label === title),
      true,
    );
  }

  dispose(): void {
    this.listeners.dispose();
  }

  private adopt(view: vscode.WebviewPanel, session: string): Panel {
    const files = vscode.Uri.joinPath(this.extension, "dist");
    const panel = new Panel(view, session, this.connection, files, (gesture) =>
      this.gestured.fire({ ...gesture, session }),
    );
    this.panels.add(panel);
    view.onDidDispose(() => this.panels.delete(panel));
    return panel;
  }

  /** Hovers, links and symbols are standard LSP, and lead to the Markdown file. */
  private async divert(editor: vscode.TextEditor): Promise<void> {
    const { uri } = editor.document;
    if (!usesView() || !uri.path.endsWith(TRANSCRIPT_SUFFIX) || this.askedAsMarkdown.has(uri.toString())) return;
    await new Promise((resolve) => setTimeout(resolve, SELECTION_MILLISECONDS));
    const place = await this.connection.askQuietly("place", {
      textDocument: identify({ uri }),
      line: editor.selection.start.line,
    });
    if (!place || vscode.window.activeTextEditor !== editor) return;
    await this.open(place);
    await vscode.window.tabGroups.close(
      allTabs().filter((tab) => transcriptOf(tab)?.toString() === uri.toString()),
      true,
    );
  }
}

function usesView(): boolean {
  return vscode.workspace.getConfiguration("backstory").get("openSessionsAs") !== "markdown";
}

/** The file of a session that was forgotten is gone, and its tab would keep the text. */
async function closeVanishedTranscripts(): Promise<void> {
  for (const tab of allTabs()) {
    const path = transcriptOf(tab)?.fsPath;
    if (path && !(await fs.stat(path).catch(() => undefined))) await vscode.window.tabGroups.close(tab, true);
  }
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap((group) => group.tabs);
}

function transcriptOf({ input }: vscode.Tab): vscode.Uri | undefined {
  return input instanceof vscode.TabInputText && input.uri.path.endsWith(TRANSCRIPT_SUFFIX) ? input.uri : undefined;
}
