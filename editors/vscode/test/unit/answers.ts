/** Made-up answers, for shapes that would be slow to compile. The end-to-end tests use real ones. */
import type { Answer, Asker, GraphNode } from "../../src/protocol";

export function item(name: string, more: Partial<GraphNode> = {}): GraphNode {
  const range = { start: { line: 0, character: 0 }, end: { line: 0, character: 1 } };
  const place = { uri: "file:///lib.rs", range, selectionRange: range, crate: "app", module: "" };
  return { name, symbol: name, path: `app::${name}`, kind: 12, test: false, outside: false, ...place, ...more };
}

export function answer<T>(items: T[]): Answer<T> {
  return { subjects: [], items, total: items.length, generation: 1, incomplete: null };
}

export function server(reply: (params: { symbol: string; callers?: number }) => unknown): Asker {
  return { ask: (_, params) => Promise.resolve(reply(params as { symbol: string }) as never) };
}
