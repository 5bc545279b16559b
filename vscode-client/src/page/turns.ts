/** One turn, or a run of tool calls, as elements. */

import type { Diff, Turn } from "../protocol";
import { counted, day, time } from "../text";
import { button, element } from "./dom";
import type { FromPage, TurnAction } from "./messages";
import { code, prose } from "./prose";

export type Send = (message: FromPage) => void;

const ACTIONS: [TurnAction, string, string][] = [
  ["cite", "Cite", "Copy a citation (C)"],
  ["insert", "Insert", "Insert at the cursor of your file (I)"],
  ["mark", "Mark", "Mark this, or the words that you selected, as a decision (M)"],
];
const VERBS: Record<string, string> = { create: "Created", overwrite: "Wrote", move: "Moved", delete: "Deleted" };
const LONGEST_OPEN_DIFF = 30;
const ROW_CLASSES: Record<string, string> = { "+": "added", "-": "removed", "@": "gap" };

/** A call that changed nothing, and went well, is folded away with its neighbours. */
export function isRoutine({ kind, diffs, label, commits }: Turn): boolean {
  return kind === "call" && !diffs && !label && !commits;
}

export function contentOf(turn: Turn, send: Send): Node[] {
  if (turn.kind === "note") return [element("p", "quiet", turn.text)];
  if (turn.kind === "call") return call(turn, send);
  const actions = ACTIONS.map(([kind, label, title]) => button("", label, () => act(kind, turn.turn, send), title));
  const facts = [turn.label, turn.date && `${day(turn.date)}, ${time(turn.date)}`, turn.rewound && "rewound"];
  const byline = element(
    "div",
    "byline",
    element("strong", "", turn.speaker),
    element("span", "quiet", facts.filter(Boolean).join(" · ")),
    element("span", "actions", ...actions),
  );
  return [byline, prose(turn.text)];
}

export function act(kind: TurnAction, turn: string, send: Send): void {
  const selection = getSelection();
  const isHere = selection?.anchorNode?.parentElement?.closest<HTMLElement>(".turn")?.dataset.turn === turn;
  send({ kind, turn, selected: isHere ? selection.toString() : "" });
}

export function runSummary(turns: Turn[]): string {
  const counts = new Map<string, number>();
  for (const { speaker } of turns) counts.set(speaker, (counts.get(speaker) ?? 0) + 1);
  const tools = Array.from(counts, ([tool, count]) => (count > 1 ? `${tool} ×${count}` : tool));
  return `${counted(turns.length, "tool call")}: ${tools.join(", ")}`;
}

/** All that find looks at. */
export function textOf({ text, command, error, diffs = [] }: Turn): string {
  return [text, command, error, ...diffs.flatMap(({ lines }) => lines)].join("\n");
}

function call(turn: Turn, send: Send): Node[] {
  const { diffs = [], commits = [], label, command, error } = turn;
  const needsALine = !diffs.length || diffs.every(({ path }) => !turn.text.endsWith(path));
  const line = element(
    "div",
    "line",
    element("strong", "", turn.speaker),
    code(command ?? turn.text, command ? "bash" : ""),
    label && element("span", "failure", label),
  );
  return [
    ...(needsALine ? [line] : []),
    ...(error ? [element("pre", "error", error)] : []),
    ...diffs.map((each) => diff(turn, each, send)),
    ...commits.map(({ hash, subject }) =>
      element("div", "line", "Committed", code(hash, ""), element("span", "", subject)),
    ),
  ];
}

function diff({ turn, label }: Turn, { touch, path, action, lines, leftOut, added, removed }: Diff, send: Send): Node {
  const language = path.split(".").pop() ?? "";
  const row = (line: string) =>
    element(
      "div",
      ROW_CLASSES[line.charAt(0)] ?? "",
      element("span", "sign", line.charAt(0).replace("@", "⋯")),
      line !== "@@" && code(line.slice(1), language),
    );
  const summary = element(
    "summary",
    "",
    element("strong", "", label ? "Edit" : (VERBS[action] ?? "Edited")),
    element("span", "path", path),
    added > 0 && element("span", "plus", `+${added}`),
    removed > 0 && element("span", "minus", `−${removed}`),
    label && element("span", "failure", label),
    !label &&
      action !== "delete" &&
      button("", "Go to code", () => send({ kind: "code", turn, touch }), "Where this code is now"),
  );
  const rows = element(
    "div",
    "rows",
    ...lines.map(row),
    leftOut > 0 && element("div", "gap", `and ${counted(leftOut, "more line")}`),
  );
  const details = element("details", "diff", summary, lines.length > 0 && rows);
  details.open = lines.length > 0 && !label;
  details.classList.toggle("long", lines.length > LONGEST_OPEN_DIFF);
  return details;
}
