// The compiled asset for a target, shown as its type calls for.
import { atlasPreview } from "./atlas.js";
import { fontPreview } from "./font.js";
import { bytes, fileName, number } from "./format.js";
import { modelPreview } from "./model.js";
import { blobUrl, get, known, request } from "./server.js";
import { texturePreview } from "./texture.js";
import { thumbnail } from "./thumbnail.js";
import { diagnostic, el, explain, facts, fill, href, isTextBox, note, table } from "./widgets.js";

const LONGEST_TEXT = 64 << 10;
const LARGEST_WHOLE = 64 << 20;
const MOST_STRINGS = 200;

/** @param {Compiled} compiled @param {number} most */
async function read(compiled, most) {
  return (await request(blobUrl(compiled), { headers: { Range: `bytes=0-${most - 1}` } })).arrayBuffer();
}

/** @param {ArrayBuffer} file GNU MO. */
function strings(file) {
  const view = new DataView(file);
  /** @param {number} offset */
  const word = (offset) => view.getUint32(offset, true);
  /** @param {number} list @param {number} i */
  const text = (list, i) => new TextDecoder()
    .decode(new Uint8Array(file, word(list + i * 8 + 4), word(list + i * 8)))
    .replaceAll("\0", " | ").replace("\x04", ": ");
  const count = word(8);
  const rows = Array.from({ length: Math.min(count, MOST_STRINGS) }, (_, i) => [text(word(12), i), text(word(16), i)]);
  // The entry without a key is the header.
  return [table(["Key", "Text"], rows.filter(([key]) => key)),
    count > MOST_STRINGS && note(`And ${number(count - MOST_STRINGS)} more`)];
}

/** @param {Compiled} compiled */
async function textOrHex(compiled) {
  const start = new Uint8Array(await read(compiled, LONGEST_TEXT));
  const isText = !start.includes(0);
  const shown = isText ? start : start.subarray(0, 256);
  const hex = () => Array.from(shown, (byte, i) => byte.toString(16).padStart(2, "0") + (i % 16 === 15 ? "\n" : " "));
  return [el("pre", "", isText ? new TextDecoder().decode(shown) : hex().join("")),
    shown.length < compiled.bytes && note(`The first ${bytes(shown.length)} of ${bytes(compiled.bytes)}`)];
}

/** @param {Previewed} material */
function slots({ textures, target }) {
  return el("div", "slots", ...textures.map(({ slot, path, version }) =>
    el("a", { href: href("asset", { path, target }), title: path },
      thumbnail({ path, type: "Texture", version, target }), el("span", "dim", slot), fileName(path))));
}

/** @param {string} path @param {Previewed} found @returns {Promise<Child[]>} */
async function contents(path, found) {
  const { type, compiled, target } = found;
  if (!compiled) return [note(found.failed ? `It fails to build for ${target}.` : "It has no compiled form in this configuration.")];
  if (compiled.bytes === 0) return [note("It is empty.")];
  if (type === "Texture") return texturePreview(found);
  // The list of a further page is an Atlas too, and has no pages of its own.
  if (type === "Atlas" && found.facts.pages) return atlasPreview(found);
  if (type === "Font") return fontPreview(found);
  if (type === "Material" && found.textures.length > 0) return [slots(found)];
  if (type === "Model") return modelPreview({ path, compiled, target });
  if (type === "Sound") return [el("audio", { controls: true, src: blobUrl(compiled) })];
  if (type === "Shader" || type === "Spreadsheet")
    return [facts(Object.entries(found.facts).map(([name, value]) => [name, String(value)]))];
  if (type !== "Strings") return textOrHex(compiled);
  return compiled.bytes > LARGEST_WHOLE ? [note("It is too large to preview.")] : strings(await read(compiled, LARGEST_WHOLE));
}

/** @param {Previewed} found @param {Query} query */
function targetBar({ targets, target, compiled }, query) {
  const links = targets.map((name) => el("a", {
    id: `target-${name}`, href: href("asset", { ...query, target: name }), ariaCurrent: name === target ? "true" : null,
  }, name));
  return el("div", "bar", el("div", { className: "switch", role: "group", ariaLabel: "Target" }, ...links),
    compiled && el("span", "dim end", `${bytes(compiled.bytes)} for ${target}`));
}

/** Gives a function that puts the focus and the caret back, once `place` has been filled or moved. @param {Element} place */
function focusKeeper(place) {
  const focused = document.activeElement;
  return () => {
    const successor = focused && document.activeElement?.contains(place) && document.getElementById(focused.id);
    if (!successor || !place.contains(successor)) return;
    successor.focus({ preventScroll: true });
    if (isTextBox(focused) && isTextBox(successor)) successor.setSelectionRange(focused.selectionStart, focused.selectionEnd);
  };
}

/** It outlasts redraws of the view, and is filled again only when what it shows has changed. */
let shown = { path: "", query: /** @type {Query} */ ({}), place: el("div"), signature: "", newest: 0 };

async function refresh() {
  const mine = shown;
  const { path, query, place } = mine;
  const turn = ++mine.newest;
  // A late reply must not take the one model viewer from the preview that has followed it.
  const isOvertaken = () => mine !== shown || turn !== mine.newest;
  let [children, signature] = [/** @type {Child[]} */ ([]), ""];
  try {
    /** @type {Previewed} */
    const found = await get("/api/preview", { path, target: query.target });
    signature = JSON.stringify([found, query]);
    if (signature === mine.signature || isOvertaken()) return;
    // The view shows those of the server's own target.
    const diagnostics = found.target === found.served ? [] : found.diagnostics.map(diagnostic);
    children = [targetBar(found, query), ...diagnostics, ...await contents(path, found).catch((error) => {
      signature = "";
      return explain(error);
    })];
  } catch (error) {
    children = explain(error);
  }
  if (isOvertaken()) return;
  const restoreFocus = focusKeeper(place);
  fill(place, children);
  restoreFocus();
  mine.signature = signature;
}

// A save may change another target's result, or a texture of this asset's, and nothing else in the view.
let sources = known.status?.sources;
addEventListener("status", () => {
  if (sources !== known.status?.sources && shown.place.isConnected) refresh();
  sources = known.status?.sources;
});

/** @param {Asset} asset @param {Query} query @returns {Promise<Child[]>} */
export async function preview({ path }, query) {
  if (shown.path !== path || !shown.place.isConnected)
    shown = { path, query, place: el("div", "previewed", note("Loading…")), signature: "", newest: 0 };
  shown.query = query;
  refresh();
  setTimeout(focusKeeper(shown.place));
  return [shown.place];
}
