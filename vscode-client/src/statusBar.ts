/** One status bar item: how many sessions there are, what the server is busy with, and whether anything is amiss. */

import * as vscode from "vscode";

import { setContext } from "./commands";
import type { Status } from "./protocol";
import type { Connection } from "./server/connection";
import { counted, facts, plain } from "./text";

/** Each new turn is indexed in less time than this, which should not make the item flicker. */
const QUIET_MILLISECONDS = 1500;

const WITHOUT_STATUS = {
  starting: { text: "$(loading~spin) Backstory", tooltip: "Backstory is starting", command: "backstory.showLog" },
  stopped: {
    text: "$(error) Backstory",
    tooltip: "The server has stopped. Click to restart it.",
    command: "backstory.restart",
  },
  missing: {
    text: "$(cloud-download) Set Up Backstory",
    tooltip: "Install the server",
    command: "backstory.setUpServer",
  },
};

const SEARCH_BY_MEANING: Record<Status["vectors"], string> = {
  ready: "Search is by keyword and by meaning.",
  indexing: "Search is by keyword, and by meaning as sessions are embedded, the latest first.",
  loading: "Search is by keyword until the model has loaded.",
  off: "Search is by keyword only, as config.toml says.",
  unavailable: "Search is by keyword only, for lack of the model.",
};

export class StatusBar implements vscode.Disposable {
  private readonly item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left, -10);
  private readonly listener: vscode.Disposable;
  private idleAt = 0;
  private wasIdle = false;

  constructor(private readonly connection: Connection) {
    this.item.name = "Backstory";
    this.listener = connection.onDidChangeStatus(() => this.draw());
    this.draw();
    this.item.show();
  }

  dispose(): void {
    this.listener.dispose();
    this.item.dispose();
  }

  private draw(): void {
    const { phase, status } = this.connection;
    if (!status) {
      const state = phase === "running" ? "starting" : phase;
      setContext("state", state);
      Object.assign(this.item, WITHOUT_STATUS[state]);
      [this.idleAt, this.wasIdle] = [0, false];
      return;
    }
    const activity = activityOf(status);
    if (!activity || this.wasIdle) this.idleAt = Date.now();
    this.wasIdle = !activity;
    const isBusy = activity && Date.now() - this.idleAt > QUIET_MILLISECONDS;
    const icon = isBusy ? "loading~spin" : status.problems.length ? "warning" : "history";
    const sessions = counted(status.sessions, "session");
    setContext(
      "state",
      status.problems.length && status.keywords !== "ready" ? "troubled" : isBusy ? "indexing" : "ready",
    );
    // While sessions are being read, their count would contradict the progress.
    this.item.text = `$(${icon}) ${facts(!(isBusy && status.keywords === "indexing") && sessions, isBusy && activity)}`;
    this.item.tooltip = [`Backstory: ${sessions} in this workspace.`, SEARCH_BY_MEANING[status.vectors]]
      .concat(status.problems.map((problem) => plain(problem)))
      .join("\n");
    this.item.command = "backstory.showStatus";
  }
}

function activityOf({ progress, keywords, vectors, problems }: Status): string | undefined {
  if (progress) return `${progress.stage} ${progress.amount}`;
  if (keywords === "indexing" && !problems.length) return "Indexing";
  if (vectors === "loading") return "Loading the model";
  return vectors === "indexing" ? "Embedding" : undefined;
}
