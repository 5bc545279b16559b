import { test as base } from "@playwright/test";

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
  /** The shared window, without tabs or messages. */
  code: Workbench;
}

export const test = base.extend<ForOneTest, { shared: Machine & { window: Workbench } }>({
  // eslint-disable-next-line no-empty-pattern -- Playwright reads a fixture's needs from this pattern.
  fresh: ({}, use) => withMachine(use),

  shared: [
    // eslint-disable-next-line no-empty-pattern
    ({}, use) =>
      withMachine(async ({ sandbox, server }) => {
        await sandbox.provide("backstory", BACKSTORY);
        const window = await server.open(sandbox.project);
        await window.passFirstRun();
        await use({ sandbox, server, window });
      }),
    { scope: "worker", timeout: 600_000 },
  ],

  code: async ({ shared: { window } }, use, info) => {
    await use(window);
    if (info.status === info.expectedStatus) await window.reset();
    else await window.page.screenshot({ path: info.outputPath("failure.png") });
  },
});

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
