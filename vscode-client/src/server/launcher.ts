/** Find the server and start it, or else talk the user through getting one. */

import * as os from "node:os";
import * as vscode from "vscode";
import which from "which";

import { offer } from "../commands";
import { describe } from "../text";
import type { Connection } from "./connection";
import type { PrivateEnvironment } from "./environment";

export class Launcher {
  private queue = Promise.resolve();

  constructor(
    private readonly connection: Connection,
    private readonly environment: PrivateEnvironment,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  restart(): Promise<void> {
    return this.inTurn(() => this.start());
  }

  setUp(): Promise<void> {
    return this.inTurn(async () => {
      if ((await this.environment.program()) ?? (await this.install())) await this.start();
    });
  }

  private inTurn(work: () => Promise<void>): Promise<void> {
    return (this.queue = this.queue.then(work).catch(async (error: unknown) => {
      this.log.error(String(error));
      await this.connection.stop("stopped");
      offer(vscode.window.showErrorMessage, `Backstory could not start. ${describe(error)}`, {
        "Show Log": ["backstory.showLog"],
        "Open Settings": ["workbench.action.openSettings", "backstory.serverPath"],
      });
    }));
  }

  private async start(): Promise<void> {
    await this.connection.stop("starting");
    const program = (await configuredProgram()) ?? (await which("backstory", { nothrow: true })) ?? (await this.own());
    if (program) return this.connection.start(program);
    await this.connection.stop("missing");
    const question =
      "Backstory needs its server. Set it up in a private Python environment? This downloads its dependencies, and Python if need be.";
    offer(vscode.window.showInformationMessage, question, { "Set Up": ["backstory.setUpServer"] });
  }

  /** A user who agreed to the set-up once is not asked again when the extension brings a newer server. */
  private async own(): Promise<string | undefined> {
    if (!(await this.environment.wasSetUp())) return undefined;
    if (!(await this.environment.program())) await this.install();
    return this.environment.program();
  }

  private async install(): Promise<boolean> {
    const options = {
      title: "Setting up Backstory",
      location: vscode.ProgressLocation.Notification,
      cancellable: true,
    };
    const stopping = new AbortController();
    await this.connection.stop("starting");
    try {
      await vscode.window.withProgress(options, (progress, token) => {
        token.onCancellationRequested(() => stopping.abort());
        return this.environment.setUp({ report: (message) => progress.report({ message }), signal: stopping.signal });
      });
      return true;
    } catch (error) {
      this.log.error(String(error));
      await this.connection.stop("missing");
      if (!stopping.signal.aborted) {
        offer(vscode.window.showErrorMessage, `Backstory's server could not be set up. ${describe(error)}`, {
          "Try Again": ["backstory.setUpServer"],
          "Show Log": ["backstory.showLog"],
        });
      }
      return false;
    }
  }
}

async function configuredProgram(): Promise<string | undefined> {
  const setting = vscode.workspace.getConfiguration("backstory").get("serverPath", "").trim();
  if (!setting) return undefined;
  const expanded = setting.replace(/^~(?=[\\/])/, () => os.homedir());
  const program = await which(expanded, { nothrow: true });
  if (!program) throw new Error(`The setting backstory.serverPath names ${setting}, which is not a program.`);
  return program;
}
