/** Finding an item again after the code has changed. */
import type { Asker, Item, Subject } from "./protocol";

const INVALID_PARAMS = -32602;

/** The item as the server has it now. If there is none, the error says so by the item's name. */
export async function current(server: Asker, item: Item): Promise<Item> {
  const known = await lookUp(server, item.symbol);
  if (known?.[0]) return known[0];
  if (known) throw new Error(`The name of ${item.name} has been edited. Undo that, or save and ask again.`);
  // A moniker holds its package's version, so a new version changes it.
  const same = (await lookUp(server, item.path))?.find(({ name, path }) => name === item.name && path === item.path);
  if (same) return same;
  if (server.status?.state === "indexing") throw new Error(`${item.name} is not in the index, which is being updated.`);
  throw new Error(`${item.name} is gone: it was renamed, moved or removed, or is no longer compiled.`);
}

export async function subjectOf(server: Asker, item: Item): Promise<Subject> {
  return { symbol: (await current(server, item)).symbol };
}

async function lookUp(server: Asker, symbol: string): Promise<Item[] | undefined> {
  try {
    return (await server.ask("mimir/subjects", { symbol })).subjects;
  } catch (error) {
    if ((error as { code?: number }).code === INVALID_PARAMS) return undefined;
    throw error;
  }
}
