/**
 * What a user sees and does in a VS Code window. Every selector is here.
 *
 * A step waits until the window is ready for it and then acts once, since a second try would hide a failing first request.
 */

import { expect, type FrameLocator, type Locator, type Page } from "@playwright/test";

export class Workbench {
  readonly status: Locator;
  readonly picker: Locator;
  readonly pickerInput: Locator;
  readonly pickerRows: Locator;
  readonly focusedRow: Locator;
  readonly notifications: Locator;
  readonly dialog: Locator;
  readonly tabs: Locator;
  readonly activeTab: Locator;
  readonly editor: Locator;
  readonly lens: Locator;
  readonly links: Locator;
  readonly warnings: Locator;
  readonly hoverCard: Locator;
  readonly suggestions: Locator;
  readonly terminal: Locator;
  readonly statusBar: Locator;
  readonly sidebar: Locator;
  readonly panel: Locator;
  readonly commitBox: Locator;
  /** The page of the session view or Markdown preview that is on the screen. */
  readonly webview: FrameLocator;

  constructor(readonly page: Page) {
    this.statusBar = page.locator(".part.statusbar");
    this.status = page.locator('[id="backstory.backstory.status"]');
    this.picker = page.locator(".quick-input-widget");
    this.pickerInput = this.picker.locator(".quick-input-box input");
    this.pickerRows = this.picker.locator(".quick-input-list .monaco-list-row");
    this.focusedRow = this.picker.locator(".quick-input-list .monaco-list-row.focused");
    this.notifications = page.locator(".notifications-toasts .notification-list-item");
    this.dialog = page.locator(".monaco-dialog-box");
    this.tabs = page.locator(".tabs-container .tab");
    this.activeTab = page.locator(".editor-group-container.active .tab.active");
    this.editor = page.locator(".editor-group-container.active .editor-instance .monaco-editor").first();
    this.lens = this.editor.locator(".codelens-decoration a");
    this.links = this.editor.locator(".detected-link");
    this.warnings = this.editor.locator(".squiggly-warning").first();
    this.hoverCard = page.locator(".monaco-hover:visible:not(.workbench-hover)");
    this.suggestions = page.locator(".suggest-widget.visible .monaco-list-row");
    this.terminal = page.locator(".terminal-wrapper.active .xterm-rows");
    this.sidebar = page.locator(".part.sidebar");
    this.panel = page.locator(".part.panel");
    this.commitBox = page.locator(".scm-editor .view-lines");
    this.webview = page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
  }

  async waitUntilIndexed(): Promise<void> {
    await expect(this.status.locator("a")).toHaveAttribute("aria-label", /by keyword and by meaning/);
  }

  /** A notification that stayed open would take the next Escape. */
  async passFirstRun(): Promise<void> {
    await this.answer("30 days", "No, Thanks");
    await this.waitUntilIndexed();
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
    // A webview passes keys on a moment late, and takes the focus once it has loaded.
    await expect(async () => {
      await this.page.evaluate(
        () => document.activeElement instanceof HTMLIFrameElement && document.activeElement.blur(),
      );
      await this.press("F1");
      await expect(this.pickerInput).toBeFocused({ timeout: 3000 });
      await this.pickerInput.fill(text, { timeout: 3000 });
    }).toPass();
    await expect(this.focusedRow).toContainText(expected);
    await this.press("Enter");
  }

  /** Runs a command that opens a picker, and types into that. */
  async pick(command: string, query = ""): Promise<void> {
    await this.run(`Backstory: ${command}`);
    await expect(this.picker.locator(".quick-input-title")).toContainText(command);
    await this.fill(query);
  }

  /** Runs a command that asks for a line of text, and gives it. */
  async enter(command: string, text: string): Promise<void> {
    await this.pick(command, text);
    await this.press("Enter");
  }

  async fill(text: string): Promise<void> {
    await this.pickerInput.fill(text);
  }

  /** The labels from top to bottom, which is not their order in the page. */
  async pickerLabels(): Promise<string[]> {
    const rows = await this.pickerRows.evaluateAll((elements) =>
      elements.map((row) => ({ top: Number(row.dataset.index), label: row.querySelector(".label-name")?.textContent })),
    );
    return rows.sort((a, b) => a.top - b.top).map(({ label }) => label?.trim() ?? "");
  }

  /** Puts the cursor at the start of the first line that holds the text. A click could hit a late lens or a sticky line. */
  async goTo(text: string): Promise<void> {
    await this.putCursorAfter(text);
    await this.press("Home");
    await expect.poll(() => this.cursorLine()).toContain(text);
  }

  async putCursorAfter(text: string): Promise<void> {
    await expect(this.editor).toHaveClass(/\bfocused\b/);
    await this.press("Control+Home", "Control+f");
    const widget = this.editor.locator(".find-widget.visible");
    await widget.getByRole("textbox", { name: "Find" }).fill("");
    await this.page.keyboard.insertText(text);
    await expect(widget.locator(".matchesCount")).toHaveText(/^1 of/);
    await this.press("Escape");
    await expect(widget).toBeHidden();
    await this.press("ArrowRight");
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
    const contents = await this.editor.evaluate((editor, side) => {
      const spans = editor.querySelectorAll('.view-line [class*="ced-"]');
      return Array.from(spans, (span) => getComputedStyle(span, `::${side}`).content);
    }, side);
    return contents.map((content) => /^"(.*)"$/.exec(content)?.[1]?.replace(/\s+/g, " ").trim() ?? "").filter(Boolean);
  }

  /** Another line's may be left from the text that the file had a moment ago. */
  async waitForDiagnosticAtCursor(): Promise<void> {
    const isUnderlined = (editor: Element) => {
      const middle = (element: Element) => {
        const { top, bottom } = element.getBoundingClientRect();
        return (top + bottom) / 2;
      };
      const cursor = editor.querySelector(".cursors-layer .cursor");
      const squiggles = Array.from(editor.querySelectorAll('[class*="squiggly-"]'));
      return squiggles.some((squiggle) => cursor && Math.abs(middle(squiggle) - middle(cursor)) < 5);
    };
    await expect.poll(() => this.editor.evaluate(isUnderlined)).toBe(true);
  }

  /** A card does not wait for git, so what git says may only be on a later one. */
  async showHover(expected: string): Promise<void> {
    await expect(async () => {
      if (await this.hoverCard.count()) await this.press("Escape");
      await this.press("Control+k", "Control+i");
      await expect(this.hoverCard).toContainText(expected, { timeout: 5000 });
    }).toPass();
  }

  /** Opens the code actions, and moves to the first that holds the text. */
  async showCodeAction(title: string): Promise<void> {
    const rows = this.page.locator(".action-widget .monaco-list-row.action");
    // After the cursor or a diagnostic changes, VS Code asks by itself, and cancels a request that is under way.
    await expect(async () => {
      await this.press("Escape", "Control+.");
      await expect(rows.filter({ hasText: title }).first()).toBeVisible({ timeout: 2000 });
    }).toPass();
    const place = (await rows.allTextContents()).findIndex((text) => text.includes(title));
    await this.press(...Array<string>(place).fill("ArrowDown"));
    await expect(rows.nth(place)).toHaveClass(/\bfocused\b/);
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

  /** A view's buttons appear while the pointer is over it. */
  async pressInTitle(view: string, button: string): Promise<void> {
    await this.view(view).hover();
    await this.view(view).getByRole("button", { name: button }).click();
  }

  rows(view: string, text?: string): Locator {
    return this.view(view).locator(".monaco-list-row").filter({ hasText: text });
  }

  /** Pages through the list until the row is there, which asks the server nothing. Only the rows in view are in the page. */
  async findRow(view: string, text: string): Promise<Locator> {
    const [list, row] = [this.view(view).locator(".monaco-list"), this.rows(view, text).first()];
    // A row at the list's edge is in the page, but may be under a header.
    const isUncovered = () =>
      row.evaluateAll((found) =>
        found.some((element) => {
          const { x, y, width, height } = element.getBoundingClientRect();
          return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
        }),
      );
    await expect(async () => {
      await list.press("Home");
      for (let last, now; !(await isUncovered()); last = now) {
        await this.press("PageDown");
        now = await list.getAttribute("aria-activedescendant");
        if (now === last) break;
      }
      expect(await isUncovered()).toBe(true);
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
    // The Settings editor now and then loses a click, which the server never hears of.
    if (typeof value === "boolean") await expect(() => setting.getByRole("checkbox").setChecked(value)).toPass();
    else await setting.locator("input").fill(value);
  }

  async showTooltip(row: Locator): Promise<Locator> {
    const tooltip = this.page.locator(".workbench-hover");
    // A refresh of the list takes the tooltip away, and only a new hover brings it back.
    await expect(async () => {
      await this.status.hover();
      await row.hover();
      await expect(tooltip).toBeVisible({ timeout: 5000 });
    }).toPass();
    return tooltip;
  }

  async clipboard(): Promise<string> {
    return this.page.evaluate(() => navigator.clipboard.readText());
  }

  async answer(question: string, button: string): Promise<void> {
    const choice = this.notification(question).getByRole("button", { name: button, exact: true });
    await expect(choice).toBeVisible();
    // A message of progress lingers for a moment, and the others move from under the pointer as it goes.
    await expect(this.notification("Setting up Backstory")).toBeHidden();
    await choice.click();
  }

  notification(text: string): Locator {
    return this.notifications.filter({ hasText: text });
  }

  /** Closes every picker, message and editor, and drops unsaved text. */
  async reset(): Promise<void> {
    await this.press("Escape", "Escape");
    for (let open; (open = await this.tabs.count());) {
      const before = open;
      // A view that is still loading may take the focus from the palette.
      await expect(async () => {
        await this.run("View: Revert and Close Editor");
        await expect.poll(() => this.tabs.count(), { timeout: 5000 }).toBeLessThan(before);
      }).toPass();
    }
    if (await this.notifications.count()) await this.run("Notifications: Clear All Notifications");
  }

  /** Found and read in one step, since a line that is redrawn in between would read as empty. */
  private async visibleLines(): Promise<{ top: number; text: string }[]> {
    const lines = await this.editor.evaluate((editor) =>
      Array.from(editor.querySelectorAll(".view-lines > .view-line"), (line) => ({
        top: line.getBoundingClientRect().top,
        text: line.textContent,
      })),
    );
    return lines.sort((a, b) => a.top - b.top);
  }
}
