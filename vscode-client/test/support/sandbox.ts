/** A scratch home that holds the sample project, so that no editor or server under test can reach a real archive. */

import { execFile } from "node:child_process";
import * as fs from "node:fs/promises";
import * as os from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import which from "which";

export const ROOT = path.resolve(__dirname, "../../..");
export const BACKSTORY = path.join(ROOT, ".venv/bin/backstory");
export const PYTHON = path.join(ROOT, ".venv/bin/python");

const MODELS = process.env.BACKSTORY_MODELS ?? path.join(os.tmpdir(), "backstory-test-models");
/** What a download needs in order to work behind a proxy or a mirror. */
const PASSED_THROUGH = /^(HF_HUB_|HF_ENDPOINT$|PIP_|UV_|SSL_CERT_|\w+_CA_(BUNDLE|CERTS)$|(HTTPS?|NO)_PROXY$)/i;

const RECORD = `
import json, sys, time
from pathlib import Path
from backstory_server.demo.recorder import Recorder
for session in json.load(sys.stdin):
    started = time.time() - session.get("daysAgo", 0) * 86400
    recorder = Recorder(Path(sys.argv[1]), Path(session["directory"]), session["id"], started)
    for verb, *arguments in session["steps"]:
        if verb == "wait":
            recorder.time += float(arguments[0]) * 86400
        else:
            getattr(recorder, verb)(*arguments)
`;

const AMEND = `
import json, sys
from msgspec.structs import replace
from backstory.config.folders import Folders
from backstory.config.settings import load_config
from backstory.decisions.extract.findings import FINDINGS, findings_of
from backstory.history import History
with History(load_config(Folders.from_environment()), None) as history:
    library, session = history.library, history.library.session(sys.argv[1])
    fields = json.load(sys.stdin)
    amended = [replace(each, decision=replace(each.decision, **fields)) for each in findings_of(library, session)]
    FINDINGS.put(library, session, session.stamp, amended)
`;

export interface Session {
  id: string;
  /** Methods of the sample's `Recorder`, with their arguments, or `wait` with a number of days. */
  steps: string[][];
  daysAgo?: number;
  directory?: string;
}

export class Sandbox {
  readonly project: string;
  readonly data: string;
  readonly archive: string;
  readonly environment: NodeJS.ProcessEnv;

  private constructor(readonly home: string) {
    this.project = path.join(home, "sample/courier");
    this.data = path.join(home, "sample/data");
    this.archive = path.join(home, "sample/claude");
    this.environment = {
      ...Object.fromEntries(Object.entries(process.env).filter(([name]) => PASSED_THROUGH.test(name))),
      HOME: home,
      PATH: path.join(home, "bin"),
      LANG: "C.UTF-8",
      SHELL: "/bin/sh",
      BACKSTORY_HOME: this.data,
      BACKSTORY_MODELS: MODELS,
      BACKSTORY_MODEL_SERVERS: "off",
      BACKSTORY_AGENT_PATH: path.join(home, "bin"),
    };
  }

  /** Its PATH is empty but for what `provide` puts there. */
  static async create(): Promise<Sandbox> {
    const sandbox = new Sandbox(await fs.realpath(await fs.mkdtemp(path.join(os.tmpdir(), "backstory-"))));
    await fs.mkdir(path.join(sandbox.home, "bin"));
    await sandbox.run(BACKSTORY, ["demo", "--keep", path.join(sandbox.home, "sample")]);
    return sandbox;
  }

  async provide(name: string, program: string): Promise<void> {
    await fs.symlink(program, path.join(this.home, "bin", name));
  }

  /** Puts git on the PATH, and commits the sample to a branch. */
  async commitToBranch(branch: string, subject: string): Promise<void> {
    const git = await which("git");
    const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
    const steps = [
      ["commit", "--allow-empty", "-m", "Start"],
      ["switch", "-c", branch],
      ["add", "."],
      ["commit", "-m", subject],
    ];
    for (const step of steps) await this.run(git, [...identity, ...step], "", this.project);
    await this.provide("git", git);
  }

  /** Leaves the sample's archive and settings, as on a machine where Backstory has never run. */
  async removeLibrary(): Promise<void> {
    for (const name of await fs.readdir(this.data)) {
      if (name !== "config.toml") await fs.rm(path.join(this.data, name), { recursive: true });
    }
  }

  async record(...sessions: Session[]): Promise<void> {
    const input = JSON.stringify(sessions.map((session) => ({ directory: this.project, ...session })));
    await this.run(PYTHON, ["-c", RECORD, this.archive], input);
  }

  /** Stores these fields for a session's decisions, so that a test depends on no scorer. Call it before a server runs. */
  async amendDecisions(session: string, fields: object): Promise<void> {
    await this.run(BACKSTORY, ["index", "--no-vectors"], "", this.project);
    await this.run(PYTHON, ["-c", AMEND, session], JSON.stringify(fields));
  }

  /** Records a session of one prompt, and has it distilled by a command that takes the prompt for a decision. */
  async distil(id: string, quote: string, { title, statement }: { title: string; statement: string }): Promise<void> {
    const answer = { title, wanted: "Cheaper labels.", topics: [], decisions: [{ turn: "t1", quote, statement }] };
    const file = path.join(this.data, "config.toml");
    const before = await fs.readFile(file, "utf8");
    await this.record({ id, steps: [["user", quote]] });
    await fs.appendFile(file, `\n[distil]\ncommand = ["/bin/echo", '${JSON.stringify(answer)}']\n`);
    await this.run(BACKSTORY, ["distil", "--yes", id], "", this.project);
    await fs.writeFile(file, before);
  }

  async configure(setting: string): Promise<void> {
    const file = path.join(this.data, "config.toml");
    await fs.writeFile(file, `${setting}\n${await fs.readFile(file, "utf8")}`);
  }

  async deleteSource(session: string): Promise<void> {
    const files = await fs.readdir(this.archive, { recursive: true });
    await fs.rm(path.join(this.archive, files.find((file) => file.endsWith(`${session}.jsonl`)) ?? session));
  }

  async run(program: string, parameters: string[], input = "", cwd = this.home): Promise<string> {
    const running = promisify(execFile)(program, parameters, { cwd, env: this.environment, timeout: 500_000 });
    running.child.stdin?.end(input || undefined);
    return (await running).stdout;
  }

  async remove(): Promise<void> {
    await fs.rm(this.home, { recursive: true, force: true, maxRetries: 5 });
  }
}
