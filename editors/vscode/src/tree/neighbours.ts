/** The lazy trees: callers, callees, the uses of a field, and reach. */
import { current } from "../items";
import type { Asker, Direction, Item, Linked, Via } from "../protocol";
import { count, ranNotes, reason } from "../wording";
import { arrange, cutOff, folder, groupBy, hopRows, itemRow, type Options, remark, type Row, type Topic } from "./rows";

/** In a narrow side bar a long name hides the notes, so the icon also says how a call is made. */
const ICONS: Partial<Record<Via, string>> = {
  dyn: "symbol-interface",
  generic: "symbol-type-parameter",
  fn_ref: "references",
  fn_ptr: "references",
  drop: "trash",
  library: "library",
};

type Branch = (subject: Item, options: Options) => Promise<{ rows: Row[]; incomplete: string | null }>;

export function calls(server: Asker, subjects: Item[], direction: Direction): Topic {
  const title = direction === "callers" ? "Callers" : "Callees";
  return rooted(server, title, subjects, (subject, options) => linked(server, direction, [subject], options));
}

/** Hottest first. */
export function callersThatRan(server: Asker, subjects: Item[]): Topic {
  return rooted(server, "Callers that ran", subjects, (subject, options) =>
    linked(server, "callers", [subject], options, true),
  );
}

export function writers(server: Asker, fields: Item[]): Topic {
  return rooted(server, "Writers", fields, async ({ symbol }, options) => {
    const answer = await server.ask("mimir/fieldAccess", { symbol });
    const users = (...kinds: string[]) => {
      const rows = answer.items.flatMap((item): Row[] => {
        const sites = item.sites.filter(({ access }) => kinds.includes(access));
        const notes = siteNotes(sites.map(({ access, accessor }) => (accessor ? `through ${accessor}` : access)));
        const children = async () => (await linked(server, "callers", [item], options)).rows;
        return sites.length ? [{ ...itemRow(item, notes), sites, children }] : [];
      });
      return { total: rows.length, rows: arrange(rows, options) };
    };
    const others = (label: string, icon: string, kind: string) => {
      const { total, rows } = users(kind);
      return total ? [{ ...folder(label, icon, rows), notes: [String(total)] }] : [];
    };
    const { rows } = users("write", "interior");
    if (!rows.length) rows.push(remark("no writers"));
    rows.push(...others("Initialised by", "add", "init"), ...others("Read by", "eye", "read"), ...cutOff(answer));
    return { rows, incomplete: answer.incomplete };
  });
}

export function reach(server: Asker, subjects: Item[]): Topic {
  return rooted(server, "Reach", subjects, async ({ symbol }, options) => {
    const side = async (label: string, icon: string, direction: "forward" | "backward") => {
      const answer = await server.ask("mimir/reach", { symbol, direction, possible: options.possible });
      const levels = groupBy(answer.items, ({ depth }) => depth).map(([depth, items]) => {
        const rows = items.map((item) => {
          const ends = [{ symbol }, { symbol: item.symbol }] as const;
          const [from, to] = direction === "forward" ? ends : [ends[1], ends[0]];
          const path = () => server.ask("mimir/path", { from, to, possible: !item.evidenced });
          return { ...itemRow(item, [], item.evidenced), children: async () => hopRows((await path()).items) };
        });
        const level = folder(`${count(depth, "call")} away`, "layers", arrange(rows, options), depth === 1);
        return { ...level, notes: [String(items.length)] };
      });
      const row = { ...folder(label, icon, [...levels, ...cutOff(answer)], true), notes: [String(answer.total)] };
      return { row, incomplete: answer.incomplete };
    };
    const sides = [
      await side("Reaches", "call-outgoing", "forward"),
      await side("Reached by", "call-incoming", "backward"),
    ];
    return { rows: sides.map(({ row }) => row), incomplete: sides[0]?.incomplete ?? null };
  });
}

/** One open root for each subject. A function in a macro's body has a subject for each expansion. */
function rooted(server: Asker, title: string, subjects: Item[], branch: Branch): Topic {
  return {
    title,
    async load(options) {
      const found = await Promise.allSettled(subjects.map((item) => current(server, item)));
      const [first, ...rest] = found.flatMap((each) => (each.status === "fulfilled" ? [each.value] : []));
      const gone = found.flatMap((each) => (each.status === "rejected" ? [reason(each.reason)] : []))[0] ?? null;
      if (!first) return { rows: [], remarks: [gone] };
      const { rows, incomplete } = await branch(first, options);
      const lazy = rest.map((item) => ({ ...itemRow(item), children: async () => (await branch(item, options)).rows }));
      return { rows: [{ ...itemRow(first), open: true, children: () => rows }, ...lazy], remarks: [gone, incomplete] };
    },
  };
}

/** The neighbours of the first function of `trail`. The rest are the rows above it, which show up recursion. */
async function linked(server: Asker, direction: Direction, trail: [Item, ...Item[]], options: Options, ran = false) {
  const answer = await server.ask(`mimir/${direction}`, { symbol: trail[0].symbol, possible: options.possible, ran });
  const row = (item: Linked): Row => {
    const sites = item.sites.filter((site) => (ran ? site.ran !== 0 : site.evidenced === item.evidenced));
    const notes = [...siteNotes(sites.map(({ via }) => via)), ...ranNotes(item)];
    const recursive = trail.some(({ symbol }) => symbol === item.symbol);
    const children = async () => (await linked(server, direction, [item, ...trail], options, ran)).rows;
    return {
      ...itemRow(item, recursive ? [...notes, "recursive"] : notes, item.evidenced || ran),
      sites,
      icon: sites[0] && ICONS[sites[0].via],
      children: recursive || item.outside ? undefined : children,
    };
  };
  const rows = [...arrange(answer.items.map(row), options), ...cutOff(answer)];
  return { rows: rows.length ? rows : [remark(`no ${direction}`)], incomplete: answer.incomplete };
}

function siteNotes(kinds: string[]): string[] {
  return [[...new Set(kinds)].join(", ") + (kinds.length > 1 ? ` ×${kinds.length}` : "")];
}
