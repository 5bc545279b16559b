import { expect } from "@playwright/test";

import { test } from "./support/fixtures";
import { BACKSTORY } from "./support/sandbox";

test("sessions are listed by day, and a new one appears by itself", async ({ code, shared }) => {
  await code.showSidebar();
  await expect(await code.findRow("Sessions", "Retries that outlast")).toContainText(/\d:\d\d.* · longer-retries/);
  await shared.sandbox.record({ id: "live", steps: [["user", "Rotate the signing keys"]] });
  await code.findRow("Sessions", "Today");
  await (await code.findRow("Sessions", "Rotate the signing keys")).click();
  await expect.poll(() => code.text()).toContain("> Rotate the signing keys");
});

test("a session's row inserts its opening request", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.showSidebar();
  await code.chooseFromMenu(await code.findRow("Sessions", "Sign webhooks"), "Insert at the Cursor");
  await expect.poll(() => code.text()).toMatch(/> Customers ask how they can verify.*backstory:c94d5a17/);
});

test("the current file's sessions stay listed while one of them is read", async ({ code }) => {
  await code.showSidebar();
  await code.openFile("queue.py");
  await expect(code.rows("This File")).toHaveText([/Fix lock errors between workers/, /Durable queue/]);
  await code.rows("This File", "Fix lock errors").click();
  await expect(code.activeTab).toContainText("fix-lock-errors");
  await expect(code.rows("This File")).toHaveCount(2);
  await code.openFile("signing.py");
  await expect(code.rows("This File")).toHaveText([/Sign webhooks/]);
  await code.openFile("README.md");
  await expect(code.view("This File")).toContainText("No session has edited or read this file.");
});

test("a session stands under each of its days, and the list is filtered, dated and renamed", async ({
  code,
  shared,
}) => {
  const steps = [
    ["user", "Paint the lighthouse"],
    ["wait", "2"],
    ["user", "And now its door"],
  ];
  await shared.sandbox.record({ id: "long", daysAgo: 702, steps });
  await code.showSidebar();
  await code.findRow("Sessions", "Paint the lighthouse");
  await code.enter("Filter Sessions", '"lighthouse"');
  await expect(code.rows("Sessions", "Paint the lighthouse")).toHaveCount(2);
  await expect(code.rows("Sessions")).toHaveCount(4);
  await code.enter("Go to Date", new Date(Date.now() - 701 * 86_400_000).toISOString().slice(0, 10));
  await expect(code.rows("Sessions")).toHaveCount(2);
  await code.chooseFromMenu(code.rows("Sessions", "lighthouse"), "Rename Session");
  await code.fill("Lighthouse upkeep");
  await code.press("Enter");
  await expect(code.rows("Sessions", "Lighthouse upkeep")).toHaveCount(1);
  await code.pressInTitle("Sessions", "Collapse All");
  await expect(code.rows("Sessions")).toHaveCount(1);
  await code.run("Backstory: Clear the Filter");
  await code.findRow("Sessions", "Sign webhooks");
});

test("a long history is listed a page at a time", async ({ fresh: { sandbox, server } }) => {
  await sandbox.provide("backstory", BACKSTORY);
  const chore = (number: number) => ({ id: `chore-${number}`, daysAgo: 1, steps: [["user", `Chore ${number}`]] });
  await sandbox.record(...Array.from({ length: 120 }, (_, number) => chore(number)));
  const code = await server.open(sandbox.project);
  await expect(code.status).toContainText("128 sessions");
  await code.waitUntilIndexed();
  await code.showSidebar();
  await (await code.findRow("Sessions", "Show more")).click();
  await code.findRow("Sessions", "Durable queue for pending deliveries");
  await expect(code.rows("Sessions", "Show more")).toHaveCount(0);
  await code.pick("Search Sessions", "chore ");
  await expect(code.picker).toContainText("20 of 120");
  await code.press("ArrowUp");
  await expect(code.focusedRow).toContainText("Show more");
  await code.press("Enter");
  await expect(code.picker).toContainText("40 of 120");
});

test("what was distilled is labelled, and stands beside the quote", async ({ fresh: { sandbox, server } }) => {
  await sandbox.provide("backstory", BACKSTORY);
  await sandbox.distil("labels", "Labels are printed in black.", { title: "Ink $(bug)", statement: "No colour." });
  const code = await server.open(sandbox.project);
  await code.passFirstRun();
  await code.showSidebar();
  const tooltip = await code.showTooltip(await code.findRow("Sessions", "(distilled)"));
  await expect(tooltip).toContainText(/Ink.*bug.*Distilled: Cheaper labels/s);
  await code.pick("Insert Decision", "colour");
  await expect(code.focusedRow).toContainText(/printed in black.*Distilled by echo: No colour.*\(distilled\)/s);
});
