/** The running server, across restarts: ask it things, and hear when its status or the history changes. */

import * as os from "node:os";
import * as vscode from "vscode";
import * as lsp from "vscode-languageclient/node";

import { HISTORY_CHANGED, STATUS_CHANGED, type Requests, type Status } from "../protocol";
import { Throttle } from "../throttle";

export type Phase = "starting" | "running" | "stopped" | "missing";

/** `vscode-scm` is the commit message box. */
const SCHEMES = ["file", "untitled", "vscode-scm"];

export class Connection implements vscode.Disposable {
  phase: Phase = "starting";
  status: Status | undefined;

  private client: lsp.LanguageClient | undefined;
  private readonly statusChanged = new vscode.EventEmitter<void>();
  private readonly historyChanged = new vscode.EventEmitter<void>();
  private readonly announceHistory = new Throttle(300, () => this.historyChanged.fire());
  readonly onDidChangeStatus = this.statusChanged.event;
  readonly onDidChangeHistory = this.historyChanged.event;

  constructor(private readonly log: vscode.LogOutputChannel) {}

  async start(program: string): Promise<void> {
    this.log.info(`Starting ${program}`);
    const client = (this.client = new Client(program, this.log));
    client.onNotification(HISTORY_CHANGED, this.announceHistory.request);
    client.onNotification(STATUS_CHANGED, (status: Status) => {
      this.status = status;
      this.statusChanged.fire();
    });
    client.onDidChangeState(({ newState }) => {
      if (client !== this.client) return;
      this.enter(newState === lsp.State.Running ? "running" : newState === lsp.State.Starting ? "starting" : "stopped");
    });
    await client.start();
  }

  async stop(next: Phase): Promise<void> {
    const client = this.client;
    this.client = undefined;
    this.enter(next);
    await client?.dispose().catch((error: unknown) => this.log.debug(String(error)));
  }

  async ask<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method][0],
    token = lsp.CancellationToken.None,
  ): Promise<Requests[Method][1]> {
    return this.live.sendRequest(`backstory/${method}`, params, token);
  }

  /** For what is shown unasked, where a failure belongs in the log and not in a pop-up. */
  async askQuietly<Method extends keyof Requests>(
    method: Method,
    params: Requests[Method][0],
  ): Promise<Requests[Method][1] | undefined> {
    if (this.phase !== "running") return undefined;
    return this.ask(method, params).catch((error: unknown) => {
      this.log.warn(`backstory/${method}: ${String(error)}`);
      return undefined;
    });
  }

  async apply(edit: lsp.WorkspaceEdit): Promise<void> {
    const isApplied = await vscode.workspace.applyEdit(await this.live.protocol2CodeConverter.asWorkspaceEdit(edit));
    if (!isApplied) throw new Error("The document could not be edited.");
  }

  async sendSettings(): Promise<void> {
    if (this.phase !== "running") return;
    await this.live.sendNotification(lsp.DidChangeConfigurationNotification.type, { settings: null });
  }

  dispose(): void {
    vscode.Disposable.from(this.announceHistory, this.statusChanged, this.historyChanged).dispose();
  }

  private get live(): lsp.LanguageClient {
    if (this.client && this.phase !== "stopped") return this.client;
    throw new Error(this.phase === "starting" ? "The server is still starting." : "The server is not running.");
  }

  private enter(phase: Phase): void {
    this.phase = phase;
    if (phase !== "running") this.status = undefined;
    this.statusChanged.fire();
    this.announceHistory.request();
  }
}

export function identify(document: { uri: vscode.Uri }): lsp.TextDocumentIdentifier {
  return { uri: document.uri.toString() };
}

/** The base class restarts a crashed server, and gives up after five crashes in three minutes. */
class Client extends lsp.LanguageClient {
  constructor(program: string, log: vscode.LogOutputChannel) {
    const server = { command: program, args: ["serve"], options: { cwd: os.homedir() } };
    super("backstory", "Backstory", server, {
      documentSelector: SCHEMES.map((scheme) => ({ scheme })),
      initializationOptions: () => ({
        ...vscode.workspace.getConfiguration().get<object>("backstory"),
        client: "vscode",
      }),
      outputChannel: log,
      revealOutputChannelOn: lsp.RevealOutputChannelOn.Never,
    });
  }

  /** Our status bar item shows progress, so the generic one would say it twice. */
  protected override fillInitializeParams(params: lsp.InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.window = { ...params.capabilities.window, workDoneProgress: false };
  }
}
