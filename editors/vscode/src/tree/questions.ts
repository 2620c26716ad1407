/** Answers about the whole graph, as trees. A row that rests on reach opens into its witness path. */
import { subjectOf } from "../items";
import type { Asker, Dead, Item } from "../protocol";
import type { Tests } from "../testing/runner";
import { count } from "../wording";
import { arrange, cutOff, folder, groupBy, hopRows, itemRow, type Topic, witnessedRow } from "./rows";

const DEATHS: Record<Dead["reason"], [label: string, icon: string]> = {
  unreached: ["Never reached", "circle-slash"],
  tests_only: ["Reached only by tests", "beaker"],
  never_read: ["Never read", "symbol-field"],
  never_constructed: ["Never constructed", "symbol-enum-member"],
};

const EFFECTS: Record<string, string> = {
  files: "file",
  network: "globe",
  processes: "terminal",
  environment: "symbol-variable",
  threads: "server-process",
  stdio: "output",
  io: "arrow-swap",
  foreign: "plug",
  panic: "flame",
  unknown: "question",
};

export function path(server: Asker, from: Item, to: Item): Topic {
  return {
    title: "Path",
    async load({ possible }) {
      const ends = { from: await subjectOf(server, from), to: await subjectOf(server, to) };
      let answer = await server.ask("mimir/path", { ...ends, possible: false });
      if (!answer.items.length && possible) answer = await server.ask("mimir/path", { ...ends, possible });
      const none = `No ${possible ? "" : "evidenced "}path leads from ${from.name} to ${to.name}.`;
      return { rows: hopRows(answer.items), remarks: [answer.items.length ? null : none, answer.incomplete] };
    },
  };
}

export function testsOf(server: Asker, subject: Item): Tests {
  const select = async (possible: boolean) =>
    server.ask("mimir/tests", { ...(await subjectOf(server, subject)), possible });
  return { reaching: subject.name, select };
}

export function tests(server: Asker, subject: Item): Topic {
  return {
    title: "Tests",
    tests: testsOf(server, subject),
    async load({ possible }) {
      const answer = await server.ask("mimir/tests", { ...(await subjectOf(server, subject)), possible });
      const rows = answer.items.map((item) => witnessedRow(item, item.ignored ? ["ignored"] : []));
      return {
        rows: [...rows.map((row) => ({ ...row, icon: "beaker" })), ...cutOff(answer)],
        remarks: [`${count(answer.total, "test reaches", "tests reach")} ${subject.name}.`, answer.incomplete],
      };
    },
  };
}

export function impact(server: Asker, subject: Item): Topic {
  return {
    title: "Impact",
    async load(options) {
      const answer = await server.ask("mimir/impact", await subjectOf(server, subject));
      const crates = groupBy(answer.items, (item) => item.crate).map(([crate, items], index) => {
        const rows = items.map((item) => witnessedRow(item));
        return { ...folder(crate, "package", arrange(rows, options), index === 0), notes: [String(items.length)] };
      });
      return {
        rows: [...crates, ...cutOff(answer)],
        remarks: [`A change to ${subject.name} can affect ${count(answer.total, "item")}.`, answer.incomplete],
      };
    },
  };
}

export function effects(server: Asker, subject: Item): Topic {
  return {
    title: "Effects",
    async load() {
      const answer = await server.ask("mimir/effects", await subjectOf(server, subject));
      const kinds = groupBy(answer.items, (item) => item.effect).map(([effect, items]) => {
        const rows = items.map((item) => witnessedRow(item, item.syscalls.length ? [item.syscalls.join(", ")] : []));
        return folder(effect, EFFECTS[effect] ?? "zap", rows, rows.length <= 5);
      });
      return {
        rows: [...kinds, ...cutOff(answer)],
        remarks: [`${subject.name}: ${answer.summary}`, answer.incomplete],
      };
    },
  };
}

export function dead(server: Asker): Topic {
  return {
    title: "Dead code",
    async load() {
      const answer = await server.ask("mimir/dead", {});
      const kinds = groupBy(answer.items, (item) => item.reason).map(([reason, items]) => {
        const rows = items.map((item) => itemRow(item));
        return folder(...DEATHS[reason], rows, true);
      });
      const found = `${count(answer.total, "finding")} with ${answer.configuration}.`;
      const held = answer.heldBack ? `${count(answer.heldBack, "more is", "more are")} held back.` : null;
      return { rows: [...kinds, ...cutOff(answer)], remarks: [found, held, answer.incomplete] };
    },
  };
}

/** The functions shaped like one subject, or without a subject every group in the workspace. */
export function clones(server: Asker, subject?: Item): Topic {
  return {
    title: "Clones",
    async load() {
      const answer = await server.ask("mimir/clones", subject ? await subjectOf(server, subject) : {});
      const groups = groupBy(answer.items, (item) => item.group).map(([, items]) => {
        const rows = items.map((item) =>
          itemRow(item, [`${Math.floor(item.similarity * 100)}%`, count(item.blocks, "block")]),
        );
        return folder(items[0]?.name ?? "", "copy", rows, true);
      });
      const none = subject ? `No function has the shape of ${subject.name}.` : "No two functions have the same shape.";
      return { rows: [...groups, ...cutOff(answer)], remarks: [answer.total ? null : none, answer.incomplete] };
    },
  };
}

export function cycles(server: Asker): Topic {
  return {
    title: "Cycles",
    async load() {
      const answer = await server.ask("mimir/cycles", {});
      const groups = groupBy(answer.items, (item) => item.group).map(([, items]) => {
        const rows = items.map((item) => witnessedRow(item));
        return { ...folder(items[0]?.name ?? "", "sync", rows), possible: rows.every((row) => row.possible) };
      });
      const none = answer.total ? null : "No function is recursive.";
      return { rows: [...groups, ...cutOff(answer)], remarks: [none, answer.incomplete] };
    },
  };
}

export function gates(server: Asker): Topic {
  return {
    title: "Gates",
    async load() {
      const answer = await server.ask("mimir/check", {});
      const rules = groupBy(answer.items, (item) => item.rule).map(([rule, items]) => {
        const rows = items.map((item) => ({ ...witnessedRow(item), open: answer.total <= 3 }));
        return folder(rule, "shield", rows, true);
      });
      const none = answer.total ? null : "Nothing bypasses a gate.";
      return { rows: [...rules, ...cutOff(answer)], remarks: [none, answer.incomplete] };
    },
  };
}

export function tables(server: Asker): Topic {
  return {
    title: "Tables",
    async load({ possible, tests }) {
      const answer = await server.ask("mimir/tables", { possible, tests: tests === "show" });
      const rows = groupBy(answer.tables, ({ name }) => name).map(([table, accesses], _, all) => {
        const lists = accesses.map(({ access, total }) => {
          const items = answer.items.filter((item) => item.table === table && item.access === access);
          const users = items.map((item) => witnessedRow(item, item.depth === 1 ? ["direct"] : []));
          const [label, icon] = access === "write" ? ["Written by", "edit"] : ["Read by", "eye"];
          return { ...folder(label, icon, [...users, ...cutOff({ items, total })], true), notes: [String(total)] };
        });
        return { ...folder(table, "database", lists, all.length <= 3), notes: [] };
      });
      const none = rows.length ? null : "No function is marked with a mimir::table attribute.";
      return { rows, remarks: [none, answer.incomplete] };
    },
  };
}

export function uses(server: Asker, crate: string): Topic {
  return {
    title: "Uses",
    async load({ possible }) {
      const answer = await server.ask("mimir/uses", { crate, possible });
      const rows = answer.items.map((item) => ({
        ...witnessedRow(item, item.onlyTests ? ["only in tests"] : []),
        label: item.path,
      }));
      const found = `The workspace reaches ${count(answer.total, "function")} of ${crate}.`;
      const more = answer.total ? null : "Its types, constants or macros may still be used.";
      return { rows: [...rows, ...cutOff(answer)], remarks: [found, more, answer.incomplete] };
    },
  };
}
