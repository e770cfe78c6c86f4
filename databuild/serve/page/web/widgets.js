// The parts that views share. Strings only ever become text nodes, so markup in a name stays text.
import { bytes, colour, number } from "./format.js";
import { ServerError, encode, post } from "./server.js";
import { withSourceLine } from "./source_lines.js";

const MOST_COLUMNS_ON_A_PHONE = 4;

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is the class.
 * @param {Child[]} children
 */
export function el(tag, properties = "", ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  fill(element, children);
  return element;
}

/** @param {Element} element @param {Child[]} children */
export function fill(element, children) {
  element.replaceChildren(...children.flatMap((child) => (child ? [child] : [])));
}

/** @param {unknown} element @returns {element is HTMLInputElement | HTMLTextAreaElement} */
export function isTextBox(element) {
  return (element instanceof HTMLInputElement || element instanceof HTMLTextAreaElement) &&
    element.selectionStart !== null;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} view @param {Query} query */
export function href(view, query) {
  return `#${view}?${encode(query)}`;
}

/** @param {string} path */
export function assetLink(path, text = path) {
  return el("a", { href: href("asset", { path }) }, text);
}

/** What a list says of an asset's compiled form. @param {Listed} asset */
export function compiledSize({ failed, bytes: size }) {
  if (failed) return el("span", "badge error", "failed");
  return size === null ? el("span", "dim", "not built") : bytes(size);
}

/** @param {string} name */
export function swatched(name, tint = colour(name)) {
  const swatch = el("span", "swatch");
  swatch.style.background = tint;
  return el("span", "type", swatch, name);
}

/** @param {string} title @param {Child[]} children */
export function panel(title, ...children) {
  return el("section", "panel", el("h2", "", title), ...children);
}

/** @param {string} text */
export function note(text) {
  return el("p", "dim", text);
}

/** @param {string} title @param {Child[]} children */
export function empty(title, ...children) {
  return el("div", "empty", el("h1", "", title), ...children);
}

/** @param {string[]} heads One that starts with # heads numbers. @param {Child[][]} rows */
export function table(heads, rows) {
  const kinds = heads.map((head) => (head.startsWith("#") ? "number" : ""));
  const names = heads.map((head) => head.replace("#", ""));
  /** @param {Child} contents @param {number} i */
  const cell = (contents, i) => {
    const made = el("td", kinds[i], contents);
    made.dataset.head = names[i];
    return made;
  };
  return el("table", heads.length > MOST_COLUMNS_ON_A_PHONE ? "wide" : "",
    el("thead", "", el("tr", "", ...names.map((name, i) => el("th", kinds[i], name)))),
    el("tbody", "", ...rows.map((row) => el("tr", "", ...row.map(cell)))));
}

/** @param {[string, Child][]} pairs Those without a value are left out. */
export function facts(pairs) {
  return el("dl", "", ...pairs.flatMap(([name, value]) =>
    (value ? [el("dt", "", name), el("dd", "", value)] : [])));
}

/**
 * Links to the pages before and after, by the query's `key`.
 * @param {string} view @param {Query} query @param {number} total
 */
export function pager(view, query, total, size = 100, key = "skip") {
  const skip = Number(query[key]) || 0;
  /** @param {string} text @param {number} to */
  const link = (text, to) => el("a", { id: `${key}-${text}`, href: href(view, { ...query, [key]: to }) }, text);
  return (total > size || skip > 0) && el("div", "bar pager",
    el("span", "dim", `${number(skip + 1)} to ${number(Math.min(skip + size, total))} of ${number(total)}`),
    skip > 0 && link("Previous", Math.max(0, skip - size)),
    skip + size < total && link("Next", skip + size));
}

/** @param {Diagnostic} found */
export function diagnostic(found) {
  const named = `${found.path}:${found.line}:${found.column}`;
  const place = el("span", "place", named);
  const source = el("pre", { className: "source", hidden: true });
  if (found.path) {
    withSourceLine(found, ({ asset, before, after = "" }) => {
      if (asset) fill(place, [assetLink(asset, named)]);
      // A fault of the whole file is placed at its start, where a brace would say nothing.
      source.hidden = before === undefined || (found.line === 1 && (before + after).trim() === "{");
      const word = found.column > 1 ? /^(\w+|.)/u.exec(after)?.[0] ?? "" : "";
      fill(source, [el("span", "dim", `${found.line}  `), before, word && el("mark", "", word), after.slice(word.length)]);
    });
  }
  return el("div", "diagnostic",
    el("div", "bar", el("span", `badge ${found.severity}`, found.code), found.path && place,
      el("span", "dim end", found.owner)),
    el("p", "", found.message), source, found.fix && note(found.fix));
}

let toastTimer = 0;

/** @param {unknown} message Text, or what was thrown. */
export function toast(message) {
  const box = byId("toast");
  box.className = typeof message === "string" ? "" : "error";
  fill(box, typeof message === "string" ? [message] : explain(message));
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => { box.hidden = true; }, 6000);
}

/** @param {unknown} error */
export function explain(error) {
  return [el("p", "", error instanceof Error ? error.message : String(error)),
    error instanceof ServerError && error.fix && note(error.fix)];
}

/** A place that is filled when its contents come. @param {Promise<Child[]>} contents */
export function later(contents, className = "") {
  const place = el("div", className, note("Loading…"));
  contents.catch(explain).then((children) => fill(place, children));
  return place;
}

export function buildButton() {
  const onclick = () => post("/api/build-everything").then(() => toast("Build started"), toast);
  return el("button", { id: "build-everything", className: "primary", onclick }, "Build everything");
}
