/** Search sessions as one types; recent ones while nothing is typed. */

import * as vscode from "vscode";

import type { Actions } from "../actions";
import type { HitRow, SessionRow, Status } from "../protocol";
import type { Connection } from "../server/connection";
import { day, facts, plain, summaryOf, titleOf } from "../text";
import { ALTERNATIVE_KEY, notice, pick, remark, type Item, type Source } from "./picker";
import type { Excerpt } from "./preview";

const PAGE = 20;
const QUERY_CHARACTERS = 10_000;
/** A row shows about this much of a snippet. */
const SNIPPET_CHARACTERS = 85;
const CHARACTERS_BEFORE_MATCH = 30;

export const INSERT_BUTTON = {
  iconPath: new vscode.ThemeIcon("quote"),
  tooltip: `Insert at the Cursor (${ALTERNATIVE_KEY})`,
};

export async function searchSessions(connection: Connection, actions: Actions, pasted?: string): Promise<void> {
  const choice = await pick(new SessionSearch(connection, actions, "Search Sessions", INSERT_BUTTON, pasted));
  if (choice) await (choice.isAlternative ? actions.insert(choice.row) : actions.open(choice.row));
}

/** Extensions can reach a terminal's selection only through the clipboard, which is put back. */
export async function searchTerminalSelection(connection: Connection, actions: Actions): Promise<void> {
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  await clipboard.writeText("");
  await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
  const selected = await clipboard.readText();
  await clipboard.writeText(before);
  if (!selected.trim()) throw new Error("Select some text in the terminal first.");
  await searchSessions(connection, actions, selected.slice(-QUERY_CHARACTERS));
}

export async function chooseSession(
  connection: Connection,
  actions: Actions,
  purpose: string,
): Promise<SessionRow | undefined> {
  return (await pick(new SessionSearch(connection, actions, purpose)))?.row;
}

class SessionSearch implements Source<SessionRow> {
  readonly placeholder = "Ask in your own words, paste an error, or filter with agent: branch: file: since: by:me in:";
  readonly value: string | undefined;
  private readonly activeDocument = vscode.window.activeTextEditor?.document.uri.toString();
  private all = false;
  private page = { query: "", limit: PAGE };
  private shown: string | undefined;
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
    private readonly pasted?: string,
  ) {
    this.value = pasted?.replace(/\s+/g, " ").trim();
  }

  title(): string {
    return facts(this.purpose, this.all ? "all projects" : "this workspace", this.shown, this.caveat());
  }

  preview(row: SessionRow): Promise<Excerpt> {
    return this.actions.excerpt(row);
  }

  async list(query: string, token: vscode.CancellationToken): Promise<Item<SessionRow>[]> {
    const { connection, all, activeDocument } = this;
    this.status = all ? await connection.ask("status", { all }, token) : connection.status;
    this.shown = undefined;
    if (query !== this.page.query) this.page = { query, limit: PAGE };
    const { limit } = this.page;
    const more = { label: "$(ellipsis) Show more", extend: () => (this.page.limit *= 2) };
    if (query) {
      // The input has one line, and the server reads a trace better with its breaks.
      const whole = (query === this.value && this.pasted) || query;
      const asked = connection.ask("results", { query: whole, all, activeDocument, limit }, token);
      const [answer, filters] = await Promise.allSettled([asked, connection.ask("filters", { query, all }, token)]);
      const completions = filters.status === "fulfilled" ? filters.value.map((each) => completing(query, each)) : [];
      // A date that is only begun is an error to the server.
      if (answer.status === "rejected" && completions.length) return completions;
      const { rows, total, remarks } = await asked;
      if (rows.length < total && !token.isCancellationRequested) this.shown = `${rows.length} of ${total}`;
      const isHalfTyped = completions.some(({ completion }) => completion?.endsWith(" "));
      const notices = isHalfTyped ? [] : remarks.map((each) => remark("info", each));
      const hits = rows.flatMap((hit, rank) => this.hitItems(hit, rank));
      return [...completions, ...notices, ...hits, ...(rows.length < total ? [more] : [])];
    }
    const recent = await connection.ask("sessions", { limit: limit + 1, all }, token);
    const items = recent.slice(0, limit).map((row) => this.item(row, row.updated, summaryOf(row)));
    if (items.length) return recent.length > limit ? [...items, more] : items;
    return [notice("No sessions yet", "“Backstory: Show Status” lists the folders that were searched.")];
  }

  /** The best hit on an error is followed by its fix, each part of which opens the transcript there. */
  private hitItems(hit: HitRow, rank: number): Item<SessionRow>[] {
    const { fix, invocation } = hit;
    if (invocation) {
      const description = facts(`succeeded ${invocation.uses}×`, day(hit.date));
      return [{ row: hit, label: `$(terminal) ${plain(invocation.command)}`, description, detail: titleOf(hit, 80) }];
    }
    const item = this.item(hit, hit.date, fromMatch(hit));
    if (!fix || rank > 0) return [item];
    const row = { ...hit, turn: fix.turn, start: undefined, end: undefined };
    const parts = fix.summary.map(([label, text]) => ({ row, label: `$(indent) ${label}`, description: plain(text) }));
    return [item, ...parts];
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

function completing(query: string, word: string): Item<never> {
  return {
    label: `$(filter) ${plain(word)}`,
    completion: query.replace(/\S*$/, () => (word.endsWith(":") ? word : `${word} `)),
  };
}

/** The snippet, from shortly before its first match if the row would cut that off. A row can have no bold, so matches are in «». */
function fromMatch({ snippet, highlights }: HitRow): string {
  const characters = Array.from(snippet);
  for (const [start, end] of highlights) {
    characters[start] = `«${characters[start] ?? ""}`;
    characters[end - 1] = `${characters[end - 1] ?? ""}»`;
  }
  const [start, end] = highlights[0] ?? [0, 0];
  const rest = characters.slice(Math.max(start - CHARACTERS_BEFORE_MATCH, 0)).join("");
  const shown = end <= SNIPPET_CHARACTERS ? characters.join("") : `…${rest.replace(/^[^\s«]{0,20}\s/, "")}`;
  return shown.replace(/»([ _-]?)«/g, "$1");
}
