/** Real VS Code with the .vsix installed: code-server, and a Chromium window on it. */

import { chromium, type Browser } from "@playwright/test";
import { spawn, type ChildProcess } from "node:child_process";
import { once } from "node:events";
import * as fs from "node:fs/promises";
import * as path from "node:path";

import findChromium from "./chromium";
import { ROOT, type Sandbox } from "./sandbox";
import { Workbench } from "./workbench";

const PREFIX = path.join(ROOT, ".tools/code-server");
/** conda's wrapper script takes whichever `node` is on the PATH. */
const NODE = path.join(PREFIX, "bin/node");
const ENTRY = path.join(PREFIX, "share/code-server/out/node/entry.js");

const SERVER_FLAGS = [
  ...["--bind-addr", "127.0.0.1:0", "--auth", "none", "--reconnection-grace-time", "60"],
  ...["--disable-telemetry", "--disable-update-check", "--disable-workspace-trust"],
  ...["--disable-getting-started-override", "--disable-proxy"],
];
const BROWSER_FLAGS = [
  ...["--disable-gpu", "--disable-quic", "--disable-background-networking", "--disable-component-update"],
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
];
const QUIET_SETTINGS = {
  // A sticky day heading would cover the row below it.
  "workbench.tree.enableStickyScroll": false,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "files.hotExit": "off",
  "git.enabled": false,
  "telemetry.telemetryLevel": "off",
  "terminal.integrated.gpuAcceleration": "off",
  "workbench.editor.useModal": "off",
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
  "workbench.tips.enabled": false,
};

export class CodeServer {
  vsix = "backstory.vsix";

  private process: ChildProcess | undefined;
  private browser: Browser | undefined;

  constructor(private readonly sandbox: Sandbox) {}

  async open(folder: string, settings: object = {}, viewport = { width: 1280, height: 800 }): Promise<Workbench> {
    const executablePath = await findChromium();
    const user = path.join(this.sandbox.home, "vscode/User");
    await fs.mkdir(user, { recursive: true });
    await fs.writeFile(path.join(user, "settings.json"), JSON.stringify({ ...QUIET_SETTINGS, ...settings }));
    const address = await this.start();
    this.browser = await chromium.launch({ executablePath, args: BROWSER_FLAGS });
    const page = await this.browser.newPage({ viewport, permissions: ["clipboard-read", "clipboard-write"] });
    page.setDefaultTimeout(120_000);
    await page.goto(`${address}?folder=${encodeURIComponent(folder)}`);
    return new Workbench(page);
  }

  async close(): Promise<void> {
    await this.browser?.close();
    if (!this.process?.pid || this.process.exitCode !== null) return;
    const exited = once(this.process, "exit");
    process.kill(-this.process.pid, "SIGKILL");
    await exited;
  }

  private async start(): Promise<string> {
    const { home, environment } = this.sandbox;
    const common = [ENTRY, "--user-data-dir", `${home}/vscode`, "--extensions-dir", `${home}/extensions`];
    // VSCODE_CLI keeps VS Code from taking its PATH from a login shell.
    Object.assign(environment, { EXTENSIONS_GALLERY: "{}", VSCODE_CLI: "1" });
    await this.sandbox.run(NODE, [...common, "--install-extension", path.join(ROOT, this.vsix)]);
    const server = spawn(NODE, [...common, ...SERVER_FLAGS], { cwd: home, env: environment, detached: true });
    this.process = server;
    return new Promise((resolve, reject) => {
      let output = "";
      for (const stream of [server.stdout, server.stderr]) {
        stream.on("data", (chunk) => {
          const address = /HTTP server listening on (\S+)\s/.exec((output += String(chunk)))?.[1];
          if (address) resolve(address);
        });
      }
      server.on("exit", () => reject(new Error(`code-server exited:\n${output}`)));
    });
  }
}
