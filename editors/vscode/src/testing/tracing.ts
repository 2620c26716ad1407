/** A `cargo test` as arguments of `mimir trace`. Nothing here needs VS Code. */
import type { TestRun } from "../protocol";

export interface CargoSettings {
  features: string[];
  allFeatures: boolean;
  noDefaultFeatures: boolean;
  target: string | null;
  extraArgs: string[];
  extraEnv: Record<string, string>;
  targetDir: string | null;
  deps: boolean;
}

/** With the server's own options, so that both use one index. */
export function traceArguments({ args }: TestRun, cargo: CargoSettings, append: boolean): string[] {
  const options = [
    append && "--append",
    ...cargo.features.map((feature) => `--features=${feature}`),
    cargo.allFeatures && "--all-features",
    cargo.noDefaultFeatures && "--no-default-features",
    cargo.target && `--target=${cargo.target}`,
    ...cargo.extraArgs.map((argument) => `--cargo-arg=${argument}`),
    cargo.targetDir && `--target-dir=${cargo.targetDir}`,
    cargo.deps && "--deps",
  ].flatMap((option) => option || []);
  // The run names the features that it needs, and would otherwise inherit those of other packages.
  return ["trace", "--name=editor", ...options, "--", "test", "--features=", ...args.slice(1)];
}
