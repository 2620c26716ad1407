/** Rows in their places in a tree, and how VS Code shows them. */
import { posix } from "node:path";
import * as vscode from "vscode";
import { SymbolKind } from "vscode-languageclient";
import { declaration } from "../navigation";
import type { Session } from "../server/session";
import { reason } from "../wording";
import { remark, type Row } from "./rows";

/** Menus pass one to their commands. */
export class Node {
  constructor(
    readonly id: string,
    readonly row: Row,
    readonly session: Session,
    /** The view's epoch when its root was loaded. */
    readonly epoch: number,
    readonly parent?: Node,
  ) {}
}

// A tree row can be dimmed only as a file is: by a decoration on its URI.
const POSSIBLE = vscode.Uri.parse("mimir-possible:/link");
const DIMMED = new vscode.FileDecoration(undefined, undefined, new vscode.ThemeColor("list.deemphasizedForeground"));

export function dimPossibleRows(): vscode.Disposable {
  return vscode.window.registerFileDecorationProvider({
    provideFileDecoration: ({ scheme }) => (scheme === POSSIBLE.scheme ? DIMMED : undefined),
  });
}

export function nodes(above: Pick<Node, "id" | "session" | "epoch">, rows: Row[]): Node[] {
  const seen = new Map<string, number>();
  return rows.map((row) => {
    const repeat = seen.get(row.key) ?? 0;
    seen.set(row.key, repeat + 1);
    const parent = above instanceof Node ? above : undefined;
    return new Node(`${above.id}\n${row.key}#${repeat}`, row, above.session, above.epoch, parent);
  });
}

export async function childrenOf(parent: Node): Promise<Node[]> {
  try {
    return nodes(parent, (await parent.row.children?.()) ?? []);
  } catch (error) {
    return nodes(parent, [remark(reason(error))]);
  }
}

export function treeItem(node: Node): vscode.TreeItem {
  const { label, item, sites, possible, open, children } = node.row;
  const { None, Collapsed, Expanded } = vscode.TreeItemCollapsibleState;
  const shown = new vscode.TreeItem(label, children ? (open ? Expanded : Collapsed) : None);
  const notes = possible ? [...node.row.notes, "possible"] : [...node.row.notes];
  const icon = node.row.icon ?? (item && iconOf(item.kind, item.test));
  shown.id = node.id;
  if (icon)
    shown.iconPath = new vscode.ThemeIcon(icon, possible ? new vscode.ThemeColor("disabledForeground") : undefined);
  if (possible) shown.resourceUri = POSSIBLE;
  shown.tooltip = label || notes.join(" ");
  const place = sites?.[0] ?? (item && declaration(item)[0]);
  if (item && place) {
    const uri = vscode.Uri.parse(place.uri);
    const line = `:${place.range.start.line + 1}`;
    const caveat = possible ? "\nPossible: this type-checks, but nothing shows that the type gets there." : "";
    shown.tooltip = `${item.path}\n${[...notes, vscode.workspace.asRelativePath(uri) + line].join(" · ")}${caveat}`;
    if (sites || !item.outside) notes.push(posix.basename(uri.path) + line);
    shown.contextValue = item.outside ? "outside" : item.kind === SymbolKind.Field ? "field" : "item";
    shown.command = { command: "mimir.openRow", title: "Open", arguments: [node] };
  }
  shown.description = notes.join(" · ");
  return shown;
}

function iconOf(lspKind: number, test: boolean): string {
  if (test) return "beaker";
  const name = vscode.SymbolKind[lspKind - 1] ?? "Function";
  return `symbol${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}
