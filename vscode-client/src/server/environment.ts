/** A private Python environment for the server, made from the wheel that the extension carries. */

import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import type { LogOutputChannel } from "vscode";
import which from "which";

import { install, PROGRAMS, type Job } from "./installers";

/** Written last, so an interrupted set-up is never used. It holds the wheel's hash. */
const RECEIPT = "installed";

interface Installed {
  folder: string;
  wheelHash: string;
}

export class PrivateEnvironment {
  constructor(
    private readonly storage: string,
    private readonly carried: string,
    private readonly log: LogOutputChannel,
  ) {}

  /** The server, if it was installed from this very wheel and its Python is still there. */
  async program(): Promise<string | undefined> {
    const { hash } = await this.wheel();
    for (const { folder, wheelHash } of await this.installed()) {
      const isUsable = wheelHash === hash && (await programIn(folder, "python"));
      if (isUsable) return programIn(folder, "backstory");
    }
    return undefined;
  }

  async wasSetUp(): Promise<boolean> {
    return (await this.installed()).length > 0;
  }

  /** Each set-up has a folder of its own, since several windows may run one at once. */
  async setUp(job: Job): Promise<void> {
    const [wheel, earlier] = [await this.wheel(), await this.installed()];
    await fs.mkdir(this.storage, { recursive: true });
    const folder = await fs.mkdtemp(path.join(this.storage, "server-"));
    try {
      await install({ ...job, wheel: wheel.file, folder, uv: await this.uv(), log: this.log });
      await fs.writeFile(path.join(folder, RECEIPT), wheel.hash);
    } catch (error) {
      await this.remove(folder);
      throw error;
    }
    for (const outdated of earlier.filter(({ wheelHash }) => wheelHash !== wheel.hash)) {
      await this.remove(outdated.folder);
    }
  }

  /** A platform's .vsix carries one, but one that was packed on Windows has lost its mode. */
  private async uv(): Promise<string | undefined> {
    const own = path.join(this.carried, "uv", "uv");
    await fs.chmod(own, 0o755).catch(() => undefined);
    return (await which(own, { nothrow: true })) ?? (await which("uv", { nothrow: true })) ?? undefined;
  }

  private async installed(): Promise<Installed[]> {
    const found: Installed[] = [];
    for (const name of await fs.readdir(this.storage).catch(() => [])) {
      const folder = path.join(this.storage, name);
      const wheelHash = await fs.readFile(path.join(folder, RECEIPT), "utf8").catch(() => undefined);
      if (wheelHash) found.push({ folder, wheelHash });
    }
    return found;
  }

  private async wheel(): Promise<{ file: string; hash: string }> {
    const name = (await fs.readdir(this.carried)).find((name) => name.endsWith(".whl"));
    if (!name) throw new Error("This build of the extension carries no server. Build it with `make vsix`.");
    const file = path.join(this.carried, name);
    return {
      file,
      hash: createHash("sha256")
        .update(await fs.readFile(file))
        .digest("hex"),
    };
  }

  /** Windows refuses while another window runs the server from it; the next set-up tries again. */
  private async remove(folder: string): Promise<void> {
    await fs.rm(folder, { recursive: true, force: true }).catch((error: unknown) => this.log.warn(String(error)));
  }
}

async function programIn(folder: string, name: string): Promise<string | undefined> {
  return (await which(path.join(folder, PROGRAMS, name), { nothrow: true })) ?? undefined;
}
