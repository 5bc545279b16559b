/** Wording for labels. Whatever comes from a transcript passes through `plain` on its way to the screen. */

import type { DecisionRow, HitRow, SessionRow, Titled } from "./protocol";

/** One line in which VS Code finds neither an `$(icon)` nor a `[link](command:…)`. */
export function plain(text: string, limit = Infinity): string {
  const characters = Array.from(text.replace(/\s+/g, " ").trim());
  const shown =
    characters.length > limit
      ? `${characters
          .slice(0, limit - 1)
          .join("")
          .trimEnd()}…`
      : characters.join("");
  return shown.replace(/(?<=[$\]])\(/g, "\u200b(");
}

export function facts(...parts: (string | false | null | undefined)[]): string {
  return plain(parts.filter(Boolean).join(" · "));
}

/** A distilled title keeps its label within the limit. */
export function titleOf({ title, titleIsDistilled }: Titled, limit = Infinity): string {
  const label = titleIsDistilled ? " (distilled)" : "";
  return plain(title, limit - label.length) + label;
}

export function summaryOf({ summary, summaryIsDistilled }: SessionRow): string | undefined {
  return summaryIsDistilled ? `Distilled: ${summary ?? ""}` : summary;
}

/** It goes beside the quote, and never in its place. */
export function paraphraseOf({ distilled }: DecisionRow): string | null {
  return distilled && `Distilled by ${distilled.model}: ${distilled.statement}`;
}

export function counted(count: number, noun: string): string {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

export function day(isoTime: string): string {
  const [date, today] = [new Date(isoTime), new Date()];
  const yesterday = new Date(today.getFullYear(), today.getMonth(), today.getDate() - 1);
  if (date.toDateString() === today.toDateString()) return "Today";
  if (date.toDateString() === yesterday.toDateString()) return "Yesterday";
  const year = date.getFullYear() === today.getFullYear() ? undefined : "numeric";
  return date.toLocaleDateString("en", { month: "short", day: "numeric", year });
}

export function time(isoTime: string): string {
  return new Date(isoTime).toLocaleTimeString(undefined, { timeStyle: "short" });
}

export function matchedWords({ snippet, highlights }: HitRow): string[] {
  return highlights.map(([start, end]) => Array.from(snippet).slice(start, end).join(""));
}

export function describe(error: unknown): string {
  return plain(error instanceof Error ? error.message : String(error));
}

/** How a decision stands, in a word and as the name of an icon. */
export function standing(decision: DecisionRow): { word: string; icon: string } {
  if (decision.mark === "dismissed") return { word: "dismissed", icon: "close" };
  if (decision.superseded) return { word: "superseded", icon: "history" };
  if (decision.possiblyChangedBy) return { word: decision.kind, icon: "question" };
  if (decision.kind === "rejected") return { word: "rejected", icon: "circle-slash" };
  if (decision.minor) return { word: "chosen", icon: "circle-small" };
  return { word: "chosen", icon: decision.mark === "confirmed" ? "pass-filled" : "pass" };
}

/** What is only inferred about a decision. */
export function caveats(decision: DecisionRow): (string | false | null)[] {
  return [decision.possiblyChangedBy && "possibly changed later", decision.fate, decision.minor && "minor"];
}
