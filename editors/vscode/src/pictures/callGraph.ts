/**
 * The neighbourhood of a function. An open side of a box shows a few neighbours, and one more box from which any of
 * the others can be picked, so thousands of callers make no bigger a picture than twenty.
 */
import type { Asker, Direction, GraphEdge, GraphNode, Item } from "../protocol";
import { count, shorten } from "../wording";
import type { Change, Editor, Picture } from "./picture";
import type { Arrow, Box, Control, Drawing, Gesture, Handle } from "./scene";

export const NEIGHBOURS = 12;
export const MOST_BOXES = 250;
const SIDES = { left: "callers", right: "callees" } as const;

export interface Filters {
  tests: boolean;
  possible: boolean;
  outside: boolean;
}

interface Side {
  centre?: GraphNode;
  neighbours: { node: GraphNode; edges: GraphEdge[] }[];
  unlisted: number;
  incomplete: string | null;
}

export class CallGraph implements Picture {
  readonly title: string;
  readonly legend: Picture["legend"] = [
    ["static", "static"],
    ["dispatched", "dyn, generic, pointer"],
    ["implicit", "drop, library, reference"],
    ["possible", "possible"],
  ];
  private readonly open = new Set<string>();
  private readonly picked = new Set<string>();
  private readonly sides = new Map<string, Side>();
  private nodes = new Map<string, GraphNode>();
  private folded = new Map<string, { title: string; nodes: GraphNode[] }>();

  constructor(
    private readonly server: Asker,
    private readonly root: Item,
    private readonly filters: Filters,
  ) {
    this.title = `Calls: ${root.name}`;
    this.open.add(key("callers", root.symbol)).add(key("callees", root.symbol));
  }

  controls(): Control[] {
    return [
      { id: "tests", label: "Tests", on: this.filters.tests },
      { id: "possible", label: "Possible", on: this.filters.possible },
      { id: "outside", label: "Libraries", on: this.filters.outside },
    ];
  }

  async draw(): Promise<Drawing> {
    const { centre, incomplete } = await this.side("callees", this.root.symbol);
    if (!centre) throw new Error(`${this.root.name} is not a function of this workspace.`);
    const nodes = new Map([[centre.symbol, centre]]);
    const folded: typeof this.folded = new Map();
    const arrows = new Map<string, Arrow>();
    const folds: Box[] = [];
    // A Map's iterator also visits what is added on the way, which makes this a breadth-first walk.
    for (const [symbol, { name }] of nodes) {
      for (const direction of Object.values(SIDES)) {
        const id = key(direction, symbol);
        if (!this.open.has(id)) continue;
        const { neighbours, unlisted } = await this.side(direction, symbol);
        const hidden: GraphNode[] = [];
        for (const [rank, { node, edges }] of neighbours.entries()) {
          const wanted = rank < NEIGHBOURS || neighbours.length === NEIGHBOURS + 1 || this.picked.has(node.symbol);
          if (wanted && nodes.size < MOST_BOXES) nodes.set(node.symbol, nodes.get(node.symbol) ?? node);
          if (!nodes.has(node.symbol)) hidden.push(node);
          else for (const edge of edges) arrows.set(`${edge.from}\n${edge.to}\n${edge.via}`, arrow(edge));
        }
        if (!hidden.length) continue;
        folded.set(id, { title: `Add ${direction} of ${name}`, nodes: hidden });
        folds.push(fold(id, count(hidden.length + unlisted, `more ${direction.slice(0, -1)}`)));
        const [from, to] = direction === "callers" ? [id, symbol] : [symbol, id];
        arrows.set(id, { from, to, styles: ["more"] });
      }
    }
    [this.nodes, this.folded] = [nodes, folded];
    const full = nodes.size >= MOST_BOXES ? `A picture holds ${MOST_BOXES} functions: close a side to see others.` : "";
    return {
      direction: "LR",
      boxes: [...[...nodes.values()].map((node) => this.box(node)), ...folds],
      arrows: [...arrows.values()],
      focus: centre.symbol,
      note: [full, incomplete].filter(Boolean).join(" "),
    };
  }

  async respond(gesture: Gesture, editor: Editor): Promise<Change> {
    if (gesture.type === "control") {
      const filter = gesture.id as keyof Filters;
      this.filters[filter] = !this.filters[filter];
      this.forget();
      return { redraw: true };
    }
    if (gesture.type === "handle") {
      const id = key(SIDES[gesture.side], gesture.id);
      if (!this.open.delete(id)) this.open.add(id);
      return { redraw: true };
    }
    const folded = this.folded.get(gesture.id);
    if (folded) {
      const choices = folded.nodes.map(({ symbol, name, path }) => ({ id: symbol, label: name, description: path }));
      const symbols = await editor.pickMany(folded.title, choices);
      for (const symbol of symbols) this.picked.add(symbol);
      return { redraw: symbols.length > 0, select: symbols[0] };
    }
    const node = this.nodes.get(gesture.id);
    if (!node) return {};
    // The function may have moved since it was drawn. One from a library is shown where it is used.
    const asked = node.outside ? undefined : await this.server.ask("mimir/subjects", { symbol: node.symbol });
    const { uri, selectionRange } = asked?.subjects[0] ?? node;
    await editor.jump({ uri, range: selectionRange });
    return { select: node.symbol };
  }

  forget(): void {
    this.sides.clear();
  }

  private async side(direction: Direction, symbol: string): Promise<Side> {
    const known = this.sides.get(key(direction, symbol));
    if (known) return known;
    const depths = { callers: 0, callees: 0, [direction]: 1 };
    const answer = await this.server.ask("mimir/callGraph", { symbol, ...depths, ...this.filters, limit: 10_000 });
    const [near, far] = direction === "callers" ? (["to", "from"] as const) : (["from", "to"] as const);
    const neighbours = new Map(answer.items.map((node) => [node.symbol, { node, edges: [] as GraphEdge[] }]));
    for (const edge of answer.edges) if (edge[near] === symbol) neighbours.get(edge[far])?.edges.push(edge);
    const lateness = ({ node, edges }: Side["neighbours"][number]) =>
      4 * Number(!edges.some((edge) => edge.evidenced)) + 2 * Number(node.outside) + Number(node.test);
    const side = {
      centre: neighbours.get(symbol)?.node,
      neighbours: [...neighbours.values()]
        .filter(({ edges }) => edges.length)
        .sort((a, b) => lateness(a) - lateness(b)),
      unlisted: answer.total - answer.items.length,
      incomplete: answer.incomplete,
    };
    this.sides.set(key(direction, symbol), side);
    return side;
  }

  private box({ symbol, name, path, crate, module, test, outside }: GraphNode): Box {
    const handles = (["left", "right"] as const).flatMap((side): Handle[] => {
      const id = key(SIDES[side], symbol);
      const open = this.open.has(id);
      if (outside || this.sides.get(id)?.neighbours.length === 0) return [];
      return [{ side, open, tooltip: `${open ? "Hide" : "Show"} ${SIDES[side]}` }];
    });
    const focus = symbol === this.root.symbol;
    return {
      id: symbol,
      groups: module && !outside ? [crate, module] : [crate],
      lines: [{ text: shorten(name, 44), aside: test ? "test" : undefined, style: focus ? "strong" : undefined }],
      tooltip: `${name}\n${path}`,
      styles: focus ? ["focus"] : outside ? ["outside"] : [],
      handles,
    };
  }
}

function key(direction: Direction, symbol: string): string {
  return `${direction} ${symbol}`;
}

function fold(id: string, text: string): Box {
  const lines = [{ text: `${text}…` }];
  return { id, groups: [], lines, tooltip: "Pick the ones to draw", styles: ["more"], handles: [] };
}

function arrow({ from, to, via, evidenced }: GraphEdge): Arrow {
  const style = via === "static" ? "static" : ["dyn", "generic", "fn_ptr"].includes(via) ? "dispatched" : "implicit";
  return { from, to, label: via === "static" ? undefined : via, styles: evidenced ? [style] : [style, "possible"] };
}
