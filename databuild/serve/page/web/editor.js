// Saves the forms' edits, each at once and in order, and undoes them.
import { ServerError, post } from "./server.js";
import { el, explain, fill, isTextBox, toast } from "./widgets.js";

// In order, as each needs the digest that the one before leaves.
/** @type {Promise<unknown>} */
let edits = Promise.resolve();
let begun = 0;
let ended = 0;

/** Gives a test of whether an edit may have outdated what is read from now on. */
export function watchEdits() {
  const before = ended;
  return () => begun !== before;
}

/** @param {() => Promise<boolean>} edit */
function enqueue(edit) {
  ++begun;
  const done = edits.then(edit).catch((error) => {
    toast(error);
    return false;
  }).finally(() => {
    ++ended;
    dispatchEvent(new Event("edited"));
  });
  edits = done;
  return done;
}

/** @param {"undo" | "redo"} verb */
function travel(verb) {
  enqueue(async () => {
    const { paths } = await post(`/api/${verb}`);
    toast(`${verb === "undo" ? "Undid" : "Redid"} a change to ${paths.slice(0, 3).join(", ")}`);
    return true;
  });
}

addEventListener("keydown", (event) => {
  // A text box has the browser's own undo.
  if (!(event.ctrlKey || event.metaKey) || event.key.toLowerCase() !== "z" || !document.querySelector(".fields") ||
    isTextBox(event.target) || document.querySelector("dialog[open]")) return;
  event.preventDefault();
  travel(event.shiftKey ? "redo" : "undo");
});

/** @param {string} form Tells these buttons from another form's. */
export function undoButtons(form) {
  return el("span", "bar end",
    el("button", { id: `undo:${form}`, title: "Ctrl+Z", onclick: () => travel("undo") }, "Undo"),
    el("button", { id: `redo:${form}`, title: "Ctrl+Shift+Z", onclick: () => travel("redo") }, "Redo"));
}

/** The id of one part of a row, which outlasts a redraw. @param {string} part @param {string[]} field */
export function idOf(part, field) {
  return `${part}:${JSON.stringify(field)}`;
}

/** @param {string} route @param {object} subject What every edit is to. @param {string} digest Of what was drawn. @returns {Save} */
export function saver(route, subject, digest) {
  return (edit, shown = edit.field) => enqueue(async () => {
    /** @param {Child[]} reason */
    const say = (reason) => {
      const place = document.getElementById(idOf("refusal", shown));
      if (place) fill(place, reason);
    };
    try {
      const saved = await post(route, { ...subject, ...edit, if_digest: digest });
      // Once items have moved, the rows that are drawn name others, and must be refused as stale.
      const moves = edit.swap || (edit.json === undefined && /^\d+$/.test(edit.field.at(-1) ?? ""));
      if (!moves) ({ digest } = saved);
      say([]);
      return true;
    } catch (error) {
      // The view is about to be drawn again with the file as it is now, and what was typed must not hold that up.
      const stale = error instanceof ServerError && error.code === "stale";
      if (stale) toast(error);
      else say(explain(error));
      return stale;
    }
  });
}
