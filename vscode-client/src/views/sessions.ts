/** The sidebar's sessions, under each day on which they were active. */

import * as vscode from "vscode";

import { registerCommands, setContext } from "../commands";
import type { ListRow } from "../protocol";
import type { Connection } from "../server/connection";
import { day, describe, facts, summaryOf, time, titleOf } from "../text";
import { grouped, rowNode, Tree, type Node } from "./tree";

export class SessionList implements vscode.Disposable {
  readonly tree: Tree<ListRow> = new Tree("backstory.sessions", (limit) => this.load(limit), byDay);

  private query = "";
  private readonly commands = registerCommands({
    filterSessions: async () => {
      const prompt = "Words, or agent: branch: file: since: before: by:me";
      const query = await vscode.window.showInputBox({ title: "Filter Sessions", value: this.query, prompt });
      if (query !== undefined) this.filter(query.trim());
    },
    goToDate: async () => {
      const validateInput = (typed: string) => (dayAfter(typed) ? undefined : "Type a date such as 2026-03-01.");
      const date = await vscode.window.showInputBox({ title: "Go to Date", placeHolder: "YYYY-MM-DD", validateInput });
      if (date)
        this.filter(`${this.query.replace(/\bbefore:\S+/, "")} before:${dayAfter(date)}`.trim(), `up to ${date}`);
    },
    clearFilter: () => this.filter(""),
  });

  constructor(private readonly connection: Connection) {}

  dispose(): void {
    this.commands.dispose();
  }

  private filter(query: string, description = query): void {
    [this.query, this.tree.view.description] = [query, description];
    setContext("isFiltered", Boolean(query));
    this.tree.refresh();
    void vscode.commands.executeCommand("backstory.sessions.focus");
  }

  private async load(limit: number): Promise<ListRow[] | undefined> {
    const { query, connection, tree } = this;
    tree.view.message = undefined;
    if (!query) return connection.askQuietly("sessions", { limit });
    try {
      const rows = await connection.ask("sessions", { limit, query });
      if (!rows.length) tree.view.message = "No session passes the filter.";
      return rows;
    } catch (error) {
      tree.view.message = describe(error);
      return [];
    }
  }
}

/** Empty for what is no date. */
function dayAfter(typed: string): string {
  const [year = 0, month = 0, date = 0] =
    /^\s*(\d{4})[-/](\d\d?)[-/](\d\d?)\s*$/.exec(typed)?.slice(1).map(Number) ?? [];
  const isReal = year > 0 && new Date(Date.UTC(year, month - 1, date)).getUTCMonth() === month - 1;
  return isReal ? new Date(Date.UTC(year, month - 1, date + 1)).toISOString().slice(0, 10) : "";
}

function byDay(rows: ListRow[]): Node[] {
  const hasSeveralAgents = rows.some(({ agentName }) => agentName !== rows[0]?.agentName);
  const stints = rows
    .flatMap((row) => row.active.map((when) => ({ row, when })))
    .sort((a, b) => b.when.localeCompare(a.when));
  return grouped(
    stints,
    ({ when }) => day(when),
    ({ row, when }) =>
      rowNode(row, {
        id: `${row.session} ${day(when)}`,
        label: titleOf(row),
        description: facts(time(when), row.branch, hasSeveralAgents && row.agentName),
        tooltip: [titleOf(row), summaryOf(row), facts(row.agentName, row.branch, `${day(when)}, ${time(when)}`)],
        contextValue: "session",
      }),
  );
}
