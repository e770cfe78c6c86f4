// Lines over a row of samples. The legend reads out the sample under the pointer or the arrow keys.
import { el, fill, swatched } from "./widgets.js";

/**
 * @typedef {{value: number, failed?: number} | null} Point Null where the line has no value.
 * @typedef {{name: string, points: Point[], tint: string, to?: string}} Line
 * @typedef {{format: (value: number) => string, base: number}} Unit `base` of one make the next.
 * @typedef {object} Chart
 * @property {string} id
 * @property {string} title
 * @property {string[]} labels One for each sample.
 * @property {Line[]} lines
 * @property {Unit} unit
 * @property {number} [chosen]
 * @property {(sample: number) => void} [choose]
 */

const [HEIGHT, LEFT, RIGHT, TOP, BOTTOM, INSET] = [220, 62, 4, 10, 26, 10];
const LABEL_ROOM = 170;

/** @param {string} tag @param {Query} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** Round values from 0 to `peak` or just past it. @param {number} peak @param {number} base */
function ticks(peak, base) {
  const unit = base ** Math.floor(Math.log(peak) / Math.log(base));
  const power = unit * 10 ** Math.floor(Math.log10(peak / unit / 5));
  const step = Math.max(1, [1, 2, 5].map((n) => n * power).find((size) => peak / size <= 5) ?? 10 * power);
  return Array.from({ length: Math.ceil(peak / step) + 1 }, (_, i) => i * step);
}

/** @param {number} sample @param {number} count @param {number} width */
const xOf = (sample, count, width) =>
  LEFT + INSET + (width - LEFT - RIGHT - 2 * INSET) * (count > 1 ? sample / (count - 1) : 0.5);

/** As many as fit, with the newest, and no two alike. @param {string[]} labels @param {number} width */
function dates(labels, width) {
  const gap = xOf(1, labels.length, width) - xOf(0, labels.length, width);
  const every = gap > 0 ? Math.ceil(LABEL_ROOM / gap) : 1;
  const samples = [...labels.keys()].filter((i) => (labels.length - 1 - i) % every === 0);
  return samples.filter((i) => labels[i] !== labels[i - every]).flatMap((i) => {
    const x = xOf(i, labels.length, width);
    const anchor = x > width - LABEL_ROOM / 3 ? "end" : "middle";
    return [svg("line", { x1: x, x2: x, y1: HEIGHT - BOTTOM, y2: HEIGHT - BOTTOM + 5 }),
      svg("text", { class: "date", x: anchor === "end" ? width : x, y: HEIGHT - 6, "text-anchor": anchor }, labels[i])];
  });
}

/** @param {Chart} chart @param {number} width */
function plot({ labels, lines, unit }, width) {
  const levels = ticks(Math.max(1, ...lines.flatMap((line) => line.points.map((point) => point?.value ?? 0))), unit.base);
  /** @param {number} value */
  const yOf = (value) => HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * value / levels[levels.length - 1];
  const grid = levels.flatMap((value) => [
    svg("line", { x1: LEFT, x2: width - RIGHT, y1: yOf(value), y2: yOf(value) }),
    svg("text", { class: "level", x: LEFT - 8, y: yOf(value) + 4, "text-anchor": "end" }, unit.format(value))]);
  const r = width / labels.length > 14 ? 3 : 1.5;
  const marks = lines.map((line) => {
    const spots = line.points.map((point, i) => point && { ...point, cx: xOf(i, labels.length, width), cy: yOf(point.value) });
    const d = spots.map((spot, i) => (spot ? `${spots[i - 1] ? "L" : "M"}${spot.cx} ${spot.cy}` : "")).join("");
    return svg("g", { color: line.tint }, svg("path", { d }), ...spots.flatMap((spot) => (!spot ? []
      : svg("circle", { cx: spot.cx, cy: spot.cy, r: spot.failed ? r + 1.5 : r, class: spot.failed ? "failed" : "" }))));
  });
  return [...grid, ...dates(labels, width), ...marks.reverse()];
}

/** @param {Chart} chart @param {number} sample */
function readings({ lines, unit }, sample) {
  return lines.map((line) => {
    const point = line.points[sample];
    const name = swatched(line.name, line.tint);
    return el("span", "reading", line.to ? el("a", { href: line.to }, name) : name,
      el("b", "", point ? unit.format(point.value) : "none"),
      point?.failed ? el("span", "badge error", `${point.failed} failed`) : null);
  });
}

/** @param {Chart} chart */
export function lineChart(chart) {
  const { id, title, labels, choose } = chart;
  const last = labels.length - 1;
  const chosen = chart.chosen ?? last;
  const picture = svg("svg", { height: HEIGHT });
  const cursor = svg("line", { class: "cursor", y1: TOP, y2: HEIGHT - BOTTOM });
  const legend = el("div", "bar legend");
  const frame = el("div", {
    id, className: "chart", tabIndex: 0, role: "slider", ariaLabel: title, ariaValueMin: "0", ariaValueMax: `${last}`,
  }, picture);
  let shown = chosen;

  /** @param {number} sample */
  const show = (sample) => {
    shown = Math.max(0, Math.min(last, sample));
    for (const end of ["x1", "x2"]) cursor.setAttribute(end, `${xOf(shown, labels.length, frame.clientWidth)}`);
    fill(legend, [el("span", "", labels[shown]), ...readings(chart, shown)]);
    frame.ariaValueNow = `${shown}`;
    frame.ariaValueText = legend.innerText;
  };
  /** @param {MouseEvent} event */
  const point = ({ clientX }) => {
    const [first, end] = [0, last].map((i) => frame.getBoundingClientRect().left + xOf(i, labels.length, frame.clientWidth));
    show(last && Math.round(last * (clientX - first) / (end - first)));
  };
  frame.onpointermove = point;
  frame.onpointerleave = (event) => event.pointerType === "mouse" && show(chosen);
  frame.onclick = (event) => {
    point(event);
    choose?.(shown);
  };
  frame.onkeydown = (event) => {
    const to = { ArrowLeft: shown - 1, ArrowRight: shown + 1, Home: 0, End: last }[event.key];
    if (event.key === "Enter") choose?.(shown);
    if (to === undefined || event.altKey) return;
    event.preventDefault();
    show(to);
  };
  // Drawn at its own size, as a scaled picture's text could not be read on a phone.
  new ResizeObserver((_, observer) => {
    if (!frame.isConnected) return observer.disconnect();
    picture.replaceChildren(cursor, ...plot(chart, frame.clientWidth));
    show(shown);
  }).observe(frame);
  show(chosen);
  return [frame, legend];
}
