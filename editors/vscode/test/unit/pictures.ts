import assert from "node:assert/strict";
import { test } from "node:test";
import { instance } from "@viz-js/viz";
import { CallGraph, MOST_BOXES, NEIGHBOURS } from "../../src/pictures/callGraph";
import { ControlFlow, WINDOW } from "../../src/pictures/controlFlow";
import { layOut } from "../../src/pictures/layout";
import type { Editor } from "../../src/pictures/picture";
import type { Drawing, Rect } from "../../src/pictures/scene";
import type { GraphNode } from "../../src/protocol";
import { answer, item, server } from "./answers";

const editor: Editor = {
  jump: () => Promise.resolve(),
  highlight: () => Promise.resolve(),
  pickOne: (_, choices) => Promise.resolve(choices.at(-1)?.id),
  pickMany: (_, choices) => Promise.resolve(choices.map(({ id }) => id)),
};

function calledBy(callers: GraphNode[], possible = 0): CallGraph {
  const root = item("root");
  const linked = callers.map((node, n) => {
    const evidenced = n >= possible;
    return { ...node, evidenced, sites: [{ via: "dyn", evidenced }] };
  });
  const asker = server((method, symbol) => {
    if (method === "mimir/callGraph") return answer([root, ...callers].filter((node) => node.symbol === symbol));
    return answer(method === "mimir/callers" ? linked : []);
  });
  return new CallGraph(asker, { kind: "calls", item: root, filters: { tests: true, possible: true, outside: false } });
}

function body(size: number, successors: (block: number) => number[]): ControlFlow {
  const blocks = Array.from({ length: size }, (_, n) => ({
    ...{ name: String(n), fingerprint: "0".repeat(16), kind: "goto", callee: null, statements: [], terminator: "goto" },
    successors: successors(n).map(String),
    ranges: [{ start: { line: n, character: 0 }, end: { line: n, character: 0 } }],
  }));
  const asker = server(() => answer([{ ...item("f"), fingerprint: "", totalBlocks: size, blocks }]));
  return new ControlFlow(asker, { kind: "mir", item: item("f") });
}

function texts({ boxes }: Drawing): (string | undefined)[] {
  return boxes.map(({ lines }) => lines[0]?.text);
}

function overlap(a: Rect, b: Rect): boolean {
  return a.x < b.x + b.width && b.x < a.x + a.width && a.y < b.y + b.height && b.y < a.y + a.height;
}

const crowd = Array.from({ length: 3000 }, (_, n) => item(`f${n}`, { module: `m${n % 7}` }));

test("thousands of callers fold into one box, the possible ones first", async () => {
  const shown = texts(await calledBy(crowd, 100).draw());
  assert.deepEqual(shown, [
    "root",
    ...crowd.slice(100, 100 + NEIGHBOURS).map(({ name }) => name),
    "2,988 more callers…",
  ]);
});

test("picking every caller stops at the limit, says so, and is laid out without overlaps", async () => {
  const graph = calledBy(crowd);
  await graph.draw();
  await graph.respond({ type: "box", id: "callers root" }, editor);
  const { boxes, note } = layOut(await instance(), await graph.draw());
  assert.equal(boxes.length, MOST_BOXES + 1);
  assert.match(note, /holds 250/);
  assert.ok(boxes.every((a) => boxes.every((b) => a === b || !overlap(a, b))));
});

test("closing a side takes its functions away", async () => {
  const graph = calledBy([item("a")]);
  await graph.respond({ type: "handle", id: "root", side: "left" }, editor);
  assert.deepEqual(texts(await graph.draw()), ["root"]);
});

test("names that look like DOT or markup stay text, inside their own frames", async () => {
  const odd = item('"]; a -> b <b>\\N', { module: '}"<i>', crate: "other" });
  const { boxes, frames, arrows } = layOut(await instance(), await calledBy([odd]).draw());
  const box = boxes.find(({ lines }) => lines[0]?.text === odd.name);
  assert.ok(box);
  const around = frames.filter((frame) => overlap(frame, box)).map(({ label }) => label);
  assert.deepEqual(around, ["other", odd.module]);
  assert.equal(arrows.length, 1);
});

test("a caller stays left of the function though its crate also holds a callee", async () => {
  const box = (id: string, crate: string) => ({
    id,
    groups: [crate],
    lines: [{ text: id }],
    tooltip: "",
    styles: [],
    handles: [],
  });
  const boxes = [box("caller", "other"), box("root", "app"), box("callee", "other")];
  const arrows = [
    { from: "caller", to: "root", styles: [] },
    { from: "root", to: "callee", styles: [] },
  ];
  const scene = layOut(await instance(), { direction: "LR", boxes, arrows, focus: "root", note: "" });
  assert.deepEqual(
    scene.boxes.toSorted((a, b) => a.x - b.x).map(({ id }) => id),
    ["caller", "root", "callee"],
  );
});

test("a long body is a window that follows the cursor", async () => {
  const flow = body(5000, (n) => (n < 4999 ? [n + 1] : []));
  assert.deepEqual(texts(await flow.draw()).slice(WINDOW - 1), ["bb59", "bb60…"]);
  assert.deepEqual(await flow.follow("file:///lib.rs", { line: 3000, character: 2 }), { redraw: true, select: "3000" });
  const moved = texts(await flow.draw());
  assert.ok(moved.includes("bb3000") && !moved.includes("bb0"));
});

test("every arm of a very wide switch can be reached", async () => {
  const arms = Array.from({ length: 2000 }, (_, n) => n + 1);
  const flow = body(2002, (n) => (n === 0 ? arms : n <= 2000 ? [2001] : []));
  assert.ok(texts(await flow.draw()).includes("1,992 blocks…"));
  await flow.respond({ type: "box", id: "after 0" }, editor);
  assert.ok(texts(await flow.draw()).includes("bb2000"));
});
