/** uv, which can fetch a Python. Its own wheel is a zip file with one program in it, so getting it takes no Python. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { unzipSync } from "fflate";
import which from "which";
import type { Running } from "../run";
import { reason } from "../wording";

export const UV_VERSION = "0.13.15";
const SYSTEMS: Partial<Record<string, string>> = { linux: "manylinux", darwin: "macosx", win32: "win_" };
const MACHINES: Partial<Record<string, RegExp>> = { x64: /x86_64|amd64/, arm64: /aarch64|arm64/ };
const SUFFIX = process.platform === "win32" ? ".exe" : "";

/** An entry of a package index's JSON listing (PEP 691). */
interface Listed {
  filename: string;
  url: string;
  hashes: { sha256?: string };
}

export async function findUv(storage: string, { signal, onLine }: Running): Promise<string> {
  const own = join(storage, `uv-${UV_VERSION}${SUFFIX}`);
  const found = (await which("uv", { nothrow: true })) ?? (existsSync(own) && own);
  if (found) return found;
  onLine?.("Downloading uv", "stdout");
  try {
    const partial = `${own}.${process.pid}`;
    await writeFile(partial, await download(signal), { mode: 0o755 });
    await rename(partial, own);
    return own;
  } catch (cause) {
    const fix = "Install uv or Python 3.12, or name a Python in mimir.server.python.";
    throw new Error(`uv, which would fetch a Python, could not be downloaded (${reason(cause)}). ${fix}`, { cause });
  }
}

async function download(signal: AbortSignal): Promise<Uint8Array> {
  const get = async (url: URL, accept: string) => {
    const response = await fetch(url, { signal, headers: { accept } });
    if (!response.ok) throw new Error(`${url.host} answered ${response.status}`);
    return response;
  };
  const index = process.env.PIP_INDEX_URL ?? "https://pypi.org/simple";
  const listing = await get(new URL(`${index.replace(/\/$/, "")}/uv/`), "application/vnd.pypi.simple.v1+json");
  const wheel = ((await listing.json()) as { files: Listed[] }).files.find(({ filename }) => runsHere(filename));
  if (!wheel) throw new Error(`there is none for ${process.platform} on ${process.arch}`);
  const zip = new Uint8Array(await (await get(new URL(wheel.url, listing.url), "*/*")).arrayBuffer());
  if (createHash("sha256").update(zip).digest("hex") !== wheel.hashes.sha256) throw new Error("its hash is wrong");
  const [program] = Object.values(unzipSync(zip, { filter: ({ name }) => name.endsWith(`/scripts/uv${SUFFIX}`) }));
  if (!program) throw new Error("its wheel holds no program");
  return program;
}

function runsHere(filename: string): boolean {
  const [system, machine] = [SYSTEMS[process.platform], MACHINES[process.arch]];
  return !!system && filename.startsWith(`uv-${UV_VERSION}-py3-none-${system}`) && !!machine?.test(filename);
}
