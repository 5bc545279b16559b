/** Search sessions as one types; recent ones while nothing is typed. */

import * as vscode from "vscode";

import type { Actions } from "../actions";
import type { HitRow, SessionRow, Status } from "../protocol";
import type { Connection } from "../server/connection";
import { day, facts, plain, summaryOf, titleOf } from "../text";
import { ALTERNATIVE_KEY, notice, pick, type Item, type Source } from "./picker";
import type { Excerpt } from "./preview";

const RECENT_SESSIONS = 30;
/** A row shows about this much of a snippet. */
const SNIPPET_CHARACTERS = 85;
const CHARACTERS_BEFORE_MATCH = 30;

export const INSERT_BUTTON = {
  iconPath: new vscode.ThemeIcon("quote"),
  tooltip: `Insert at the Cursor (${ALTERNATIVE_KEY})`,
};

export async function searchSessions(connection: Connection, actions: Actions): Promise<void> {
  const choice = await pick(new SessionSearch(connection, actions, "Search Sessions", INSERT_BUTTON));
  if (choice) await (choice.isAlternative ? actions.insert(choice.row) : actions.open(choice.row));
}

export async function chooseSession(
  connection: Connection,
  actions: Actions,
  purpose: string,
): Promise<SessionRow | undefined> {
  return (await pick(new SessionSearch(connection, actions, purpose)))?.row;
}

class SessionSearch implements Source<SessionRow> {
  readonly placeholder = "Ask in your own words, or filter with agent: branch: file: since: before: by:me";
  private readonly activeDocument = vscode.window.activeTextEditor?.document.uri.toString();
  private all = false;
  private status: Status | undefined;

  readonly toggle = {
    button: () => ({
      iconPath: new vscode.ThemeIcon(this.all ? "root-folder" : "globe"),
      tooltip: this.all ? "Search This Workspace" : "Search All Projects",
    }),
    flip: () => {
      this.all = !this.all;
      this.status = undefined;
    },
  };

  readonly onDidChange: vscode.Event<void> = (listener: () => void) =>
    this.connection.onDidChangeStatus(() => {
      if (!this.status || this.caveat()) listener();
    });

  constructor(
    private readonly connection: Connection,
    private readonly actions: Actions,
    private readonly purpose: string,
    readonly alternative?: vscode.QuickInputButton,
  ) {}

  title(): string {
    return facts(this.purpose, this.all ? "all projects" : "this workspace", this.caveat());
  }

  preview(row: SessionRow): Promise<Excerpt> {
    return this.actions.excerpt(row);
  }

  async list(query: string, token: vscode.CancellationToken): Promise<Item<SessionRow>[]> {
    const { connection, all, activeDocument } = this;
    this.status = all ? await connection.ask("status", { all }, token) : connection.status;
    if (query) {
      const hits = await connection.ask("search", { query, all, activeDocument }, token);
      const items = hits.map((hit) => this.item(hit, hit.date, fromMatch(hit)));
      if (!hits[0]) return [notice("Nothing in this history seems to be about that")];
      return hits[0].weak ? [notice("$(info) Nothing matches closely"), ...items] : items;
    }
    const recent = await connection.ask("sessions", { limit: RECENT_SESSIONS, all }, token);
    if (recent.length) return recent.map((row) => this.item(row, row.updated, summaryOf(row)));
    return [notice("No sessions yet", "“Backstory: Show Status” lists the folders that were searched.")];
  }

  private item(row: SessionRow, date: string, detail = ""): Item<SessionRow> {
    const description = facts(this.all && row.project, row.agentName, day(date));
    return { row, label: titleOf(row, this.all ? 46 : 56), description, detail: plain(detail) };
  }

  private caveat(): string | undefined {
    if (this.status?.keywords === "indexing") return `some ${this.all ? "" : "sessions "}are not indexed yet`;
    if (this.status?.vectors === "unavailable") return "by keyword only";
    return this.status && ["indexing", "loading"].includes(this.status.vectors) ? "still indexing" : undefined;
  }
}

/** The snippet, from shortly before its first match if the row would cut that off. */
function fromMatch({ snippet, highlights }: HitRow): string {
  const [start, end] = highlights[0] ?? [0, 0];
  if (end <= SNIPPET_CHARACTERS) return snippet;
  const rest = Array.from(snippet).slice(Math.max(start - CHARACTERS_BEFORE_MATCH, 0));
  return `…${rest.join("").replace(/^\S{0,20}\s/, "")}`;
}
