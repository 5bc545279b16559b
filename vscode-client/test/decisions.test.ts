import { expect } from "@playwright/test";
import which from "which";

import { test } from "./support/fixtures";
import { BACKSTORY } from "./support/sandbox";

const SIGNING = "c94d5a17-2e3b-4f60-8a9e-d1b7c3e05f42";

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

test("a guessed reversal is a hint, and has a quick fix once confirmed", async ({ fresh: { sandbox, server } }) => {
  await sandbox.provide("backstory", BACKSTORY);
  await sandbox.configure("infer_reversals = true");
  const earlier = "Let's keep access logs for 7 days rather than forever, because the disk is small.";
  const later = "Let's keep access logs for 90 days instead of 7, because audits look back a quarter.";
  await sandbox.record(
    { id: "week", daysAgo: 3, steps: [["user", earlier]] },
    { id: "quarter", steps: [["user", later]] },
  );
  const code = await server.open(sandbox.project);
  await code.passFirstRun();
  await code.openFile("NOTES.md");
  await code.showSidebar();
  const row = await code.findRow("Decisions", "logs for 7 days rather");
  await expect(row).toContainText("possibly changed later");
  await expect(await code.showTooltip(row)).toContainText(/7 days rather.*Possibly changed later.*90 days/s);
  await code.chooseFromMenu(row, "Insert at the Cursor");
  await expect.poll(() => code.text()).toContain("backstory:week");
  await code.putCursorAfter("> — [");
  await code.waitForDiagnosticAtCursor();
  await code.showHover("was possibly changed later");
  await code.showCodeAction("supersedes it");
  await code.press("Enter");
  await expect(code.warnings).toBeVisible();
  await code.showHover("This decision was superseded on");
  await code.showCodeAction("Cite the current decision");
  await code.press("Enter");
  await expect.poll(() => code.text()).toMatch(/90 days.*backstory:quarter/);
  expect(await code.text()).not.toContain("backstory:week");
});

test("a successor is searched for from the citation of a superseded decision", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.showSidebar();
  const row = await code.findRow("Decisions", "Give up after 8 attempts rather");
  await code.chooseFromMenu(row, "Insert at the Cursor");
  await code.chooseFromMenu(row, "Mark as Superseded");
  await expect(code.focusedRow).toContainText("Name no successor");
  await code.press("Enter");
  await expect(code.warnings).toBeVisible();
  await code.openFile("NOTES.md");
  await code.putCursorAfter("backstory:7b2e9d40");
  await code.showHover("This decision was superseded.");
  await code.showCodeAction("Search for the decision");
  await code.press("Enter");
  await expect(code.focusedRow).toContainText("Name no successor");
  await code.fill("outlast a weekend");
  await expect(code.focusedRow).toContainText("80 attempts");
  await code.press("Enter");
  const superseded = await code.findRow("Decisions", "Give up after 8 attempts rather");
  await expect(async () => {
    await expect(await code.showTooltip(superseded)).toContainText(/Superseded by .*80 attempts/, { timeout: 1000 });
  }).toPass();
  await code.chooseFromMenu(superseded, "Remove Mark");
  await expect(code.warnings).toHaveCount(0);
});

test("minor decisions are listed on request, by subject", async ({ fresh: { sandbox, server } }) => {
  await sandbox.provide("backstory", BACKSTORY);
  await sandbox.amendDecisions(SIGNING, { is_minor: true });
  const code = await server.open(sandbox.project);
  await code.passFirstRun();
  await code.pick("Insert Decision", "HMAC-SHA256");
  await expect(code.pickerRows).toHaveText([/No decision matches/]);
  await code.picker.getByRole("button", { name: "Show Minor Decisions" }).click();
  await expect(code.focusedRow).toContainText(/HMAC-SHA256.*minor/);
  await code.press("Escape");

  await code.showSidebar();
  await expect(await code.findRow("Decisions", "courier/")).toHaveAttribute("aria-expanded", "true");
  await code.run("Backstory: Show Minor Decisions");
  await expect(await code.findRow("Decisions", "HMAC-SHA256")).toContainText("minor");
  await code.run("Backstory: Hide Minor Decisions");
  await expect(code.rows("Decisions", "HMAC-SHA256")).toHaveCount(0);
});

test("a quote in two parts is shown and inserted with both", async ({ fresh: { sandbox, server } }) => {
  await sandbox.provide("backstory", BACKSTORY);
  const [lead, quote] = ["A: one queue per shop.", "Let's go with A instead of B, because it is simpler."];
  await sandbox.record({
    id: "queues",
    steps: [
      ["user", "How many queues?"],
      ["say", `${lead}\n\nB: one for all.`],
      ["user", quote],
    ],
  });
  await sandbox.amendDecisions("queues", { lead, is_minor: false });
  const code = await server.open(sandbox.project);
  await code.passFirstRun();
  await code.openFile("NOTES.md");
  await code.showSidebar();
  const row = await code.findRow("Decisions", "one queue per shop. […] Let's go with A");
  await expect(await code.showTooltip(row)).toContainText(`“${lead} […] ${quote}”`);
  await code.chooseFromMenu(row, "Insert at the Cursor");
  await expect.poll(() => code.text()).toMatch(/one queue per shop.*….*go with A.*backstory:queues/);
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
  await code.passFirstRun();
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
  await code.chooseFromMenu(await code.findRow("Decisions", "Pigeons it is"), "Dismiss");
  await expect(code.rows("Decisions", "Pigeons it is")).toHaveCount(0);
  await code.pick("Restore a Dismissed Decision");
  await expect(code.focusedRow).toContainText("Pigeons it is");
  await code.press("Enter");
  await expect((await code.findRow("Decisions", "Pigeons it is")).locator(".codicon-pass-filled")).toBeVisible();
});

test("the list after [[why stays open within a word, and says when nothing matches", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.press("Control+End", "Enter");
  await code.type("[[why signature ");
  await expect(code.suggestions.first()).toContainText("HMAC");
  await code.type("zq");
  await expect(code.suggestions.first()).toContainText("HMAC");
  await code.press("Escape", "End", "Enter");
  await code.type("[[why zqzqzq ");
  await expect(code.suggestions).toHaveText([/No decision matches/]);
});
