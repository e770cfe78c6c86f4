// The control for each kind of single value. They only spell what was entered as JSON: the server judges it.
import { idOf } from "./editor.js";
import { pickAsset } from "./form_picker.js";
import { fileName } from "./format.js";
import { thumbnail } from "./thumbnail.js";
import { el, href } from "./widgets.js";

/** @typedef {(json: string) => Promise<boolean>} Put Gives false for a refusal. */
/** @typedef {(row: Row, put: Put) => Child[]} Draw */

const AXES = ["x", "y", "z", "w"];
const CHANNELS = ["r", "g", "b", "a"];

/** @param {Row} row @param {string} [part] */
function names({ field }, part) {
  const keys = part === undefined ? field : [...field, part];
  return { id: idOf("field", keys), ariaLabel: keys.join(".") };
}

/** Digit for digit. What is no number stays a string. @param {string} typed */
function numberJson(typed) {
  const [, sign, whole, fraction, power] = /^([+-]?)0*(\d*)(?:\.(\d*))?(e[+-]?\d+)?$/i.exec(typed.trim()) ?? [];
  if (sign === undefined || !/^[+-]?\.?\d/.test(typed.trim())) return JSON.stringify(typed);
  return `${sign === "-" ? "-" : ""}${whole || 0}${fraction ? `.${fraction}` : ""}${power ?? ""}`;
}

/** @param {string[]} typed */
const numbersJson = (typed) => `[${typed.map(numberJson).join(", ")}]`;

/** By kind, for those that are typed. @type {Record<string, (typed: string) => string>} */
export const SPELLINGS = {
  string: JSON.stringify,
  pattern: JSON.stringify,
  integer: numberJson,
  float: numberJson,
  numbers: (typed) => numbersJson(typed.split(/[\s,]+/).filter(Boolean)),
  literal: (typed) => (/^(true|false|-?(0|[1-9]\d*)(\.\d+)?)$/.test(typed) ? typed : JSON.stringify(typed)),
};

/**
 * What was typed stays when it is refused, to be corrected.
 * @template {HTMLInputElement | HTMLTextAreaElement} Box
 * @param {Box} box @param {() => Promise<boolean>} save
 */
function savedOnChange(box, save) {
  box.onchange = async () => {
    const saved = box.defaultValue;
    box.defaultValue = box.value;
    if (!await save()) box.defaultValue = saved;
  };
  return box;
}

/** @param {Row} row @param {Put} put */
function line(row, put, text = row.text ?? "") {
  const box = el("input", { ...names(row), type: "text", spellcheck: false, autocomplete: "off", defaultValue: text });
  return savedOnChange(box, () => put(SPELLINGS[row.kind](box.value)));
}

/** @type {Draw} */
function paragraph(row, put) {
  // As the box would, so that it does not look edited.
  const text = (row.text ?? "").replace(/\r\n?/g, "\n");
  const box = el("textarea", { ...names(row), title: "Shift+Enter starts a new line" }, text);
  const fit = () => { box.rows = box.value.split("\n").length; };
  box.oninput = fit;
  fit();
  box.onkeydown = (event) => {
    if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
    event.preventDefault();
    // Only leaving it makes a change.
    box.blur();
    box.focus();
  };
  return [savedOnChange(box, () => put(JSON.stringify(box.value)))];
}

/** @param {Row} row */
function bounds({ min, max }) {
  return (min || max) && el("span", "dim bounds", min && max ? `${min} to ${max}` : min ? `at least ${min}` : `at most ${max}`);
}

/** @type {Draw} */
function amount(row, put) {
  const { min, max, kind, text } = row;
  const box = Object.assign(line(row, put), { className: "amount" });
  // On a wider range a slider's pixel would pass over most values.
  if (!min || !max || Number(max) - Number(min) > 1000) return [box, bounds(row)];
  const step = kind === "integer" ? "1" : `1e${Math.floor(Math.log10(Number(max) - Number(min) || 1)) - 2}`;
  const slider = el("input", { ...names(row, "slider"), type: "range", min, max, step, value: text, tabIndex: -1 });
  slider.oninput = () => { box.value = slider.value; };
  slider.onchange = () => box.dispatchEvent(new Event("change"));
  return [box, slider, bounds(row)];
}

/** @param {Row} row @param {Put} put @param {string[]} labels Too few for a matrix, which is stored by columns. */
function parts(row, put, labels) {
  const texts = row.texts ?? [];
  const side = texts.length > labels.length ? Math.sqrt(texts.length) : 0;
  const boxes = texts.map((text, i) =>
    el("input", { ...names(row, side ? String(i) : labels[i]), type: "text", autocomplete: "off", defaultValue: text }));
  for (const box of boxes) savedOnChange(box, () => put(numbersJson(boxes.map((each) => each.value))));
  const grid = el("span", "parts", ...boxes.map((box, i) => (side ? box : el("label", "", el("span", "dim", labels[i]), box))));
  if (side) grid.style.gridTemplateRows = `repeat(${side}, auto)`;
  return grid;
}

/** @type {Draw} */
function colour(row, put) {
  const [red, green, blue, alpha] = row.texts ?? [];
  /** @param {string} share */
  const byte = (share) => Math.round(Math.min(Math.max(Number(share), 0), 1) * 255).toString(16).padStart(2, "0");
  const well = el("input", { ...names(row), type: "color", value: `#${[red, green, blue].map(byte).join("")}` });
  well.onchange = () => {
    const shares = [1, 3, 5].map((at) => String(Number((parseInt(well.value.slice(at, at + 2), 16) / 255).toFixed(4))));
    put(alpha === "1" ? JSON.stringify(well.value.toUpperCase()) : numbersJson([...shares, alpha]));
  };
  return [well, parts(row, put, CHANNELS)];
}

/** @param {Row} row @param {(choice: Choice) => Promise<boolean>} choose */
export function choices(row, choose) {
  const all = row.choices ?? [];
  const list = el("select", names(row), ...all.map(({ name, description }) => el("option", { title: description ?? "" }, name)));
  const chosen = all.findIndex(({ name }) => name === row.text);
  list.selectedIndex = chosen;
  list.onchange = async () => {
    if (!await choose(all[list.selectedIndex])) list.selectedIndex = chosen;
  };
  return [list, el("span", "dim", all[chosen]?.description)];
}

/** @param {Partial<HTMLInputElement>} properties @param {(checked: boolean) => Promise<boolean>} save */
export function checkbox(properties, save) {
  const box = el("input", { ...properties, type: "checkbox" });
  box.onchange = async () => {
    if (!await save(box.checked)) box.checked = !box.checked;
  };
  return box;
}

/** A name may stand for several bits. @type {Draw} */
function flags(row, put) {
  const all = (row.choices ?? []).map((choice) => ({ ...choice, bits: BigInt(choice.mask ?? 0) })).filter(({ bits }) => bits);
  let mask = all.reduce((sum, { name, bits }) => (row.texts?.includes(name) ? sum | bits : sum), 0n);
  return all.map(({ name, description, bits }) => el("label", { className: "check", title: description ?? "" },
    checkbox({ ...names(row, name), checked: (mask & bits) === bits }, (checked) => {
      mask = checked ? mask | bits : mask & ~bits;
      return put(`[${all.filter((each) => (mask & each.bits) === each.bits).map((each) => JSON.stringify(each.name)).join(", ")}]`);
    }), name));
}

/** @param {Control} control @param {Put} put */
export async function pick({ type }, put) {
  const path = await pickAsset(type);
  if (path) await put(JSON.stringify(path));
}

/** @type {Draw} */
function reference(row, put) {
  const { text, target, type = "", missing } = row;
  const found = target && !missing && !row.fault;
  const { id, ariaLabel } = names(row);
  return [el("button", { id, ariaLabel, className: "reference", title: text ?? "", onclick: () => pick(row, put) },
    found && thumbnail({ path: target, type }),
    target ? el("span", "", fileName(target)) : el("span", "dim", `No ${type}`),
    missing && el("span", "badge warning", "missing")),
  found && el("a", { href: href("asset", { path: target }), ariaLabel: `Open ${target}` }, "Open")];
}

/** @type {Record<string, Draw>} */
export const CONTROLS = {
  string: paragraph,
  literal: (row, put) => [line(row, put)],
  pattern: (row, put) => [line(row, put),
    el("button", { id: idOf("browse", row.field), onclick: () => pick(row, put) }, "Browse")],
  numbers: (row, put) => [line(row, put, row.text?.slice(1, -1)), bounds(row)],
  integer: amount,
  float: amount,
  floats: (row, put) => [parts(row, put, AXES), bounds(row)],
  color: colour,
  bool: (row, put) => [checkbox({ ...names(row), checked: row.text === "true" }, (checked) => put(String(checked)))],
  enum: (row, put) => choices(row, ({ name }) => put(JSON.stringify(name))),
  flags,
  ref: reference,
  stray: ({ text }) => [el("code", "dim", text)],
  removed: () => [el("span", "dim", "Removed")],
};
