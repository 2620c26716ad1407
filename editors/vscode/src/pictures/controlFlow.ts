/** The MIR of a function. A long body is drawn as a window of blocks, which moves with the user. */
import type { Position, Range } from "vscode-languageclient";
import { current } from "../items";
import type { Answer, Asker, Block, Body, Item } from "../protocol";
import { count, shorten } from "../wording";
import type { Change, Choice, Editor, Picture, Recipe } from "./picture";
import type { Arrow, Box, Control, Drawing, Gesture, Line } from "./scene";

export const WINDOW = 60;
const FAN = 8; // how many successors or predecessors of one block a window takes in
const STATEMENTS = 6;
const COLUMNS = 56;
const LABEL_COLUMNS = 24;

export class ControlFlow implements Picture {
  readonly title: string;
  readonly legend: Picture["legend"] = [];
  private answer?: Answer<Body>;
  private subject: Item;
  private centre: string;
  private selected?: string;
  private statements: boolean;
  private shown = new Set<string>();
  private folded = new Map<string, Block[]>();

  constructor(
    private readonly server: Asker,
    { item, centre = "0", statements = true }: Recipe & { kind: "mir" },
  ) {
    [this.subject, this.centre, this.statements] = [item, centre, statements];
    this.title = `MIR: ${item.name}`;
  }

  recipe(): Recipe {
    return { kind: "mir", item: this.subject, centre: this.centre, statements: this.statements };
  }

  controls(): Control[] {
    return [
      { id: "statements", label: "Statements", on: this.statements },
      { id: "find", label: "Go to block…" },
    ];
  }

  async draw(): Promise<Drawing> {
    const body = await this.body();
    const links = new Links(body.blocks);
    const blocks = links.around(this.centre);
    this.shown = new Set(blocks.map(({ name }) => name));
    this.folded = new Map();
    const boxes = blocks.map((block) => this.box(block));
    const arrows: Arrow[] = [];
    for (const block of blocks) {
      const from = block.name;
      for (const { name: to } of links.after(block)) {
        if (this.shown.has(to)) arrows.push({ from, to, label: branchLabel(block, to), styles: [] });
      }
      for (const side of ["before", "after"] as const) {
        const hidden = links[side](block).filter(({ name }) => !this.shown.has(name));
        if (!hidden[0]) continue;
        const id = `${side} ${from}`;
        const text = `${hidden[1] ? count(hidden.length, "block") : label(hidden[0].name)}…`;
        this.folded.set(id, hidden);
        boxes.push({ id, groups: frames(from), lines: [{ text }], tooltip: "Go there", styles: ["more"], handles: [] });
        const ends = side === "after" ? { from, to: id } : { from: id, to: from };
        const branch = side === "after" ? branchLabel(block, hidden[0].name) : branchLabel(hidden[0], from);
        arrows.push({ ...ends, label: hidden[1] ? undefined : branch, styles: ["more"] });
      }
    }
    const part = blocks.length < body.totalBlocks ? `${blocks.length} of ` : "";
    const note = [`${part}${count(body.totalBlocks, "block")}`, body.fingerprint, this.answer?.incomplete];
    const focus = this.shown.has(this.centre) ? this.centre : (blocks[0]?.name ?? "");
    return { direction: "TB", boxes, arrows, focus, note: note.filter(Boolean).join(" · ") };
  }

  async respond(gesture: Gesture, editor: Editor): Promise<Change> {
    if (gesture.type === "control" && gesture.id === "statements") {
      this.statements = !this.statements;
      return { redraw: true };
    }
    const body = await this.body();
    const choices = gesture.type === "control" ? body.blocks : this.folded.get(gesture.id);
    let name: string | undefined = gesture.id;
    const parent = body.blocks.find((each) => gesture.id === `after ${each.name}`);
    const offered = choices?.map((each) => choice(each, parent));
    if (offered) name = offered[1] ? await editor.pickOne("Go to block", offered) : offered[0]?.id;
    const block = body.blocks.find((each) => each.name === name);
    if (!block) return {};
    await editor.highlight(body.uri, block.ranges);
    return this.select(block.name);
  }

  async follow(uri: string, { line, character }: Position): Promise<Change> {
    if (decodeURIComponent(uri) !== decodeURIComponent(this.subject.uri ?? "")) return {};
    const distance = ({ start }: Range) => (start.line === line ? Math.abs(start.character - character) : Infinity);
    let best: { name?: string; distance: number } = { distance: Infinity };
    for (const { name, ranges } of (await this.body()).blocks) {
      for (const range of ranges) if (distance(range) < best.distance) best = { name, distance: distance(range) };
    }
    return best.name && best.name !== this.selected ? this.select(best.name) : {};
  }

  forget(): void {
    this.answer = undefined;
  }

  private select(name: string): Change {
    this.selected = name;
    if (this.shown.has(name)) return { select: name };
    this.centre = name;
    return { redraw: true, select: name };
  }

  private async body(): Promise<Body> {
    if (!this.answer) this.subject = await current(this.server, this.subject);
    const answer = (this.answer ??= await this.server.ask("mimir/mir", { symbol: this.subject.symbol }));
    if (!answer.items[0]) throw new Error(answer.incomplete ?? `${this.subject.name} has no body.`);
    return answer.items[0];
  }

  private box(block: Block): Box {
    const { name, fingerprint, kind, callee, statements, terminator } = block;
    const kept = !this.statements
      ? []
      : statements.slice(0, statements.length > STATEMENTS ? STATEMENTS - 1 : STATEMENTS);
    const lines: Line[] = kept.map((text) => ({ text: shorten(text.replace("=", " = "), COLUMNS), style: "faint" }));
    if (this.statements && kept.length < statements.length) {
      lines.push({ text: `… ${count(statements.length - kept.length, "more statement")}`, style: "faint" });
    }
    return {
      id: name,
      groups: frames(name),
      lines: [
        { text: label(name), aside: fingerprint, style: "strong" },
        ...lines,
        { text: shorten(callee || !this.statements ? ending(block) : terminator, COLUMNS) },
      ],
      tooltip: [...statements.slice(0, 100), terminator].join("\n"),
      styles: name === "0" || kind === "return" ? ["focus"] : [],
      handles: [],
    };
  }
}

class Links {
  private readonly byName: Map<string, Block>;
  private readonly predecessors: Map<string, Block[]>;

  constructor(private readonly blocks: Block[]) {
    this.byName = new Map(blocks.map((block) => [block.name, block]));
    this.predecessors = new Map(blocks.map(({ name }) => [name, []]));
    for (const block of blocks) for (const { name } of this.after(block)) this.predecessors.get(name)?.push(block);
  }

  after({ successors }: Block): Block[] {
    return [...new Set(successors)].flatMap((name) => this.byName.get(name) ?? []);
  }

  before({ name }: Block): Block[] {
    return this.predecessors.get(name) ?? [];
  }

  /** The blocks nearest to one, in the body's order. A closure is not linked to its parent, so it fills spare room. */
  around(centre: string): Block[] {
    if (this.blocks.length <= WINDOW * 1.5) return this.blocks;
    const taken = new Set<Block>();
    const entries = this.blocks.filter((block) => !this.before(block).length);
    for (const start of [this.byName.get(centre) ?? [], entries].flat()) {
      const queue = new Set([start]);
      for (const block of queue) {
        if (taken.size >= WINDOW) break;
        taken.add(block);
        for (const next of [...this.after(block).slice(0, FAN), ...this.before(block).slice(0, FAN)]) queue.add(next);
      }
    }
    return this.blocks.filter((block) => taken.has(block));
  }
}

function label(name: string): string {
  return name.replace(/\d+$/, "bb$&");
}

function frames(name: string): string[] {
  const closure = /^c(\d+)\./.exec(name)?.[1];
  return closure ? [`closure ${closure}`] : [];
}

/** A block's terminator in short. That of a call says where the result goes. */
function ending({ kind, callee, destination, variable }: Block): string {
  const name = variable ?? (destination === "_0" ? "return value" : undefined);
  return `${destination ? `${destination}${name ? ` (${name})` : ""} = ` : ""}${kind}${callee ? ` ${callee}` : ""}`;
}

/** The values or variants with which a switch goes to a block. */
function branchLabel({ branches }: Block, to: string): string | undefined {
  const labels = branches?.filter((branch) => branch.to === to).map(({ label }) => label);
  return labels?.length ? shorten(labels.join(" | "), LABEL_COLUMNS) : undefined;
}

function choice(block: Block, parent?: Block): Choice {
  const { name, fingerprint, ranges } = block;
  const line = ranges[0] && `line ${ranges[0].start.line + 1}`;
  const description = [parent && branchLabel(parent, name), ending(block), line, fingerprint]
    .filter(Boolean)
    .join(" · ");
  return { id: name, label: label(name), description };
}
