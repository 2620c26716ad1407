/** Panning and zooming. Dragging and the wheel pan, and a pinch or the wheel with Ctrl zooms. */
import { select } from "d3-selection";
import { type D3ZoomEvent, zoom, zoomIdentity, zoomTransform } from "d3-zoom";
import type { Rect, Scene } from "../src/pictures/scene";

const MARGIN = 20;
const READABLE = 0.55;
const COMFORTABLE = 0.85;

export class Camera {
  /** How the view was chosen, until the user moves it. It is chosen again when the page changes size. */
  private framing?: () => void;
  private readonly canvas;
  private readonly zoom = zoom<SVGSVGElement, unknown>()
    .scaleExtent([0.02, 4])
    .clickDistance(4)
    .wheelDelta((event: WheelEvent) => -Math.max(-0.25, Math.min(0.25, event.deltaY * 0.02)))
    .filter((event: MouseEvent) => (event.type === "wheel" ? event.ctrlKey || event.metaKey : !event.button));

  constructor(
    private readonly svg: SVGSVGElement,
    moved: SVGGElement,
  ) {
    this.zoom.on("zoom", ({ transform }: D3ZoomEvent<SVGSVGElement, unknown>) => {
      this.framing = undefined;
      moved.setAttribute("transform", transform.toString());
    });
    new ResizeObserver(() => this.framing?.()).observe(svg);
    this.canvas = select(svg).call(this.zoom).on("dblclick.zoom", null);
    this.canvas.on("wheel.pan", (event: WheelEvent) => {
      if (event.ctrlKey || event.metaKey) return;
      const { k } = zoomTransform(svg);
      this.shift(-event.deltaX / k, -event.deltaY / k);
    });
  }

  get moved(): boolean {
    return !this.framing;
  }

  scale(factor: number): void {
    this.zoom.scaleBy(this.canvas, factor);
  }

  shift(right: number, down: number): void {
    this.zoom.translateBy(this.canvas, right, down);
  }

  fit(scene: Scene): void {
    this.look(scene, { x: 0, y: 0, width: scene.width, height: scene.height }, this.fitting(scene));
    this.framing = () => this.fit(scene);
  }

  /** Shows the whole scene. One that is read from top to bottom, and would be too small for that, starts at a box. */
  open(scene: Scene, box: Rect): void {
    const [whole, across] = [this.fitting(scene), this.fitting({ ...scene, height: 1 })];
    const scrolled = across >= READABLE ? Math.min(across, COMFORTABLE) : COMFORTABLE;
    this.look(scene, box, scene.direction === "LR" || whole >= READABLE ? whole : scrolled);
    this.framing = () => this.open(scene, box);
  }

  /** Moves only if the box is out of sight. */
  include(scene: Scene, box: Rect): void {
    const view = zoomTransform(this.svg);
    const [left, top] = view.apply([box.x, box.y]);
    const [right, bottom] = view.apply([box.x + box.width, box.y + box.height]);
    const hidden = left < 0 || top < 0 || right > this.svg.clientWidth || bottom > this.svg.clientHeight;
    if (hidden) this.look(scene, box, view.k);
  }

  private fitting({ width, height }: Scene): number {
    const room = (side: number) => Math.max(1, side - 2 * MARGIN); // a hidden page has none
    return Math.min(1, room(this.svg.clientWidth) / width, room(this.svg.clientHeight) / height);
  }

  /** Centres a box as far as that wastes no room on the emptiness around the scene. */
  private look(scene: Scene, box: Rect, k: number): void {
    const offset = (room: number, size: number, centre: number) =>
      size * k <= room - MARGIN
        ? (room - size * k) / 2
        : Math.min(MARGIN, Math.max(room - MARGIN - size * k, room / 2 - centre * k));
    const x = offset(this.svg.clientWidth, scene.width, box.x + box.width / 2);
    const y = offset(this.svg.clientHeight, scene.height, box.y + box.height / 2);
    this.canvas.call((canvas) => this.zoom.transform(canvas, zoomIdentity.translate(x, y).scale(k)));
  }
}
