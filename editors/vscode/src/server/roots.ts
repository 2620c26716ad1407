/**
 * Which Cargo workspace a directory belongs to. These are Cargo's rules, applied without Cargo as the server applies
 * them, so that a workspace with a broken manifest is found too.
 */
import { existsSync, readFileSync } from "node:fs";
import { dirname, isAbsolute, join, relative, resolve, sep } from "node:path";
import { parse } from "smol-toml";

interface Manifest {
  package?: { workspace?: unknown };
  workspace?: { members?: unknown; exclude?: unknown };
}

export function cargoRoot(directory: string): string | undefined {
  const [own, ...above] = ancestors(directory).filter(isPackage);
  if (!own) return undefined;
  const manifest = read(own);
  if (manifest?.workspace) return own;
  if (typeof manifest?.package?.workspace === "string") return resolve(own, manifest.package.workspace);
  const claims = (root: string) => {
    const outer = read(root);
    if (!outer?.workspace) return !outer;
    const lists = (paths: unknown) =>
      Array.isArray(paths) && paths.some((path) => contains(resolve(root, String(path)), own));
    return lists(outer.workspace.members) || !lists(outer.workspace.exclude);
  };
  return above.find(claims) ?? own;
}

export function contains(outer: string, inner: string): boolean {
  const path = relative(outer, inner);
  return path.split(sep)[0] !== ".." && !isAbsolute(path);
}

function ancestors(directory: string): string[] {
  return directory === dirname(directory) ? [directory] : [directory, ...ancestors(dirname(directory))];
}

/** A vendored dependency has a manifest too, but is not ours to build. */
function isPackage(directory: string): boolean {
  return existsSync(join(directory, "Cargo.toml")) && !existsSync(join(directory, ".cargo-checksum.json"));
}

/** Nothing for a broken manifest: the server will say what is wrong with it. */
function read(directory: string): Manifest | undefined {
  try {
    return parse(new TextDecoder().decode(readFileSync(join(directory, "Cargo.toml"))));
  } catch {
    return undefined;
  }
}
