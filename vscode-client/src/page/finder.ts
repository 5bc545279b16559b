/** Find in the whole session, folded and unrendered turns included. */

import type { Conversation } from "./conversation";
import { button, element } from "./dom";

export class Finder {
  private readonly input = Object.assign(element("input", ""), {
    type: "text",
    placeholder: "Find",
    ariaLabel: "Find",
  });
  private readonly count = Object.assign(element("span", "quiet count"), { role: "status" });
  readonly root = element(
    "div",
    "finder",
    this.input,
    this.count,
    button("", "↑", () => this.step(-1), "Previous match (Shift+Enter)"),
    button("", "↓", () => this.step(1), "Next match (Enter)"),
  );
  private place = 0;

  constructor(private readonly conversation: Conversation) {
    this.input.addEventListener("input", () => this.step((this.place = 0)));
    this.input.addEventListener("keydown", ({ key, shiftKey }) => {
      if (key === "Enter") this.step(shiftKey ? -1 : 1);
      if (key === "Escape") this.close();
    });
  }

  open(): void {
    this.input.focus();
    this.input.select();
  }

  private step(by: number): void {
    const { value } = this.input;
    const found = value ? this.conversation.find(value) : [];
    this.place = (this.place + by + found.length) % (found.length || 1);
    const turn = found[this.place];
    this.count.textContent = turn ? `${this.place + 1} of ${found.length}` : value && "No results";
    if (turn) this.conversation.show(turn, [value], { takesFocus: false });
    else this.conversation.unmark();
  }

  private close(): void {
    const turn = this.input.value && this.conversation.find(this.input.value)[this.place];
    this.input.value = this.count.textContent = "";
    if (turn) this.conversation.show(turn);
    else this.input.blur();
  }
}
