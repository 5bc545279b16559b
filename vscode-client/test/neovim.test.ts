import { expect } from "@playwright/test";
import * as fs from "node:fs/promises";
import * as path from "node:path";

import { test } from "./support/fixtures";
import { BACKSTORY, ROOT } from "./support/sandbox";

test("Neovim searches, hovers and inserts with the documented set-up", async ({ fresh: { sandbox } }) => {
  const page = await fs.readFile(path.join(ROOT, "docs/editors.md"), "utf8");
  const setUp = path.join(sandbox.home, "init.lua");
  await fs.writeFile(setUp, /```lua\n(.*?)```/s.exec(page)?.[1] ?? "error('docs/editors.md has no Lua')");
  await sandbox.provide("backstory", BACKSTORY);

  const script = ["--clean", "--headless", "-n", "-l", path.join(__dirname, "neovim.lua"), setUp];
  const seen: unknown = JSON.parse(
    await sandbox.run(path.join(ROOT, ".tools/nvim/bin/nvim"), script, "", sandbox.project),
  );

  expect(seen).toEqual({
    hover: expect.stringContaining("Retry storm after an outage"),
    hit: expect.stringContaining("Fix lock errors between workers"),
    transcript: { text: expect.stringContaining("write-ahead logging"), readonly: true },
    note: expect.stringMatching(/random time\?\n\n> .*\]\(backstory:1e8c7f93/s),
    servers: 1,
  });
});
