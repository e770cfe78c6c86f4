// Previews, chosen by the compiled format.
import { bytes, number } from "./format.js";
import { modelPreview } from "./model.js";
import { blobUrl, request } from "./server.js";
import { texturePixels } from "./thumbnail.js";
import { el, facts, note, table } from "./widgets.js";

const LONGEST_TEXT = 64 << 10;
const LARGEST_WHOLE = 64 << 20;
const MOST_STRINGS = 200;
const MOST_PICTURES = 6;

/** @param {Compiled} compiled @param {number} most */
async function read(compiled, most) {
  return (await request(blobUrl(compiled), { headers: { Range: `bytes=0-${most - 1}` } })).arrayBuffer();
}

/** @param {string} path */
async function picture(path) {
  const pixels = await texturePixels(path, { side: 512 });
  const { width, height } = pixels;
  const canvas = el("canvas", { className: "texture", width, height, title: path });
  canvas.getContext("2d")?.putImageData(pixels, 0, 0);
  canvas.style.width = `${width * Math.max(1, Math.floor(320 / Math.max(width, height)))}px`;
  return canvas;
}

/** The pages of an atlas or a font, or what a texture is composed of. @param {Asset} asset */
function picturesOf({ type, path, inputs }) {
  const own = inputs.filter((input) => type === "Texture" ? input.how === "include" : input.how === "part");
  const paths = own.map((input) => input.path).filter((each) => !each.endsWith(".json"));
  return (paths.length > 0 ? [...new Set(paths)] : [path]).slice(0, MOST_PICTURES);
}

/** @param {Asset} asset */
function measured(asset) {
  return facts(Object.entries(asset.facts).map(([name, value]) => [name, String(value)]));
}

/** @param {Asset} asset */
async function pictures(asset) {
  const shown = picturesOf(asset).map((path) => picture(path).catch((error) => note(error.message)));
  return [...await Promise.all(shown), measured(asset)];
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

/** @param {Asset} asset @returns {Promise<Child[]>} */
export async function preview(asset) {
  const { type, compiled } = asset;
  if (!compiled) return [note("It has no compiled form in this configuration.")];
  if (compiled.bytes === 0) return [note("It is empty.")];
  if (["Texture", "Atlas", "Font"].includes(type)) return pictures(asset);
  if (type === "Shader" || type === "Spreadsheet") return [measured(asset)];
  if (type === "Sound") return [el("audio", { controls: true, src: blobUrl(compiled) })];
  if (type !== "Model" && type !== "Strings") return textOrHex(compiled);
  if (compiled.bytes > LARGEST_WHOLE) return [note("It is too large to preview.")];
  return (type === "Model" ? modelPreview : strings)(await read(compiled, LARGEST_WHOLE));
}
