/** How counts, long names and errors are put to the user. */
import type { Counted } from "./protocol";

export function count(n: number, singular: string, plural = `${singular}s`): string {
  return `${n.toLocaleString("en-US")} ${n === 1 ? singular : plural}`;
}

export function times(calls: number): string {
  return `${calls.toLocaleString("en-US")}×`;
}

export function ranNotes({ ran, stale }: Counted): string[] {
  return typeof ran === "number" ? [`ran ${times(ran)}`, ...(stale ? ["stale"] : [])] : [];
}

export function bytes(size: number): string {
  if (size < 1024) return `${size} B`;
  return size < 1024 ** 2 ? `${(size / 1024).toFixed(1)} KB` : `${(size / 1024 ** 2).toFixed(1)} MB`;
}

/** Cuts from the middle, because both ends of a Rust path or a statement tell something. */
export function shorten(text: string, most: number): string {
  const characters = Array.from(text);
  if (characters.length <= most) return text;
  const head = Math.floor((most - 1) / 2);
  return `${characters.slice(0, head).join("")}…${characters.slice(head + 1 - most).join("")}`;
}

export function reason(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

/** VS Code turns `[text](command:…)` in a notification into a link, and offers no escape for it. */
export function unlinked(text: string): string {
  return text.replaceAll("](", "]\u200b(");
}
