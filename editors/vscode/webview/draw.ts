/** Turns a scene into SVG. Text from the source is only ever set as text, and colours come from picture.css. */
import { create, type Selection } from "d3-selection";
import { type Gesture, METRICS, type Point, type Scene } from "../src/pictures/scene";

type Group = Selection<SVGGElement, undefined, null, undefined>;

export function draw(scene: Scene, send: (gesture: Gesture) => void): SVGGElement {
  const root = create<SVGGElement>("svg:g");
  for (const { x, y, width, height, label, depth } of scene.frames) {
    const frame = root.append("g").attr("class", `frame ${depth ? "inner" : "outer"}`);
    frame.append("rect").attr("x", x).attr("y", y).attr("width", width).attr("height", height).attr("rx", 6);
    text(frame, [x + 9, y + 15], label);
  }
  const arrows = scene.arrows.map((arrow) => ({ arrow, group: drawArrow(root, arrow) }));
  for (const box of scene.boxes) {
    drawBox(root, box, send).on("pointerenter pointerleave", (event: PointerEvent) => {
      for (const { arrow, group } of arrows) {
        group.classed("lit", event.type === "pointerenter" && (arrow.from === box.id || arrow.to === box.id));
      }
    });
  }
  return root.node() as SVGGElement;
}

export function drawLegend(legend: [style: string, meaning: string][]): Element[] {
  return legend.map(([style, meaning]) => {
    const entry = create("span");
    entry.append("svg").append("g").attr("class", `arrow ${style}`).append("path").attr("d", "M0,5H20");
    entry.append("span").text(meaning);
    return entry.node() as Element;
  });
}

function drawArrow(root: Group, { curve, tip, label, labelAt, styles, width }: Scene["arrows"][number]): Group {
  const group = root.append("g").attr("class", ["arrow", ...styles].join(" "));
  const [start, ...rest] = curve;
  const end = curve.at(-1);
  if (!start || !end || !tip) return group;
  const line = group.append("path").attr("d", `M${start.join()}C${rest.join(" ")}`);
  if (width) line.style("stroke-width", width);
  const [across, down] = [(tip[1] - end[1]) * 0.42, (end[0] - tip[0]) * 0.42];
  const corners = [tip, [end[0] + across, end[1] + down], [end[0] - across, end[1] - down]];
  group.append("polygon").attr("points", corners.join(" "));
  if (label && labelAt) text(group, [labelAt[0], labelAt[1] + 3], label);
  return group;
}

function drawBox(root: Group, box: Scene["boxes"][number], send: (gesture: Gesture) => void): Group {
  const { id, width, height } = box;
  const outer = root.append("g").attr("transform", `translate(${box.x},${box.y})`).attr("data-id", id);
  const body = button(outer, ["box", ...box.styles], box.tooltip, () => send({ type: "box", id }));
  body.append("rect").attr("width", width).attr("height", height).attr("rx", 4);
  for (const [index, line] of box.lines.entries()) {
    const y = METRICS.padY + (index + 0.75) * METRICS.line;
    text(body, [METRICS.padX, y], line.text).attr("class", line.style ?? null);
    if (line.aside) text(body, [width - METRICS.padX, y], line.aside).attr("class", "aside");
  }
  for (const { side, open, tooltip } of box.handles) {
    const handle = button(outer, ["handle", side], tooltip, () => send({ type: "handle", id, side }));
    handle.attr("transform", `translate(${side === "left" ? 0 : width},${height / 2})`).attr("aria-expanded", open);
    handle.append("circle").attr("r", METRICS.handle);
    handle.append("path").attr("d", open ? "M-3,0H3" : "M-3,0H3M0,-3V3");
  }
  return outer;
}

function button(parent: Group, styles: string[], tooltip: string, press: () => void): Group {
  const group = parent.append("g").attr("class", styles.join(" ")).attr("role", "button").attr("tabindex", 0);
  group.append("title").text(tooltip);
  return group.on("click", press).on("keydown", ({ key }: KeyboardEvent) => {
    if (key === "Enter" || key === " ") press();
  });
}

function text(parent: Group, [x, y]: Point, content: string) {
  return parent.append("text").attr("x", x).attr("y", y).text(content);
}
