/** What ran in the newest trace, as trees. */
import type { Asker, Counted, Item, Subject, Traced } from "../protocol";
import { count, times } from "../wording";
import { cutOff, folder, itemRow, type Row, type Topic } from "./rows";

export function overview(server: Asker): Topic {
  return {
    title: "What ran",
    async load({ tests }) {
      const answer = await server.ask("mimir/ran", { tests: tests === "show" });
      const list = (label: string, icon: string, total: number, items: (Item & Counted)[]): Row => {
        const rows = items.map((item) => (item.ran ? countedRow(item) : itemRow(item)));
        return { ...folder(label, icon, [...rows, ...cutOff({ items, total })], true), notes: [String(total)] };
      };
      const [hot, idle] = [answer.items.filter(({ ran }) => ran), answer.items.filter(({ ran }) => !ran)];
      const { ran, never, unknown } = answer.totals;
      const newer = unknown ? `${count(unknown, "more function")} came or changed after it.` : null;
      return {
        rows: [list("Hottest", "flame", ran, hot), list("Reachable, and never ran", "circle-slash", never, idle)],
        remarks: [source(answer), newer, answer.incomplete],
      };
    },
  };
}

/** Of one call. A peek would sort them by file, and has no room for counts. */
export function targets(server: Asker, call: Subject): Topic {
  return {
    title: "Targets",
    async load() {
      const answer = await server.ask("mimir/targets", { ...call, possible: true });
      const rows = answer.items.map((item) => countedRow(item, item.evidenced || Boolean(item.ran)));
      const gone = rows.length ? null : "The call is no longer there. Click its lens again.";
      return { rows: [...rows, ...cutOff(answer)], remarks: [gone ?? source(answer), answer.incomplete] };
    },
  };
}

/** The count comes first, since a long name hides the notes. */
function countedRow(item: Item & Counted, evidenced = true): Row {
  const row = itemRow(item, item.stale ? ["stale"] : [], evidenced);
  return typeof item.ran === "number" ? { ...row, label: `${times(item.ran)} ${row.label}` } : row;
}

function source({ trace }: Traced): string | null {
  return trace ? `From the trace ${trace.name}.` : null;
}
