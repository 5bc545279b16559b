/** A file's sessions among its commits, in the Timeline view. */

import * as vscode from "vscode";

import type { VisitRow } from "../protocol";
import { identify, type Connection } from "../server/connection";
import { facts, plain, titleOf } from "../text";

/** As much as is used of the proposed API `timeline`, for which there are no published types. */
interface Proposed {
  registerTimelineProvider(schemes: string[], provider: object): vscode.Disposable;
}

/** The window, which picks the providers, knows a remote file by the second. */
const SCHEMES = ["file", "vscode-remote"];

export function createTimeline(connection: Connection, log: vscode.LogOutputChannel): vscode.Disposable {
  const changed = new vscode.EventEmitter<undefined>();
  const provider = {
    id: "backstory",
    label: "Agent Sessions",
    onDidChange: changed.event,
    provideTimeline: async (uri: vscode.Uri) => {
      const rows = await connection.askQuietly("fileHistory", { textDocument: identify({ uri }) });
      return { items: (rows ?? []).filter((row) => row.action !== "read").map(entry) };
    },
  };
  try {
    return vscode.Disposable.from(
      (vscode.workspace as unknown as Proposed).registerTimelineProvider(SCHEMES, provider),
      connection.onDidChangeHistory(() => changed.fire(undefined)),
      changed,
    );
  } catch {
    log.info('The Timeline view lists sessions once argv.json has "enable-proposed-api": ["backstory.backstory"].');
    return vscode.Disposable.from(changed);
  }
}

function entry(row: VisitRow): object {
  return {
    id: row.session,
    label: titleOf(row),
    description: facts(row.agentName),
    tooltip: plain(row.request),
    timestamp: Date.parse(row.date),
    iconPath: new vscode.ThemeIcon("comment-discussion"),
    command: { command: "backstory.open", title: "Open Transcript", arguments: [{ row }] },
  };
}
