import { expect } from "@playwright/test";
import * as fs from "node:fs/promises";
import * as path from "node:path";

import { test } from "./support/fixtures";

test("the key binding lists recent sessions, newest first", async ({ code }) => {
  await code.press("Control+k", "b");
  await expect(code.pickerRows.filter({ hasText: "Sign webhooks" })).toContainText("Claude Code");
  const labels = await code.pickerLabels();
  expect(labels.indexOf("Retries that outlast a weekend")).toBeLessThan(labels.indexOf("Sign webhooks"));
  await expect(code.tabs).toHaveCount(0);
});

test("a hit opens its read-only transcript at the turn", async ({ code }) => {
  await code.pick("Search Sessions", "thundering herd");
  await expect(code.focusedRow).toContainText(/Retry storm after an outage.*«thundering herd»/);
  await code.press("Enter");
  await expect(code.activeTab).toContainText("retry-storm-after-an-outage");
  await expect.poll(() => code.cursorLine()).toContain("**Claude Code**");
  await code.press("ArrowDown", "ArrowDown");
  await expect.poll(() => code.cursorLine()).toContain("Every delivery failed at the same moment");
  await code.type("x");
  await expect(code.page.locator(".monaco-editor-overlaymessage")).toContainText("read-only");
  await expect(code.tabs).toHaveCount(1);
});

test("hits keep the server's order when a lower one's title matches the input", async ({ code, shared }) => {
  await shared.sandbox.record(
    { id: "newer", daysAgo: 401, steps: [["user", "Choose a logo"]] },
    { id: "older", daysAgo: 402, steps: [["user", "before:365d is a filter"]] },
  );
  await code.showSidebar();
  await code.findRow("Sessions", "is a filter");
  await code.pick("Search Sessions", "before:365d");
  await expect
    .poll(() => code.pickerLabels())
    .toEqual([expect.stringContaining("Read before"), "Choose a logo", "before:365d is a filter"]);
});

test("the selected hit is previewed, and Escape puts the editor back", async ({ code }) => {
  await code.openFile("signing.py");
  await code.goTo("import hmac");
  await code.pick("Search Sessions", "database is locked");
  await expect.poll(() => code.text()).toContain("The worker log is full of sqlite3.OperationalError");
  await code.fill("redirects");
  await expect.poll(() => code.text()).toContain("A redirect could point us at an address");
  await code.fill('"no such words"');
  await expect(code.tabs).toHaveText([/signing\.py/]);
  await code.fill("redirects");
  await expect(code.activeTab).toContainText("Preview");
  await code.press("Escape");
  await expect(code.tabs).toHaveText([/signing\.py/]);
  await expect.poll(() => code.cursorLine()).toBe("import hmac");
  await code.press("F1");
  await code.fill("#Time");
  await expect(code.pickerRows.first()).toContainText("Time out slow endpoints");
  await expect(code.pickerRows.filter({ hasText: "Preview" })).toHaveCount(0);
});

test("filters and their values are completed", async ({ code }) => {
  await code.pick("Search Sessions", "weekend bran");
  await code.pickerRows.filter({ hasText: "branch:" }).first().click();
  await expect(code.pickerInput).toHaveValue("weekend branch:");
  await code.fill("weekend branch:lon");
  await expect(code.focusedRow).toContainText("branch:longer-retries");
  await code.press("Enter");
  await expect(code.pickerInput).toHaveValue("weekend branch:longer-retries ");
  await expect(code.focusedRow).toContainText("Retries that outlast a weekend");
});

test("a transcript's tab has a short name, and its text no colour swatch", async ({ code, shared }) => {
  await shared.sandbox.record({ id: "swatch", steps: [["user", "Close ticket #162 and #fff000"]] });
  await code.showSidebar();
  await (await code.findRow("Sessions", "Close ticket")).click();
  await expect(code.activeTab).toHaveText("close-ticket-162-and-fff000");
  await expect(code.editor.locator(".detected-link, .view-line").first()).toBeVisible();
  await shared.sandbox.record({
    id: "swatch",
    steps: [
      ["user", "Close ticket #162 and #fff000"],
      ["say", "It is closed."],
    ],
  });
  await expect.poll(() => code.text()).toContain("> It is closed.");
  await expect(code.editor.locator(".colorpicker-color-decoration")).toHaveCount(0);
});

test("a hit's button inserts a cited quote, in one undo step", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.goTo("Why do retries");
  await code.pick("Search Sessions", "thundering herd");
  await expect(code.activeTab).toContainText("Preview");
  await code.focusedRow.getByLabel("Insert at the Cursor").click();
  await expect.poll(() => code.text()).toMatch(/random time\? > .*thundering herd.*\[Retry storm.*backstory:1e8c7f93/);
  await expect(code.tabs).toHaveText([/NOTES\.md/]);
  await code.press("Control+z");
  await expect.poll(() => code.text()).toContain("random time? ## Where");
});

test("Ctrl+Enter inserts too", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.pick("Search Sessions", "write-ahead logging");
  await code.press("Control+Enter");
  await expect.poll(() => code.text()).toContain("(backstory:a2d9e481");
});

test("a mistyped date is named", async ({ code }) => {
  await code.pick("Search Sessions", "queue since:2026-13-45");
  await expect(code.pickerRows).toHaveText([/2026-13-45/]);
});

test("other projects are searched only when asked for", async ({ code, shared }) => {
  const directory = path.join(shared.sandbox.home, "bakery");
  await fs.mkdir(directory);
  await shared.sandbox.record({ id: "elsewhere", directory, steps: [["user", "Feed the sourdough starter"]] });
  await code.pick("Search Sessions", '"sourdough"');
  await expect(code.pickerRows).toHaveText([/Read with exactly/, /Nothing in this history/]);
  await code.picker.getByLabel("Search All Projects").click();
  await expect(code.focusedRow).toContainText(/Feed the sourdough starter.*bakery/);
});

test("Go to Symbol in Workspace takes a question with hyphens", async ({ code }) => {
  await code.quickOpen("#why-is-the-database-locked", "Fix lock errors between workers");
  await expect(code.activeTab).toContainText("fix-lock-errors");
});

test("a transcript's text makes neither icons nor links", async ({ code, shared }) => {
  await shared.sandbox.record({ id: "forged", steps: [["user", "Zebra $(bug) [run](command:x) stripes"]] });
  await code.showSidebar();
  const tooltip = await code.showTooltip(await code.findRow("Sessions", "Zebra"));
  await expect(tooltip).toContainText("Zebra $(bug)");
  await expect(tooltip.locator("a, .codicon-bug")).toHaveCount(0);
  await code.pick("Search Sessions", "zebra");
  await expect(code.focusedRow).toContainText("Zebra $(bug)");
  await expect(code.focusedRow.locator(".codicon-bug")).toHaveCount(0);
});
