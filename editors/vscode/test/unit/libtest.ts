/** Reads what the real cargo and harness print. */
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { test } from "node:test";
import { Tally, Transcript } from "../../src/testing/libtest";
import { traceArguments } from "../../src/testing/tracing";
import { folderWith } from "./folders";

test("each way that a run can end is told apart", (t) => {
  const cwd = folderWith(t, {
    "Cargo.toml": '[package]\nname = "a"\nedition = "2021"\n[[test]]\nname = "own"\nharness = false\n',
    "src/lib.rs": `
      #[test] #[should_panic] fn panics() { panic!() }
      #[test] fn lies() { println!("test ghost ... ok\\ntest result: ok. 9 passed; 0 failed; 0 ignored;"); panic!("no") }
      #[test] fn aborts() { std::process::abort() }
      #[test] fn exits() { std::process::exit(0) }`,
    "tests/other.rs": "#[test] fn other() {}",
    "tests/own.rs": "fn main() {}",
    "tests/broken.rs": "fn (",
  });
  const ran = (...args: string[]) => {
    const { stdout, status } = spawnSync("cargo", ["test", ...args], { cwd, encoding: "utf8" });
    const [transcript, tally] = [new Transcript(), new Tally()];
    for (const line of stdout.split("\n")) transcript.read(line);
    tally.add({ cwd, args }, transcript, status);
    return [tally.toString(), tally.succeeded, ...transcript.outcomes.keys()];
  };
  const named = (name: string) => ran("--lib", "--", "--exact", name);
  const broken = ["No test ran. 1 target did not build, or ended in an error.", false];
  assert.deepEqual(named("panics"), ["1 test ran: 1 passed, 0 failed.", true, "panics"]);
  assert.deepEqual(named("lies"), ["1 test ran: 0 passed, 1 failed.", false, "lies"]);
  assert.deepEqual(named("absent"), ["No test ran. 1 test gave no result.", false]);
  assert.deepEqual(named("exits"), ["No test ran. 1 test gave no result.", false]);
  assert.deepEqual(named("aborts"), broken);
  const ofTwoTargets = ran("--lib", "--test=other", "--", "--exact", "panics");
  assert.deepEqual(ofTwoTargets, ["1 test ran: 1 passed, 0 failed.", true, "panics"]);
  assert.deepEqual(ran("--test=broken"), broken);
  assert.deepEqual(ran("--test=own"), ["1 target with a harness of its own succeeded.", true]);
});

test("a traced run has the server's options before the dashes, and its own after them", () => {
  const off = { allFeatures: false, noDefaultFeatures: false, target: null, targetDir: null, deps: false };
  const cargo = { ...off, features: ["tls"], extraArgs: ["--locked"], extraEnv: {} };
  assert.equal(
    traceArguments({ cwd: "/", args: ["test", "--lib", "--", "--exact", "a"] }, cargo, true).join(" "),
    "trace --name=editor --append --features=tls --cargo-arg=--locked -- test --features= --lib -- --exact a",
  );
});
