import { test as base, type TestInfo } from "@playwright/test";

import { CodeServer } from "./codeServer";
import { BACKSTORY, Sandbox } from "./sandbox";
import type { Workbench } from "./workbench";

interface Machine {
  sandbox: Sandbox;
  server: CodeServer;
}

interface ForOneTest {
  /** The sample and nothing else: no server on the PATH, and no window yet. */
  fresh: Machine;
  /** The shared window, without tabs or messages. It opens sessions as Markdown. */
  code: Workbench;
  /** Another, which opens them in their view. */
  viewer: Workbench;
}

const FOR_THE_WORKER = { scope: "worker", timeout: 600_000 } as const;

type Shared = Machine & { window: Workbench };

export const test = base.extend<ForOneTest, { shared: Shared; sharedWithViews: Shared }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  fresh: ({}, use) => withMachine(use),
  // eslint-disable-next-line no-empty-pattern
  shared: [({}, use) => withWindow({ "backstory.openSessionsAs": "markdown" }, use), FOR_THE_WORKER],
  // eslint-disable-next-line no-empty-pattern
  sharedWithViews: [({}, use) => withWindow({}, use), FOR_THE_WORKER],
  code: ({ shared }, use, info) => borrow(shared.window, use, info),
  viewer: ({ sharedWithViews }, use, info) => borrow(sharedWithViews.window, use, info),
});

async function borrow(window: Workbench, use: (window: Workbench) => Promise<void>, info: TestInfo): Promise<void> {
  await use(window);
  if (info.status === info.expectedStatus) await window.reset();
  else await window.page.screenshot({ path: info.outputPath("failure.png") });
}

function withWindow(settings: object, use: (shared: Shared) => Promise<void>): Promise<void> {
  return withMachine(async ({ sandbox, server }) => {
    await sandbox.provide("backstory", BACKSTORY);
    const window = await server.open(sandbox.project, settings);
    await window.passFirstRun();
    await use({ sandbox, server, window });
  });
}

async function withMachine(use: (machine: Machine) => Promise<void>): Promise<void> {
  const sandbox = await Sandbox.create();
  const server = new CodeServer(sandbox);
  try {
    await use({ sandbox, server });
  } finally {
    await server.close();
    await sandbox.remove();
  }
}
