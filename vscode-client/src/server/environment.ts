/** A private Python environment for the server, made from the wheel that the extension carries. */

import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import * as fs from "node:fs/promises";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import type { LogOutputChannel } from "vscode";
import which from "which";

const PYTHONS = ["python3.13", "python3.12", "python3.11", "python3", "python", "py"];
const PYTHON_CHECK = "import ensurepip, sys; sys.exit(sys.version_info < (3, 11))";
const PIP_INSTALL = ["-I", "-m", "pip", "install", "--no-input", "--disable-pip-version-check"];
const PROGRAMS = process.platform === "win32" ? "Scripts" : "bin";
/** Written last, so an interrupted set-up is never used. It holds the wheel's hash. */
const RECEIPT = "installed";

interface Installed {
  folder: string;
  wheelHash: string;
}

export interface Job {
  report: (step: string) => void;
  signal: AbortSignal;
}

export class PrivateEnvironment {
  constructor(
    private readonly storage: string,
    private readonly wheelFolder: string,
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
      await this.install(wheel.file, folder, job);
      await fs.writeFile(path.join(folder, RECEIPT), wheel.hash);
    } catch (error) {
      await this.remove(folder);
      throw error;
    }
    for (const outdated of earlier.filter(({ wheelHash }) => wheelHash !== wheel.hash)) {
      await this.remove(outdated.folder);
    }
  }

  private async install(wheel: string, folder: string, job: Job): Promise<void> {
    const uv = await which("uv", { nothrow: true });
    job.report("creating a Python environment");
    if (uv) await this.run(uv, ["venv", "--no-project", "--python", ">=3.11", folder], job);
    else await this.run(await this.findPython(job), ["-I", "-m", "venv", folder], job);
    job.report("downloading packages");
    if (uv) await this.run(uv, ["pip", "install", "--compile-bytecode", "--python", folder, wheel], job);
    else await this.run(path.join(folder, PROGRAMS, "python"), [...PIP_INSTALL, wheel], job);
  }

  private async findPython(job: Job): Promise<string> {
    for (const name of PYTHONS) {
      const python = await which(name, { nothrow: true });
      if (python && (await this.run(python, ["-I", "-c", PYTHON_CHECK], job).catch(() => false))) return python;
    }
    throw new Error("It needs uv, or Python 3.11 or later with its venv module, and neither is on the PATH.");
  }

  /** Fails with the last thing that the program complained of; the log has the rest. */
  private async run(program: string, parameters: string[], { signal }: Job): Promise<true> {
    this.log.info([program, ...parameters].join(" "));
    const running = promisify(execFile)(program, parameters, { cwd: this.storage, signal, maxBuffer: Infinity });
    for (const stream of [running.child.stdout, running.child.stderr]) {
      if (stream) createInterface(stream).on("line", (line) => this.log.info(line));
    }
    try {
      await running;
      return true;
    } catch (error) {
      throw new Error((error as Error).message.trim().split("\n").at(-1), { cause: error });
    }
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
    const name = (await fs.readdir(this.wheelFolder)).find((name) => name.endsWith(".whl"));
    if (!name) throw new Error("This build of the extension carries no server. Build it with `make vsix`.");
    const file = path.join(this.wheelFolder, name);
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
