// Fills dist/ with all that the extension needs at run time: its bundles, their licences and the server's wheel.
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";

rmSync("dist", { recursive: true, force: true });

const shared = { bundle: true, minify: true, metafile: true, outdir: "dist", logLevel: "warning" };
const bundles = await Promise.all([
  build({
    ...shared,
    entryPoints: { extension: "src/extension.ts", graphviz: "src/pictures/graphviz.ts" },
    platform: "node",
    target: "node20",
    external: ["vscode"],
  }),
  build({ ...shared, entryPoints: { picture: "webview/main.ts" }, target: "es2022" }),
]);

const inputs = bundles.flatMap((bundle) => Object.keys(bundle.metafile.inputs));
const packages = new Set(inputs.flatMap((input) => /^.*node_modules\/(@[^/]+\/)?[^/]+/.exec(input)?.[0] ?? []));
writeFileSync("dist/THIRD-PARTY-NOTICES.txt", [...packages].sort().map(notice).join("\n\n"));

// The wheel is pure Python, so a Python that cannot run the server can still build it.
const python = process.env.PYTHON ?? (process.platform === "win32" ? "python" : "python3");
const pip = ["-m", "pip", "wheel", "--quiet", "--disable-pip-version-check", "--no-deps", "--ignore-requires-python"];
execFileSync(python, [...pip, "--wheel-dir", "dist", "../.."], { stdio: "inherit" });

function notice(folder) {
  const { name, version, license } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const files = readdirSync(folder).filter((file) => /^licen[cs]e/i.test(file));
  const texts = files.map((file) => readFileSync(join(folder, file), "utf8"));
  return [`${name} ${version} (${license})`, ...texts].join("\n\n");
}
