/** The MIR of a function. A long body is drawn as a window of blocks, which moves with the user. */
import type { Position, Range } from "vscode-languageclient";
import type { Answer, Asker, Block, Body, Item } from "../protocol";
import { count, shorten } from "../wording";
import type { Change, Choice, Editor, Picture } from "./picture";
import type { Arrow, Box, Control, Drawing, Gesture, Line } from "./scene";

export const WINDOW = 60;
const FAN = 8; // how many successors or predecessors of one block a window takes in
const STATEMENTS = 6;
const COLUMNS = 56;

export class ControlFlow implements Picture {
  readonly title: string;
  readonly legend: Picture["legend"] = [];
  private answer?: Answer<Body>;
  private centre = "0";
  private selected?: string;
  private statements = true;
  private shown = new Set<string>();
  private folded = new Map<string, Block[]>();

  constructor(
    private readonly server: Asker,
    private readonly subject: Item,
  ) {
    this.title = `MIR: ${subject.name}`;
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
      for (const { name: to } of links.after(block)) if (this.shown.has(to)) arrows.push({ from, to, styles: [] });
      for (const side of ["before", "after"] as const) {
        const hidden = links[side](block).filter(({ name }) => !this.shown.has(name));
        if (!hidden[0]) continue;
        const id = `${side} ${from}`;
        const text = `${hidden[1] ? count(hidden.length, "block") : label(hidden[0].name)}…`;
        this.folded.set(id, hidden);
        boxes.push({ id, groups: frames(from), lines: [{ text }], tooltip: "Go there", styles: ["more"], handles: [] });
        arrows.push({ ...(side === "after" ? { from, to: id } : { from: id, to: from }), styles: ["more"] });
      }
    }
    const part = blocks.length < body.blocks.length ? `${blocks.length} of ` : "";
    const note = [`${part}${count(body.blocks.length, "block")}`, body.fingerprint, this.answer?.incomplete];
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
    if (choices) name = choices[1] ? await editor.pickOne("Go to block", choices.map(choice)) : choices[0]?.name;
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
    const answer = (this.answer ??= await this.server.ask("mimir/mir", { symbol: this.subject.symbol }));
    if (!answer.items[0]) throw new Error(answer.incomplete ?? `${this.subject.name} has no body.`);
    return answer.items[0];
  }

  private box({ name, fingerprint, kind, callee, statements, terminator }: Block): Box {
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
        { text: shorten(callee ? `${kind} ${callee}` : this.statements ? terminator : kind, COLUMNS) },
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

function choice({ name, fingerprint, kind, callee, ranges }: Block): Choice {
  const line = ranges[0] && `line ${ranges[0].start.line + 1}`;
  const description = [callee ? `${kind} ${callee}` : kind, line, fingerprint].filter(Boolean).join(" · ");
  return { id: name, label: label(name), description };
}
