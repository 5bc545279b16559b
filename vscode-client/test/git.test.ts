import { expect } from "@playwright/test";

import { test } from "./support/fixtures";
import { BACKSTORY } from "./support/sandbox";

test("Source Control takes a decision and reviews a branch, and the Timeline leads to sessions", async ({ fresh }) => {
  await fresh.sandbox.provide("backstory", BACKSTORY);
  await fresh.sandbox.commitToBranch("retries", "Retry deliveries");
  const code = await fresh.server.open(fresh.sandbox.project, { "git.enabled": true });
  await code.passFirstRun();

  await code.press("Control+Shift+g");
  await code.openFile("NOTES.md");
  await code.commitBox.click();
  await code.pick("Insert Decision", "signature scheme");
  await expect(code.focusedRow).toContainText("HMAC");
  await code.press("Enter");
  await expect(code.commitBox).toContainText("HMAC-SHA256");
  await expect(code.activeTab).not.toHaveClass(/\bdirty\b/);

  await code.pressInTitle("Changes", "Review Branch");
  await expect
    .poll(() => code.text())
    .toMatch(/`retries` has 1 commit since `main`.*\*\*Retry deliveries\*\*.*Asked: /);

  await code.openFile("retry.py");
  await code.run("Explorer: Focus on Timeline View");
  await code.chooseFromMenu(code.rows("Timeline", "Retry deliveries"), "Show Sessions Behind a Commit");
  await expect(code.pickerRows.first()).toContainText("wrote part of it");
  await code.press("Escape");
  await code.rows("Timeline", "Retry storm after an outage").click();
  await expect(code.activeTab).toContainText(/retry.storm/i);
});
