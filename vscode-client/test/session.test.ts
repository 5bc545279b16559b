import { expect, type Locator } from "@playwright/test";
import * as fs from "node:fs/promises";
import * as path from "node:path";

import { test } from "./support/fixtures";
import type { Workbench } from "./support/workbench";

async function openHit(viewer: Workbench, query: string, title: string): Promise<Locator> {
  await viewer.pick("Search Sessions", query);
  await expect(viewer.focusedRow).toContainText(title);
  await viewer.press("Enter");
  await expect(viewer.webview.locator("h1").first()).toContainText(title);
  return viewer.webview.locator(".turn.current");
}

test("a hit opens the view at its turn, whose diffs lead to the code", async ({ viewer }) => {
  const current = await openHit(viewer, "thundering herd", "Retry storm after an outage");
  await expect(viewer.tabs).toHaveText(["Retry storm after an outage"]);
  await expect(current).toBeInViewport();
  await expect(current.locator("mark")).toContainText(["thundering", "herd"]);
  await expect(viewer.webview.locator("header")).toContainText(/Files \(1\).*courier\/retry\.py.*9b7d21c/);
  const diff = viewer.webview.locator(".diff").filter({ hasText: "random.uniform" });
  await expect(diff.locator(".added .hljs-keyword").first()).toBeVisible();
  await diff.getByRole("button", { name: "Go to code" }).click();
  await expect(viewer.activeTab).toContainText("retry.py");
  await expect.poll(() => viewer.cursorLine()).toContain("ceiling = min(");
});

test("a message is cited, marked and inserted, by keyboard", async ({ viewer, sharedWithViews: { sandbox } }) => {
  await sandbox.record({
    id: "pigeons",
    steps: [
      ["user", "Name the mascot"],
      ["say", "**Pigeons** it is."],
    ],
  });
  await viewer.showSidebar();
  await viewer.findRow("Sessions", "Name the mascot");
  await viewer.openFile("NOTES.md");
  const current = await openHit(viewer, '"the mascot"', "Name the mascot");
  await current.press("j");
  await expect(current.locator(".prose strong")).toHaveText("Pigeons");
  await viewer.press("c");
  await expect
    .poll(() => viewer.clipboard())
    .toMatch(/^\[Name the mascot, Claude Code, .*\]\(backstory:pigeons#\w+\)$/);
  await viewer.press("m");
  await expect(viewer.webview.locator("header")).toContainText(/Decisions \(1\).*Pigeons/);
  await viewer.run("Backstory: Copy Context for a New Session");
  await expect(viewer.statusBar).toContainText("Copied the context of “Name the mascot”");
  await current.press("i");
  await expect.poll(() => viewer.text()).toContain("> **Pigeons** it is.");
});

test("a long session is folded, outlined, searched and followed", async ({ viewer, sharedWithViews: { sandbox } }) => {
  const exchange = (number: number) => [
    ["user", `Polish facet ${number}`],
    ["bash", `polish --facet=${number}`],
    ["bash", `inspect --under=lamp${number}`],
    ["say", `Facet ${number} shines.`],
  ];
  const steps = [
    ...Array.from({ length: 1250 }, (_, number) => exchange(number)).flat(),
    ["bash", "make | tail", "error: the wheel is worn"],
  ];
  await sandbox.record({ id: "gem", daysAgo: 2, steps });
  await viewer.showSidebar();
  await (await viewer.findRow("Sessions", "Polish facet 0")).click();
  const { webview } = viewer;
  await expect(webview.locator(".run").first()).toHaveText("2 tool calls: Bash ×2");
  await expect(webview.locator(".turn")).toHaveCount(5001);
  expect(await webview.locator(".turn:not(.empty)").count()).toBeLessThan(300);

  await webview.locator("h1").click();
  await viewer.press("Control+f");
  await viewer.type("lamp1111");
  await expect(webview.getByRole("status")).toHaveText("1 of 1");
  await expect(webview.locator("mark")).toBeInViewport();
  await viewer.press("Escape");

  await webview.locator("nav").getByTitle("Polish facet 1249").click();
  await expect(webview.locator(".error")).toHaveText("error: the wheel is worn");
  await sandbox.record({ id: "gem", daysAgo: 2, steps: [...steps, ["say", "A new wheel is on order."]] });
  await expect(webview.locator(".turn").last()).toContainText("A new wheel is on order.");
});

test("what a transcript holds stays inert", async ({ viewer, sharedWithViews: { sandbox } }) => {
  const hostile = "Zebra <img src=x onerror=alert(1)> <script>1</script> ![a](http://example.invalid/a) [b](command:x)";
  await sandbox.record({
    id: "zebra",
    steps: [
      ["user", hostile],
      ["write", "<b>.html", "<img src=x>\n"],
    ],
  });
  await viewer.showSidebar();
  await (await viewer.findRow("Sessions", "Zebra")).click();
  await expect(viewer.webview.locator(".prompt")).toContainText("<script>1</script>");
  await expect(viewer.webview.locator(".diff")).toContainText(/<b>\.html.*<img src=x>/);
  await expect(viewer.webview.locator("main :is(a, img, script, b)")).toHaveCount(0);
  await expect(viewer.webview.locator("meta[http-equiv]")).toHaveAttribute("content", /^default-src 'none'/);
});

test("a hover's link opens the view, from which the Markdown can be had", async ({ viewer }) => {
  await viewer.openFile("retry.py");
  await viewer.goTo("random.uniform");
  await viewer.showHover("Retry storm after an outage");
  await viewer.hoverCard.getByText("Retry storm after an outage").click();
  await expect(viewer.webview.locator(".turn.current")).toContainText("random.uniform");
  await expect(viewer.tabs.filter({ hasText: "retry-storm" })).toHaveCount(0);
  await viewer.run("Backstory: Open as Markdown");
  await expect.poll(() => viewer.text()).toContain("# Retry storm after an outage");
});

test("a citation in the Markdown preview opens its turn", async ({ viewer, sharedWithViews: { sandbox } }) => {
  const current = await openHit(viewer, "thundering herd", "Retry storm after an outage");
  await current.hover();
  await current.getByRole("button", { name: "Cite" }).click();
  await expect.poll(() => viewer.clipboard()).toContain("backstory:1e8c7f93");
  await fs.writeFile(path.join(sandbox.project, "README.md"), `See ${await viewer.clipboard()}.\n`);
  await viewer.reset();
  await viewer.openFile("README.md");
  await viewer.press("Control+Shift+v");
  await viewer.webview.getByRole("link", { name: "Retry storm" }).click();
  await expect(current).toContainText("thundering herd");
  await expect(viewer.tabs.filter({ hasText: "citation" })).toHaveCount(0);
});

test("a view returns after a reload, unless its session is forgotten", async ({
  viewer,
  sharedWithViews: { sandbox },
}) => {
  await sandbox.record({ id: "private", steps: [["user", "Plan the surprise party"]] });
  await viewer.showSidebar();
  await (await viewer.findRow("Sessions", "surprise party")).click();
  await expect(viewer.webview.locator(".prompt")).toContainText("surprise party");
  await viewer.run("Developer: Reload Window");
  await viewer.page.waitForEvent("load");
  await expect(viewer.webview.locator(".prompt")).toContainText("surprise party");
  await viewer.run("Backstory: Forget Session");
  await viewer.dialog.getByRole("button", { name: "Forget", exact: true }).click();
  await expect(viewer.tabs).toHaveCount(0);
});
