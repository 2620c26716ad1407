/** Every command of package.json, by the part of its name after `mimir.`. */
import * as vscode from "vscode";
import type { Doctor } from "./doctor";
import { current } from "./items";
import { declaration, peek, reveal, subjectAt } from "./navigation";
import { showPicture } from "./pictures/panel";
import type { Recipe } from "./pictures/picture";
import type { Item, Peek, Subject } from "./protocol";
import type { Session } from "./server/session";
import type { Sessions } from "./server/sessions";
import { chooseLenses, setSetting, showMenu } from "./status";
import { askForSymbol, isField, single, type Target, targetAt, targetOf } from "./subjects";
import type { TestRunner } from "./testing/runner";
import { changes } from "./tree/changes";
import * as neighbours from "./tree/neighbours";
import type { Node } from "./tree/nodes";
import * as questions from "./tree/questions";
import * as ran from "./tree/ran";
import type { Topic } from "./tree/rows";
import * as sizes from "./tree/sizes";
import { type View, viewOptions } from "./tree/view";

export type Commands = Record<string, (argument: never) => unknown>;

export function serverCommands(sessions: Sessions, log: vscode.LogOutputChannel, doctor: Doctor): Commands {
  return {
    showMenu: () => showMenu(sessions),
    chooseLenses,
    install: () => sessions.install(),
    restart: () => sessions.restart(),
    reindex: async () => (await sessions.choose()).ask("mimir/reindex", { clean: false }),
    reindexClean: async () => (await sessions.choose()).ask("mimir/reindex", { clean: true }),
    showLog: () => log.show(),
    doctor: async () => doctor.show(await sessions.choose()),
  };
}

export function lensCommands(sessions: Sessions, view: View, runner: TestRunner): Commands {
  const targetOfLens = async (lens: Peek) => targetAt(await sessions.of(vscode.Uri.parse(lens.uri)), subjectOf(lens));
  return {
    async peek(lens: Peek) {
      const uri = vscode.Uri.parse(lens.uri);
      const session = await sessions.of(uri);
      if (lens.lens === "ran") {
        await view.show(session, neighbours.callersThatRan(session, (await targetOfLens(lens)).items));
      } else if (lens.lens === "targets" && lens.traced) {
        await view.show(session, ran.targets(session, subjectOf(lens)));
      } else await peek(uri, lens.position, await session.ask("mimir/peek", lens));
    },
    async runTests(lens: Peek) {
      const { session, items } = await targetOfLens(lens);
      const select = (possible: boolean) => session.ask("mimir/tests", { ...subjectOf(lens), possible });
      await runner.run(session, { reaching: items[0].name, select }, false);
    },
    async listInstances(lens: Peek) {
      const target = await targetOfLens(lens);
      const item = await single(target);
      if (item) await view.show(target.session, sizes.instances(target.session, item));
    },
  };
}

export function questionCommands(sessions: Sessions, view: View, runner: TestRunner): Commands {
  const about = (topic: (target: Target) => Topic | Promise<Topic | undefined>) => async (source: unknown) => {
    const target = await targetOf(sessions, source);
    const chosen = await topic(target);
    if (chosen) await view.show(target.session, chosen);
  };
  const aboutOne = (topic: (session: Session, item: Item) => Topic) =>
    about(async (target) => {
      const item = await single(target);
      return item && topic(target.session, item);
    });
  const aboutAll = (topic: (session: Session) => Topic | Promise<Topic | undefined>) => async () => {
    const session = await sessions.choose();
    const chosen = await topic(session);
    if (chosen) await view.show(session, chosen);
  };
  const runTests = (trace: boolean) => async (source: unknown) => {
    const target = await targetOf(sessions, source);
    const item = await single(target);
    if (item) await runner.run(target.session, { ...questions.testsOf(target.session, item), trace }, false);
  };
  const findBloat = (release: boolean) =>
    aboutAll(async (session) => {
      const progress = { location: vscode.ProgressLocation.Notification, title: "Mímir is running cargo build" };
      await vscode.window.withProgress(progress, () => session.ask("mimir/build", { release }));
      return sizes.bloat(session);
    });
  return {
    // The nearest thing to a field's callers is its writers.
    showCallers: about(({ session, items }) =>
      isField(items[0]) ? neighbours.writers(session, items) : neighbours.calls(session, items, "callers"),
    ),
    showCallees: about(({ session, items }) => neighbours.calls(session, functions(items), "callees")),
    showWriters: about(({ session, items }) => {
      if (!isField(items[0])) throw new Error(`${items[0].name} is not a field. Put the cursor on a field's name.`);
      return neighbours.writers(session, items);
    }),
    showReach: about(({ session, items }) => neighbours.reach(session, functions(items))),
    showPath: about(async (target) => {
      const from = await single(target);
      const to = from && (await askForSymbol(target.session, `Path from ${from.name} to`));
      return to && questions.path(target.session, from, to);
    }),
    showTests: aboutOne(questions.tests),
    runReachingTests: runTests(false),
    traceReachingTests: runTests(true),
    showRan: aboutAll(ran.overview),
    showImpact: aboutOne(questions.impact),
    showEffects: aboutOne(questions.effects),
    showClones: aboutOne(questions.clones),
    findClones: aboutAll(questions.clones),
    findDead: aboutAll(questions.dead),
    findCycles: aboutAll(questions.cycles),
    findBloat: findBloat(false),
    findReleaseBloat: findBloat(true),
    checkGates: aboutAll(questions.gates),
    showTables: aboutAll(questions.tables),
    showUses: aboutAll(async (session) => {
      const prompt = "A crate's name, such as serde, tokio@1 or std";
      const crate = (await vscode.window.showInputBox({ title: "Uses of a crate", prompt }))?.trim();
      return crate ? questions.uses(session, crate) : undefined;
    }),
  };
}

export function viewCommands(sessions: Sessions, view: View, changesView: View, runner: TestRunner): Commands {
  const set = (setting: string, value: unknown) => () => setSetting("mimir.view", setting, value);
  const runTestsOf = ({ shown }: View) =>
    shown?.topic.tests && runner.run(shown.session, shown.topic.tests, viewOptions().possible);
  const compare = (session: Session, revision: string) => changesView.show(session, changes(session, revision));
  return {
    showChanges: async () => compare(await sessions.choose(), "HEAD"),
    async showChangesSince() {
      const session = await sessions.choose();
      const prompt = "A commit, a branch, or main... for the commit where HEAD left main";
      const revision = (await vscode.window.showInputBox({ title: "Changes since", prompt }))?.trim();
      if (revision) await compare(session, revision);
    },
    runShownTests: () => runTestsOf(view),
    runAffectedTests: () => runTestsOf(changesView),
    openRow: (node: Node) => (changesView.owns(node) ? changesView : view).open(node),
    async openDeclaration({ row, session }: Node) {
      const [place] = row.item ? declaration(await current(session, row.item)) : [];
      if (place) await reveal(place, false);
    },
    clearView: () => view.clear(),
    clearChanges: () => changesView.clear(),
    foldTests: set("tests", "fold"),
    listTests: set("tests", "show"),
    hideTests: set("tests", "hide"),
    showPossible: set("possible", true),
    hidePossible: set("possible", false),
  };
}

export function pictureCommands(sessions: Sessions, home: vscode.Uri): Commands {
  const of = (recipe: (item: Item) => Recipe) => async (source: unknown) => {
    const target = await targetOf(sessions, source);
    const item = await single({ ...target, items: functions(target.items) });
    if (item) showPicture(home, target.session, recipe(item));
  };
  return {
    showCallGraph: of((item) => {
      const { tests, possible } = viewOptions();
      return { kind: "calls", item, filters: { tests: item.test || tests === "show", possible, outside: false } };
    }),
    showMir: of((item) => ({ kind: "mir", item })),
  };
}

function subjectOf({ uri, position, symbols: [symbol, ...others] }: Peek): Subject {
  return symbol && !others.length ? { symbol } : subjectAt(uri, position);
}

function functions(items: Target["items"]): Target["items"] {
  if (isField(items[0])) throw new Error(`${items[0].name} is a field. Put the cursor on a function, or inside one.`);
  if (items[0].outside) throw new Error(`${items[0].path} is outside the workspace, so Mímir has not looked into it.`);
  return items;
}
