/** The server's custom messages, as docs/protocol.md describes them. */
import type { Location, Position, Range, SymbolKind } from "vscode-languageclient";

export interface Requests {
  "mimir/subjects": [Subject, Answer<never>];
  "mimir/callers": [Question & { ran?: boolean }, Answer<Linked>];
  "mimir/callees": [Question & { ran?: boolean }, Answer<Linked>];
  "mimir/targets": [Question, Answer<Item & Counted & { evidenced: boolean }> & Traced];
  "mimir/ran": [{ tests: boolean }, Answer<Item & Counted> & Traced & { totals: RanTotals }];
  "mimir/fieldAccess": [Question, Answer<Accessor>];
  "mimir/reach": [Question & { direction: "forward" | "backward" }, Answer<Reached>];
  "mimir/callGraph": [Question & Neighbourhood, Answer<GraphNode>];
  "mimir/mir": [Question, Answer<Body>];
  "mimir/path": [{ from: Subject; to: Subject; possible: boolean }, Answer<Hop>];
  "mimir/tests": [Question, Answer<Test> & TestSelection];
  "mimir/impact": [Question, Answer<Witnessed & { crate: string }>];
  "mimir/effects": [Question, Answer<Effect> & { summary: string }];
  "mimir/dead": [Nothing, Answer<Dead> & { configuration: string; heldBack: number }];
  "mimir/clones": [Subject | Nothing, Answer<Clone>];
  "mimir/cycles": [Nothing, Answer<Witnessed & { group: number }>];
  "mimir/check": [Nothing, Answer<Witnessed & { rule: string }>];
  "mimir/tables": [{ possible: boolean; tests: boolean }, Answer<Witnessed & TableUse> & { tables: Table[] }];
  "mimir/uses": [{ crate: string; possible: boolean }, Answer<Witnessed & { onlyTests: boolean }>];
  "mimir/diff": [{ revision: string }, Changes];
  "mimir/bloat": [Partial<Question> & { artifact?: string; show?: "generic" | "all" }, Answer<Sized> & Built];
  "mimir/build": [{ release: boolean }, Built];
  "mimir/peek": [Peek, Location[]];
  "mimir/reindex": [{ clean: boolean }, null];
  "mimir/doctor": [Nothing, { ok: boolean; text: string }];
}

/** Whatever can put a request to a server. */
export interface Asker {
  readonly status?: Status;
  ask<M extends keyof Requests>(method: M, params: Requests[M][0]): Promise<Requests[M][1]>;
}

type Nothing = Record<string, never>;
export type Subject = { symbol: string } | { textDocument: { uri: string }; position: Position; enclosing: boolean };
export type Question = Subject & { possible?: boolean; limit?: number };
export type Direction = "callers" | "callees";
export type Via = "static" | "dyn" | "generic" | "fn_ref" | "fn_ptr" | "drop" | "library";

export interface Answer<T> {
  subjects: Item[];
  items: T[];
  total: number;
  generation: number;
  incomplete: string | null;
}

export interface Item {
  name: string;
  kind: SymbolKind;
  /** Null, like the ranges, for a subject that is outside the workspace. */
  uri: string | null;
  range: Range;
  selectionRange: Range;
  symbol: string;
  path: string;
  test: boolean;
  outside: boolean;
}

export interface Link {
  via: Via;
  evidenced: boolean;
}

/** What a trace adds. `ran` is null where it cannot tell. */
export interface Counted {
  ran?: number | null;
  stale?: boolean;
}

export interface Traced {
  trace?: { name: string };
}

export type RanTotals = Record<"ran" | "never" | "unknown", number>;

export interface Linked extends Item, Counted {
  sites: (Location & Link & Counted)[];
  evidenced: boolean;
}

export interface Accessor extends Item {
  sites: (Location & { access: "write" | "interior" | "init" | "read"; accessor?: string })[];
}

export interface Reached extends Item {
  depth: number;
  evidenced: boolean;
}

export interface Hop extends Item {
  /** Its name with the generic arguments that the path gives it. */
  instance?: string;
  site?: (Location & { via: string; evidenced: boolean }) | null;
}

/** An answer that rests on reach, with the path that shows it. */
export interface Witnessed extends Item {
  evidenced: boolean;
  witness: Hop[];
}

export interface Effect extends Witnessed {
  effect: string;
  syscalls: string[];
}

export interface Dead extends Item {
  reason: "unreached" | "tests_only" | "never_read" | "never_constructed";
}

export interface Clone extends Item {
  group: number;
  similarity: number;
  blocks: number;
}

export interface Sized extends Item {
  artifact: string;
  instances: number;
  size: number;
  code: { name: string; symbol: string; size: number; role: "body" | "closure" | "part" | "drop" | null }[];
}

export interface Built {
  profile: string;
  artifacts: { name: string; path: string; codeSize: number }[];
  failures: string[];
}

export interface TestRun {
  cwd: string;
  args: string[];
}

export interface Test extends Witnessed {
  ignored?: boolean;
}

export interface TestSelection {
  items: Test[];
  runs: TestRun[];
  /** How many tests get there only through a possible link. */
  possible: number;
  incomplete: string | null;
}

export interface TableUse {
  table: string;
  access: "read" | "write";
  depth: number;
}

export interface Table {
  name: string;
  access: TableUse["access"];
  total: number;
}

export interface Section<T> {
  items: T[];
  total: number;
}

/** A call or a write that a function gained or lost. What was removed has the positions of the base commit. */
export interface Use extends Item {
  change: "added" | "removed";
  target: Item | null;
  site: Location | null;
  via?: Via;
}

export interface Changes {
  base: string;
  functions: Section<Item & { change: "changed" | "added" | "removed" | "moved" }>;
  calls: Section<Use>;
  writers: Section<Use>;
  effects: Section<Witnessed & { effect: string }>;
  bypasses: Section<Witnessed & { rule: string }>;
  tests: Section<Test> & { runs: TestRun[] };
  incomplete: string | null;
}

export interface Neighbourhood {
  callers: number;
  callees: number;
  tests: boolean;
  outside: boolean;
}

export interface GraphNode extends Item {
  crate: string;
  module: string;
  moreCallers: number;
  moreCallees: number;
}

export interface Body extends Item {
  uri: string;
  fingerprint: string;
  totalBlocks: number;
  blocks: Block[];
}

export interface Block {
  name: string;
  fingerprint: string;
  kind: string;
  callee: string | null;
  successors: string[];
  /** Older servers send none of these three. */
  branches?: { label: string; to: string }[];
  destination?: string | null;
  variable?: string | null;
  statements: string[];
  terminator: string;
  ranges: Range[];
}

export interface Peek {
  uri: string;
  position: Position;
  lens: string;
  symbols: string[];
  traced?: boolean;
}

export interface Status {
  state: "indexing" | "ready" | "degraded" | "error";
  generation: number;
  message: string;
  failed: string[];
}
