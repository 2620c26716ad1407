import assert from "node:assert/strict";
import { test } from "node:test";
import { calls } from "../../src/tree/neighbours";
import { hopRows, type Options, type Row } from "../../src/tree/rows";
import { answer, item, server } from "./answers";

const site = (via: string, evidenced: boolean) => ({ ...item(""), via, evidenced });
const callers = [
  { ...item("check", { test: true }), evidenced: true, sites: [site("static", true)] },
  { ...item("root"), evidenced: true, sites: [site("dyn", true), site("dyn", true), site("drop", false)] },
  { ...item("maybe"), evidenced: false, sites: [site("generic", false)] },
];

async function rows(tests: Options["tests"]): Promise<Row[]> {
  const asker = server(() => ({ ...answer(callers), total: 5 }));
  const tree = await calls(asker, [item("root")], "callers").load({ tests, possible: true });
  return (await tree.rows[0]?.children?.()) ?? [];
}

test("tests are folded, listed or hidden", async () => {
  const labels = async (tests: Options["tests"]) => (await rows(tests)).map(({ label }) => label).filter(Boolean);
  assert.deepEqual(await labels("fold"), ["root", "maybe", "In tests"]);
  assert.deepEqual(await labels("show"), ["check", "root", "maybe"]);
  assert.deepEqual(await labels("hide"), ["root", "maybe"]);
});

test("rows tell evidenced from possible, stop at recursion and own up to a cut list", async () => {
  const [root, maybe, cut] = await rows("hide");
  assert.deepEqual([root?.notes, root?.possible, root?.children], [["dyn ×2", "recursive"], false, undefined]);
  assert.deepEqual([maybe?.notes, maybe?.possible], [["generic"], true]);
  assert.deepEqual(cut?.notes, ["2 more are not listed"]);
});

test("a hop shows its generic arguments, and a launch says what it is", () => {
  const launch = { ...item("main"), site: site("process", false) };
  const generic = { ...item("run"), instance: "run::<Disk>", site: site("static", true) };
  assert.deepEqual(
    hopRows([item("check"), launch, generic]).map(({ label, notes }) => [label, ...notes]),
    [["check"], ["main", "starts a process"], ["run::<Disk>", "static"]],
  );
});
