/** The sidebar's three lists: sessions by day, the current file's sessions, and decisions by subject. */

import * as path from "node:path";
import * as vscode from "vscode";

import { registerCommands, setContext } from "../commands";
import { OTHER_SUBJECT, type DecisionRow, type Later, type SessionRow, type VisitRow } from "../protocol";
import { identify, type Connection } from "../server/connection";
import { caveats, day, facts, paraphraseOf, plain, standing, summaryOf, titleOf } from "../text";
import type { Workplace } from "../workplace";
import { rowNode, Tree, type Node } from "./tree";

export function createSidebar(connection: Connection, workplace: Workplace): vscode.Disposable {
  const sessions = new Tree("backstory.sessions", (limit) => connection.askQuietly("sessions", { limit }), byDay);
  let minor = false;
  const decisions = new Tree(
    "backstory.decisions",
    (limit) => connection.askQuietly("decisions", { limit, order: "worth", minor }),
    bySubject,
  );
  const showMinor = (isShown: boolean) => () => {
    setContext("showsMinorDecisions", (minor = isShown));
    decisions.refresh();
  };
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
    registerCommands({ showMinorDecisions: showMinor(true), hideMinorDecisions: showMinor(false) }),
  );
}

function byDay(rows: SessionRow[]): Node[] {
  return grouped(rows, (row) => day(row.updated), sessionNode);
}

function bySubject(rows: DecisionRow[]): Node[] {
  const isOther = (node: Node) => Number(node.label === OTHER_SUBJECT);
  return grouped(rows, (row) => plain(row.subject), decisionNode).sort((a, b) => isOther(a) - isOther(b));
}

/** Each group stands where its first row did. */
function grouped<Row>(rows: Row[], labelOf: (row: Row) => string, nodeOf: (row: Row) => Node): Node[] {
  const groups = new Map<string, Node[]>();
  for (const row of rows) {
    const label = labelOf(row);
    groups.set(label, [...(groups.get(label) ?? []), nodeOf(row)]);
  }
  const collapsibleState = vscode.TreeItemCollapsibleState.Expanded;
  return Array.from(groups, ([label, children]) => ({ id: label, label, children, collapsibleState }));
}

function sessionNode(row: SessionRow): Node {
  const time = new Date(row.updated).toLocaleTimeString(vscode.env.language, { timeStyle: "short" });
  return rowNode(row, {
    id: row.session,
    label: titleOf(row),
    description: facts(row.agentName, row.branch, summaryOf(row)),
    tooltip: [titleOf(row), summaryOf(row), facts(row.agentName, row.branch, `${day(row.updated)}, ${time}`)],
    contextValue: "session",
  });
}

function visitNode(row: VisitRow): Node {
  return rowNode(row, {
    id: row.session,
    label: titleOf(row),
    description: facts(day(row.date), row.agentName),
    icon: row.action === "read" ? "eye" : "edit",
    tooltip: [titleOf(row), row.request && `“${row.request}”`, facts(row.action, day(row.date), row.agentName)],
    contextValue: "session",
  });
}

function decisionNode(row: DecisionRow): Node {
  const { word, icon } = standing(row);
  const decider = row.by === "user" ? "you" : row.agentName;
  return rowNode(row, {
    id: `${row.session}#${row.turn}/${row.quoteHash}`,
    label: row.headline,
    description: facts(...caveats(row), day(row.date)),
    icon,
    tooltip: [
      `“${row.lead && `${plain(row.lead, 300)} […] `}${row.quote}”`,
      paraphraseOf(row),
      row.reason && `Reason: ${row.reason}`,
      row.alternative && `Passed over: ${row.alternative}`,
      facts(row.superseded ? word : `${word} by ${decider}`, day(row.date), titleOf(row)),
      row.supersededBy && `Superseded by ${dated(row.supersededBy)}`,
      row.possiblyChangedBy && `Possibly changed later: ${dated(row.possiblyChangedBy)}`,
    ],
    contextValue: row.mark === "none" ? "decision" : "decision.marked",
  });
}

function dated(later: Later): string {
  return `“${later.headline}” (${day(later.date)})`;
}
