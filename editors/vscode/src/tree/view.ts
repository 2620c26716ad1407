/** A tree in the side bar: shows one topic of one workspace, and loads it again after each edit and snapshot. */
import * as vscode from "vscode";
import { declaration, type Highlight, reveal } from "../navigation";
import type { Session } from "../server/session";
import type { Sessions } from "../server/sessions";
import { reason } from "../wording";
import { childrenOf, Node, nodes, treeItem } from "./nodes";
import type { Options, Topic } from "./rows";

const TYPING_PAUSE = 400; // milliseconds

interface Shown {
  id: string;
  topic: Topic;
  session: Session;
  listeners: vscode.Disposable;
}

export class View implements vscode.TreeDataProvider<Node>, vscode.Disposable {
  shown?: Shown;
  private serial = 0;
  /** Rises whenever the server would give other rows or positions. */
  private epoch = 0;
  private loaded?: { epoch: number; roots: Promise<Node[]> };
  private pause?: NodeJS.Timeout;
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChangeTreeData = this.changed.event;
  private readonly tree: vscode.TreeView<Node>;
  private readonly owned: vscode.Disposable;

  /** `context` is the key that tells menus the title of the topic. */
  constructor(
    private readonly place: { id: string; title: string; context: string },
    private readonly sessions: Sessions,
    private readonly highlight: Highlight,
  ) {
    this.tree = vscode.window.createTreeView(place.id, { treeDataProvider: this, showCollapseAll: true });
    this.owned = vscode.Disposable.from(
      this.tree,
      vscode.workspace.onDidChangeConfiguration((event) => event.affectsConfiguration("mimir.view") && this.refresh()),
      vscode.workspace.onDidChangeTextDocument(({ document, contentChanges }) => {
        if (contentChanges.length) this.edited(document);
      }),
      vscode.workspace.onDidCloseTextDocument((document) => this.edited(document)),
      vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
        if (kind === vscode.TextEditorSelectionChangeKind.Mouse) this.highlight.clear();
        if (kind === vscode.TextEditorSelectionChangeKind.Keyboard) this.highlight.clear();
      }),
    );
  }

  async show(session: Session, topic: Topic): Promise<void> {
    this.clear();
    const listeners = vscode.Disposable.from(
      session.onSnapshot(() => this.refresh()),
      session.onClose(() => this.clear()),
    );
    this.shown = { id: `${this.place.id} ${++this.serial}`, topic, session, listeners };
    this.tree.title = topic.title;
    this.tree.message = "Asking…";
    await vscode.commands.executeCommand("setContext", this.place.context, topic.title);
    this.refresh();
    await vscode.commands.executeCommand(`${this.place.id}.focus`);
  }

  clear(): void {
    this.shown?.listeners.dispose();
    this.shown = this.tree.message = undefined;
    this.tree.title = this.place.title;
    this.highlight.clear();
    void vscode.commands.executeCommand("setContext", this.place.context, undefined);
    this.refresh();
  }

  owns({ id }: Node): boolean {
    return id.startsWith(`${this.place.id} `);
  }

  /** Goes to a row's first site, and marks the others in that file. */
  async open(clicked: Node): Promise<void> {
    const { row } = await this.upToDate(clicked);
    const places = row.sites ?? (row.item ? declaration(row.item) : []);
    const [first] = places;
    if (!first) return;
    const ranges = places.filter(({ uri }) => uri === first.uri).map(({ range }) => range);
    this.highlight.show(await reveal(first, true), ranges);
  }

  async getChildren(parent?: Node): Promise<Node[]> {
    if (parent) return childrenOf(parent);
    if (this.loaded?.epoch !== this.epoch) this.loaded = { epoch: this.epoch, roots: this.load() };
    return this.loaded.roots;
  }

  getTreeItem(node: Node): vscode.TreeItem {
    return treeItem(node);
  }

  dispose(): void {
    clearTimeout(this.pause);
    this.shown?.listeners.dispose();
    this.owned.dispose();
  }

  private async load(): Promise<Node[]> {
    const { shown, epoch } = this;
    if (!shown) return [];
    const { rows, remarks } = await shown.topic
      .load(viewOptions())
      .catch((error: unknown) => ({ rows: [], remarks: [reason(error)] }));
    if (shown !== this.shown) return [];
    if (epoch === this.loaded?.epoch) {
      const name = this.sessions.nameOf(shown.session);
      this.tree.message = [name && `In ${name}.`, ...remarks].filter(Boolean).join(" ") || undefined;
    }
    return nodes({ id: shown.id, session: shown.session, epoch }, rows);
  }

  /** A click can come between an edit and the refresh that follows it. */
  private async upToDate(node: Node): Promise<Node> {
    if (node.epoch === this.epoch) return node;
    const siblings = await this.getChildren(node.parent && (await this.upToDate(node.parent)));
    const same = siblings.find(({ id }) => id === node.id);
    if (!same) throw new Error(`The code of the row ${node.row.label} has been edited away.`);
    return same;
  }

  private edited({ languageId, uri }: vscode.TextDocument): void {
    if (!this.shown || languageId !== "rust" || uri.scheme !== "file") return;
    this.epoch++;
    clearTimeout(this.pause);
    this.pause = setTimeout(() => this.changed.fire(), TYPING_PAUSE);
  }

  private refresh(): void {
    this.epoch++;
    this.changed.fire();
  }
}

export function viewOptions(): Options {
  const settings = vscode.workspace.getConfiguration("mimir.view");
  return { tests: settings.get("tests", "fold"), possible: settings.get("possible", true) };
}
