/** The turns of a session. Each is an empty box until it comes near the screen, so that thousands cost little. */

import type { Turn } from "../protocol";
import { element, markWords } from "./dom";
import { contentOf, isRoutine, runSummary, textOf, type Send } from "./turns";

const BELOW_THE_BAR = 48;

export class Conversation {
  readonly root = element("div", "conversation");
  order: Turn[] = [];

  private readonly turns = new Map<string, Turn>();
  private readonly boxes = new Map<string, HTMLElement>();
  private readonly runs = new Map<string, HTMLDetailsElement>();
  private marked: HTMLElement | undefined;
  private readonly nearby = new IntersectionObserver(
    (entries) =>
      entries.filter((entry) => entry.isIntersecting).forEach(({ target }) => this.fill(target as HTMLElement)),
    { rootMargin: "1500px 0px", root: document },
  );

  constructor(private readonly send: Send) {}

  update(ids: string[], changed: Turn[]): void {
    for (const turn of changed) {
      this.turns.set(turn.turn, turn);
      this.empty(turn);
    }
    this.order = ids.flatMap((id) => this.turns.get(id) ?? []);
    const groups: Turn[][] = [];
    for (const turn of this.order) {
      const last = groups.at(-1);
      const joins = last?.[0] && isRoutine(last[0]) && isRoutine(turn) && last[0].subagent === turn.subagent;
      if (joins) last.push(turn);
      else groups.push([turn]);
    }
    arrange(
      this.root,
      groups.flatMap((group) => this.folded(group)),
    );
  }

  /** Brings a turn to the screen from the character at `start`, with these words marked, or else the ones there. */
  show(id: string, words: string[] = [], { start = 0, takesFocus = true } = {}): void {
    const box = this.boxes.get(id);
    if (!box) return;
    // What is filled afterwards would push it away.
    this.fillAround(this.order.findIndex(({ turn }) => turn === id));
    this.unmark();
    (this.marked = box).classList.add("current");
    markWords(box, start ? phraseAt(this.turns.get(id)?.text ?? "", start) : []);
    const passage = box.querySelector("mark")?.parentElement;
    if (words.length) markWords(box, words);
    const target = passage?.querySelector("mark") ?? passage ?? box.querySelector("mark") ?? box;
    for (let fold = target.closest("details"); fold; fold = fold.parentElement?.closest("details") ?? null)
      fold.open = true;
    bringToScreen(target, target === box ? BELOW_THE_BAR : innerHeight / 2);
    if (takesFocus) box.focus({ preventScroll: true });
  }

  showEnd(): void {
    this.fillAround(this.order.length);
    scrollTo(0, document.body.scrollHeight);
  }

  unmark(): void {
    this.marked?.classList.remove("current");
    if (this.marked) markWords(this.marked, []);
  }

  /** The ids of the turns that hold the text, whatever its case. */
  find(text: string): string[] {
    return this.order.filter((turn) => textOf(turn).toLowerCase().includes(text.toLowerCase())).map(({ turn }) => turn);
  }

  /** The turn that has the focus, or else the first on the screen. */
  here(): string | undefined {
    const focused = document.activeElement?.closest<HTMLElement>(".turn");
    const { top = -1, bottom = -1 } = focused?.getBoundingClientRect() ?? {};
    return bottom > 0 && top < innerHeight ? focused?.dataset.turn : this.topmost();
  }

  topmost(): string | undefined {
    const rows = Array.from(this.root.children);
    let [low, high] = [0, rows.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((rows[middle]?.getBoundingClientRect().bottom ?? 0) > BELOW_THE_BAR) high = middle;
      else low = middle + 1;
    }
    return (rows[low] as HTMLElement | undefined)?.dataset.turn;
  }

  private empty(turn: Turn): void {
    const box = this.boxes.get(turn.turn) ?? element("article", "");
    box.className = [
      "turn",
      "empty",
      turn.kind,
      turn.label && "labelled",
      turn.subagent && "subagent",
      turn.rewound && "rewound",
    ]
      .filter(Boolean)
      .join(" ");
    Object.assign(box, { tabIndex: -1, ariaLabel: turn.speaker }).dataset.turn = turn.turn;
    this.boxes.set(turn.turn, box);
    this.nearby.unobserve(box);
    this.nearby.observe(box);
  }

  private fillAround(place: number): void {
    for (const { turn } of this.order.slice(Math.max(place - 25, 0), place + 25)) this.fill(this.boxes.get(turn));
  }

  private fill(box: HTMLElement | undefined): void {
    const turn = this.turns.get(box?.dataset.turn ?? "");
    if (!turn || !box?.classList.contains("empty")) return;
    box.classList.remove("empty");
    box.replaceChildren(...contentOf(turn, this.send));
    this.nearby.unobserve(box);
  }

  private folded(group: Turn[]): HTMLElement[] {
    const [first, second] = group;
    const boxes = group.flatMap(({ turn }) => this.boxes.get(turn) ?? []);
    if (!first || !second) return boxes;
    const run = this.runs.get(first.turn) ?? element("details", `run ${first.subagent ? "subagent" : ""}`);
    const summary = run.querySelector<HTMLElement>(":scope > summary") ?? element("summary", "quiet");
    this.runs.set((run.dataset.turn = first.turn), run);
    if (summary.textContent !== runSummary(group)) summary.textContent = runSummary(group);
    arrange(run, [summary, ...boxes]);
    return [run];
  }
}

/** The first words from there that hold no markup, and so are rendered as they are written. */
function phraseAt(text: string, start: number): string[] {
  const rest = Array.from(text).slice(start).join("");
  return rest.match(/\p{L}[\p{L}\p{N} ,;]{11,}/u)?.slice(0, 1) ?? [];
}

/** `scrollIntoView` would scroll the window around the page too. */
function bringToScreen(target: Element, top: number): void {
  const frame = target.closest(".rows, .error, .line code");
  frame?.scrollBy(0, target.getBoundingClientRect().top - frame.getBoundingClientRect().top - frame.clientHeight / 2);
  scrollBy(0, target.getBoundingClientRect().top - top);
}

/** Moves only what is out of place, so that the focus and the selection stay. */
function arrange(parent: HTMLElement, children: HTMLElement[]): void {
  const wanted = new Set<Element>(children);
  for (const stale of Array.from(parent.children).filter((child) => !wanted.has(child))) stale.remove();
  let next = parent.firstElementChild;
  for (const child of children) {
    if (child === next) next = next.nextElementSibling;
    else parent.insertBefore(child, next);
  }
}
