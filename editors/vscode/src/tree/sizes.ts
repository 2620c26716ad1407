/** The machine code of the last build, as trees. */
import { subjectOf } from "../items";
import type { Asker, Built, Item, Sized } from "../protocol";
import { bytes, count } from "../wording";
import { cutOff, folder, itemRow, type Row, type Topic } from "./rows";

const LISTS = [
  ["generic", "Generic functions"],
  ["all", "All functions"],
] as const;

export function bloat(server: Asker): Topic {
  const list = async (artifact: string, show: "generic" | "all") => {
    const answer = await server.ask("mimir/bloat", { artifact, show, limit: 200 });
    return [...answer.items.map((item) => sizedRow(item)), ...cutOff(answer)];
  };
  return {
    title: "Bloat",
    async load() {
      const answer = await server.ask("mimir/bloat", { limit: 0 });
      const rows = answer.artifacts.map(({ name, path, codeSize }, index): Row => {
        const lists = LISTS.map(([show, label]) => ({
          ...folder(label, "list-ordered", [], show === "generic"),
          notes: [],
          children: () => list(path, show),
        }));
        return { ...folder(name, "file-binary", lists, index === 0), notes: [`${bytes(codeSize)} of code`] };
      });
      return { rows, remarks: [...aboutBuild(answer), answer.incomplete] };
    },
  };
}

export function instances(server: Asker, subject: Item): Topic {
  return {
    title: "Instances",
    async load() {
      const answer = await server.ask("mimir/bloat", await subjectOf(server, subject));
      const linked = answer.items.filter((item) => item.code.length);
      const rows = linked.map((item, index) => ({ ...sizedRow(item, [item.artifact]), open: index === 0 }));
      const none = rows.length ? null : "It has no code of its own: it is inlined, or not linked.";
      return { rows, remarks: [...aboutBuild(answer), none, answer.incomplete] };
    },
  };
}

function sizedRow(item: Sized, more: string[] = []): Row {
  const drop = item.code.some(({ role }) => role === "drop") ? ["drop glue"] : [];
  const children = () =>
    item.code.map(({ name, symbol, size }) => ({ key: symbol, label: `${bytes(size)}  ${name}`, notes: [] }));
  return { ...itemRow(item, [count(item.instances, "instance"), bytes(item.size), ...drop, ...more]), children };
}

function aboutBuild({ profile, failures }: Built): string[] {
  return [`Built with the ${profile} profile.`, ...failures];
}
