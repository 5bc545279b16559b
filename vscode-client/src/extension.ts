/** Wires the parts together. Each presents what the server answers; none knows anything about history itself. */

import * as path from "node:path";
import * as vscode from "vscode";

import { Actions } from "./actions";
import { confirmBriefly, registerCommands, reportingFailure } from "./commands";
import { Credits } from "./credits";
import { offerToSaveAllProjects, openWalkthrough } from "./firstRun";
import { insertDecision, restoreDecision, supersede } from "./pickers/decisions";
import { setUpModel } from "./pickers/models";
import { registerPickerKeys } from "./pickers/picker";
import { chooseSession, searchSessions, searchTerminalSelection } from "./pickers/search";
import { showStatus } from "./pickers/status";
import { pickVisit, type Visits } from "./pickers/visits";
import type { DecisionRow, SessionRow } from "./protocol";
import { extendMarkdownIt, openCitations } from "./reader/citations";
import { Reader } from "./reader/reader";
import { reviewCommands } from "./reviews";
import { Connection, identify } from "./server/connection";
import { PrivateEnvironment } from "./server/environment";
import { Launcher } from "./server/launcher";
import { StatusBar } from "./statusBar";
import { createSidebar } from "./views/sidebar";
import { createTimeline } from "./views/timeline";
import { Workplace } from "./workplace";

/** What a command gets from a row of the sidebar. */
interface Chosen<Row = SessionRow> {
  row: Row;
}

let running: Connection | undefined;

export function activate(context: vscode.ExtensionContext): { extendMarkdownIt: typeof extendMarkdownIt } {
  const log = vscode.window.createOutputChannel("Backstory", { log: true });
  const connection = (running = new Connection(log));
  const environment = new PrivateEnvironment(context.globalStorageUri.fsPath, context.asAbsolutePath("dist"), log);
  const launcher = new Launcher(connection, environment, log);
  const workplace = new Workplace();
  const reader = new Reader(connection, context.extensionUri);
  const actions = new Actions(connection, workplace, reader);
  context.subscriptions.push(
    connection,
    workplace,
    reader,
    reader.onDidGesture((gesture) => reportingFailure(() => actions.follow(gesture))),
    openCitations(reader),
    new StatusBar(connection),
    new Credits(connection),
    createSidebar(connection, workplace),
    createTimeline(connection, log),
    offerToSaveAllProjects(connection, context.globalState),
    registerPickerKeys(),
    historyCommands(connection, actions, workplace, reader),
    reviewCommands(connection, actions, workplace),
    upkeepCommands(connection, launcher),
    registerCommands({
      showLog: () => log.show(),
      getStarted: () => openWalkthrough(context.extension.id),
    }),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration("backstory.serverPath")) await launcher.restart();
      else if (change.affectsConfiguration("backstory")) await connection.sendSettings();
    }),
  );
  void launcher.restart();
  return { extendMarkdownIt };
}

export async function deactivate(): Promise<void> {
  await running?.stop("stopped");
}

function historyCommands(
  connection: Connection,
  actions: Actions,
  workplace: Workplace,
  reader: Reader,
): vscode.Disposable {
  const onSession = (purpose: string, act: (row: SessionRow) => Promise<void>) => async (chosen?: Partial<Chosen>) => {
    const row = chosen?.row ?? (await reader.onScreen()) ?? (await chooseSession(connection, actions, purpose));
    if (row) await act(row);
  };
  return registerCommands({
    search: () => searchSessions(connection, actions),
    searchTerminalSelection: () => searchTerminalSelection(connection, actions),
    insertDecision: () => insertDecision(connection, actions),
    pickSession: (visits: Visits) => pickVisit(actions, visits),
    showFileSessions: async () => {
      const document = workplace.editor?.document;
      if (!document) throw new Error("Open a file first.");
      const rows = await connection.ask("fileHistory", { textDocument: identify(document) });
      await pickVisit(actions, { title: `Sessions of ${path.basename(document.fileName)}`, rows });
    },
    open: ({ row }: Chosen) => actions.open(row),
    insert: ({ row }: Chosen) => actions.insert(row),
    insertRecord: ({ row }: Chosen) => actions.insert(row, "record"),
    copyContext: async (chosen?: Partial<Chosen>) =>
      actions.copyContext((chosen?.row ?? (await reader.onScreen()))?.session),
    openMarkdown: onSession("Open as Markdown", ({ session }) => reader.openMarkdown({ session })),
    renameSession: onSession("Rename Session", (row) => actions.rename(row)),
    resumeSession: onSession("Resume Session", (row) => actions.resume(row)),
    forgetSession: onSession("Forget Session", (row) => actions.forget(row)),
    markAsDecision: () => actions.markSelection(),
    confirmDecision: ({ row }: Chosen<DecisionRow>) => actions.mark(row, "confirmed"),
    supersedeDecision: ({ row }: Chosen<DecisionRow>) => supersede(connection, actions, row),
    dismissDecision: ({ row }: Chosen<DecisionRow>) => actions.mark(row, "dismissed"),
    restoreMark: ({ row }: Chosen<DecisionRow>) => actions.mark(row, row.mark, row.supersededBy),
    restoreDismissed: () => restoreDecision(connection, actions),
    unmarkDecision: ({ row }: Chosen<DecisionRow>) => actions.mark(row, "none"),
  });
}

function upkeepCommands(connection: Connection, launcher: Launcher): vscode.Disposable {
  return registerCommands({
    showStatus: () => showStatus(connection),
    setUpServer: () => launcher.setUp(),
    setUpModel: () => setUpModel(connection),
    restart: () => launcher.restart(),
    rebuildIndex: async () => {
      await connection.ask("rebuild", {});
      confirmBriefly("Rebuilding the index.");
    },
    saveAllProjects: async () => {
      await connection.ask("saveAllProjects", {});
      confirmBriefly("Backstory now saves the sessions of all projects.");
    },
  });
}
