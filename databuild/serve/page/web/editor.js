// A structured asset's fields. Each change is saved to its source at once.
import { counted } from "./format.js";
import { get, post } from "./server.js";
import { el, pager, toast } from "./widgets.js";

const PAGE_OF_FIELDS = 200;

// In order, as each needs the digest that the one before leaves.
let edits = Promise.resolve();

/** @param {() => Promise<void>} edit */
function enqueue(edit) {
  edits = edits.then(edit).catch(toast).finally(() => dispatchEvent(new Event("edited")));
}

/** @param {"undo" | "redo"} verb */
function travel(verb) {
  enqueue(async () => {
    const { paths } = await post(`/api/${verb}`);
    toast(`${verb === "undo" ? "Undid" : "Redid"} a change to ${paths.slice(0, 3).join(", ")}`);
  });
}

addEventListener("keydown", (event) => {
  const { target } = event;
  // What is being typed has the browser's own undo.
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || !document.querySelector(".fields") ||
    (target instanceof HTMLInputElement && target.value !== target.defaultValue)) return;
  event.preventDefault();
  travel(event.shiftKey ? "redo" : "undo");
});

/** @param {Field} row @param {(json: string) => void} save */
function control({ field, kind, text = "", length }, save) {
  if (length !== undefined) return el("span", "dim", counted(length, kind === "array" ? "item" : "field"));
  const names = { id: `field:${JSON.stringify(field)}`, ariaLabel: field.join(".") };
  if (kind === "bool") {
    const box = el("input", { ...names, type: "checkbox", defaultValue: "on", checked: text === "true" });
    box.onchange = () => save(String(box.checked));
    return box;
  }
  // An input drops line breaks, so a string that has any is edited as JSON.
  const plain = kind === "string" && !/[\r\n]/.test(text);
  const input = el("input", {
    ...names, type: "text", spellcheck: false,
    defaultValue: kind === "string" && !plain ? JSON.stringify(text) : text,
  });
  input.onchange = () => {
    input.defaultValue = input.value;
    save(plain ? JSON.stringify(input.value) : input.value);
  };
  return input;
}

/** @param {string} path @param {Fields} read @param {Query} query */
export function editor(path, { digest, total, fields }, query) {
  /** @param {string[]} field @param {string} [json] @param {() => void} [failed] */
  const save = (field, json, failed) => enqueue(async () => {
    try {
      await post("/api/set", { path, field, json, if_digest: digest });
    } catch (error) {
      failed?.();
      throw error;
    }
    ({ digest } = await get("/api/fields", { path }));
  });

  const rows = fields.map((row) => {
    const key = row.field[row.field.length - 1];
    const name = el("td", "", row.in_array ? `[${key}]` : key);
    name.style.paddingLeft = `${(row.field.length - 1) * 18}px`;
    const value = el("td");
    const reset = () => value.replaceChildren(control(row, (json) => save(row.field, json, reset)));
    reset();
    return el("tr", "", name, value, el("td", "", !row.in_array &&
      el("button", { title: `Remove ${row.field.join(".")}`, onclick: () => save(row.field) }, "×")));
  });

  const name = el("input", { placeholder: "field.inner", ariaLabel: "Field to set", required: true });
  const value = el("input", { placeholder: "JSON value", ariaLabel: "Its value", required: true });
  const form = el("form", "bar add", name, value, el("button", "", "Set"),
    el("button", { type: "button", onclick: () => travel("undo") }, "Undo"),
    el("button", { type: "button", onclick: () => travel("redo") }, "Redo"));
  form.onsubmit = (event) => {
    event.preventDefault();
    save(name.value.split("."), value.value);
    form.reset();
  };
  return [el("table", "fields", ...rows), pager("asset", query, total, PAGE_OF_FIELDS, "from"), form];
}
