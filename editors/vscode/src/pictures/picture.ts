import type { Location, Position, Range } from "vscode-languageclient";
import type { Item } from "../protocol";
import type { Control, Drawing, Gesture } from "./scene";

/** All that it takes to draw a picture again in a reloaded window. */
export type Recipe =
  | { kind: "calls"; item: Item; filters: Filters; open?: string[]; picked?: string[] }
  | { kind: "mir"; item: Item; centre?: string; statements?: boolean };

export interface Filters {
  tests: boolean;
  possible: boolean;
  outside: boolean;
}

/** What a picture shows and how it answers the user. It knows nothing of VS Code or of layout. */
export interface Picture {
  title: string;
  legend: [style: string, meaning: string][];
  recipe(): Recipe;
  controls(): Control[];
  draw(): Promise<Drawing>;
  respond(gesture: Gesture, editor: Editor): Promise<Change>;
  /** The cursor has moved in a source file. */
  follow?(uri: string, position: Position): Promise<Change>;
  /** The server would now answer differently. */
  forget(): void;
}

export interface Change {
  redraw?: boolean;
  select?: string;
}

/** What a picture can ask of the editor around it. */
export interface Editor {
  jump(place: Location): Promise<void>;
  highlight(uri: string, ranges: Range[]): Promise<void>;
  pickOne(title: string, choices: Choice[]): Promise<string | undefined>;
  pickMany(title: string, choices: Choice[]): Promise<string[]>;
}

export interface Choice {
  id: string;
  label: string;
  description: string;
}
