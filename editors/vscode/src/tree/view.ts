/** The side bar: shows one topic at a time, and loads it again for each snapshot. */
import { posix } from "node:path";
import * as vscode from "vscode";
import { SymbolKind } from "vscode-languageclient";
import { declaration, Highlight, reveal } from "../navigation";
import type { Session } from "../server/session";
import { reason } from "../wording";
import { type Options, remark, type Row, type Topic } from "./rows";

/** A row in its place in the tree. Menus pass one to their commands. */
export class Node {
  constructor(
    readonly id: string,
    readonly row: Row,
    readonly session: Session,
  ) {}
}

// A tree row can be dimmed only as a file is: by a decoration on its URI.
const POSSIBLE = vscode.Uri.parse("mimir-possible:/link");
const DIMMED = new vscode.FileDecoration(undefined, undefined, new vscode.ThemeColor("list.deemphasizedForeground"));

export class View implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  private shown?: { id: string; topic: Topic; session: Session; listener: vscode.Disposable };
  private serial = 0;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly tree = vscode.window.createTreeView("mimir.view", { treeDataProvider: this, showCollapseAll: true });
  private readonly highlight = new Highlight();
  private readonly owned = vscode.Disposable.from(
    this.tree,
    this.highlight,
    vscode.window.registerFileDecorationProvider({
      provideFileDecoration: ({ scheme }) => (scheme === POSSIBLE.scheme ? DIMMED : undefined),
    }),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (event.affectsConfiguration("mimir.view")) this.changed.fire();
    }),
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (kind === vscode.TextEditorSelectionChangeKind.Mouse) this.highlight.clear();
      if (kind === vscode.TextEditorSelectionChangeKind.Keyboard) this.highlight.clear();
    }),
  );

  async show(session: Session, topic: Topic): Promise<void> {
    this.clear();
    this.shown = { id: String(++this.serial), topic, session, listener: session.onSnapshot(() => this.changed.fire()) };
    this.tree.title = topic.title;
    this.tree.message = "Asking…";
    await vscode.commands.executeCommand("setContext", "mimir.topic", topic.title);
    this.changed.fire();
    await vscode.commands.executeCommand("mimir.view.focus");
  }

  clear(): void {
    this.shown?.listener.dispose();
    this.shown = this.tree.message = undefined;
    this.tree.title = "Mímir";
    this.highlight.clear();
    void vscode.commands.executeCommand("setContext", "mimir.topic", undefined);
    this.changed.fire();
  }

  /** Goes to a row's first site, and marks the others in that file. */
  async open({ row }: Node): Promise<void> {
    const places = row.sites ?? (row.item ? declaration(row.item) : []);
    const [first] = places;
    if (!first) return;
    const ranges = places.filter(({ uri }) => uri === first.uri).map(({ range }) => range);
    this.highlight.show(await reveal(first, true), ranges);
  }

  async getChildren(parent?: Node): Promise<Node[]> {
    const shown = this.shown;
    if (!shown) return [];
    if (parent) {
      try {
        return nodes(parent.id, (await parent.row.children?.()) ?? [], parent.session);
      } catch (error) {
        return nodes(parent.id, [remark(reason(error))], parent.session);
      }
    }
    const { rows, remarks } = await shown.topic
      .load(viewOptions())
      .catch((error: unknown) => ({ rows: [], remarks: [reason(error)] }));
    if (shown !== this.shown) return [];
    this.tree.message = remarks.filter(Boolean).join(" ") || undefined;
    return nodes(shown.id, rows, shown.session);
  }

  getTreeItem(node: Node): vscode.TreeItem {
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
      // Only a site's line is known to be current: a root is kept from the snapshot that it was asked of.
      const line = sites ? `:${place.range.start.line + 1}` : "";
      const caveat = possible ? "\nPossible: this type-checks, but nothing shows that the type gets there." : "";
      shown.tooltip = `${item.path}\n${[...notes, vscode.workspace.asRelativePath(uri) + line].join(" · ")}${caveat}`;
      if (sites || !item.outside) notes.push(posix.basename(uri.path) + line);
      shown.contextValue = item.outside ? "outside" : item.kind === SymbolKind.Field ? "field" : "item";
      shown.command = { command: "mimir.openRow", title: "Open", arguments: [node] };
    }
    shown.description = notes.join(" · ");
    return shown;
  }

  dispose(): void {
    this.shown?.listener.dispose();
    this.owned.dispose();
  }
}

export function viewOptions(): Options {
  const settings = vscode.workspace.getConfiguration("mimir.view");
  return { tests: settings.get("tests", "fold"), possible: settings.get("possible", true) };
}

function nodes(parent: string, rows: Row[], session: Session): Node[] {
  const seen = new Map<string, number>();
  return rows.map((row) => {
    const repeat = seen.get(row.key) ?? 0;
    seen.set(row.key, repeat + 1);
    return new Node(`${parent}\n${row.key}#${repeat}`, row, session);
  });
}

function iconOf(lspKind: number, test: boolean): string {
  if (test) return "beaker";
  const name = vscode.SymbolKind[lspKind - 1] ?? "Function";
  return `symbol${name.replace(/[A-Z]/g, (capital) => `-${capital.toLowerCase()}`)}`;
}
