/** A quick pick whose rows come from the server as one types, and stay in the server's order. */

import * as vscode from "vscode";

import { registerCommands, setContext } from "../commands";
import { describe, plain } from "../text";
import { Throttle } from "../throttle";
import { Preview, type Excerpt } from "./preview";

/** One without a row is a notice or a heading. */
export interface Item<Row> extends vscode.QuickPickItem {
  row?: Row;
  /** Choosing it changes the input to this, and leaves the picker open. */
  completion?: string;
  /** Choosing it does this, and lists again. */
  extend?(): void;
}

export interface Source<Row> {
  title(): string;
  placeholder: string;
  /** What the input holds at first. */
  value?: string;
  list(query: string, token: vscode.CancellationToken): Promise<Item<Row>[]>;
  preview(row: Row): Promise<Excerpt>;
  /** Otherwise, merely opening the picker leaves the editor alone. */
  previewsAtOnce?: boolean;
  /** Fires when the same query may have a better answer. */
  onDidChange?: vscode.Event<void>;
  /** On each row, and on Ctrl+Enter. */
  alternative?: vscode.QuickInputButton;
  /** In the title bar. */
  toggle?: { button(): vscode.QuickInputButton; flip(): void };
}

export interface Choice<Row> {
  row: Row;
  isAlternative: boolean;
}

export const ALTERNATIVE_KEY = process.platform === "darwin" ? "⌘Enter" : "Ctrl+Enter";

let current: Picker<unknown> | undefined;

export async function pick<Row>(source: Source<Row>): Promise<Choice<Row> | undefined> {
  await current?.dismiss();
  const picker = (current = new Picker(source));
  return picker.outcome;
}

export function registerPickerKeys(): vscode.Disposable {
  return registerCommands({ acceptAlternative: () => current?.accept(true) });
}

export function notice(label: string, detail?: string): Item<never> {
  return { label, detail };
}

class Picker<Row> {
  readonly outcome: Promise<Choice<Row> | undefined>;

  private readonly box = vscode.window.createQuickPick<Item<Row>>();
  private readonly preview = new Preview();
  private readonly previewSoon = new Throttle(100, () => this.previewActive());
  private readonly reloadSoon = new Throttle(1000, () => this.load({ keepPlace: true }));
  private request = new vscode.CancellationTokenSource();
  private loaded = Promise.resolve();
  private active: Item<Row> | undefined;
  private hasBrowsed = false;
  private choice: Choice<Row> | undefined;

  constructor(private readonly source: Source<Row>) {
    const { box } = this;
    // Without `sortByLabel`, which the typings lack, labels that match the input jump ahead of better hits.
    Object.assign(box, { sortByLabel: false, placeholder: source.placeholder, value: source.value ?? "" });
    box.onDidChangeValue(() => this.load());
    box.onDidChangeActive(([item]) => this.activate(item));
    box.onDidAccept(() => this.accept(false));
    box.onDidTriggerItemButton(({ item }) => this.choose(item, true));
    box.onDidTriggerButton(() => {
      source.toggle?.flip();
      this.load();
    });
    const changes = source.onDidChange?.(this.reloadSoon.request);
    this.outcome = new Promise((hidden) => box.onDidHide(hidden)).then(async () => {
      changes?.dispose();
      this.request.cancel();
      vscode.Disposable.from(box, this.previewSoon, this.reloadSoon).dispose();
      setContext("pickerIsOpen", false);
      await this.preview.close();
      return this.choice;
    });
    setContext("pickerIsOpen", Boolean(source.alternative));
    this.load();
    box.show();
  }

  /** Enter may come before the answer to what was typed. */
  async accept(isAlternative: boolean): Promise<void> {
    await this.loaded;
    this.choose(this.active, isAlternative);
  }

  async dismiss(): Promise<void> {
    this.box.hide();
    await this.outcome.catch(() => undefined);
  }

  private choose(item: Item<Row> | undefined, isAlternative: boolean): void {
    if (item?.completion) this.box.value = item.completion;
    if (item?.extend) {
      item.extend();
      this.active = this.box.items.findLast(({ row }) => row);
      this.load({ keepPlace: true });
    }
    if (!item?.row) return;
    this.choice = { row: item.row, isAlternative };
    this.box.hide();
  }

  private load({ keepPlace = false } = {}): void {
    const { box, source } = this;
    this.request.cancel();
    const { token } = (this.request = new vscode.CancellationTokenSource());
    box.busy = true;
    box.buttons = source.toggle ? [source.toggle.button()] : [];
    box.title = source.title();
    this.loaded = source
      .list(box.value.trimStart(), token)
      .catch((error: unknown) => [remark("warning", describe(error))])
      .then((items) => {
        if (!token.isCancellationRequested) this.show(items, keepPlace ? this.active : undefined);
      });
  }

  private show(items: Item<Row>[], keep: Item<Row> | undefined): void {
    const { box, source } = this;
    const buttons = source.alternative && [source.alternative];
    const shown = items.map((item) => ({ ...item, alwaysShow: true, buttons: item.row ? buttons : undefined }));
    const rows = shown.filter((item) => item.row);
    const kept = rows.find((item) => item.label === keep?.label && item.description === keep.description);
    const completesAValue = shown.find(({ completion }) => completion?.endsWith(" "));
    this.active = kept ?? completesAValue ?? rows[0];
    box.items = shown;
    box.activeItems = this.active ? [this.active] : [];
    box.title = source.title();
    box.busy = false;
    this.previewSoon.request();
  }

  private activate(item: Item<Row> | undefined): void {
    if (!item || item === this.active) return;
    this.hasBrowsed ||= item !== this.box.items.find(({ row }) => row);
    this.active = item;
    this.previewSoon.request();
  }

  private previewActive(): void {
    const row = this.active?.row;
    const isWanted = this.hasBrowsed || this.box.value !== "" || this.source.previewsAtOnce;
    if (row && isWanted) this.preview.show(() => this.source.preview(row));
    else if (!this.box.items.some((item) => item.row)) this.preview.clear();
  }
}

/** A row has two short lines: the first sentence says what is wrong, and the rest what to do. */
export function remark(icon: string, sentences: string): Item<never> {
  const [problem, ...advice] = plain(sentences).split(/(?<=\.) /);
  return notice(`$(${icon}) ${problem ?? ""}`, advice.join(" "));
}
