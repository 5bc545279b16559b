import { expect } from "@playwright/test";

import { test } from "./support/fixtures";

test("Copy Context puts a session's hand-off on the clipboard", async ({ code }) => {
  await code.showSidebar();
  await code.chooseFromMenu(await code.findRow("Sessions", "Retries that outlast"), "Copy Context for a New Session");
  await expect.poll(() => code.clipboard()).toContain("Email the customer when an endpoint is given up on");
});

test("Resume Session types the agent's command into a terminal", async ({ code }) => {
  await code.pick("Resume Session", "thundering herd");
  await code.press("Enter");
  await expect(code.terminal).toContainText("claude --resume 1e8c7f93-b5a2-4d16-a7f0-6c9e3d2b8a54");
  await code.run("Terminal: Kill All Terminals");
});

test("a session whose source is gone offers its context instead", async ({ code, shared }) => {
  await shared.sandbox.record({ id: "expired", steps: [["user", "Translate the invoices into Welsh"]] });
  await code.showSidebar();
  await code.findRow("Sessions", "Translate the invoices");
  await shared.sandbox.deleteSource("expired");
  await code.chooseFromMenu(await code.findRow("Sessions", "Translate the invoices"), "Resume Session");
  await code.answer("Claude Code", "Copy Context Instead");
  await expect.poll(() => code.clipboard()).toContain("Translate the invoices into Welsh");
});

test("Forget Session asks first", async ({ code, shared }) => {
  await shared.sandbox.record({ id: "private", steps: [["user", "Plan the surprise party"]] });
  await code.showSidebar();
  await (await code.findRow("Sessions", "surprise party")).click();
  await expect(code.activeTab).toContainText("surprise-party");
  for (const button of ["Cancel", "Forget"]) {
    await code.chooseFromMenu(await code.findRow("Sessions", "surprise party"), "Forget Session");
    await expect(code.dialog).toContainText("Forget “Plan the surprise party”?");
    await code.dialog.getByRole("button", { name: button, exact: true }).click();
  }
  await expect(code.rows("Sessions", "surprise party")).toHaveCount(0);
  await expect(code.tabs).toHaveCount(0);
  await code.pick("Search Sessions", '"surprise party"');
  await expect(code.pickerRows).toHaveText([/Read with exactly/, /Nothing matches with exactly “surprise party”/]);
});
