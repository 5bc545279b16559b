import { expect } from "@playwright/test";
import * as fs from "node:fs/promises";
import * as path from "node:path";

import { test } from "./support/fixtures";
import { BACKSTORY } from "./support/sandbox";

test("a crashed server comes back, and Restart, Rebuild Index and Show Log work", async ({ fresh }) => {
  const { sandbox, server } = fresh;
  const [wrapper, ids] = [path.join(sandbox.home, "bin/backstory"), path.join(sandbox.home, "process-ids")];
  await fs.writeFile(wrapper, `#!/bin/sh\necho $$ >>'${ids}'\nexec '${BACKSTORY}' "$@"\n`, { mode: 0o755 });
  const started = async () => (await fs.readFile(ids, "utf8")).trim().split("\n").map(Number);
  const code = await server.open(sandbox.project);
  const searches = async () => {
    await code.waitUntilIndexed();
    await code.pick("Search Sessions", "thundering herd");
    await expect(code.focusedRow).toContainText("Retry storm after an outage");
    await code.press("Escape");
  };
  await code.waitUntilIndexed();

  for (const id of await started()) process.kill(id, "SIGKILL");
  await expect.poll(started).toHaveLength(2);
  await searches();

  await code.run("Backstory: Restart");
  await expect.poll(started).toHaveLength(3);
  await searches();

  const indexFiles = async () => fs.readdir(path.join(sandbox.data, "indexes"), { recursive: true }).catch(() => []);
  const before = await indexFiles();
  await code.run("Backstory: Rebuild Index");
  await expect.poll(indexFiles).not.toEqual(before);
  await searches();

  await code.run("Backstory: Show Log");
  await expect(code.panel).toContainText(/Starting\s.*backstory/);
});

test("a problem shows in the status bar until it is mended", async ({ code, shared }) => {
  const config = path.join(shared.sandbox.data, "config.toml");
  const sound = await fs.readFile(config, "utf8");
  await fs.writeFile(config, `modle = "off"\n${sound}`);
  await code.status.locator(".codicon-warning").click();
  await expect(code.focusedRow).toContainText("`modle` is ignored");
  await fs.writeFile(config, sound);
  await expect(code.status.locator(".codicon-history")).toBeVisible();
  await code.waitUntilIndexed();
});

test("a new redact pattern erases stored text only when the user agrees", async ({ fresh: { sandbox, server } }) => {
  await sandbox.provide("backstory", BACKSTORY);
  const code = await server.open(sandbox.project);
  await code.passFirstRun();
  const isStored = async () => (await fs.readFile(path.join(sandbox.data, "library.sqlite"))).includes("thundering");
  const config = path.join(sandbox.data, "config.toml");
  await fs.writeFile(config, `redact = ["thundering"]\n${await fs.readFile(config, "utf8")}`);

  await expect(code.notification("This cannot be undone")).toContainText(/1 saved session. “….* «thundering» .*…”/);
  expect(await isStored()).toBe(true);
  await code.answer("This cannot be undone", "Erase for Good");
  await expect.poll(isStored).toBe(false);
});
