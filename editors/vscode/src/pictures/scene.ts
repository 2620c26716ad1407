/** What the extension and a picture's page say to each other. The page only draws, and reports clicks. */

/** Text is monospaced, so sizes can be worked out without a browser. */
export const METRICS = { character: 7.25, line: 16, padX: 12, padY: 6, handle: 6.5 };

export interface Drawing {
  direction: "LR" | "TB";
  boxes: Box[];
  arrows: Arrow[];
  /** The box to start from. */
  focus: string;
  note: string;
}

export interface Box {
  id: string;
  /** The frames around it, outermost first. */
  groups: string[];
  lines: Line[];
  tooltip: string;
  styles: string[];
  handles: Handle[];
}

export interface Line {
  text: string;
  /** Set against the right edge, and faint. */
  aside?: string;
  style?: "strong" | "faint";
}

/** A button on the edge of a box, which opens or closes that side. */
export interface Handle {
  side: "left" | "right";
  open: boolean;
  tooltip: string;
}

export interface Arrow {
  from: string;
  to: string;
  label?: string;
  styles: string[];
  /** In place of the one that its style has. */
  width?: number;
}

export type Point = [x: number, y: number];

export interface Rect {
  x: number;
  y: number;
  width: number;
  height: number;
}

/** A drawing that has been laid out. */
export interface Scene extends Pick<Drawing, "direction" | "focus" | "note"> {
  width: number;
  height: number;
  boxes: (Box & Rect)[];
  frames: (Rect & { label: string; depth: number })[];
  arrows: (Arrow & { curve: Point[]; tip?: Point; labelAt?: Point })[];
}

export interface Control {
  id: string;
  label: string;
  /** Present on a switch, and absent on a button. */
  on?: boolean;
}

export type ToPage =
  | { type: "scene"; scene: Scene; controls: Control[]; legend: [style: string, meaning: string][] }
  /** For the page to leave with VS Code, which hands it back after Reload Window. */
  | { type: "keep"; state: unknown }
  | { type: "select"; id: string }
  | { type: "problem"; text: string };

export type Gesture =
  { type: "box"; id: string } | { type: "handle"; id: string; side: Handle["side"] } | { type: "control"; id: string };

export type FromPage = Gesture | { type: "ready" } | { type: "export"; svg: string };
