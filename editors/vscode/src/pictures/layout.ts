/** Places a drawing with Graphviz's `dot`. It is given sizes and numbers only, never text from the source. */
import type { Graph, Viz } from "@viz-js/viz";
import { type Box, type Drawing, METRICS, type Point, type Rect, type Scene } from "./scene";

type Cluster = Required<Pick<Graph, "name" | "nodes">> & Pick<Graph, "graphAttributes"> & { subgraphs: Cluster[] };

interface Placed {
  bb: string;
  objects?: { name: string; pos?: string; bb?: string }[];
  edges?: { id: string; pos?: string; lp?: string }[];
}

const POINTS_PER_INCH = 72;

export function layOut(viz: Viz, drawing: Drawing): Scene {
  const root: Cluster = { name: "root", nodes: [], subgraphs: [] };
  const frames = new Map<string, { cluster: Cluster; label: string; depth: number }>();
  const names = new Map(drawing.boxes.map(({ id }, index) => [id, `n${index}`]));
  for (const [index, box] of drawing.boxes.entries()) {
    let parent = root;
    for (const [depth, label] of box.groups.entries()) {
      const key = `${parent.name} ${label}`;
      let cluster = frames.get(key)?.cluster;
      if (!cluster) {
        const graphAttributes = { label: blank(label), labeljust: "l", margin: 14 };
        cluster = { name: `cluster${frames.size}`, graphAttributes, nodes: [], subgraphs: [] };
        frames.set(key, { cluster, label, depth });
        parent.subgraphs.push(cluster);
      }
      parent = cluster;
    }
    const { width, height } = measure(box);
    // An arrow's tip must not end up under a handle.
    const handles = box.handles.length ? 2 * METRICS.handle : 0;
    const attributes = { width: (width + handles) / POINTS_PER_INCH, height: height / POINTS_PER_INCH };
    parent.nodes.push({ name: `n${index}`, attributes });
  }

  const sideways = drawing.direction === "LR";
  const font = { fontname: "Courier", fontsize: 11 };
  const placed = viz.renderJSON(
    {
      ...root,
      // Without `newrank`, a frame is ranked as a whole, which can put a caller among the callees.
      graphAttributes: {
        ...font,
        rankdir: drawing.direction,
        newrank: true,
        nodesep: sideways ? 0.12 : 0.35,
        ranksep: 0.4,
      },
      nodeAttributes: { shape: "box", fixedsize: true, label: "" },
      edgeAttributes: { ...font, arrowsize: 0.7 },
      edges: drawing.arrows.map(({ from, to, label }, id) => ({
        tail: names.get(from) ?? "",
        head: names.get(to) ?? "",
        attributes: { id, ...(label && { label: blank(label) }) },
      })),
    },
    { yInvert: false },
  ) as Placed;

  const [, , width = 0, height = 0] = numbers(placed.bb);
  const point = (text: string): Point => {
    const [x = 0, y = 0] = numbers(text);
    return [x, height - y];
  };
  const objects = new Map(placed.objects?.map((object) => [object.name, object]));
  const edges = new Map(placed.edges?.map((edge) => [Number(edge.id), edge]));
  return {
    direction: drawing.direction,
    focus: drawing.focus,
    note: drawing.note,
    width,
    height,
    boxes: drawing.boxes.map((box, index) => {
      const [x, y] = point(objects.get(`n${index}`)?.pos ?? "");
      const size = measure(box);
      return { ...box, ...size, x: x - size.width / 2, y: y - size.height / 2 };
    }),
    frames: [...frames.values()].map(({ cluster, label, depth }) => {
      const [left = 0, bottom = 0, right = 0, top = 0] = numbers(objects.get(cluster.name)?.bb ?? "");
      return { label, depth, x: left, y: height - top, width: right - left, height: top - bottom };
    }),
    arrows: drawing.arrows.map((arrow, index) => {
      // A route is `e,x,y` for the tip, and then the control points of a cubic spline.
      const { pos, lp } = edges.get(index) ?? {};
      const [tip, ...curve] = pos?.replace("e,", "").split(" ").map(point) ?? [];
      return { ...arrow, curve, tip, labelAt: lp ? point(lp) : undefined };
    }),
  };
}

function measure({ lines }: Box): Pick<Rect, "width" | "height"> {
  const widest = Math.max(...lines.map(({ text, aside }) => columns(text) + (aside ? columns(aside) + 2 : 0)));
  return {
    width: widest * METRICS.character + 2 * METRICS.padX,
    height: lines.length * METRICS.line + 2 * METRICS.padY,
  };
}

function columns(text: string): number {
  return text.length + (text.match(/[\p{sc=Han}\p{sc=Hangul}\p{sc=Hiragana}\p{sc=Katakana}]/gu)?.length ?? 0);
}

/** Takes up the room of a label, which the page writes itself. */
function blank(label: string): string {
  return "x".repeat(columns(label) + 1);
}

function numbers(text: string): number[] {
  return text.split(",").map(Number);
}
