/** The server's custom methods, as far as this client uses them. docs/protocol.md is their reference. */

import type { Location, Position, Range, TextDocumentIdentifier, WorkspaceEdit } from "vscode-languageclient/node";

export interface Requests {
  results: [{ query: string; all: boolean; activeDocument?: string; limit?: number }, Results];
  sessions: [{ limit: number; all?: boolean; query?: string }, ListRow[]];
  filters: [{ query: string; all: boolean }, string[]];
  reading: [{ session: string; turn?: string; since: number }, Reading | null];
  code: [{ session: string; turn: string; touch: number }, { uri: string; line: number | null }];
  place: [InDocument & { line: number }, Place | null];
  citation: [{ session: string; turn: string }, { text: string }];
  markPassage: [{ session: string; turn: string; text: string }, unknown];
  rename: [{ session: string; title: string }, unknown];
  status: [{ all?: boolean }, Status];
  location: [Place, Location];
  insertion: [Cursor & Place, WorkspaceEdit];
  lines: [InDocument, Credit[]];
  fileHistory: [InDocument, VisitRow[]];
  commit: [{ revision: string; folder?: string }, VisitRow[]];
  review: [{ range?: string; folder?: string }, { text: string }];
  decisions: [{ query?: string; limit: number; order?: "worth"; minor?: boolean; dismissed?: boolean }, DecisionRow[]];
  successors: [DecisionId & { query?: string; limit: number }, DecisionRow[]];
  decisionInsertion: [Cursor & DecisionId & { form: DecisionForm }, WorkspaceEdit];
  markDecision: [DecisionId & { mark: Mark; successor?: DecisionId }, unknown];
  restoreDecision: [DecisionId, unknown];
  markSelection: [InDocument & { range: Range }, unknown];
  context: [{ session?: string }, { text: string; title: string }];
  resume: [{ session: string; shell: string }, { command: string; directory?: string } | { problem: string }];
  forget: [{ session: string }, unknown];
  rebuild: [object, unknown];
  saveAllProjects: [object, unknown];
  findModels: [object, { id: string; label: string; detail: string }[]];
  useModel: [{ id: string }, unknown];
}

export const STATUS_CHANGED = "backstory/statusChanged";
export const HISTORY_CHANGED = "backstory/historyChanged";
export const TRANSCRIPT_SUFFIX = ".backstory.md";
export const OTHER_SUBJECT = "Other";

export interface InDocument {
  textDocument: TextDocumentIdentifier;
}

export interface Cursor extends InDocument {
  position: Position;
}

/** A session, or a turn in it, or a passage in that. */
export interface Place {
  session: string;
  turn?: string;
  start?: number;
  end?: number;
}

export interface Titled {
  title: string;
  titleIsDistilled: boolean;
}

export interface SessionRow extends Place, Titled {
  agentName: string;
  updated: string;
  branch: string;
  project: string;
  summary?: string;
  summaryIsDistilled?: boolean;
}

export interface ListRow extends SessionRow {
  active: string[];
}

export interface Reading extends SessionRow {
  started: string;
  stamp: number;
  asked: string;
  ended: string;
  distilledSummary: string;
  fate: string | null;
  decisions: DecisionRow[];
  files: { path: string; turn: string }[];
  commits: Commit[];
  order: string[];
  changed: Turn[];
  focus: string | null;
}

export interface Turn {
  turn: string;
  kind: "prompt" | "reply" | "call" | "note";
  speaker: string;
  text: string;
  date?: string;
  label?: string;
  heading?: string;
  subagent?: boolean;
  rewound?: boolean;
  command?: string;
  error?: string;
  diffs?: Diff[];
  commits?: Commit[];
}

export interface Diff {
  touch: number;
  path: string;
  action: string;
  lines: string[];
  leftOut: number;
  added: number;
  removed: number;
}

export interface Commit {
  hash: string;
  subject?: string;
}

export interface HitRow extends SessionRow {
  date: string;
  snippet: string;
  /** In code points. */
  highlights: [number, number][];
  weak?: boolean;
  fix?: { turn: string; summary: [label: string, text: string][] };
  invocation?: { command: string; uses: number };
}

export interface Results {
  rows: HitRow[];
  total: number;
  remarks: string[];
}

export interface VisitRow extends SessionRow {
  action: string;
  date: string;
  request: string;
}

export interface DecisionId {
  session: string;
  turn: string;
  quoteHash: string;
}

export type DecisionForm = "quote" | "record";
export type Mark = "confirmed" | "dismissed" | "superseded" | "none";

/** A decision that took another's place, or may have. */
export interface Later extends DecisionId {
  headline: string;
  date: string;
}

export interface DecisionRow extends SessionRow, DecisionId {
  turn: string;
  headline: string;
  quote: string;
  lead: string;
  kind: "chosen" | "rejected";
  reason: string;
  alternative: string;
  by: "user" | "agent";
  date: string;
  superseded: boolean;
  supersededBy: Later | null;
  possiblyChangedBy: Later | null;
  fate: string | null;
  mark: Mark;
  minor: boolean;
  subject: string;
  distilled: { model: string; statement: string } | null;
  preview: string;
}

export interface Credit extends Titled {
  startLine: number;
  endLine: number;
  agentName: string;
  age: string;
}

export interface Status {
  sessions: number;
  keywords: "indexing" | "ready";
  vectors: "indexing" | "ready" | "loading" | "off" | "unavailable";
  problems: string[];
  agents: { agent: string; name: string; lookedIn: string[]; found: boolean; sessions: number }[];
  configFile: string;
  savesAllProjects: boolean;
  progress: { stage: string; amount: string } | null;
}

/** Rows carry more than a request takes. */
export function placeOf({ session, turn, start, end }: Place): Place {
  return { session, turn, start, end };
}

export function decisionId({ session, turn, quoteHash }: DecisionId): DecisionId {
  return { session, turn, quoteHash };
}

export function isDecision(row: Place): row is DecisionRow {
  return "quoteHash" in row;
}
