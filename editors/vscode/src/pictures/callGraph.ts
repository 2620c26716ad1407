/**
 * The neighbourhood of a function. An open side of a box shows a few neighbours, and one more box from which any of
 * the others can be picked, so thousands of callers make no bigger a picture than twenty.
 */
import { current } from "../items";
import type { Asker, Direction, Item, Linked } from "../protocol";
import { count, shorten, times } from "../wording";
import type { Change, Editor, Filters, Picture, Recipe } from "./picture";
import type { Arrow, Box, Control, Drawing, Gesture, Handle } from "./scene";

export const NEIGHBOURS = 12;
export const MOST_BOXES = 250;
const [THINNEST_RAN, THICKEST] = [2, 7];
const SIDES = { left: "callers", right: "callees" } as const;

interface Side {
  neighbours: Linked[];
  unlisted: number;
  incomplete: string | null;
}

/** Where a function belongs, and how many neighbours it has. */
interface Home extends Record<Direction, number> {
  groups: string[];
}

export class CallGraph implements Picture {
  readonly title: string;
  readonly legend: Picture["legend"] = [
    ["static", "static"],
    ["dispatched", "dyn, generic, pointer"],
    ["implicit", "drop, library, reference"],
    ["possible", "possible"],
  ];
  private readonly open: Set<string>;
  private readonly picked: Set<string>;
  private readonly filters: Filters;
  private root: Item;
  private readonly sides = new Map<string, Side>();
  private readonly homes = new Map<string, Home>();
  private nodes = new Map<string, Item>();
  private folded = new Map<string, { title: string; nodes: Item[] }>();

  constructor(
    private readonly server: Asker,
    { item, filters, open, picked }: Recipe & { kind: "calls" },
  ) {
    [this.root, this.filters] = [item, filters];
    this.title = `Calls: ${item.name}`;
    this.open = new Set(open ?? [key("callers", item.symbol), key("callees", item.symbol)]);
    this.picked = new Set(picked);
  }

  recipe(): Recipe {
    return { kind: "calls", item: this.root, filters: this.filters, open: [...this.open], picked: [...this.picked] };
  }

  controls(): Control[] {
    return [
      { id: "tests", label: "Tests", on: this.filters.tests },
      { id: "possible", label: "Possible", on: this.filters.possible },
      { id: "outside", label: "Libraries", on: this.filters.outside },
    ];
  }

  async draw(): Promise<Drawing> {
    const root = await current(this.server, this.root);
    for (const direction of Object.values(SIDES)) {
      if (this.open.delete(key(direction, this.root.symbol))) this.open.add(key(direction, root.symbol));
    }
    this.root = root;
    const { incomplete } = await this.side("callees", this.root.symbol);
    const nodes = new Map([[this.root.symbol, this.root]]);
    const folded: typeof this.folded = new Map();
    const arrows = new Map<string, Arrow>();
    const folds: Box[] = [];
    // A Map's iterator also visits what is added on the way, which makes this a breadth-first walk.
    for (const [symbol, { name }] of nodes) {
      for (const direction of Object.values(SIDES)) {
        const id = key(direction, symbol);
        if (!this.open.has(id)) continue;
        const { neighbours, unlisted } = await this.side(direction, symbol);
        const hidden: Item[] = [];
        const ends = (far: string) => (direction === "callers" ? { from: far, to: symbol } : { from: symbol, to: far });
        for (const [rank, node] of neighbours.entries()) {
          const wanted = rank < NEIGHBOURS || neighbours.length === NEIGHBOURS + 1 || this.picked.has(node.symbol);
          if (wanted && nodes.size < MOST_BOXES) nodes.set(node.symbol, nodes.get(node.symbol) ?? node);
          const { from, to } = ends(node.symbol);
          if (nodes.has(node.symbol)) arrows.set(`${from}\n${to}`, { from, to, ...look(node) });
          else hidden.push(node);
        }
        if (!hidden.length) continue;
        folded.set(id, { title: `Add ${direction} of ${name}`, nodes: hidden });
        folds.push(fold(id, count(hidden.length + unlisted, `more ${direction.slice(0, -1)}`)));
        arrows.set(id, { ...ends(id), styles: ["more"] });
      }
    }
    [this.nodes, this.folded] = [nodes, folded];
    const full = nodes.size >= MOST_BOXES ? `A picture holds ${MOST_BOXES} functions: close a side to see others.` : "";
    return {
      direction: "LR",
      boxes: [...(await Promise.all([...nodes.values()].map((node) => this.box(node)))), ...folds],
      arrows: [...arrows.values()],
      focus: this.root.symbol,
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
    const { uri, selectionRange } = node.outside ? await this.usedAt(node) : await current(this.server, node);
    if (uri) await editor.jump({ uri, range: selectionRange });
    return { select: node.symbol };
  }

  forget(): void {
    this.sides.clear();
    this.homes.clear();
  }

  private async usedAt(node: Item): Promise<Item> {
    await this.draw();
    return this.nodes.get(node.symbol) ?? { ...node, uri: null };
  }

  private async side(direction: Direction, symbol: string): Promise<Side> {
    const known = this.sides.get(key(direction, symbol));
    if (known) return known;
    const { tests, possible, outside } = this.filters;
    const { items, total, incomplete } = await this.server.ask(`mimir/${direction}`, { symbol, possible });
    const lateness = (node: Linked) => 4 * Number(!node.evidenced) + 2 * Number(node.outside) + Number(node.test);
    const neighbours = items
      .filter((node) => (tests || !node.test) && (outside || !node.outside))
      .sort((a, b) => (b.ran ?? 0) - (a.ran ?? 0) || lateness(a) - lateness(b));
    const side = { neighbours, unlisted: total - items.length, incomplete };
    this.sides.set(key(direction, symbol), side);
    return side;
  }

  private async home({ symbol, path, outside }: Item): Promise<Home> {
    if (outside) return { groups: path.split("::", 1), callers: 0, callees: 0 };
    const known = this.homes.get(symbol);
    if (known) return known;
    const [node] = (await this.server.ask("mimir/callGraph", { symbol, callers: 0, callees: 0, ...this.filters }))
      .items;
    const groups = node ? [node.crate, node.module].filter(Boolean) : [];
    const home = { groups, callers: node?.moreCallers ?? 0, callees: node?.moreCallees ?? 0 };
    this.homes.set(symbol, home);
    return home;
  }

  private async box(item: Item): Promise<Box> {
    const { symbol, name, path, test, outside } = item;
    const home = await this.home(item);
    const handles = (["left", "right"] as const).flatMap((side): Handle[] => {
      const direction = SIDES[side];
      const open = this.open.has(key(direction, symbol));
      const tooltip = `${open ? "Hide" : "Show"} ${count(home[direction], direction.slice(0, -1))}`;
      return home[direction] ? [{ side, open, tooltip }] : [];
    });
    const focus = symbol === this.root.symbol;
    return {
      id: symbol,
      groups: home.groups,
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

/** One arrow stands for all the sites between two functions, or for the evidenced ones if there are any. */
function look({ sites, evidenced, ran, stale }: Linked): Pick<Arrow, "label" | "styles" | "width"> {
  const vias = [...new Set(sites.filter((site) => site.evidenced === evidenced).map(({ via }) => via))];
  const dispatched = vias.some((via) => via === "dyn" || via === "generic" || via === "fn_ptr");
  const style = dispatched ? "dispatched" : vias.includes("static") ? "static" : "implicit";
  const words = [...(style === "static" ? [] : vias), ...(ran ? [times(ran) + (stale ? " (stale)" : "")] : [])];
  return {
    label: words.join(", ") || undefined,
    styles: [style, ...(evidenced ? [] : ["possible"]), ...(ran === 0 && !stale ? ["idle"] : [])],
    width: ran ? Math.min(THINNEST_RAN + Math.log10(ran), THICKEST) : undefined,
  };
}
