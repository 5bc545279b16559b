import { expect } from "@playwright/test";
import * as fs from "node:fs/promises";
import * as path from "node:path";

import { test } from "./support/fixtures";
import { BACKSTORY } from "./support/sandbox";

const DIAGNOSIS = "The manifest is strict JSON, so its keys need double quotes.";

test("an error that was met before leads to its fix, from a diagnostic and from the terminal", async ({
  fresh: { sandbox, server },
}) => {
  await sandbox.record({
    id: "manifest",
    daysAgo: 3,
    steps: [
      ["user", "Check the manifest"],
      ["bash", "make lint | tail", "old/manifest.json:7:3: error: Property keys must be doublequoted"],
      ["say", DIAGNOSIS],
      ["write", "manifest.json", '{ "name": 1 }\n'],
      ["bash", "make lint"],
    ],
  });
  await fs.writeFile(path.join(sandbox.project, "parcel.json"), "{ weight: 2 }\n");
  await sandbox.provide("backstory", BACKSTORY);
  const code = await server.open(sandbox.project, { "backstory.openSessionsAs": "markdown" });
  await code.passFirstRun();

  await code.openFile("parcel.json");
  await code.putCursorAfter("{ wei");
  await code.waitForDiagnosticAtCursor();
  await code.showCodeAction("This error came up before: Check the manifest");
  await code.press("Enter");
  await expect(code.activeTab).toContainText("check-the-manifest");
  await code.press("ArrowDown", "ArrowDown");
  await expect.poll(() => code.cursorLine()).toContain(DIAGNOSIS);

  await code.run("Terminal: Create New Terminal");
  await expect(code.terminal).toContainText(/[$#]/);
  await code.type("printf 'new/a.json:1:2: %s: Property keys must be doublequoted\\n' error\n");
  await expect(code.terminal).toContainText("2: error: Property");
  await code.run("Terminal: Select All");
  await code.run("Search Sessions for Terminal Selection");
  await expect(code.focusedRow).toContainText(/Check the manifest.*«Property keys must» be «doublequoted»/);
  await expect(code.pickerRows.filter({ hasText: "Agent said" })).toContainText(DIAGNOSIS);
  await expect(code.pickerRows.filter({ hasText: "Then passed" })).toContainText("make lint");
});
