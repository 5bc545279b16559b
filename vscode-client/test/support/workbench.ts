/** What a user sees and does in a VS Code window. Every selector is here. */

import { expect, type Locator, type Page } from "@playwright/test";

/** How long one try of a step that may have come too early is given, before the step is made again. */
const ONE_TRY = { timeout: 5000 };

export class Workbench {
  readonly status: Locator;
  readonly picker: Locator;
  readonly pickerRows: Locator;
  readonly focusedRow: Locator;
  readonly notifications: Locator;
  readonly dialog: Locator;
  readonly tabs: Locator;
  readonly activeTab: Locator;
  readonly editor: Locator;
  readonly lens: Locator;
  readonly hoverCard: Locator;
  readonly suggestions: Locator;
  readonly terminal: Locator;
  readonly statusBar: Locator;
  readonly sidebar: Locator;
  readonly panel: Locator;
  readonly commitBox: Locator;

  constructor(readonly page: Page) {
    this.statusBar = page.locator(".part.statusbar");
    this.status = page.locator('[id="backstory.backstory.status"]');
    this.picker = page.locator(".quick-input-widget");
    this.pickerRows = this.picker.locator(".quick-input-list .monaco-list-row");
    this.focusedRow = this.picker.locator(".quick-input-list .monaco-list-row.focused");
    this.notifications = page.locator(".notifications-toasts .notification-list-item");
    this.dialog = page.locator(".monaco-dialog-box");
    this.tabs = page.locator(".tabs-container .tab");
    this.activeTab = page.locator(".editor-group-container.active .tab.active");
    this.editor = page.locator(".editor-group-container.active .editor-instance .monaco-editor").first();
    this.lens = this.editor.locator(".codelens-decoration a");
    this.hoverCard = page.locator(".monaco-hover:visible");
    this.suggestions = page.locator(".suggest-widget.visible .monaco-list-row");
    this.terminal = page.locator(".terminal-wrapper.active .xterm-rows");
    this.sidebar = page.locator(".part.sidebar");
    this.panel = page.locator(".part.panel");
    this.commitBox = page.locator(".scm-editor .view-lines");
  }

  async waitUntilIndexed(): Promise<void> {
    await expect(this.status.locator("a")).toHaveAttribute("aria-label", /by keyword and by meaning/);
  }

  async press(...keys: string[]): Promise<void> {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async type(text: string): Promise<void> {
    await this.page.keyboard.type(text);
  }

  async run(command: string): Promise<void> {
    await this.quickOpen(`>${command}`, command);
  }

  async openFile(name: string): Promise<void> {
    await this.quickOpen(name, name);
    await expect(this.activeTab).toContainText(name);
    await expect(this.editor).toHaveClass(/\bfocused\b/);
  }

  async quickOpen(text: string, expected: string): Promise<void> {
    await expect(async () => {
      await this.press("F1");
      await this.picker.locator(".quick-input-box input").fill(text, ONE_TRY);
      await expect(this.focusedRow).toContainText(expected, ONE_TRY);
    }).toPass();
    await this.press("Enter");
  }

  /** Runs a command that opens a picker, and types into that. */
  async pick(command: string, query = ""): Promise<void> {
    await this.run(`Backstory: ${command}`);
    await expect(this.picker.locator(".quick-input-title")).toContainText(command);
    await this.fill(query);
  }

  async fill(text: string): Promise<void> {
    await this.picker.locator(".quick-input-box input").fill(text);
  }

  /** The labels from top to bottom, which is not their order in the page. */
  async pickerLabels(): Promise<string[]> {
    const rows = await this.pickerRows.evaluateAll((elements) =>
      elements.map((row) => ({ top: Number(row.dataset.index), label: row.querySelector(".label-name")?.textContent })),
    );
    return rows.sort((a, b) => a.top - b.top).map(({ label }) => label?.trim() ?? "");
  }

  line(text: string): Locator {
    return this.editor.locator(".view-line").filter({ hasText: text }).first();
  }

  /** Puts the cursor at the start of the first line that holds the text. */
  async goTo(text: string): Promise<void> {
    // A code lens that appears meanwhile pushes the line away from the click.
    await expect(async () => {
      await this.line(text).click({ position: { x: 1, y: 8 }, ...ONE_TRY });
      await expect.poll(() => this.cursorLine(), ONE_TRY).toContain(text);
    }).toPass();
  }

  /** The visible text, with each run of white space as one space. */
  async text(): Promise<string> {
    return (await this.visibleLines())
      .map(({ text }) => text)
      .join(" ")
      .replace(/\s+/g, " ");
  }

  async cursorLine(): Promise<string> {
    const top = await this.editor
      .locator(".cursors-layer .cursor")
      .first()
      .evaluate((cursor) => cursor.getBoundingClientRect().top);
    const line = (await this.visibleLines()).find((line) => Math.abs(line.top - top) < 5);
    return line?.text.replace(/\s+/g, " ") ?? "";
  }

  /** What decorations draw before or after the text of lines. */
  async decorations(side: "before" | "after"): Promise<string[]> {
    const contents = await this.editor
      .locator('.view-line [class*="ced-"]')
      .evaluateAll((spans, side) => spans.map((span) => getComputedStyle(span, `::${side}`).content), side);
    return contents.map((content) => /^"(.*)"$/.exec(content)?.[1]?.replace(/\s+/g, " ").trim() ?? "").filter(Boolean);
  }

  async showHover(expected: string): Promise<void> {
    await expect(async () => {
      await this.press("Escape", "Control+k", "Control+i");
      await expect(this.hoverCard).toContainText(expected, ONE_TRY);
    }).toPass();
  }

  /** Opens the code actions, and moves to the first that holds the text. */
  async showCodeAction(title: string | RegExp): Promise<void> {
    const rows = this.page.locator(".action-widget .monaco-list-row");
    await expect(async () => {
      await this.press("Escape", "Control+.");
      await expect(rows.filter({ hasText: title }).first()).toBeVisible(ONE_TRY);
    }).toPass();
    const focused = rows.and(this.page.locator(".focused")).filter({ hasText: title });
    await expect(async () => {
      if (!(await focused.count())) await this.press("ArrowDown");
      await expect(focused).toHaveCount(1, { timeout: 500 });
    }).toPass();
  }

  /** Types the text, and accepts the suggestion that it should bring up by itself. */
  async complete(text: string, suggestion: string): Promise<void> {
    await this.type(text);
    await expect(this.suggestions.and(this.page.locator(".focused"))).toContainText(suggestion);
    await this.press("Tab");
  }

  async showSidebar(): Promise<void> {
    await this.run("Backstory: Focus on Sessions View");
    await expect(this.view("Sessions")).toBeVisible();
  }

  view(name: string): Locator {
    return this.sidebar.locator(".pane").filter({ has: this.page.locator(`h3.title:text-is("${name}")`) });
  }

  rows(view: string, text?: string): Locator {
    return this.view(view).locator(".monaco-list-row").filter({ hasText: text });
  }

  /** Only the rows in view are in the page. */
  async findRow(view: string, text: string): Promise<Locator> {
    const [list, row] = [this.view(view).locator(".monaco-list"), this.rows(view, text).first()];
    await expect(async () => {
      await list.press("Home");
      for (let last, now; !(await row.count()); last = now) {
        await this.press("PageDown");
        now = await list.getAttribute("aria-activedescendant");
        if (now === last) break;
      }
      await expect(row).toBeVisible({ timeout: 200 });
    }).toPass();
    return row;
  }

  async chooseFromMenu(row: Locator, entry: string): Promise<void> {
    await row.click({ button: "right" });
    const item = this.page.getByRole("menuitem", { name: entry, exact: true });
    await item.hover();
    await this.press("Enter");
    await expect(item).toBeHidden();
  }

  /** Through the Settings editor, since code-server does not watch settings.json. Its machine is "remote". */
  async changeSetting(name: string, value: string | boolean): Promise<void> {
    await this.quickOpen(">Preferences: Open Remote Settings", "Open Remote Settings (127");
    await this.page.locator(".settings-header .monaco-editor").click();
    await this.press("Control+a");
    await this.page.keyboard.insertText(`@id:${name}`);
    const setting = this.page.locator(`.setting-item-contents[data-key="${name}"]`);
    if (typeof value === "boolean") await setting.getByRole("checkbox").setChecked(value);
    else await setting.locator("input").fill(value);
  }

  async showTooltip(row: Locator): Promise<Locator> {
    const tooltip = this.page.locator(".workbench-hover");
    await expect(async () => {
      await this.statusBar.hover();
      await row.hover();
      await expect(tooltip).toBeVisible(ONE_TRY);
    }).toPass();
    return tooltip;
  }

  async clipboard(): Promise<string> {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  async answer(question: string, button: string): Promise<void> {
    await this.notification(question).getByRole("button", { name: button, exact: true }).click();
  }

  notification(text: string): Locator {
    return this.notifications.filter({ hasText: text });
  }

  /** Closes every picker, message and editor, and drops unsaved text. */
  async reset(): Promise<void> {
    await this.press("Escape", "Escape");
    for (let open; (open = await this.tabs.count());) {
      await this.run("View: Revert and Close Editor");
      await expect.poll(() => this.tabs.count()).toBeLessThan(open);
    }
    if (await this.notifications.count()) await this.run("Notifications: Clear All Notifications");
  }

  private async visibleLines(): Promise<{ top: number; text: string }[]> {
    const lines = await this.editor
      .locator(".view-lines > .view-line")
      .evaluateAll((lines) => lines.map((line) => ({ top: line.getBoundingClientRect().top, text: line.textContent })));
    return lines.sort((a, b) => a.top - b.top);
  }
}
