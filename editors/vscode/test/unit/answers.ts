/** Made-up answers, for shapes that would be slow to compile. The end-to-end tests use real ones. */
import type { Answer, Asker, GraphNode } from "../../src/protocol";

export function item(name: string, more: Partial<GraphNode> = {}): GraphNode {
  const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 1 } };
  const place = { uri: "file:///lib.rs", range, selectionRange: range, crate: "app", module: "" };
  const known = { kind: 12, test: false, outside: false, moreCallers: 0, moreCallees: 0 } as const;
  return { name, symbol: name, path: `app::${name}`, ...known, ...place, ...more };
}

export function answer<T>(items: T[]): Answer<T> {
  return { subjects: [], items, total: items.length, generation: 1, incomplete: null };
}

export function server(reply: (method: string, symbol: string) => unknown): Asker {
  return {
    ask(method, params) {
      const { symbol } = params as { symbol: string };
      return Promise.resolve(
        (method === "mimir/subjects" ? { subjects: [item(symbol)] } : reply(method, symbol)) as never,
      );
    },
  };
}
