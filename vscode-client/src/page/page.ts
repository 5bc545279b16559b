/** The page of a session view. */

import type { Turn } from "../protocol";
import { Conversation } from "./conversation";
import { button, element } from "./dom";
import { Finder } from "./finder";
import { header } from "./header";
import type { FromPage, Kept, ToPage, TurnAction } from "./messages";
import { act } from "./turns";

const ACTION_KEYS: Record<string, TurnAction> = { c: "cite", i: "insert", m: "mark" };
const isAMessage = ({ kind }: Turn) => kind === "prompt" || kind === "reply";
const isARequest = ({ heading }: Turn) => Boolean(heading);
const STEP_KEYS: Record<string, [by: number, stopsAt: (turn: Turn) => boolean]> = {
  j: [1, isAMessage],
  k: [-1, isAMessage],
  n: [1, isARequest],
  p: [-1, isARequest],
};

const host = acquireVsCodeApi<Kept>();
const send = (message: FromPage) => host.postMessage(message);
const conversation = new Conversation(send);
const finder = new Finder(conversation);
const outline = Object.assign(element("nav", ""), { ariaLabel: "Prompts" });
const toggle = button(
  "toggle",
  "Prompts",
  () => document.body.classList.toggle("outlined"),
  "Show or hide the outline",
);
let summary = element("header", "quiet", "Loading…");
let session: string | undefined;

document.body.append(
  element("div", "bar", toggle, finder.root),
  outline,
  element("main", "", summary, conversation.root),
);

addEventListener("message", ({ data: { reading, arrival } }: MessageEvent<ToPage>) => {
  const isFirst = !session;
  const wasAtTheEnd = scrollY > 0 && innerHeight + scrollY >= document.body.scrollHeight - 40;
  session = reading.session;
  summary.replaceWith((summary = header(reading, (turn) => conversation.show(turn), summary)));
  conversation.update(reading.order, reading.changed);
  drawOutline();
  const turn = arrival?.turn ?? (isFirst ? host.getState()?.turn : undefined);
  if (turn) conversation.show(turn, arrival?.words, { start: arrival?.start });
  else if (wasAtTheEnd && reading.changed.length) conversation.showEnd();
  keepPlace();
});

addEventListener(
  "keydown",
  (event) => {
    const { key, ctrlKey, metaKey, altKey, target } = event;
    if ((ctrlKey || metaKey) && key === "f") {
      event.preventDefault();
      event.stopPropagation();
      finder.open();
    }
    if (ctrlKey || metaKey || altKey || target instanceof HTMLInputElement) return;
    const here = conversation.here();
    const place = conversation.order.findIndex(({ turn }) => turn === here);
    const [action, step, current] = [ACTION_KEYS[key], STEP_KEYS[key], conversation.order[place]];
    if (action && current && isAMessage(current)) act(action, current.turn, send);
    if (step) {
      const [by, stopsAt] = step;
      const hasBegun = document.activeElement?.closest(".turn") ? 1 : 0;
      const { order } = conversation;
      const next = by > 0 ? order.slice(place + hasBegun).find(stopsAt) : order.slice(0, place).findLast(stopsAt);
      if (next) conversation.show(next.turn);
    }
  },
  true,
);

addEventListener("scrollend", keepPlace);
send({ kind: "ready" });

function drawOutline(): void {
  const requests = conversation.order.filter(isARequest);
  const drawn = Array.from(outline.querySelectorAll("button"), ({ dataset }) => dataset.turn);
  if (drawn.join() === requests.map(({ turn }) => turn).join()) return;
  const entries = requests.map(({ turn, heading }) => {
    const entry = button("", heading, () => conversation.show(turn), heading);
    entry.dataset.turn = turn;
    return entry;
  });
  outline.replaceChildren(...entries);
}

/** For a reload, and in the outline. */
function keepPlace(): void {
  const turn = conversation.topmost();
  if (session) host.setState({ session, turn: scrollY > 0 ? turn : undefined });
  const place = conversation.order.findIndex((each) => each.turn === turn);
  const request = conversation.order.slice(0, place + 1).findLast(isARequest);
  for (const entry of outline.querySelectorAll("button"))
    entry.ariaCurrent = String(entry.dataset.turn === request?.turn);
}
