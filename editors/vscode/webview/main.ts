/** A picture's page. */
import type { Control, FromPage, Gesture, Scene, ToPage } from "../src/pictures/scene";
import { Camera } from "./camera";
import { draw, drawLegend } from "./draw";
import { toSvg } from "./export";

const host = acquireVsCodeApi();
const holder = element("scene") as SVGGElement;
const camera = new Camera(element("canvas") as SVGSVGElement, holder);
let shown: { scene: Scene; drawn: SVGGElement } | undefined;
let last: Gesture | undefined;
let selected: string | undefined;

window.addEventListener("message", ({ data }: MessageEvent<ToPage>): void => {
  if (data.type === "select") return select(data.id);
  if (data.type === "keep") return void host.setState(data.state);
  document.body.classList.toggle("problem", data.type === "problem");
  element("note").textContent = data.type === "problem" ? data.text : data.scene.note;
  if (data.type === "problem") return;
  element("controls").replaceChildren(...data.controls.map(control));
  element("legend").replaceChildren(...drawLegend(data.legend));
  show(data.scene);
});

element("in").addEventListener("click", () => camera.scale(1.25));
element("out").addEventListener("click", () => camera.scale(0.8));
element("fit").addEventListener("click", () => shown && camera.fit(shown.scene));
element("export").addEventListener(
  "click",
  () => shown && post({ type: "export", svg: toSvg(shown.drawn, shown.scene) }),
);
holder.addEventListener("focusin", ({ target }) => {
  const box = find(shown?.scene, (target as Element).closest(":focus-visible")?.parentElement?.dataset.id);
  if (shown && box) camera.include(shown.scene, box);
});
post({ type: "ready" });

function show(scene: Scene): void {
  const before = shown?.scene;
  shown = { scene, drawn: draw(scene, send) };
  holder.replaceChildren(shown.drawn);
  mark();
  const anchor = last?.type === "handle" ? last.id : (selected ?? scene.focus);
  const [from, to] = [find(before, anchor), find(scene, anchor)];
  const focus = find(scene, scene.focus);
  // Once the user has moved the view, a clicked box stays under the pointer, and a save moves nothing.
  if (camera.moved && from && to && (!last || last.type === "handle")) camera.shift(from.x - to.x, from.y - to.y);
  else if (focus) camera.open(scene, find(scene, selected) ?? focus);
  last = undefined;
}

function select(id: string): void {
  selected = id;
  last = undefined;
  mark();
  const box = find(shown?.scene, id);
  if (shown && box) camera.include(shown.scene, box);
}

function mark(): void {
  for (const box of holder.querySelectorAll<SVGGElement>("[data-id]")) {
    box.classList.toggle("selected", box.dataset.id === selected);
  }
}

function control({ id, label, on }: Control): HTMLButtonElement {
  const button = document.createElement("button");
  button.textContent = label;
  if (on !== undefined) button.ariaPressed = String(on);
  button.addEventListener("click", () => send({ type: "control", id }));
  return button;
}

function send(gesture: Gesture): void {
  last = gesture;
  post(gesture);
}

function post(message: FromPage): void {
  host.postMessage(message);
}

function find(scene: Scene | undefined, id: string | undefined) {
  return scene?.boxes.find((box) => box.id === id);
}

function element(id: string): Element {
  return document.getElementById(id) as Element;
}
