/** An editor tab that shows a picture and keeps it current. */
import { randomUUID } from "node:crypto";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import * as vscode from "vscode";
import { Highlight, reveal } from "../navigation";
import type { Session } from "../server/session";
import type { Sessions } from "../server/sessions";
import { reason, shorten, unlinked } from "../wording";
import { CallGraph } from "./callGraph";
import { ControlFlow } from "./controlFlow";
import type { Change, Editor, Picture, Recipe } from "./picture";
import type { Drawing, FromPage, Scene, ToPage } from "./scene";

const LAYOUT_SECONDS = 30;

interface Kept {
  root: string;
  recipe: Recipe;
}

export function showPicture(home: vscode.Uri, session: Session, recipe: Recipe): void {
  const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
  // A picture opens among the other pictures, but never over the code that is being read.
  const other = tabs.find(
    ({ input, group }) =>
      input instanceof vscode.TabInputWebview &&
      input.viewType.endsWith("mimir") &&
      group.viewColumn !== vscode.window.activeTextEditor?.viewColumn,
  );
  const column = { viewColumn: other?.group.viewColumn ?? vscode.ViewColumn.Beside, preserveFocus: true };
  fill(vscode.window.createWebviewPanel("mimir", "", column, { retainContextWhenHidden: true }), home, session, recipe);
}

export function restorePictures(home: vscode.Uri, sessions: Sessions): vscode.Disposable {
  return vscode.window.registerWebviewPanelSerializer("mimir", {
    async deserializeWebviewPanel(panel, kept: Kept | undefined) {
      const session = kept && (await sessions.at(kept.root).catch(() => undefined));
      if (session) fill(panel, home, session, kept.recipe);
      else panel.dispose();
    },
  });
}

function fill(panel: vscode.WebviewPanel, home: vscode.Uri, session: Session, recipe: Recipe): void {
  const picture: Picture = recipe.kind === "calls" ? new CallGraph(session, recipe) : new ControlFlow(session, recipe);
  panel.title = shorten(picture.title, 48);
  const localResourceRoots = ["dist", "media"].map((folder) => vscode.Uri.joinPath(home, folder));
  panel.webview.options = { enableScripts: true, localResourceRoots };
  const highlight = new Highlight();
  const editor = editorWith(highlight);
  const post = (message: ToPage) => panel.webview.postMessage(message);

  let stale = false;
  let work = Promise.resolve();
  /** Steps run one after another, so a slow drawing cannot overtake a later one. */
  const inTurn = (step: () => Change | Promise<Change>) => {
    work = work.then(async () => {
      try {
        const { redraw, select } = await step();
        if (redraw) {
          await post({ type: "keep", state: { root: session.root.fsPath, recipe: picture.recipe() } satisfies Kept });
          const scene = await layOutInWorker(home, await picture.draw());
          await post({ type: "scene", scene, controls: picture.controls(), legend: picture.legend });
        }
        if (select) await post({ type: "select", id: select });
      } catch (error) {
        if (open) await post({ type: "problem", text: reason(error) });
      }
    });
  };
  const refresh = () => {
    stale = !panel.visible;
    inTurn(() => {
      picture.forget();
      return { redraw: !stale };
    });
  };

  let open = true;
  const owned = vscode.Disposable.from(
    highlight,
    session.onSnapshot(refresh),
    session.onClose(() => void panel.dispose()),
    panel.onDidChangeViewState(() => {
      if (!panel.visible) highlight.clear();
      else if (stale) refresh();
    }),
    panel.webview.onDidReceiveMessage((message: FromPage) => {
      if (message.type === "export") void save(session, picture.title, message.svg);
      else inTurn(() => (message.type === "ready" ? { redraw: true } : picture.respond(message, editor)));
    }),
    // The server's positions follow unsaved edits, and the picture's copy of them does not.
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      if (document.languageId === "rust") picture.forget();
    }),
    vscode.window.onDidChangeTextEditorSelection(({ textEditor: { document, selection }, kind }) => {
      const { Mouse, Keyboard } = vscode.TextEditorSelectionChangeKind;
      if (kind !== Mouse && kind !== Keyboard) return;
      highlight.clear();
      // While the user types, following would fetch the whole body for each key.
      if (!panel.visible || (kind === Keyboard && document.isDirty)) return;
      inTurn(() => picture.follow?.(document.uri.toString(), selection.active) ?? {});
    }),
  );
  panel.onDidDispose(() => {
    open = false;
    owned.dispose();
  });
  panel.webview.html = page(panel.webview, home);
}

function editorWith(highlight: Highlight): Editor {
  return {
    async jump(place) {
      await reveal(place, true);
    },
    async highlight(uri, ranges) {
      // A block's last range is its terminator's, which says most about it.
      const last = ranges.at(-1);
      if (last) highlight.show(await reveal({ uri, range: { start: last.start, end: last.start } }, true), ranges);
      else highlight.clear();
    },
    async pickOne(title, choices) {
      return (await vscode.window.showQuickPick(choices, { title, matchOnDescription: true }))?.id;
    },
    async pickMany(title, choices) {
      const picked = await vscode.window.showQuickPick(choices, { title, matchOnDescription: true, canPickMany: true });
      return picked?.map(({ id }) => id) ?? [];
    },
  };
}

async function layOutInWorker(home: vscode.Uri, drawing: Drawing): Promise<Scene> {
  const worker = new Worker(vscode.Uri.joinPath(home, "dist", "graphviz.js").fsPath, { workerData: drawing });
  const signal = AbortSignal.timeout(LAYOUT_SECONDS * 1000);
  try {
    const [scene] = (await once(worker, "message", { signal })) as [Scene];
    return scene;
  } catch (cause) {
    const why = signal.aborted ? `It took over ${LAYOUT_SECONDS} seconds.` : reason(cause);
    throw new Error(`The picture could not be laid out. ${why}`, { cause });
  } finally {
    void worker.terminate();
  }
}

async function save(session: Session, title: string, svg: string): Promise<void> {
  const name = title.replace(/[^\p{L}\p{N}_]+/gu, "-").replace(/-$/, "");
  const defaultUri = vscode.Uri.joinPath(session.root, `${name}.svg`);
  const target = await vscode.window.showSaveDialog({ defaultUri, filters: { SVG: ["svg"] } });
  try {
    if (target) await vscode.workspace.fs.writeFile(target, Buffer.from(svg));
  } catch (error) {
    await vscode.window.showErrorMessage(unlinked(`The picture was not saved. ${reason(error)}`));
  }
}

function page(webview: vscode.Webview, home: vscode.Uri): string {
  const nonce = randomUUID();
  const asset = (path: string) => webview.asWebviewUri(vscode.Uri.joinPath(home, path)).toString();
  const policy = `default-src 'none'; style-src ${webview.cspSource}; script-src 'nonce-${nonce}'`;
  return `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${asset("media/picture.css")}">
  </head>
  <body>
    <header>
      <span id="controls"></span>
      <span>
        <button id="out" title="Zoom out" aria-label="Zoom out">−</button>
        <button id="in" title="Zoom in" aria-label="Zoom in">+</button>
        <button id="fit">Fit</button>
        <button id="export">Export SVG</button>
      </span>
    </header>
    <svg id="canvas"><g id="scene"></g></svg>
    <footer><span id="note" role="status">Drawing…</span><span id="legend"></span></footer>
    <script nonce="${nonce}" src="${asset("dist/picture.js")}"></script>
  </body>
</html>`;
}
