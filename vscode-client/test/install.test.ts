import { expect } from "@playwright/test";
import * as fs from "node:fs/promises";
import * as path from "node:path";

import { explained } from "../src/server/installers";
import { test } from "./support/fixtures";
import { BACKSTORY, PYTHON, ROOT } from "./support/sandbox";

test("the bare .vsix sets its server up, and the first run explains itself", async ({ fresh: { sandbox, server } }) => {
  test.setTimeout(1_200_000);
  await sandbox.removeLibrary();
  const code = await server.open(sandbox.project);

  await code.answer("Backstory needs its server", "Set Up");
  await expect(code.notification("could not be set up")).toContainText("Python 3.11 to 3.14");
  await sandbox.provide("python3", await fs.realpath(PYTHON));
  await code.answer("could not be set up", "Try Again");
  await expect(code.notification("Setting up Backstory")).toBeVisible();
  await expect(code.status).toContainText("8 sessions", { timeout: 900_000 });

  await code.answer("deletes its transcripts after 30 days", "Save All Projects");
  const config = path.join(sandbox.data, "config.toml");
  await expect.poll(() => fs.readFile(config, "utf8")).toContain("save_all_projects = true");
  await code.waitUntilIndexed();
  await code.pick("Search Sessions", "proving who sent a request");
  await expect(code.focusedRow).toContainText("Sign webhooks");
  await code.press("Escape");

  await code.run("View: Close Primary Side Bar");
  await code.run("Backstory: Get Started");
  await expect(code.page.getByText("Ask a line why it is there")).toBeVisible();
  const picture = code.page.getByAltText("Find a conversation");
  await expect.poll(() => picture.evaluate((image: HTMLImageElement) => image.naturalWidth)).toBeGreaterThan(0);

  await code.page.reload();
  await code.waitUntilIndexed();
  await expect(code.notifications).toHaveCount(0);
});

test("a platform's .vsix needs no uv, and updates an earlier environment unasked", async ({ fresh }) => {
  test.setTimeout(1_200_000);
  const { sandbox, server } = fresh;
  const storage = path.join(sandbox.home, "vscode/User/globalStorage/backstory.backstory");
  await fs.mkdir(path.join(storage, "server-first"), { recursive: true });
  await fs.writeFile(path.join(storage, "server-first/installed"), "the hash of the first release's wheel");
  sandbox.environment.UV_PYTHON_INSTALL_MIRROR = `file://${sandbox.home}/no-mirror`;
  server.vsix = "backstory-native.vsix";
  const code = await server.open(sandbox.project);

  await expect(code.notification("could not be set up")).toContainText(/no-mirror.*cpython-3\.12/);
  expect(await fs.readdir(storage)).toEqual(["server-first"]);
  await sandbox.provide("python3", await fs.realpath(PYTHON));
  await code.answer("could not be set up", "Try Again");
  await expect(code.status).toContainText("8 sessions", { timeout: 900_000 });
  const [folder = "", ...others] = await fs.readdir(storage);
  expect(others).toEqual([]);
  expect(await fs.readFile(path.join(storage, folder, "pyvenv.cfg"), "utf8")).toContain("uv = ");
});

test("a system without wheels is told which package lacks one", async ({ fresh: { sandbox } }) => {
  const target = ["--python", PYTHON, "--python-platform", "x86_64-unknown-linux-musl", "--only-binary", ":all:"];
  const resolving = sandbox.run(path.join(ROOT, ".venv/bin/uv"), ["pip", "compile", ...target, "-"], "google-re2>=1.1");
  const complaint = await resolving.catch(String);
  expect(explained(complaint).message).toMatch(/^google-re2 has no build for this system.*Alpine/);
});

test("a workspace cannot choose the server, and one without history says where it looked", async ({ fresh }) => {
  const { sandbox, server } = fresh;
  const folder = path.join(sandbox.home, "new-project");
  await fs.mkdir(path.join(folder, ".vscode"), { recursive: true });
  await fs.writeFile(path.join(folder, ".vscode/settings.json"), JSON.stringify({ "backstory.serverPath": BACKSTORY }));
  const code = await server.open(folder);
  await expect(code.status).toContainText("Set Up Backstory");

  await code.changeSetting("backstory.serverPath", "~/nowhere");
  await expect(code.notification("could not start")).toContainText("backstory.serverPath names ~/nowhere");

  await code.changeSetting("backstory.serverPath", BACKSTORY);
  await expect(code.status).toContainText("0 sessions");
  await code.showSidebar();
  await expect(code.view("Sessions")).toContainText("No coding agent has a session in this workspace yet");
  await code.view("Sessions").getByText("See Where Backstory Looked").click();
  await expect(code.pickerRows.filter({ hasText: "Claude Code" })).toContainText("~/sample/claude");
});
