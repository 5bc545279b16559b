/** The sidebar's three lists: sessions by day, the current file's sessions, and decisions. */

import * as path from "node:path";
import * as vscode from "vscode";

import type { DecisionRow, SessionRow, VisitRow } from "../protocol";
import { identify, type Connection } from "../server/connection";
import { day, facts, standing } from "../text";
import type { Workplace } from "../workplace";
import { rowNode, Tree, type Node } from "./tree";

export function createSidebar(connection: Connection, workplace: Workplace): vscode.Disposable {
  const sessions = new Tree("backstory.sessions", (limit) => connection.askQuietly("sessions", { limit }), byDay);
  const decisions = new Tree(
    "backstory.decisions",
    (limit) => connection.askQuietly("decisions", { limit }),
    (rows) => rows.map(decisionNode),
  );
  const file: Tree<VisitRow> = new Tree(
    "backstory.file",
    async () => {
      const document = workplace.editor?.document;
      file.view.description = document && path.basename(document.fileName);
      return document && connection.askQuietly("fileHistory", { textDocument: identify(document) });
    },
    (rows) => rows.map(visitNode),
  );
  const trees = [sessions, file, decisions];
  return vscode.Disposable.from(
    ...trees,
    ...trees.map((tree) => connection.onDidChangeHistory(tree.refresh)),
    workplace.onDidMove(file.refresh),
  );
}

function byDay(rows: SessionRow[]): Node[] {
  const days = new Map<string, Node[]>();
  for (const row of rows) {
    const label = day(row.updated);
    days.set(label, [...(days.get(label) ?? []), sessionNode(row)]);
  }
  const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
  return Array.from(days, ([label, children]) => ({ id: label, label, children, collapsibleState }));
}

function sessionNode(row: SessionRow): Node {
  const time = new Date(row.updated).toLocaleTimeString(vscode.env.language, { timeStyle: "short" });
  return rowNode(row, {
    id: row.session,
    label: row.title,
    description: facts(row.agentName, row.branch, row.summary),
    tooltip: [row.title, row.summary, facts(row.agentName, row.branch, `${day(row.updated)}, ${time}`)],
    contextValue: "session",
  });
}

function visitNode(row: VisitRow): Node {
  return rowNode(row, {
    id: row.session,
    label: row.title,
    description: facts(day(row.date), row.agentName),
    icon: row.action === "read" ? "eye" : "edit",
    tooltip: [row.title, row.request && `“${row.request}”`, facts(row.action, day(row.date), row.agentName)],
    contextValue: "session",
  });
}

function decisionNode(row: DecisionRow): Node {
  const { word, icon } = standing(row);
  const decider = row.by === "user" ? "you" : row.agentName;
  return rowNode(row, {
    id: `${row.session}#${row.turn}/${row.quoteHash}`,
    label: row.headline,
    description: day(row.date),
    icon,
    tooltip: [
      `“${row.quote}”`,
      row.reason && `Reason: ${row.reason}`,
      row.alternative && `Passed over: ${row.alternative}`,
      facts(row.superseded ? word : `${word} by ${decider}`, day(row.date), row.title),
    ],
    contextValue: row.mark === "none" ? "decision" : "decision.marked",
  });
}
