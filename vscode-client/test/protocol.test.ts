/** Holds `protocol.ts` to the real server: its requests are accepted, and the answers compile as its types. */

import { expect } from "@playwright/test";
import { spawn } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { pathToFileURL } from "node:url";
import ts from "typescript";
import { createProtocolConnection } from "vscode-languageserver-protocol/node";

import { decisionId, placeOf, STATUS_CHANGED, type Requests } from "../src/protocol";
import { test } from "./support/fixtures";
import { BACKSTORY, ROOT, type Sandbox } from "./support/sandbox";

type Ask = <Method extends keyof Requests>(method: Method, params: Requests[Method][0]) => Promise<Requests[Method][1]>;

const PROTOCOL = path.join(ROOT, "vscode-client/src/protocol.ts");

test("the server answers every request in the shape that the client declares", async ({ fresh: { sandbox } }) => {
  await sandbox.removeLibrary();
  const failure = ["bash", "make zeppelin | tail", "error: the zeppelin has no mooring mast"];
  await sandbox.record({ id: "mast", daysAgo: 400, steps: [["user", "Moor it"], failure, ["bash", "make zeppelin"]] });
  const server = spawn(BACKSTORY, ["serve"], { cwd: sandbox.home, env: sandbox.environment });
  const connection = createProtocolConnection(server.stdout, server.stdin);
  const exchanges: { method: string; params: unknown; answer: unknown }[] = [];
  const ask: Ask = async (method, params) => {
    const answer = await connection.sendRequest<never>(`backstory/${method}`, params);
    exchanges.push({ method, params, answer });
    return answer;
  };
  try {
    connection.onNotification(
      STATUS_CHANGED,
      (answer) => void exchanges.push({ method: "status", params: {}, answer }),
    );
    connection.listen();
    const rootUri = pathToFileURL(sandbox.project).href;
    await connection.sendRequest("initialize", {
      rootUri,
      capabilities: {},
      initializationOptions: { client: "vscode" },
    });
    await connection.sendNotification("initialized", {});
    await askEverything(ask, sandbox);
  } finally {
    server.stdin.end();
    await once(server, "exit");
  }

  // An optional field that the server has renamed would still compile.
  // The sample has no subagent and nothing rewound, so tests/server/test_reading.py names those two.
  const spoken = JSON.stringify([exchanges, "subagent", "rewound"]);
  expect((await declaredNames()).filter((name) => !spoken.includes(`"${name}"`))).toEqual([]);

  const check = path.join(sandbox.home, "check.ts");
  const lines = exchanges.map(
    ({ method, answer }, number) =>
      `const [answer${number}] = [${JSON.stringify(answer)}] as const;
      answer${number} satisfies Frozen<Requests["${method}"][1]>;`,
  );
  await fs.writeFile(
    check,
    `import type { Requests } from ${JSON.stringify(PROTOCOL)};
    type Frozen<T> = T extends object ? { readonly [Key in keyof T]: Frozen<T[Key]> } : T;
    ${lines.join("\n")}`,
  );
  expect(compilerErrors(check)).toEqual([]);
});

async function askEverything(ask: Ask, sandbox: Sandbox): Promise<void> {
  const inProject = (file: string) => ({ uri: pathToFileURL(path.join(sandbox.project, file)).href });
  const code = { textDocument: inProject("courier/retry.py") };
  const cursor = { textDocument: inProject("NOTES.md"), position: { line: 0, character: 0 } };

  await expect.poll(() => ask("status", {})).toMatchObject({ keywords: "ready", vectors: "ready" });
  const search = async (query: string) =>
    first((await ask("results", { query, all: false, activeDocument: code.textDocument.uri, limit: 1 })).rows);
  const hit = await search("thundering herd");
  expect((await search("error: the zeppelin has no mooring mast")).fix).toBeDefined();
  expect((await search("how did we run the zeppelin")).invocation).toBeDefined();
  const decision = decisionId(first(await ask("decisions", { query: "jitter", limit: 1 })));
  first(await ask("sessions", { limit: 1, query: "branch:main" }));
  first(await ask("filters", { query: "agent:", all: false }));
  await ask("reading", { session: "mast", since: 0 });
  first(await ask("lines", code));
  first(await ask("fileHistory", code));
  await sandbox.commitToBranch("retries", "Retry deliveries");
  first(await ask("commit", { revision: "HEAD", folder: code.textDocument.uri }));
  await ask("review", { range: "main..HEAD" });
  await ask("insertion", { ...cursor, ...placeOf(hit) });
  await ask("decisionInsertion", { ...cursor, ...decision, form: "record" });
  const successor = decisionId(first(await ask("successors", { ...decision, limit: 1 })));
  await ask("markDecision", { ...decision, mark: "superseded", successor });
  first(await ask("decisions", { limit: 100, order: "worth", minor: true }));
  await ask("markDecision", { ...decision, mark: "dismissed" });
  first(await ask("decisions", { limit: 1, dismissed: true }));
  await ask("restoreDecision", decision);
  const { uri, range } = await ask("location", placeOf(hit));
  const line = range.start.line + 2;
  const selection = { start: { line, character: 2 }, end: { line, character: 40 } };
  await ask("markSelection", { textDocument: { uri }, range: selection });
  await ask("context", { session: hit.session });
  await askOfAWholeSession(ask, hit.session, { uri });
  await ask("resume", { session: hit.session, shell: "sh" });
  await sandbox.deleteSource(hit.session);
  await ask("resume", { session: hit.session, shell: "sh" });
  await ask("forget", { session: hit.session });
  await sandbox.distil("labels", "Labels are printed in black.", { title: "Labels", statement: "No colour." });
  first(await ask("decisions", { limit: 1 }));
  await ask("saveAllProjects", {});
  await sandbox.provide("codex", "/bin/false");
  await ask("useModel", { id: first(await ask("findModels", {})).id });
  await ask("rebuild", {});
}

async function askOfAWholeSession(ask: Ask, session: string, textDocument: { uri: string }): Promise<void> {
  const turns = (await ask("reading", { session, since: 0 }))?.changed ?? [];
  const [edit, reply] = [
    first(turns.filter(({ diffs }) => diffs)),
    first(turns.filter(({ kind }) => kind === "reply")),
  ];
  await ask("code", { session, turn: edit.turn, touch: 0 });
  await ask("citation", { session, turn: reply.turn });
  await ask("markPassage", { session, turn: reply.turn, text: "" });
  await ask("place", { textDocument, line: 20 });
  await ask("rename", { session, title: "Jitter" });
}

function first<Row>(rows: Row[]): Row {
  if (!rows[0]) throw new Error("An empty answer would fit any type.");
  return rows[0];
}

/** Of the methods, and of the fields of parameters and rows. */
async function declaredNames(): Promise<string[]> {
  const names: string[] = [];
  const visit = (node: ts.Node): void => {
    if (ts.isPropertySignature(node) && ts.isIdentifier(node.name)) names.push(node.name.text);
    node.forEachChild(visit);
  };
  visit(ts.createSourceFile(PROTOCOL, await fs.readFile(PROTOCOL, "utf8"), ts.ScriptTarget.Latest));
  return names;
}

function compilerErrors(file: string): string[] {
  const options = { strict: true, skipLibCheck: true, allowImportingTsExtensions: true, noEmit: true, types: [] };
  const program = ts.createProgram([file], { ...options, customConditions: ["node"] });
  return ts.getPreEmitDiagnostics(program).map(({ messageText }) => ts.flattenDiagnosticMessageText(messageText, "\n"));
}
