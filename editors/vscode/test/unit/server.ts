import assert from "node:assert/strict";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { test, type TestContext } from "node:test";
import { Environment } from "../../src/server/environment";
import { findPython, VERSIONS } from "../../src/server/python";
import { cargoRoot } from "../../src/server/roots";

function folderWith(t: TestContext, files: Record<string, string>): string {
  const folder = mkdtempSync(join(tmpdir(), "mimir "));
  t.after(() => rmSync(folder, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text, { mode: 0o755 });
  }
  return folder;
}

function onlyPythons(t: TestContext, versions: Record<string, string>): void {
  const scripts = Object.entries(versions).map(([name, is]) => [name, `#!/bin/sh\necho Python ${is}`] as const);
  const path = process.env.PATH;
  t.after(() => (process.env.PATH = path));
  process.env.PATH = folderWith(t, Object.fromEntries(scripts));
}

test("the version and the Pythons are those of pyproject.toml", () => {
  const project = readFileSync("../../pyproject.toml", "utf8");
  const [, least, below] = /requires-python = ">=3\.(\d+),<3\.(\d+)"/.exec(project) ?? [];
  const allowed = Array.from({ length: Number(below) - Number(least) }, (_, n) => `3.${Number(below) - 1 - n}`);
  assert.deepEqual(VERSIONS, allowed);
  const { version } = JSON.parse(readFileSync("package.json", "utf8")) as { version: string };
  assert.ok(project.includes(`version = "${version}"`));
});

test("a suitable Python is found beside one that is too new", async (t) => {
  onlyPythons(t, { python3: "3.14.0", "python3.12": "3.12.4" });
  assert.equal((await findPython("")).program, "python3.12");
});

test("with no suitable Python, the error names what there is and the fix", async (t) => {
  onlyPythons(t, { python3: "3.14.0", python: "2.7.18" });
  await assert.rejects(findPython(""), /only Python 3.14 and 2.7\. Install one .* mimir\.server\.python/);
  await assert.rejects(findPython("python3"), /mimir\.server\.python \(python3\) is Python 3.14/);
});

test("a failed install gives pip's reason and leaves nothing behind", async (t) => {
  const folder = folderWith(t, { "wheels/mimir_ls-0-py3-none-any.whl": "not a zip file" });
  const environment = await Environment.open(join(folder, "storage"), join(folder, "wheels"));
  const install = environment.install(await findPython(""), new AbortController().signal, () => undefined);
  await assert.rejects(install, /is invalid/);
  assert.deepEqual(readdirSync(join(folder, "storage")), []);
  assert.equal(await environment.server(), undefined);
});

test("a server starts at the folder, or at the outermost manifest below it", (t) => {
  const top = folderWith(t, { "backend/Cargo.toml": "", "backend/crates/a/Cargo.toml": "", "web/x.rs": "" });
  const source = join(top, "backend/crates/a/src");
  assert.equal(cargoRoot(top, source), join(top, "backend"));
  assert.equal(cargoRoot(join(top, "backend/crates"), source), join(top, "backend/crates"));
  assert.equal(cargoRoot(top, join(top, "web")), undefined);
});
