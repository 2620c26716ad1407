import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";

export interface Running {
  signal: AbortSignal;
  onLine?: (line: string, stream: "stdout" | "stderr") => void;
  cwd?: string;
  /** Added to our own environment. */
  env?: Record<string, string>;
}

/** Runs a program without a shell, and gives its exit code. The signal also ends the processes that it started. */
export async function exitCodeOf(program: string, args: string[], running: Running): Promise<number | null> {
  const { signal, onLine, cwd, env } = running;
  signal.throwIfAborted();
  const child = spawn(program, args, {
    cwd,
    env: { ...process.env, ...env },
    stdio: ["ignore", "pipe", "pipe"],
    detached: process.platform !== "win32",
    windowsHide: true,
  });
  for (const stream of ["stdout", "stderr"] as const) {
    createInterface({ input: child[stream] }).on("line", (line) => onLine?.(line, stream));
  }
  const stop = () => kill(child);
  signal.addEventListener("abort", stop);
  await once(child, "close").finally(() => signal.removeEventListener("abort", stop));
  signal.throwIfAborted();
  return child.exitCode;
}

/** Gives a program's output. A failure's message is its last line that starts with "error", or else its last. */
export async function run(program: string, args: string[], running: Running): Promise<string> {
  const lines: string[] = [];
  const onLine: Running["onLine"] = (line, stream) => {
    if (line.trim()) lines.push(line);
    running.onLine?.(line, stream);
  };
  const exitCode = await exitCodeOf(program, args, { ...running, onLine });
  if (exitCode === 0) return lines.join("\n");
  const complaint = lines.findLast((line) => /^error/i.test(line)) ?? lines.at(-1);
  throw new Error(complaint ?? `${program} ended with ${exitCode ?? "a signal"}`);
}

/** What a program prints for `--version`, or nothing if it cannot be run. */
export async function versionOf(program: string, args: string[] = []): Promise<string | undefined> {
  return run(program, [...args, "--version"], { signal: AbortSignal.timeout(60_000) }).catch(() => undefined);
}

function kill(child: ChildProcess): void {
  if (!child.pid) return;
  if (process.platform === "win32") spawn("taskkill", ["/pid", String(child.pid), "/t", "/f"], { windowsHide: true });
  else {
    try {
      process.kill(-child.pid, "SIGKILL");
    } catch {
      // The whole group has ended by itself.
    }
  }
}
