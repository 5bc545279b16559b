/** What the extension and the page of a session view tell each other. */

import type { Reading } from "../protocol";

export interface Arrival {
  turn?: string;
  /** Where in the turn's text, in code points. */
  start?: number;
  /** Those of the query that led here. */
  words: string[];
}

export interface ToPage {
  reading: Reading;
  arrival?: Arrival;
}

export type TurnAction = "cite" | "insert" | "mark";

export type FromPage =
  | { kind: "ready" }
  | { kind: TurnAction; turn: string; selected: string }
  | { kind: "code"; turn: string; touch: number };

/** What VS Code keeps across a reload. */
export interface Kept {
  session: string;
  turn?: string;
}
