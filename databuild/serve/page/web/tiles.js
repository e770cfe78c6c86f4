// A treemap's tiles as elements: headings that fit, and the arrow keys.
import { el } from "./widgets.js";

/** @typedef {import("./squarify.js").Box} Box */
/** @typedef {{name: string, details: string[], title: string, to: string}} Label `details` from longest to shortest. */

// As in treemap.css.
const [FONT, LINE, MARGIN, GAP] = ["12px system-ui, sans-serif", 16, 6, 8];
const FEWEST_LETTERS = 7;
const ruler = /** @type {CanvasRenderingContext2D} */ (el("canvas").getContext("2d"));

/** @param {string} text */
function widthOf(text, bold = false) {
  ruler.font = bold ? `600 ${FONT}` : FONT;
  return Math.ceil(ruler.measureText(text).width);
}

/** With its middle left out if need be, as neighbours often differ only at the end. @param {string} name @param {number} room */
function shortened(name, room, bold = false) {
  if (widthOf(name, bold) <= room) return name;
  const letters = [...name];
  for (let kept = Math.min(letters.length - 1, Math.floor(room / 4)); kept >= FEWEST_LETTERS; --kept) {
    const text = `${letters.slice(0, Math.ceil(kept / 2)).join("")}…${letters.slice(-Math.floor(kept / 2)).join("")}`;
    if (widthOf(text, bold) <= room) return text;
  }
  return "";
}

/** @param {Label} label @param {number} room */
const detailFor = ({ details }, room) => details.find((detail) => widthOf(detail) <= room);

/** @param {Label} label @param {number} width */
export function hasRoomForHeading({ name }, width) {
  return width >= Math.min(widthOf(name, true) + 2 * MARGIN + 2, 160);
}

/** Broken between words. Empty when one is too long. @param {string} name @param {number} room */
function wrapped(name, room) {
  const lines = [""];
  for (const word of name.split(/(?<=[ _-])|(?=[.#])/)) {
    if (widthOf(word.trim()) > room) return [];
    if (widthOf((lines[lines.length - 1] + word).trim()) > room) lines.push("");
    lines[lines.length - 1] += word;
  }
  return lines.map((line) => line.trim());
}

/** @param {Label} label @param {number} room */
function heading(label, room) {
  const name = shortened(label.name, room, true);
  const detail = detailFor(label, room - widthOf(name, true) - GAP);
  return [el("span", "", name), detail && el("span", "detail", detail)];
}

/** The whole name if it can be: on one line, on several, or upright. @param {Label} label @param {number} width @param {number} height */
function caption(label, width, height) {
  const [room, most] = [width - 2 * MARGIN, Math.floor((height - MARGIN) / LINE)];
  let lines = wrapped(label.name, room);
  if (lines.length === 0 || lines.length > most) {
    if (height > width && width >= LINE + 4) return [el("span", "upright", shortened(label.name, height - 2 * MARGIN))];
    lines = most > 0 ? [shortened(label.name, room)] : [];
  }
  const detail = lines[0] && lines.length < most && detailFor(label, room);
  return [...lines.map((line) => el("span", "", line)), detail && el("span", "detail", detail)];
}

/** @param {Box} box @param {Label} label @param {boolean} isGroup Others lie on it, below its heading. */
export function tileElement(box, label, isGroup = false) {
  const gap = Math.min(2, box.width / 3, box.height / 3);
  const [width, height] = [box.width - gap, box.height - gap];
  const title = `${label.title}\n${label.details[0]}`;
  const link = el("a", { className: isGroup ? "tile group" : "tile", href: label.to, title, ariaLabel: title },
    ...isGroup ? heading(label, width - 2 * MARGIN) : caption(label, width, height));
  Object.assign(link.style, { left: `${box.x}px`, top: `${box.y}px`, width: `${width}px`, height: `${height}px` });
  return link;
}

/** @type {Record<string, [number, number]>} */
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

/** Moves the focus to the outer tile that is nearest to the middle of that side. @param {HTMLElement} map @param {KeyboardEvent} event */
export function followArrow(map, event) {
  if (!(event.key in DIRECTIONS) || event.altKey || !(event.target instanceof HTMLElement)) return;
  event.preventDefault();
  const [dx, dy] = DIRECTIONS[event.key];
  const from = event.target.getBoundingClientRect();
  const [x, y] = [from.x + from.width * (1 + dx) / 2, from.y + from.height * (1 + dy) / 2];
  const beyond = [...map.querySelectorAll("a")].filter((tile) => tile.tabIndex === 0).flatMap((tile) => {
    const { left, right, top, bottom } = tile.getBoundingClientRect();
    const ahead = dx * ((dx > 0 ? left : right) - x) + dy * ((dy > 0 ? top : bottom) - y);
    const aside = dx ? Math.max(top - y, y - bottom, 0) : Math.max(left - x, x - right, 0);
    return ahead >= 0 ? [{ tile, distance: ahead + aside }] : [];
  });
  beyond.sort((a, b) => a.distance - b.distance)[0]?.tile.focus();
}
