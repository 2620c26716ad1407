import { existsSync } from "node:fs";
import { dirname, join, relative, sep } from "node:path";

/**
 * Where to start a server for a directory inside an open folder: the folder itself if Cargo finds a manifest from
 * there, or else the outermost directory on the way down that has one, as `backend/` in a mixed repository.
 */
export function cargoRoot(folder: string, directory: string): string | undefined {
  for (let above = folder; ; above = dirname(above)) {
    if (hasManifest(above)) return folder;
    if (above === dirname(above)) break;
  }
  let below = folder;
  for (const part of relative(folder, directory).split(sep)) {
    below = join(below, part);
    if (hasManifest(below)) return below;
  }
  return undefined;
}

function hasManifest(directory: string): boolean {
  return existsSync(join(directory, "Cargo.toml"));
}
