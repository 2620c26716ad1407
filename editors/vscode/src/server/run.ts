import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

/** Runs a program without a shell and gives its output. A failure's message is the last line that it printed. */
export async function run(
  program: string,
  args: string[],
  signal: AbortSignal,
  onLine?: (line: string) => void,
): Promise<string> {
  const child = spawn(program, args, { signal, stdio: ["ignore", "pipe", "pipe"], windowsHide: true });
  const lines: string[] = [];
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => {
      if (line.trim()) lines.push(line);
      onLine?.(line);
    });
  }
  await once(child, "close");
  if (child.exitCode !== 0) throw new Error(lines.at(-1) ?? `${program} ended with ${child.exitCode ?? "a signal"}`);
  return lines.join("\n");
}

/** What a program prints for `--version`, or nothing if it cannot be run. */
export async function versionOf(program: string, args: string[] = []): Promise<string | undefined> {
  return run(program, [...args, "--version"], AbortSignal.timeout(60_000)).catch(() => undefined);
}
