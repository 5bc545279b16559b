import { expect } from "@playwright/test";
import which from "which";

import { test } from "./support/fixtures";
import { BACKSTORY } from "./support/sandbox";

test("a decision is previewed and inserted, and its citation leads back to the turn", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.goTo("Where is the delivery queue");
  await code.pick("Insert Decision", "SQLite instead of Redis");
  await expect.poll(() => code.text()).toMatch(/Passed over.*Redis/);
  await code.press("Enter");
  await expect(code.tabs).toHaveText([/NOTES\.md/]);
  await expect.poll(() => code.text()).toMatch(/stored\? > .*SQLite instead of Redis.*backstory:3f6a1c52/);

  await code.putCursorAfter("backstory:3f6a1c52");
  await expect(code.links.filter({ hasText: "Durable" })).toBeVisible();
  await code.showHover("No, don't use Redis");
  await code.hoverCard.getByText("Open the conversation").click();
  await expect(code.activeTab).toContainText("durable-queue");
  await expect.poll(() => code.cursorLine()).toContain("keep the queue in SQLite");
});

test("in a source file, the full record becomes a comment", async ({ code }) => {
  await code.openFile("delivery.py");
  await code.goTo("httpx.post");
  await code.pick("Insert Decision", "follow redirects");
  await code.press("Control+Enter");
  await expect.poll(() => code.text()).toMatch(/# .*Don't follow redirects.*# .*backstory:58f0b3e6/);
});

test("a code action inserts what was decided under a heading", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.goTo("Why do retries");
  await code.showCodeAction("Insert");
  await code.press("Enter");
  await expect.poll(() => code.text()).toMatch(/random time\? > .*full jitter.*backstory:1e8c7f93/);
});

test("a quick fix replaces a superseded decision with the current one", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.showSidebar();
  await code.chooseFromMenu(await code.findRow("Decisions", "Give up after 8 attempts rather"), "Insert at the Cursor");
  await code.putCursorAfter("backstory:7b2e9d40");
  await code.waitForDiagnosticAtCursor();
  await code.showHover("seems to have been superseded");
  await code.showCodeAction("Cite the current decision");
  await code.press("Enter");
  await expect.poll(() => code.text()).toMatch(/80 attempts.*backstory:d7a4062b/);
  expect(await code.text()).not.toContain("backstory:7b2e9d40");
});

test("a note that proposes something rejected gets a hint", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.press("Control+End", "Enter");
  await code.page.keyboard.insertText("Let's store the pending queue in Redis.");
  await code.press("Home", "ArrowRight");
  await code.waitForDiagnosticAtCursor();
  await code.showHover("This was turned down");
  await expect(code.hoverCard).toContainText("don't use Redis");
});

test("[[why completes decisions in a note", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.press("Control+End");
  await code.complete("[[why signature scheme", "HMAC-SHA256");
  await expect.poll(() => code.text()).toMatch(/HMAC-SHA256.*backstory:c94d5a17/);
  expect(await code.text()).not.toMatch(/\[\[|\]\]/);
});

test("[[why completes decisions in the commit box", async ({ fresh: { sandbox, server } }) => {
  await sandbox.provide("backstory", BACKSTORY);
  await sandbox.provide("git", await which("git"));
  await sandbox.run("git", ["init", sandbox.project]);
  const code = await server.open(sandbox.project, { "git.enabled": true });
  await code.waitUntilIndexed();
  await code.press("Control+Shift+g");
  await code.commitBox.click();
  await code.complete("Sign requests [[why signature scheme", "HMAC-SHA256");
  await expect(code.commitBox).toContainText("backstory:c94d5a17");
});

test("a selection in a transcript is marked as a decision, dismissed, and brought back", async ({ code, shared }) => {
  const steps = [
    ["user", "Name the mascot"],
    ["say", "Pigeons it is."],
  ];
  await shared.sandbox.record({ id: "mascot", steps });
  await code.showSidebar();
  await (await code.findRow("Sessions", "Name the mascot")).click();
  await code.goTo("> Pigeons it is");
  await code.press("Shift+End");
  await code.run("Backstory: Mark Selection as a Decision");
  await code.chooseFromMenu(await code.findRow("Decisions", "Pigeons it is"), "Dismiss");
  await expect(code.rows("Decisions", "Pigeons it is")).toHaveCount(0);
  await code.answer("Dismissed", "Undo");
  await code.chooseFromMenu(await code.findRow("Decisions", "Pigeons it is"), "Mark as Superseded");
  await expect(code.rows("Decisions", "Pigeons it is").locator(".codicon-history")).toBeVisible();
});
