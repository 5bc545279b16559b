import { expect } from "@playwright/test";

import { test } from "./support/fixtures";

test("hovering over a line tells why it is there, and links to the turn", async ({ code }) => {
  await code.openFile("retry.py");
  await code.goTo("random.uniform");
  await code.showHover("9b7d21c");
  await code.hoverCard.getByText("Retry storm after an outage").click();
  await expect(code.activeTab).toContainText("retry-storm-after-an-outage");
  await expect.poll(() => code.cursorLine()).toMatch(/Edit|Claude Code/);
});

test("hovering over a path in a note lists that file's sessions", async ({ code }) => {
  await code.openFile("NOTES.md");
  await code.goTo("The signing scheme");
  await code.press("End", "ArrowLeft", "ArrowLeft");
  await code.showHover("Sign webhooks");
});

test("the lens opens the file's sessions", async ({ code }) => {
  await code.openFile("retry.py");
  await code.lens.filter({ hasText: "3 sessions" }).click();
  await expect(code.pickerRows).toHaveCount(3);
  await code.fill("storm");
  await expect(code.pickerRows).toHaveText([/Retry storm after an outage.*edited/]);
  await code.press("Enter");
  await expect(code.activeTab).toContainText("retry-storm-after-an-outage");
});

test("the note follows the cursor, spares a person's line, and can be turned off", async ({ code }) => {
  const notes = () => code.decorations("after");
  await code.openFile("retry.py");
  await code.goTo("MAX_ATTEMPTS");
  await expect
    .poll(notes)
    .toEqual([expect.stringMatching(/^Retries that outlast a weekend · Claude Code · \d days? ago$/)]);
  await code.press("End", "Enter");
  await code.type("WRITTEN_BY_A_PERSON = 1");
  await code.goTo("random.uniform");
  await expect.poll(notes).toEqual([expect.stringContaining("Retry storm after an outage")]);
  await code.goTo("WRITTEN_BY_A_PERSON");
  await expect.poll(notes).toEqual([]);
  await code.goTo("random.uniform");
  await expect.poll(notes).toHaveLength(1);
  await code.run("Backstory: Toggle Current Line Note");
  await expect(code.statusBar).toContainText("note is off");
  await expect.poll(notes).toEqual([]);
  await code.run("Backstory: Toggle Current Line Note");
  await expect.poll(notes).toHaveLength(1);
});

test("credits for the whole file come and go", async ({ code }) => {
  const credits = async () => (await code.decorations("before")).join("\n");
  await code.openFile("queue.py");
  await code.run("Backstory: Toggle Credits for This File");
  await expect.poll(credits).toContain("Fix lock errors between");
  expect(await credits()).toContain("Durable queue for pending");
  await code.run("Backstory: Toggle Credits for This File");
  await expect.poll(credits).toBe("");
});

test("a changed setting reaches the running server", async ({ code }) => {
  await code.openFile("retry.py");
  await expect(code.lens).toHaveCount(1);
  for (const isOn of [false, true]) {
    await code.changeSetting("backstory.codeLens", isOn);
    await code.openFile("retry.py");
    await code.goTo("MAX_ATTEMPTS");
    await expect.poll(() => code.decorations("after")).toHaveLength(1);
    // A lens is drawn only while the top of the file is in view.
    await code.editor.hover();
    await expect
      .poll(async () => {
        await code.page.mouse.wheel(0, -2000);
        return code.lens.count();
      })
      .toBe(Number(isOn));
  }
});
