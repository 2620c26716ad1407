/** Installs with the real pip and uv. The wheels are tiny, and nothing is fetched from outside the test. */
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { existsSync, readdirSync, readFileSync, utimesSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { dirname, join } from "node:path";
import { test, type TestContext } from "node:test";
import { pathToFileURL } from "node:url";
import { strToU8, zipSync } from "fflate";
import which from "which";
import { Environment } from "../../src/install/environment";
import { VERSIONS } from "../../src/install/python";
import { UV_VERSION } from "../../src/install/uv";
import { folderWith } from "./folders";

const ask = (code: string) =>
  execFileSync("python3", ["-c", `import sys; print(${code})`], { encoding: "utf8" }).trim();
const PYTHON = ask("sys._base_executable");
const [major = 0, minor = 0, patch = 0] = ask("*sys.version_info[:3]").split(" ").map(Number);
const UV = which.sync("uv");
const TOOLS = { tar: which.sync("tar"), gzip: which.sync("gzip") };
const running = { signal: new AbortController().signal };

function wheel(name: string, requires = ""): Uint8Array {
  const files = {
    [`${name}.py`]: "def main(): print('mimir-ls')",
    [`${name}-0.dist-info/METADATA`]: `Metadata-Version: 2.1\nName: ${name}\nVersion: 0\n${requires}`,
    [`${name}-0.dist-info/WHEEL`]: "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
    [`${name}-0.dist-info/entry_points.txt`]: requires && `[console_scripts]\nmimir = ${name}:main\n`,
    [`${name}-0.dist-info/RECORD`]: "",
  };
  return zipSync(Object.fromEntries(Object.entries(files).map(([path, text]) => [path, strToU8(text)])));
}

/** A machine with only these programs on PATH, and a server that needs one library. */
async function machine(t: TestContext, programs: Record<string, string>) {
  const home = folderWith(t, {
    "carried/server-0-py3-none-any.whl": wheel("server", "Requires-Dist: matrices\n"),
    "wheels/matrices-0-py3-none-any.whl": wheel("matrices"),
    "sources/matrices-0.tar.gz": "",
    "uv.toml": 'no-index = true\nfind-links = ["wheels"]\n',
    "pythons.json": "{}",
    ...Object.fromEntries(Object.entries(programs).map(([name, text]) => [`bin/${name}`, `#!/bin/sh\n${text}\n`])),
  });
  const before = process.env;
  t.after(() => (process.env = before));
  process.env = {
    HOME: home,
    PATH: join(home, "bin"),
    PIP_NO_INDEX: "1",
    PIP_INDEX_URL: await indexWithUv(t),
    UV_CONFIG_FILE: join(home, "uv.toml"),
    UV_PYTHON_DOWNLOADS_JSON_URL: join(home, "pythons.json"),
  };
  const storage = join(home, "storage");
  return { home, storage, environment: await Environment.open(storage, join(home, "carried")) };
}

/** The real Python under another version's name. Its pip finds the library in one folder only. */
function python(version: string, folder: "wheels" | "sources"): string {
  const links = `printf '[install]\\nfind-links = file://%s\\n' "\${HOME%% *}%20\${HOME#* }/${folder}" >"$4/pip.conf"`;
  return `[ "$1" = --version ] && echo Python ${version} && exit\n'${PYTHON}' "$@" && ${links}`;
}

async function indexWithUv(t: TestContext): Promise<string> {
  const zip = zipSync({ [`uv-${UV_VERSION}.data/scripts/uv`]: strToU8(`#!/bin/sh\nexec '${UV}' "$@"\n`) });
  const hashes = { sha256: createHash("sha256").update(zip).digest("hex") };
  const platforms = ["win_amd64", "macosx_11_0_arm64", "manylinux_2_28_aarch64", "manylinux_2_17_x86_64"];
  const files = platforms.map((tag) => ({
    filename: `uv-${UV_VERSION}-py3-none-${tag}.whl`,
    url: "../../wheel",
    hashes,
  }));
  const server = createServer(({ url }, reply) => reply.end(url === "/wheel" ? zip : JSON.stringify({ files })));
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => server.close());
  return `http://127.0.0.1:${(server.address() as AddressInfo).port}/simple`;
}

/** Gives uv a Python to fetch, in the form of the real ones: a script that runs the machine's. */
function offerPython(t: TestContext): void {
  const name = `python${major}.${minor}`;
  const folder = folderWith(t, {
    [`python/bin/${name}`]: `#!/bin/sh\nexec '${PYTHON}' "$@"\n`,
    [`python/lib/${name}/_sysconfigdata__linux.py`]:
      "# system configuration generated and used by the sysconfig module\nbuild_time_vars = {}\n",
  });
  execFileSync(TOOLS.tar, ["-I", TOOLS.gzip, "-cf", "python.tar.gz", "python"], { cwd: folder });
  const arch = { family: process.arch === "x64" ? "x86_64" : "aarch64" };
  const url = pathToFileURL(join(folder, "python.tar.gz")).href;
  const offer = { name: "cpython", arch, os: "linux", libc: "gnu", major, minor, patch, url };
  const list = folderWith(t, { "pythons.json": JSON.stringify({ offer }) });
  process.env.UV_PYTHON_DOWNLOADS_JSON_URL = join(list, "pythons.json");
}

test("the version, the Pythons and uv are those of pyproject.toml", () => {
  const project = readFileSync("../../pyproject.toml", "utf8");
  const [, least, below] = /requires-python = ">=3\.(\d+),<3\.(\d+)"/.exec(project) ?? [];
  const allowed = Array.from({ length: Number(below) - Number(least) }, (_, n) => `3.${Number(below) - 1 - n}`);
  assert.deepEqual(VERSIONS, allowed);
  const { version } = JSON.parse(readFileSync("package.json", "utf8")) as { version: string };
  assert.ok(project.includes(`version = "${version}"`) && project.includes(`"uv==${UV_VERSION}"`));
});

test("a Python for which a library has no wheel is passed over", async (t) => {
  const programs = { "python3.13": python("3.13.0", "sources"), "python3.12": python("3.12.4", "wheels") };
  const { environment, storage } = await machine(t, programs);
  const lines: string[] = [];
  const server = await environment.install("", { ...running, onLine: (line) => lines.push(line) });
  assert.deepEqual(
    lines.filter((line) => /^Trying|No matching/.test(line)),
    ["Trying Python 3.13", "ERROR: No matching distribution found for matrices", "Trying Python 3.12"],
  );
  assert.equal(await environment.server(), server);
  assert.equal(readdirSync(storage).length, 1);
});

for (const [what, programs] of Object.entries<Record<string, string>>({
  "only Python 3.14": { python3: "echo Python 3.14.0" },
  "no Python": {},
})) {
  test(`a machine with ${what} gets a server through uv`, async (t) => {
    const { environment } = await machine(t, programs);
    offerPython(t);
    assert.equal(execFileSync(await environment.install("", running), { encoding: "utf8" }), "mimir-ls\n");
  });
}

test("a reinstall leaves the earlier server until a day after it has succeeded", async (t) => {
  const { environment } = await machine(t, {});
  offerPython(t);
  const first = await environment.install("", running);
  const abort = new AbortController();
  await assert.rejects(environment.install("", { signal: abort.signal, onLine: () => abort.abort() }));
  assert.equal(await environment.server(), first);

  const second = await environment.install("", running);
  await environment.tidy();
  assert.deepEqual([await environment.server(), existsSync(first)], [second, true]);
  for (const [index, server] of [first, second].entries()) {
    for (const path of ["installed", "."]) utimesSync(join(dirname(server), "..", path), index, index);
  }
  await environment.tidy();
  assert.deepEqual([await environment.server(), existsSync(first)], [second, false]);
});

test("a failed install gives each reason and leaves no environment behind", async (t) => {
  const { environment, storage } = await machine(t, { python3: "echo Python 3.12.0; [ $1 = --version ]" });
  await assert.rejects(environment.install("", running), /With Python 3.12: .*python3-venv.*3.12 through uv: error/);
  assert.deepEqual(readdirSync(storage), [`uv-${UV_VERSION}`]);
});

test("a Python that the user names is not replaced by another", async (t) => {
  const { environment } = await machine(t, { python3: "echo Python 3.14.0" });
  await assert.rejects(environment.install("python3", running), /mimir\.server\.python \(python3\) is Python 3.14/);
});
