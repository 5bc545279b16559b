/** One session's view: a page that shows what the server sends, and follows the session as it grows. */

import * as vscode from "vscode";

import type { Arrival, FromPage, ToPage } from "../page/messages";
import type { Reading, Titled } from "../protocol";
import type { Connection } from "../server/connection";
import { titleOf } from "../text";

const TAB_CHARACTERS = 32;

export type Gesture = Exclude<FromPage, { kind: "ready" }>;

export function tabTitle(session: Titled): string {
  return titleOf(session, TAB_CHARACTERS);
}

export class Panel {
  reading: Reading | undefined;

  private since = 0;
  private isReady = false;
  private arrival: Arrival | undefined;
  private queue = Promise.resolve();

  constructor(
    readonly view: vscode.WebviewPanel,
    readonly session: string,
    private readonly connection: Connection,
    files: vscode.Uri,
    onGesture: (gesture: Gesture) => void,
  ) {
    const { webview } = view;
    const address = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(files, name)).toString();
    const nonce = crypto.randomUUID();
    const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${webview.cspSource}; form-action 'none'; base-uri 'none'`;
    webview.options = { enableScripts: true, enableForms: false, localResourceRoots: [files] };
    webview.html = `<!doctype html><html lang="en"><head><meta charset="utf-8">
      <meta http-equiv="Content-Security-Policy" content="${policy}">
      <link rel="stylesheet" href="${address("page.css")}">
      </head><body><script nonce="${nonce}" src="${address("page.js")}"></script></body></html>`;
    const following = vscode.Disposable.from(
      connection.onDidChangeHistory(() => this.refresh()),
      view.onDidChangeViewState(() => this.refresh()),
      webview.onDidReceiveMessage((message: FromPage) => {
        if (message.kind !== "ready") return onGesture(message);
        this.isReady = true;
        this.refresh({ isWhole: true });
      }),
    );
    view.onDidDispose(() => {
      this.isReady = false;
      following.dispose();
    });
  }

  go(arrival: Arrival): void {
    this.arrival = arrival;
    this.view.reveal();
    this.refresh();
  }

  private refresh({ isWhole = false } = {}): void {
    this.queue = this.queue.then(() => this.load(isWhole)).catch(() => undefined);
  }

  private async load(isWhole: boolean): Promise<void> {
    if (isWhole) this.since = 0;
    if (!this.isReady) return;
    const { session, since, arrival } = this;
    const reading = await this.connection.askQuietly("reading", { session, since, turn: arrival?.turn });
    if (reading === null) this.view.dispose();
    if (!reading) return;
    if (this.arrival === arrival) this.arrival = undefined;
    [this.reading, this.since, this.view.title] = [{ ...reading, changed: [] }, reading.stamp, tabTitle(reading)];
    const message: ToPage = { reading, arrival: arrival && { ...arrival, turn: reading.focus ?? undefined } };
    await this.view.webview.postMessage(message);
  }
}
