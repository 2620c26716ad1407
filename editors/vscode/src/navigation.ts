/** Taking the user to places in the source. */
import * as vscode from "vscode";
import type * as lsp from "vscode-languageclient";
import type { Item, Subject } from "./protocol";

export function toRange({ start, end }: lsp.Range): vscode.Range {
  return new vscode.Range(start.line, start.character, end.line, end.character);
}

export function declaration({ uri, selectionRange }: Item): lsp.Location[] {
  return uri ? [{ uri, range: selectionRange }] : [];
}

export function subjectAt(uri: string, { line, character }: lsp.Position): Subject {
  return { textDocument: { uri }, position: { line, character }, enclosing: true };
}

/** Opens a place where its file is already showing, so that it never covers a picture. */
export async function reveal(place: lsp.Location, preserveFocus: boolean): Promise<vscode.TextEditor> {
  const uri = vscode.Uri.parse(place.uri);
  const editors = vscode.window.visibleTextEditors.filter(({ viewColumn }) => viewColumn !== undefined);
  const showing = editors.find(({ document }) => document.uri.toString() === uri.toString());
  const viewColumn = (showing ?? vscode.window.activeTextEditor ?? editors[0])?.viewColumn ?? vscode.ViewColumn.One;
  return vscode.window.showTextDocument(uri, { viewColumn, preserveFocus, selection: toRange(place.range) });
}

export async function peek(at: vscode.Uri, position: lsp.Position, places: lsp.Location[]): Promise<void> {
  const locations = places.map(({ uri, range }) => new vscode.Location(vscode.Uri.parse(uri), toRange(range)));
  const anchor = new vscode.Position(position.line, position.character);
  await vscode.commands.executeCommand("editor.action.showReferences", at, anchor, locations);
}

/** Marks ranges in one editor at a time, and the lines that they are on. */
export class Highlight implements vscode.Disposable {
  private editor?: vscode.TextEditor;
  private readonly lines = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.rangeHighlightBackground"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.findMatchForeground"),
  });
  private readonly words = vscode.window.createTextEditorDecorationType({
    backgroundColor: new vscode.ThemeColor("editor.findMatchHighlightBackground"),
  });

  show(editor: vscode.TextEditor, places: lsp.Range[]): void {
    this.clear();
    this.editor = editor;
    const ranges = places.map(toRange);
    const starts = new Map(ranges.map(({ start }) => [start.line, new vscode.Range(start, start)]));
    editor.setDecorations(this.lines, [...starts.values()]);
    // Of most statements the server knows only where they begin.
    const word = (range: vscode.Range) => editor.document.getWordRangeAtPosition(range.start) ?? range;
    editor.setDecorations(
      this.words,
      ranges.map((range) => (range.isEmpty ? word(range) : range)),
    );
  }

  clear(): void {
    this.editor?.setDecorations(this.lines, []);
    this.editor?.setDecorations(this.words, []);
    this.editor = undefined;
  }

  dispose(): void {
    this.lines.dispose();
    this.words.dispose();
  }
}
