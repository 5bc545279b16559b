/** Takes the pictures that the README and the walkthrough show. */

import { expect } from "@playwright/test";
import * as path from "node:path";

import { test } from "./support/fixtures";
import { BACKSTORY, ROOT } from "./support/sandbox";

const UNCLUTTERED = {
  "workbench.colorTheme": "Dark Modern",
  "workbench.activityBar.location": "hidden",
  "breadcrumbs.enabled": false,
  "editor.cursorBlinking": "solid",
  "editor.stickyScroll.enabled": false,
};

test("screenshots", async ({ fresh: { sandbox, server } }) => {
  await sandbox.provide("backstory", BACKSTORY);
  const code = await server.open(sandbox.project, UNCLUTTERED, { width: 960, height: 560 });
  const take = async (name: string) => {
    await expect(code.statusBar).not.toContainText("Activating");
    // Syntax colours arrive a moment after the text.
    await code.page.waitForTimeout(3000);
    await code.page.screenshot({ path: path.join(ROOT, "docs/images", `${name}.png`) });
  };
  await code.passFirstRun();
  await code.run("View: Close Primary Side Bar");

  await code.openFile("retry.py");
  await code.goTo("random.uniform");
  await code.press("Control+ArrowRight", "Control+ArrowRight");
  await expect(code.lens).toBeVisible();
  await code.showHover("9b7d21c");
  await take("hover");

  await code.pick("Search Sessions", "why not a separate server for pending jobs");
  await expect.poll(() => code.text()).toContain("Redis");
  await take("search");
  await code.fill("thundering herd");
  await expect(code.focusedRow).toContainText("Retry storm");
  await code.press("Enter");
  await expect(code.webview.locator("mark").first()).toBeVisible();
  await code.webview.getByRole("button", { name: "Prompts" }).click();
  await code.webview
    .locator(".diff")
    .first()
    .evaluate((diff) => diff.scrollIntoView({ block: "end" }));
  await take("session");
  await code.reset();

  await code.openFile("NOTES.md");
  await code.goTo("Why do retries");
  await code.showCodeAction("Insert");
  await code.press("Enter");
  await expect.poll(() => code.text()).toContain("backstory:");
  await code.goTo("Where is the delivery queue");
  await code.press("End");
  await code.showCodeAction("Insert");
  await take("insert");
});
