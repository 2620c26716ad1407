/** What a user does in VS Code, and what they see. Every wait is for a condition. */
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import type { FrameLocator, Locator, Page } from "playwright-core";
import { PATIENCE } from "./codeServer";

export class Workbench {
  constructor(
    readonly page: Page,
    readonly folder: string,
  ) {}

  get status(): Locator {
    return this.page.locator('.statusbar-item[id="mimir.mimir.mimir.status"]');
  }

  get picture(): FrameLocator {
    return this.page.frameLocator("iframe.webview.ready:visible").frameLocator("#active-frame");
  }

  async ready(): Promise<void> {
    await this.status.locator(".codicon-check").waitFor();
  }

  async command(title: string): Promise<void> {
    await this.quickOpen(`>${title}`, title);
  }

  async ask(file: string, text: string, command: string): Promise<void> {
    await this.goTo(file, text);
    await this.command(`Mímir: ${command}`);
  }

  /** Puts the cursor at the start of some text, as the file has it on disk. */
  async goTo(file: string, text: string): Promise<void> {
    const source = readFileSync(join(this.folder, file), "utf8");
    if (!source.includes(text)) throw new Error(`${file} does not contain ${text}`);
    const lines = source.slice(0, source.indexOf(text)).split("\n");
    const [line, column] = [lines.length, (lines.at(-1)?.length ?? 0) + 1];
    const name = file.slice(file.lastIndexOf("/") + 1);
    await this.quickOpen(`${join(this.folder, file)}:${line}:${column}`, name);
    await this.page.locator(`.monaco-editor.focused[data-uri$="${file}"]`).waitFor();
    await this.cursorAt(`Ln ${line}, Col ${column}`);
  }

  async cursorAt(place: string | RegExp): Promise<void> {
    await this.page.locator('[id="status.editor.selection"]', { hasText: place }).waitFor();
  }

  /** Types into the open quick pick, and clicks an entry. */
  async pick(typed: string, label: string): Promise<void> {
    await this.page.locator(".quick-input-box input").fill(typed);
    await this.page.locator(".quick-input-list .label-name", { hasText: label }).first().click();
  }

  /** Answers the input box that has some title. */
  async answer(title: string, text: string): Promise<void> {
    await this.page.locator(".quick-input-title", { hasText: title }).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  lens(title: RegExp): Locator {
    return this.page.locator(".codelens-decoration a", { hasText: title }).first();
  }

  /** The lenses that stand directly above the line with some text. */
  async lensesAbove(text: string): Promise<Locator> {
    const line = await this.page.locator(".view-line", { hasText: text }).first().boundingBox();
    const rows = this.page.locator(".codelens-decoration");
    const gaps = await rows.evaluateAll(
      (all, top) => all.map((row) => Math.abs(top - row.getBoundingClientRect().bottom)),
      line?.y ?? NaN,
    );
    const index = gaps.findIndex((gap) => gap < 8);
    return rows.nth(index < 0 ? gaps.length : index).locator("a");
  }

  async clickLens(text: string, title: RegExp): Promise<void> {
    await eventually(async () => (await this.lensesAbove(text)).filter({ hasText: title }).click({ timeout: 5000 }));
  }

  row(text: string | RegExp): Locator {
    return this.page.locator(".sidebar .customview-tree .monaco-list-row", { hasText: text });
  }

  /** The rows of the side bar, indented by their depth. */
  tree(): Promise<string[]> {
    return this.row(/./).evaluateAll((rows) =>
      rows
        .sort((a, b) => Number(a.dataset.index) - Number(b.dataset.index))
        .map((row) => {
          const parts = [".label-name", ".label-description"].map((part) => row.querySelector(part)?.textContent);
          return " ".repeat(Number(row.ariaLevel) - 1) + parts.filter(Boolean).join(" | ");
        }),
    );
  }

  async treeIs(...rows: RegExp[]): Promise<void> {
    await eventually(async () => matchAll(await this.tree(), rows));
  }

  /** The sentences above a tree. */
  message(text: string | RegExp): Locator {
    return this.page.locator(".sidebar .message", { hasText: text });
  }

  /** Checks the rows of the open peek, and closes it. */
  async peekIs(...expected: RegExp[]): Promise<void> {
    const rows = this.page.locator(".reference-zone-widget .ref-tree .monaco-list-row[aria-label*=' on line ']");
    const labels = () => rows.evaluateAll((all) => all.map((row) => row.ariaLabel ?? ""));
    await eventually(async () => matchAll(await labels(), expected));
    await this.page.locator(".reference-zone-widget .codicon-close").click();
  }

  async expand(text: string | RegExp): Promise<void> {
    await this.row(text).first().locator(".monaco-tl-twistie").click();
  }

  box(text: string | RegExp): Locator {
    return this.picture.locator("[data-id]", { has: this.picture.locator("text", { hasText: text }) });
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notification-list-item", { hasText: text });
  }

  private async quickOpen(typed: string, label: string): Promise<void> {
    // A key can be lost while the focus moves, and a command be missing until its context is set.
    await eventually(async () => {
      const input = this.page.locator(".quick-input-box input");
      if (await input.isVisible()) await input.press("Escape", { timeout: 5000 });
      await this.page.locator(".command-center-center").click({ timeout: 5000 });
      await input.fill(typed, { timeout: 5000 });
      await this.page.locator(".quick-input-list .label-name", { hasText: label }).first().click({ timeout: 10_000 });
    });
  }
}

function matchAll(actual: string[], expected: RegExp[]): void {
  assert.equal(actual.length, expected.length, actual.join("\n"));
  for (const [index, pattern] of expected.entries()) assert.match(actual[index] ?? "", pattern, actual.join("\n"));
}

/** Repeats a check until it holds. */
export async function eventually(check: () => unknown): Promise<void> {
  const deadline = Date.now() + PATIENCE;
  for (;;) {
    try {
      await check();
      return;
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(100);
    }
  }
}
