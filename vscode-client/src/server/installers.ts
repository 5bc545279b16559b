/** Install the server's wheel with uv or pip, trying Pythons until one has wheels for all that the server needs. */

import { execFile } from "node:child_process";
import * as path from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import type { LogOutputChannel } from "vscode";
import which from "which";

export const PROGRAMS = process.platform === "win32" ? "Scripts" : "bin";

const PYTHONS = ["python3.13", "python3.12", "python3.11", "python3.14", "python3", "python", "py"];
const PYTHON_CHECK = "import ensurepip, sys; sys.exit(not (3, 11) <= sys.version_info < (3, 15))";
/** The one with wheels for the most systems. Windows on Arm has them only for its emulator. */
const SUREST_PYTHON = process.platform === "win32" ? "cpython-3.12-windows-x86_64" : "3.12";
const PIP_INSTALL = ["-I", "-m", "pip", "install", "--no-input", "--disable-pip-version-check"];
/** A build would need compilers, and fail late and obscurely. */
const WHEELS_ONLY = ["--only-binary", ":all:"];

const LACKS_A_WHEEL =
  /([\w-]+)[<>=][^\s]* ha(?:s|ve) no (?:usable )?wheels|No matching distribution found for ([\w-]+)/;
const IS_UNREACHABLE = /Retrying \(Retry|Failed to fetch|error sending request/;

export interface Job {
  report: (step: string) => void;
  signal: AbortSignal;
}

interface Installation extends Job {
  wheel: string;
  folder: string;
  uv: string | undefined;
  log: LogOutputChannel;
}

/** Another Python may do. */
class Unsuitable extends Error {}

export async function install(job: Installation): Promise<void> {
  let failure = new Error("It needs uv, or Python 3.11 to 3.14 with its venv module, and neither is on the PATH.");
  for await (const attempt of job.uv ? withUv(job.uv, job) : withPip(job)) {
    try {
      return await attempt();
    } catch (error) {
      if (!(error instanceof Unsuitable)) throw error;
      failure = error;
    }
  }
  throw failure;
}

/** A Python that is here already comes before a download. */
async function* withUv(uv: string, job: Installation): AsyncIterable<() => Promise<void>> {
  const find = ["python", "find", "--no-project", "--system", "--no-python-downloads", ">=3.11,<3.15"];
  const found = await run(uv, find, job).catch(() => "");
  for (const python of [found, SUREST_PYTHON].filter(Boolean)) {
    yield async () => {
      job.report(python === found ? "creating a Python environment" : "getting Python 3.12");
      await run(uv, ["venv", "--clear", "--no-project", "--python", python, job.folder], job);
      job.report("downloading packages");
      await run(uv, ["pip", "install", "--compile-bytecode", ...WHEELS_ONLY, "--python", job.folder, job.wheel], job);
    };
  }
}

async function* withPip(job: Installation): AsyncIterable<() => Promise<void>> {
  for (const name of PYTHONS) {
    const python = await which(name, { nothrow: true });
    if (!python || (await run(python, ["-I", "-c", PYTHON_CHECK], job).catch(() => undefined)) === undefined) continue;
    yield async () => {
      job.report("creating a Python environment");
      await run(python, ["-I", "-m", "venv", "--clear", job.folder], job);
      job.report("downloading packages");
      await run(path.join(job.folder, PROGRAMS, "python"), [...PIP_INSTALL, ...WHEELS_ONLY, job.wheel], job);
    };
  }
}

async function run(program: string, parameters: string[], { folder, signal, log }: Installation): Promise<string> {
  log.info([program, ...parameters].join(" "));
  const running = promisify(execFile)(program, parameters, { cwd: path.dirname(folder), signal, maxBuffer: Infinity });
  for (const stream of [running.child.stdout, running.child.stderr]) {
    if (stream) createInterface(stream).on("line", (line) => log.info(line));
  }
  try {
    return (await running).stdout.trim();
  } catch (error) {
    throw explained((error as Error).message);
  }
}

/** The log has the rest. */
export function explained(complaint: string): Error {
  if (IS_UNREACHABLE.test(complaint)) return new Error("A download failed. Check the network and its proxy.");
  const [, byUv, byPip] = LACKS_A_WHEEL.exec(complaint.replace(/\s+/g, " ")) ?? [];
  const lacking = byUv ?? byPip;
  if (!lacking) return new Error(/^error: (.*)/im.exec(complaint)?.[1] ?? complaint.trim().split("\n").at(-1));
  return new Unsuitable(
    `${lacking} has no build for this system and its Python. Backstory needs Windows with an x64 Python, ` +
      "macOS 12 or later, or Linux with glibc 2.28, which Alpine lacks. Python 3.12 works on all of those.",
  );
}
