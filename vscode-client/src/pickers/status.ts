/** What is amiss, where sessions were looked for, and what can be done about it. */

import * as fs from "node:fs";
import * as os from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";

import type { Status } from "../protocol";
import type { Connection } from "../server/connection";
import { counted, plain } from "../text";

interface Entry extends vscode.QuickPickItem {
  run?: () => Thenable<unknown>;
}

export async function showStatus(connection: Connection): Promise<void> {
  const status = await connection.ask("status", {});
  const entries: Entry[] = [
    ...section("problems", status.problems.map(problemEntry)),
    ...section("actions", [
      commandEntry("$(search) Search Sessions", "backstory.search"),
      { label: "$(settings-gear) Open config.toml", run: () => openConfig(status.configFile) },
      ...(status.savesAllProjects ? [] : [commandEntry("$(archive) Save All Projects", "backstory.saveAllProjects")]),
      commandEntry("$(output) Show Log", "backstory.showLog"),
    ]),
    ...section("looked in", status.agents.map(agentEntry)),
  ];
  const title = `Backstory: ${counted(status.sessions, "session")} in this workspace`;
  const placeHolder = status.sessions
    ? undefined
    : "If an agent keeps its sessions elsewhere, say where in config.toml";
  await (await vscode.window.showQuickPick(entries, { title, placeHolder }))?.run?.();
}

function section(label: string, entries: Entry[]): Entry[] {
  return entries.length ? [{ label, kind: vscode.QuickPickItemKind.Separator }, ...entries] : [];
}

/** A row cuts a long message off, so choosing it shows the whole. */
function problemEntry(problem: string): Entry {
  return { label: `$(warning) ${plain(problem)}`, run: () => vscode.window.showWarningMessage(plain(problem)) };
}

function commandEntry(label: string, command: string): Entry {
  return { label, run: () => vscode.commands.executeCommand(command) };
}

function agentEntry({ name, found, sessions, lookedIn }: Status["agents"][number]): Entry {
  const home = os.homedir() + path.sep;
  const folders = lookedIn.map((folder) =>
    folder.startsWith(home) ? `~${path.sep}${folder.slice(home.length)}` : folder,
  );
  const outcome = !folders.length ? "turned off" : found || sessions ? counted(sessions, "session") : "not found";
  return { label: name, description: outcome, detail: plain(folders.join(", ")) };
}

async function openConfig(file: string): Promise<void> {
  await fs.promises.mkdir(path.dirname(file), { recursive: true, mode: 0o700 });
  await fs.promises.appendFile(file, "");
  await vscode.window.showTextDocument(vscode.Uri.file(file));
}
