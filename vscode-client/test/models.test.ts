import { expect } from "@playwright/test";
import * as fs from "node:fs/promises";
import * as path from "node:path";

import { test } from "./support/fixtures";

test("Set Up Language Model offers what is installed, and writes the choice", async ({ code, shared: { sandbox } }) => {
  const config = path.join(sandbox.data, "config.toml");
  const before = await fs.readFile(config, "utf8");
  await code.run("Backstory: Set Up Language Model");
  await expect(code.notification("No language model was found")).toBeVisible();

  await sandbox.provide("codex", "/bin/false");
  await code.pick("Set Up Language Model");
  await expect(code.focusedRow).toContainText(/Codex.*Sends sessions to OpenAI/);
  await code.press("Enter");
  await expect(code.notification("Backstory will use Codex")).toBeVisible();
  expect(await fs.readFile(config, "utf8")).toMatch(/\[distil\]\npreset = "codex"/);

  await fs.rm(path.join(sandbox.home, "bin/codex"));
  await fs.writeFile(config, before);
  await code.waitUntilIndexed();
});
