/** The rows of the side bar as plain data. Nothing here needs VS Code. */
import type { Location } from "vscode-languageclient";
import type { Hop, Item, Section, Witnessed } from "../protocol";
import type { Tests } from "../testing/runner";
import { count } from "../wording";

export interface Row {
  /** Stays the same across snapshots, so that a refresh keeps the row open. */
  key: string;
  label: string;
  notes: string[];
  icon?: string;
  item?: Item;
  /** Where a click goes. Without any, it goes to the item. */
  sites?: Location[];
  possible?: boolean;
  open?: boolean;
  children?: () => Row[] | Promise<Row[]>;
}

export interface Options {
  tests: "fold" | "show" | "hide";
  possible: boolean;
}

/** What the view shows. It is loaded again after each edit and snapshot. */
export interface Topic {
  title: string;
  /** What the run button in the view's title runs. */
  tests?: Tests;
  load(options: Options): Promise<{ rows: Row[]; remarks: (string | null)[] }>;
}

export function itemRow(item: Item, notes: string[] = [], evidenced = true): Row {
  return { key: item.symbol, label: item.name, notes, item, possible: !evidenced };
}

export function folder(label: string, icon: string, rows: Row[], open = false): Row {
  return { key: label, label, icon, notes: [rows.length.toLocaleString("en-US")], open, children: () => rows };
}

export function remark(label: string): Row {
  return { key: label, label: "", notes: [label] };
}

/** Says what an answer's limit cut off. */
export function cutOff({ items, total }: Section<Item>, among?: string): Row[] {
  const left = `${count(total - items.length, "more is", "more are")} not listed${among ? ` among the ${among}` : ""}`;
  return total > items.length ? [remark(left)] : [];
}

/** Puts the workspace's own code first, and folds away tests and what lies outside. */
export function arrange(rows: Row[], { tests }: Options): Row[] {
  const outside = rows.filter((row) => row.item?.outside);
  const inTests = tests === "show" ? [] : rows.filter((row) => row.item?.test && !row.item.outside);
  const folded = new Set([...outside, ...inTests]);
  const own = rows.filter((row) => !folded.has(row));
  if (inTests.length && tests === "fold") own.push(folder("In tests", "beaker", inTests));
  if (outside.length) own.push(folder("Outside the workspace", "library", outside));
  if (inTests.length && !own.length) own.push(remark(`${inTests.length} in tests, hidden`));
  return own;
}

export function groupBy<T, K>(items: T[], keyOf: (item: T) => K): [K, T[]][] {
  const groups = new Map<K, T[]>();
  for (const item of items) {
    const group = groups.get(keyOf(item)) ?? [];
    groups.set(keyOf(item), group);
    group.push(item);
  }
  return [...groups];
}

/** A path from caller to callee. A click on a hop goes to the site that leads to it. */
export function hopRows(hops: Hop[]): Row[] {
  return hops.map(({ site, instance, ...item }) => {
    if (!site) return itemRow(item);
    const row = itemRow(item, [site.via === "process" ? "starts a process" : site.via], site.evidenced);
    return { ...row, label: instance ?? row.label, sites: [site], icon: "arrow-right" };
  });
}

export function witnessedRow(item: Witnessed, notes: string[] = []): Row {
  const hops = item.witness.slice(item.witness[0]?.symbol === item.symbol ? 1 : 0);
  const children = hops.length ? () => hopRows(hops) : undefined;
  return { ...itemRow(item, notes, item.evidenced), children };
}
