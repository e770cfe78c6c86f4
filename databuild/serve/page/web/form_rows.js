// A form's rows: each value's name, its control, where it comes from, and what can be done to it.
import { idOf, saver, undoButtons } from "./editor.js";
import { CONTROLS, SPELLINGS, checkbox, choices, pick } from "./form_controls.js";
import { counted, fileName, number } from "./format.js";
import { el, href, note, pager } from "./widgets.js";

/** @typedef {{save: Save, query: Query, ownName: string}} Form `ownName` is what to call the file that is edited. */

/** @param {Row} [row] */
const isList = (row) => row?.kind === "array" || row?.kind === "set";

/** @param {Row} row @param {Form} form */
function origin({ own, base, origin: other = "default" }, { ownName }) {
  if (own) return el("span", "origin own", ownName);
  if (!base) return el("span", { className: "origin dim", title: other }, fileName(other));
  return el("a", { className: "origin", href: href("asset", { path: base }), title: `Inherited from ${base}` }, fileName(base));
}

/** @param {Row} row @param {Row | undefined} holder @param {Form} form */
function actions(row, holder, { save }) {
  const { field, removal } = row;
  const above = field.slice(0, -1);
  /** @param {string} verb @param {string} sign @param {Edit} edit @param {string} next What has the focus once it is saved. */
  const action = (verb, sign, edit, next) => {
    const title = `${verb} ${field.join(".")}`;
    const onclick = async () => await save(edit, field) && document.getElementById(next)?.focus();
    return el("button", { id: idOf(verb, field), title, ariaLabel: title, onclick }, sign);
  };
  /** @param {string} [json] */
  const remove = (json) => action("Remove", "×", { field, json }, idOf("add", above));
  const reset = row.own && holder?.kind !== "union" && action("Reset", "↺", { field }, idOf("field", field));
  const clear = row.kind === "ref" && row.text && field[0] !== "$base" && !isList(holder) && removal !== "drop" &&
    action("Clear", "×", { field, json: "null" }, idOf("field", field));
  if (row.kind === "stray" || removal === "drop") return [remove()];
  if (!isList(holder)) return [reset, removal === "null" ? remove("null") : clear];
  const index = Number(field.at(-1));
  const last = (holder?.total ?? 0) - 1;
  /** @param {"Raise" | "Lower"} verb @param {string} sign @param {number} to */
  const move = (verb, sign, to) => holder?.kind === "array" && to >= 0 && to <= last &&
    action(verb, sign, { field: above, swap: [index, to] },
      idOf(to === 0 ? "Lower" : to === last ? "Raise" : verb, [...above, String(to)]));
  return [move("Raise", "↑", index - 1), move("Lower", "↓", index + 1), remove()];
}

/** Asks for what a new item or entry cannot start without: its key, its text, or its asset. @param {Row} row @param {Form} form */
function adder({ field, kind, item, keys = [], only_keys: onlyKeys, children = [] }, { save }) {
  if (!item) return null;
  const label = field.join(".");
  const taken = children.filter((child) => child.kind !== "removed").map(({ name }) => name);
  const offered = [...new Set(keys)].filter((key) => !taken.includes(key)).map((key) => el("option", "", key));
  if (onlyKeys && offered.length === 0) return null;
  const naming = { id: idOf("key", field), ariaLabel: `New key of ${label}`, required: true };
  const key = kind === "map" && (onlyKeys ? el("select", naming, ...offered)
    : el("input", { ...naming, type: "text", placeholder: "Name", autocomplete: "off" }));
  const suggestions = key && !onlyKeys && el("datalist", { id: idOf("keys", field) }, ...offered);
  if (key && suggestions) key.setAttribute("list", suggestions.id);
  const text = !item.present && ["string", "pattern", "literal"].includes(item.kind) && el("input", {
    id: idOf("new", field), ariaLabel: `New value of ${label}`, type: "text", autocomplete: "off", spellcheck: false,
    placeholder: item.kind === "pattern" ? "A path or glob" : "Value",
  });
  const form = el("form", "adder", key, suggestions, text,
    el("button", { id: idOf("add", field), title: `Add to ${label}`, ariaLabel: `Add to ${label}` }, "Add"));
  /** @param {string} json */
  const add = async (json, blank = false) => {
    const saved = await save({ json, blank, ...key ? { field: [...field, key.value], new_key: true } : { field, append: true } }, field);
    if (saved) form.reset();
    return saved;
  };
  if (item.kind === "pattern")
    form.append(el("button", { id: idOf("browse", field), type: "button", onclick: () => pick(item, add) }, "Browse"));
  form.onsubmit = (event) => {
    event.preventDefault();
    if (item.kind === "ref") pick(item, add);
    else add(text ? SPELLINGS[item.kind](text.value) : item.blank, !text);
  };
  return form;
}

/** @param {Row} row @param {Form} form @returns {Child[]} */
function control(row, { save }) {
  const { field, kind, present, total = 0 } = row;
  const toggle = present && checkbox(
    { id: idOf("present", field), ariaLabel: `${field.join(".")} has a value`, title: "Has a value", checked: !row.absent },
    (checked) => save({ field, json: checked ? present : "null", blank: checked }));
  if (row.absent) return [toggle, el("span", "dim", "None")];
  if (kind === "union")
    return [toggle, ...choices(row, ({ name, blank }) => save({ field, json: `{${JSON.stringify(name)}: ${blank}}`, blank: true }))];
  if (row.item) return [toggle, el("span", "dim", counted(total, "item"))];
  return [toggle, ...CONTROLS[kind]?.(row, (json) => save({ field, json })) ?? []];
}

/** @param {Row} row */
function refusal({ field, fault }) {
  return el("div", { id: idOf("refusal", field), className: "refusal", role: "alert" },
    fault && el("p", "", fault.message), fault && note(fault.fix));
}

/** @param {Row} row @param {Row | undefined} holder @param {Form} form @returns {HTMLElement} */
export function drawRow(row, holder, form) {
  const { field, children, total = 0 } = row;
  const lacking = row.required && !row.own && !row.base;
  return el("div", "field",
    el("div", "row",
      el("label", { className: "name", htmlFor: idOf("field", field) }, row.name,
        row.required && el("span", { className: lacking ? "lacking" : "dim", title: "Required" }, " *")),
      el("div", "value", el("div", "inputs", ...control(row, form)),
        row.description && el("p", "dim help", row.description), refusal(row)),
      el("div", "actions", !isList(holder) && origin(row, form), ...actions(row, holder, form))),
    children && el("div", "inner", ...children.map((child) => drawRow(child, row, form)),
      total > children.length
        ? el("a", { href: href("asset", { ...form.query, at: JSON.stringify(field), from: undefined }) }, `Show all ${number(total)}`)
        : adder(row, form)));
}

/** A structured asset's, or one part of it. @param {string} path @param {Fields} fields @param {Query} query */
export function fieldsForm(path, { digest, top }, query) {
  const form = { save: saver("/api/set", { path }, digest), query, ownName: "this file" };
  const whole = { ...query, at: undefined, from: undefined };
  const crumbs = ["All fields", ...top.field].map((name, depth) =>
    el("a", { href: href("asset", depth ? { ...whole, at: JSON.stringify(top.field.slice(0, depth)) } : whole) }, name));
  return [el("div", "bar", top.field.length > 0 ? el("span", "crumbs", ...crumbs) : el("span", "dim", top.description),
    undoButtons("fields")),
  el("div", "fields", ...(top.children ?? []).map((child) => drawRow(child, top, form)), adder(top, form), refusal(top)),
  pager("asset", query, top.total ?? 0, 100, "from")];
}
