/** What a command is about: a row of the side bar if it came from one, or else whatever is at the cursor. */
import * as vscode from "vscode";
import { ResponseError, SymbolKind } from "vscode-languageclient";
import { subjectAt } from "./navigation";
import type { Item, Subject } from "./protocol";
import type { Session } from "./server/session";
import type { Sessions } from "./server/sessions";
import { Node } from "./tree/nodes";
import { reason } from "./wording";

export interface Target {
  session: Session;
  /** More than one where a macro or several crates compile the same text. */
  items: [Item, ...Item[]];
}

export async function targetOf(sessions: Sessions, source: unknown): Promise<Target> {
  if (source instanceof Node && source.row.item) return { session: source.session, items: [source.row.item] };
  const editor = vscode.window.activeTextEditor ?? vscode.window.visibleTextEditors.find(isRust);
  if (!editor || !isRust(editor)) throw new Error("Put the cursor on a function or a field in a Rust file first.");
  const { uri } = editor.document;
  return targetAt(await sessions.of(uri), subjectAt(uri.toString(), editor.selection.active));
}

export async function targetAt(session: Session, subject: Subject): Promise<Target> {
  const [first, ...rest] = await resolve(session, subject);
  if (first) return { session, items: [first, ...rest] };
  const unknown = vscode.window.activeTextEditor?.document.isDirty ? "Code that is new is known once it is saved." : "";
  throw new Error(`Mímir knows of no function or field at the cursor. ${unknown}`);
}

export function isField({ kind }: Item): boolean {
  return kind === SymbolKind.Field;
}

/** The one item meant, which the user picks if there are several. */
export async function single({ items }: Target): Promise<Item | undefined> {
  if (items.length === 1) return items[0];
  const choices = items.map((item) => ({ label: item.name, description: item.path, item }));
  const title = "This code is compiled more than once";
  return (await vscode.window.showQuickPick(choices, { title, matchOnDescription: true }))?.item;
}

/** Asks for a symbol by name, and offers the server's candidates if it is unknown or ambiguous. */
export async function askForSymbol(session: Session, title: string): Promise<Item | undefined> {
  let symbol = await vscode.window.showInputBox({ title, prompt: "A Rust path, the end of one, or file:line" });
  while (symbol?.trim()) {
    try {
      const [first, ...rest] = await resolve(session, { symbol: symbol.trim() });
      return first && (await single({ session, items: [first, ...rest] }));
    } catch (error) {
      const data = error instanceof ResponseError ? (error.data as { candidates?: string[] } | undefined) : undefined;
      if (!data?.candidates?.length) throw error;
      symbol = await vscode.window.showQuickPick(data.candidates, { title, placeHolder: reason(error) });
    }
  }
  return undefined;
}

async function resolve(session: Session, subject: Subject): Promise<Item[]> {
  return (await session.ask("mimir/subjects", subject)).subjects;
}

function isRust({ document }: vscode.TextEditor): boolean {
  return document.languageId === "rust";
}
