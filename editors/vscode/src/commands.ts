/** Every command of package.json, by the part of its name after `mimir.`. */
import * as vscode from "vscode";
import type { Doctor } from "./doctor";
import { declaration, peek, reveal, subjectAt } from "./navigation";
import { CallGraph } from "./pictures/callGraph";
import { ControlFlow } from "./pictures/controlFlow";
import { showPicture } from "./pictures/panel";
import type { Picture } from "./pictures/picture";
import type { Item, Peek, Subject } from "./protocol";
import type { Session } from "./server/session";
import type { Sessions } from "./server/sessions";
import { showMenu } from "./status";
import { askForSymbol, isField, single, type Target, targetOf } from "./subjects";
import { runTests } from "./testRuns";
import * as neighbours from "./tree/neighbours";
import * as questions from "./tree/questions";
import type { Topic } from "./tree/rows";
import * as sizes from "./tree/sizes";
import { type Node, type View, viewOptions } from "./tree/view";

export type Commands = Record<string, (argument: never) => unknown>;

export function serverCommands(sessions: Sessions, log: vscode.LogOutputChannel, doctor: Doctor): Commands {
  return {
    showMenu: () => showMenu(sessions),
    install: () => sessions.install(),
    restart: () => sessions.restart(),
    reindex: () => sessions.require().ask("mimir/reindex", { clean: false }),
    reindexClean: () => sessions.require().ask("mimir/reindex", { clean: true }),
    showLog: () => log.show(),
    doctor: () => doctor.show(sessions.require()),
  };
}

export function lensCommands(sessions: Sessions, view: View): Commands {
  return {
    async peek(lens: Peek) {
      const uri = vscode.Uri.parse(lens.uri);
      await peek(uri, lens.position, await sessions.require(uri).ask("mimir/peek", lens));
    },
    async runTests(lens: Peek) {
      const session = sessions.require(vscode.Uri.parse(lens.uri));
      await runTests(session.root, (await session.ask("mimir/tests", { ...subjectOf(lens), possible: false })).runs);
    },
    async listInstances(lens: Peek) {
      const session = sessions.require(vscode.Uri.parse(lens.uri));
      await view.show(session, sizes.instances(session, subjectOf(lens)));
    },
  };
}

export function viewCommands(sessions: Sessions, view: View): Commands {
  let tested: { session: Session; subject: Subject } | undefined;
  const about = (topic: (target: Target) => Topic | Promise<Topic | undefined>) => async (source: unknown) => {
    const target = await targetOf(sessions, source);
    const chosen = await topic(target);
    if (chosen) await view.show(target.session, chosen);
  };
  const aboutOne = (topic: (session: Session, subject: Subject, name: string) => Topic) =>
    about(async (target) => {
      const item = await single(target);
      return item && topic(target.session, { symbol: item.symbol }, item.name);
    });
  const aboutAll = (topic: (session: Session) => Topic) => () =>
    view.show(sessions.require(), topic(sessions.require()));
  const findBloat = (release: boolean) => async () => {
    const session = sessions.require();
    const progress = { location: vscode.ProgressLocation.Notification, title: "Mímir is running cargo build" };
    await vscode.window.withProgress(progress, () => session.ask("mimir/build", { release }));
    await view.show(session, sizes.bloat(session));
  };
  const set = (setting: string, value: unknown) => () => {
    const settings = vscode.workspace.getConfiguration("mimir.view");
    return settings.update(setting, value, settings.inspect(setting)?.workspaceValue === undefined);
  };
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
    showTests: aboutOne((session, subject, name) => {
      tested = { session, subject };
      return questions.tests(session, subject, name);
    }),
    async runShownTests() {
      if (!tested) return;
      const { runs } = await tested.session.ask("mimir/tests", { ...tested.subject, possible: viewOptions().possible });
      await runTests(tested.session.root, runs);
    },
    showImpact: aboutOne(questions.impact),
    showEffects: aboutOne(questions.effects),
    showClones: aboutOne(questions.clones),
    findClones: aboutAll(questions.clones),
    findDead: aboutAll(questions.dead),
    findCycles: aboutAll(questions.cycles),
    findBloat: findBloat(false),
    findReleaseBloat: findBloat(true),
    checkGates: aboutAll(questions.gates),
    openRow: (node: Node) => view.open(node),
    async openDeclaration({ row, session }: Node) {
      const answer = row.item && (await session.ask("mimir/subjects", { symbol: row.item.symbol }));
      const [place] = answer?.subjects.flatMap(declaration) ?? [];
      if (place) await reveal(place, false);
    },
    clearView: () => view.clear(),
    foldTests: set("tests", "fold"),
    listTests: set("tests", "show"),
    hideTests: set("tests", "hide"),
    showPossible: set("possible", true),
    hidePossible: set("possible", false),
  };
}

export function pictureCommands(sessions: Sessions, home: vscode.Uri): Commands {
  const of = (picture: (session: Session, item: Item) => Picture) => async (source: unknown) => {
    const target = await targetOf(sessions, source);
    const item = await single({ ...target, items: functions(target.items) });
    if (item) showPicture(home, target.session, picture(target.session, item));
  };
  return {
    showCallGraph: of((session, item) => {
      const { tests, possible } = viewOptions();
      return new CallGraph(session, item, { tests: item.test || tests === "show", possible, outside: false });
    }),
    showMir: of((session, item) => new ControlFlow(session, item)),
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
