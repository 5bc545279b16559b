/** The sidebar's three lists: sessions by day, the current file's sessions, and decisions by subject. */

import * as path from "node:path";
import * as vscode from "vscode";

import { registerCommands, setContext } from "../commands";
import { OTHER_SUBJECT, type DecisionRow, type Later, type VisitRow } from "../protocol";
import { identify, type Connection } from "../server/connection";
import { caveats, day, facts, paraphraseOf, plain, standing, titleOf } from "../text";
import type { Workplace } from "../workplace";
import { SessionList } from "./sessions";
import { grouped, rowNode, Tree, type Node } from "./tree";

export function createSidebar(connection: Connection, workplace: Workplace): vscode.Disposable {
  const sessions = new SessionList(connection);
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
      const rows = document && (await connection.askQuietly("fileHistory", { textDocument: identify(document) }));
      file.view.message = rows?.length === 0 ? "No session has edited or read this file." : undefined;
      return rows;
    },
    (rows) => rows.map(visitNode),
    false,
  );
  const trees = [sessions.tree, file, decisions];
  return vscode.Disposable.from(
    ...trees,
    sessions,
    ...trees.map((tree) => connection.onDidChangeHistory(tree.refresh)),
    workplace.onDidMove(file.refresh),
    registerCommands({ showMinorDecisions: showMinor(true), hideMinorDecisions: showMinor(false) }),
  );
}

function bySubject(rows: DecisionRow[]): Node[] {
  const isOther = (node: Node) => Number(node.label === OTHER_SUBJECT);
  return grouped(rows, (row) => plain(row.subject), decisionNode).sort((a, b) => isOther(a) - isOther(b));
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
    label: row.headline.replaceAll("`", ""),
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
