import { execFile } from "node:child_process";

const [program, ...options] = PROGRAM;

/** What earlier sessions have to say to a prompt. Empty if there is nothing, or if anything goes wrong. */
function recall(prompt, session, cwd) {
  const event = { hook_event_name: "UserPromptSubmit", session_id: session, cwd, prompt };
  return new Promise((resolve) => {
    const limits = { timeout: MILLISECONDS, windowsHide: true };
    const hook = execFile(program, [...options, "hook"], limits, (_, answer) => resolve(answer));
    hook.stdin.on("error", () => {}).end(JSON.stringify(event));
  })
    .then((answer) => JSON.parse(answer).hookSpecificOutput.additionalContext)
    .catch(() => "");
}
