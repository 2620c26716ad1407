/** What the saved files change, compared with a commit: a row for each function, and below it what it now does. */
import type { Asker, Changes, Item, Section, Use } from "../protocol";
import { cutOff, folder, groupBy, hopRows, itemRow, type Row, type Topic, witnessedRow } from "./rows";

const ICONS = { added: "diff-added", changed: "diff-modified", removed: "diff-removed", moved: "diff-renamed" };

export function changes(server: Asker, revision: string): Topic {
  const ask = () => server.ask("mimir/diff", { revision });
  return {
    title: "Changes",
    tests: {
      reaching: "the changes",
      async select() {
        const { tests, incomplete } = await ask();
        return { ...tests, possible: 0, incomplete };
      },
    },
    async load() {
      const answer = await ask();
      const { bypasses, functions, calls, writers, effects, tests } = answer;
      const details = new Map(groupBy(detailsOf(answer), ([item]) => keyOf(item)));
      const withDetails = (row: Row, item: Item): Row => {
        const rows = details.get(keyOf(item))?.map(([, detail]) => detail);
        details.delete(keyOf(item));
        return { ...row, open: functions.total <= 10, children: rows && (() => rows) };
      };
      const changed = functions.items.map((item) => {
        const row = item.change === "removed" ? pastRow(item, "removed") : itemRow(item, [item.change]);
        return withDetails({ ...row, icon: ICONS[item.change] }, item);
      });
      const others = [...details.values()].flatMap(([first]) =>
        first ? [{ ...withDetails(pastRow(first[0]), first[0]), icon: "symbol-function" }] : [],
      );
      const section = (label: string, icon: string, rows: Row[], { total }: { total: number }, open = false) =>
        rows.length ? [{ ...folder(label, icon, rows, open), notes: [String(total)] }] : [];
      const bypassRows = bypasses.items.map((item) => witnessedRow(item, [item.rule]));
      const testRows = [...tests.items.map((item) => witnessedRow(item)), ...cutOff(tests)];
      const rows = [
        ...section("New gate bypasses", "shield", [...bypassRows, ...cutOff(bypasses)], bypasses, true),
        ...changed,
        ...section("Affected by those changes", "references", others, { total: others.length }),
        ...Object.entries({ functions, calls, writers, effects }).flatMap(([what, each]) => cutOff(each, what)),
        ...section("Tests that reach the changes", "beaker", testRows, tests),
      ];
      const base = `${revision} (${answer.base.slice(0, 7)})`;
      const said = rows.length ? `The saved files, compared with ${base}.` : `No function differs from ${base}.`;
      return { rows, remarks: [said, answer.incomplete] };
    },
  };
}

/** Each call, write and effect that was gained or lost, with the function that it belongs to. */
function detailsOf({ calls, writers, effects }: Changes): [Item, Row][] {
  const uses = ({ items }: Section<Use>, gained: string, lost: string) =>
    items.flatMap((use): [Item, Row][] => {
      const { change, target, site } = use;
      if (!target) return [];
      if (change === "removed") return [[use, { ...pastRow(target, lost), icon: ICONS.removed }]];
      const row = itemRow(target, use.via && use.via !== "static" ? [gained, use.via] : [gained]);
      return [[use, { ...row, sites: site ? [site] : undefined, icon: ICONS.added }]];
    });
  return [
    ...uses(calls, "new call", "no longer called"),
    ...uses(writers, "new write", "no longer written"),
    ...effects.items.map((item): [Item, Row] => {
      const path = hopRows(item.witness.slice(1));
      const row = folder(item.effect, "zap", path);
      return [item, { ...row, notes: ["new effect"], possible: !item.evidenced }];
    }),
  ];
}

/** A row that leads nowhere, since its position may be one in the commit's text. */
function pastRow(item: Item, ...notes: string[]): Row {
  return { key: item.symbol, label: item.name, notes };
}

/** Monikers differ between the two sides when a package's version does. */
function keyOf({ path, name }: Item): string {
  return `${path} ${name}`;
}
