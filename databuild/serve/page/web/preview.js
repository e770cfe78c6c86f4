// Previews, chosen by the compiled format.
import { bytes, number } from "./format.js";
import { modelPreview } from "./model.js";
import { blobUrl, encode, request } from "./server.js";
import { el, facts, note, table } from "./widgets.js";

const LONGEST_TEXT = 64 << 10;
const LARGEST_WHOLE = 64 << 20;
const MOST_STRINGS = 200;

/** @param {Compiled} compiled @param {number} most */
async function read(compiled, most) {
  return (await request(blobUrl(compiled), { headers: { Range: `bytes=0-${most - 1}` } })).arrayBuffer();
}

/** @param {number} code Vulkan's. */
function formatName(code) {
  if (code >= 157) return code > 1e9 ? "ASTC HDR" : "ASTC";
  const names = { 37: "RGBA8", 43: "RGBA8 sRGB", 97: "RGBA16F", 131: "BC1", 132: "BC1 sRGB", 137: "BC3",
    138: "BC3 sRGB", 139: "BC4", 141: "BC5", 145: "BC7", 146: "BC7 sRGB" };
  return new Map(Object.entries(names)).get(String(code));
}

/** @param {string} path @param {Compiled} compiled */
async function texture(path, compiled) {
  const pixels = await (await request(`/api/thumbnail?${encode({ path })}`)).arrayBuffer();
  const [width, height] = new Uint32Array(pixels, 0, 2);
  const canvas = el("canvas", { className: "texture", width, height });
  canvas.getContext("2d")?.putImageData(new ImageData(new Uint8ClampedArray(pixels, 8), width), 0, 0);
  canvas.style.width = `${width * Math.max(1, Math.floor(320 / Math.max(width, height)))}px`;
  const header = new Uint32Array(await read(compiled, 44));
  return [canvas, facts([["Compiled to", `${header[5]} × ${header[6]}`], ["Format", formatName(header[3])],
    ["Mip levels", String(header[10])]])];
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
export async function preview({ path, type, compiled }) {
  if (!compiled) return [note("It has no compiled form in this configuration.")];
  if (compiled.bytes === 0) return [note("It is empty.")];
  if (type === "Texture") return texture(path, compiled);
  if (type === "Sound") return [el("audio", { controls: true, src: blobUrl(compiled) })];
  if (type !== "Model" && type !== "Strings") return textOrHex(compiled);
  if (compiled.bytes > LARGEST_WHOLE) return [note("It is too large to preview.")];
  return (type === "Model" ? modelPreview : strings)(await read(compiled, LARGEST_WHOLE));
}
