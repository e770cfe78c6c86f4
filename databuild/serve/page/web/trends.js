import { bytes, colour, microseconds, moment, number } from "./format.js";
import { get } from "./server.js";
import { el, note, panel, swatched, table } from "./widgets.js";

/** @typedef {{label: string, values: Map<string, number>}} Sample */

const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [1100, 210, 70, 12, 10, 24];
const MOST_LINES = 7;
const TOTAL = "All assets";

/** @param {string} name */
const tintOf = (name) => (name === TOTAL ? "#dfe4ee" : colour(name));

/** @param {string} tag @param {Query} attributes @param {(Node | string)[]} children */
function svg(tag, attributes, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  element.append(...children);
  return element;
}

/** @param {Sample[]} samples @param {(value: number) => string} format */
function chart(samples, format) {
  /** @type {Map<string, number>} */
  const peaks = new Map();
  for (const [name, value] of samples.flatMap(({ values }) => [...values]))
    peaks.set(name, Math.max(value, peaks.get(name) ?? 0));
  const names = [...peaks].sort((a, b) => b[1] - a[1]).slice(0, MOST_LINES).map(([name]) => name);
  const peak = Math.max(1, ...peaks.values());
  const last = samples.length - 1;
  /** @param {number} i */
  const xOf = (i) => LEFT + (WIDTH - LEFT - RIGHT) * (last ? i / last : 0.5);
  /** @param {number} value */
  const yOf = (value) => HEIGHT - BOTTOM - (HEIGHT - TOP - BOTTOM) * value / peak;

  const grid = [0, 0.25, 0.5, 0.75, 1].map((part) => part * peak).flatMap((value) => [
    svg("line", { x1: LEFT, x2: WIDTH - RIGHT, y1: yOf(value), y2: yOf(value) }),
    svg("text", { x: LEFT - 8, y: yOf(value) + 4, "text-anchor": "end" }, format(value))]);
  const ends = [...new Set([0, last])].map((i) =>
    svg("text", { x: xOf(i), y: HEIGHT - 4, "text-anchor": i ? "end" : "start" }, samples[i].label));
  const lines = names.flatMap((name) => {
    const points = samples.flatMap(({ label, values }, i) => {
      const value = values.get(name);
      return value === undefined ? [] : [{ cx: xOf(i), cy: yOf(value), title: `${name}: ${format(value)}\n${label}` }];
    });
    return [svg("polyline", { stroke: tintOf(name), points: points.map(({ cx, cy }) => `${cx},${cy}`).join(" ") }),
      ...points.map(({ cx, cy, title }) => svg("circle", { cx, cy, r: 3, fill: tintOf(name) }, svg("title", {}, title)))];
  });
  return [svg("svg", { class: "chart", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img" }, ...grid, ...ends, ...lines),
    el("div", "bar legend", ...names.map((name) => swatched(name, tintOf(name))))];
}

/** @param {Trends["sizes"]} sizes */
function builds(sizes) {
  return table(["Built", "#Assets", "#Size", "#Change"], sizes.map((size, i) => {
    const change = i ? size.bytes - sizes[i - 1].bytes : 0;
    return [moment(size.time), number(size.assets), bytes(size.bytes), change ? (change > 0 ? "+" : "") + bytes(change) : ""];
  }).reverse());
}

/** @type {View<Trends>} */
export const trends = {
  follows: ["whole-build", "clock"],
  load: () => get("/api/trends"),
  draw: ({ sizes, loads }) => [
    panel("Compiled size, by whole build", ...sizes.length === 0 ? [note("There is no whole build yet.")] : chart(
      sizes.map((size) => ({ label: moment(size.time), values: new Map([[TOTAL, size.bytes], ...Object.entries(size.types)]) })),
      bytes)),
    panel("Load time of the slowest packages", ...loads.length === 0
      ? [note("None is recorded. A running game reports them, and so does `databuild package report`.")]
      : chart(loads.map((load) => ({ label: load.day, values: new Map(Object.entries(load.read_microseconds)) })), microseconds)),
    sizes.length > 0 && panel("Whole builds", builds(sizes)),
  ],
};
