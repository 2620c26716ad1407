import type { Scene } from "../src/pictures/scene";

const MARGIN = 12;
const PAINT = ["fill", "fill-opacity", "stroke", "stroke-width", "stroke-dasharray", "stroke-opacity", "opacity"];
const FONT = ["font-family", "font-size", "font-weight", "text-anchor"];

/** The picture as a file that stands alone: the theme's colours are written into it, and the buttons left out. */
export function toSvg(drawn: SVGGElement, { width, height }: Scene): string {
  const copy = drawn.cloneNode(true) as SVGGElement;
  const copies = copy.querySelectorAll("*");
  for (const [index, original] of drawn.querySelectorAll("*").entries()) {
    if (original.matches("g, title")) continue;
    const style = getComputedStyle(original);
    for (const property of original.matches("text") ? [...PAINT, ...FONT] : PAINT) {
      copies[index]?.setAttribute(property, style.getPropertyValue(property));
    }
  }
  for (const handle of copy.querySelectorAll(".handle")) handle.remove();
  copy.setAttribute("transform", `translate(${MARGIN},${MARGIN})`);

  const size = `width="${width + 2 * MARGIN}" height="${height + 2 * MARGIN}"`;
  const viewBox = `0 0 ${width + 2 * MARGIN} ${height + 2 * MARGIN}`;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" ${size} viewBox="${viewBox}">`,
    `<rect ${size} fill="${getComputedStyle(document.body).backgroundColor}"/>`,
    new XMLSerializer().serializeToString(copy),
    "</svg>\n",
  ].join("\n");
}
