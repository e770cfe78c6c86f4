// A sample text, drawn as a game would from a font's compiled metrics and pages.
import { labelled, slider } from "./controls.js";
import { compiledJson, pageViewer } from "./pages.js";
import { canvasOf, contextOf } from "./pixels.js";
import { get } from "./server.js";
import { texturePixels } from "./thumbnail.js";
import { el, toast } from "./widgets.js";

const PANGRAM = "The quick brown fox jumps over the lazy dog";
const LONGEST_SAMPLE = 200;
const LARGEST_SIZE = 160;
const MARGIN = 12;

/** @typedef {{canvas: HTMLCanvasElement, scale: number}} Page `scale` is from the metrics' pixels to the canvas's. */

let lastChoice = { guid: "", text: "", size: 0 };

/** @param {string} character */
const codeOf = (character) => Number(character.codePointAt(0));

/**
 * Each glyph's place, in the font's own pixels, with lines broken between words where they can be.
 * @param {Glyph[]} glyphs @param {Map<string, number>} kernings @param {number} lineHeight @param {number} room
 */
function layOut(glyphs, kernings, lineHeight, room) {
  /** @type {{glyph: Glyph, x: number, y: number}[]} */
  const placed = [];
  let [x, y, lineStart, wordStart] = [0, 0, 0, 0];
  for (let i = 0; i < glyphs.length; ++i) {
    if (i > lineStart && x + glyphs[i].xadvance > room && glyphs[i].id !== codeOf(" ")) {
      if (wordStart > lineStart) i = wordStart;
      [x, y, lineStart] = [0, y + lineHeight, i];
    }
    const glyph = glyphs[i];
    placed[i] = { glyph, x: x + glyph.xoffset, y: y + glyph.yoffset };
    x += glyph.xadvance + (kernings.get(`${glyph.id} ${glyphs[i + 1]?.id}`) ?? 0);
    if (glyph.id === codeOf(" ")) wordStart = i + 1;
  }
  return { placed, height: y + lineHeight };
}

/** Turns distances, in red, into white ink. @param {HTMLCanvasElement} canvas @param {number} range In its pixels. */
function inkDistances(canvas, range) {
  const pixels = contextOf(canvas).getImageData(0, 0, canvas.width, canvas.height);
  const { data } = pixels;
  for (let at = 0; at < data.length; at += 4) {
    data[at + 3] = (data[at] * data[at + 3] / 255 - 127.5) * range + 127.5;
    data[at] = data[at + 1] = data[at + 2] = 255;
  }
  contextOf(canvas).putImageData(pixels, 0, 0);
}

/** @param {string} path @param {string} target @returns {Promise<Page>} */
async function readPage(path, target) {
  /** @type {[ImageData, TextureFacts]} */
  const [pixels, { source, levels }] = await Promise.all([texturePixels(path, { side: 2048, target }), get("/api/texture", { path, target })]);
  return { canvas: canvasOf(pixels), scale: pixels.width / (source ?? levels[0]).width };
}

/** @param {Previewed} font @param {FontMetrics} metrics */
function sample({ guid, target }, { info, common, chars, kernings, distanceField, guids }) {
  const glyphs = new Map(chars.map((glyph) => [String.fromCodePoint(glyph.id), glyph]));
  const pairs = new Map(kernings.map(({ first, second, amount }) => [`${first} ${second}`, amount]));
  if (lastChoice.guid !== guid) {
    const text = [...PANGRAM].every((character) => glyphs.has(character)) ? PANGRAM : [...glyphs.keys()].slice(0, 60).join("").trim();
    lastChoice = { guid, text, size: Math.min(info.size, LARGEST_SIZE) };
  }
  const choice = lastChoice;
  /** Those that have been needed. @type {Promise<Page>[]} */
  const pages = [];
  const canvas = el("canvas", { className: "sample", role: "img", ariaLabel: "The sample text, in the compiled font" });
  const lacked = el("p", "dim");

  const paint = async () => {
    const { text, size } = choice;
    const missing = [...new Set(text)].filter((character) => !glyphs.has(character));
    lacked.textContent = missing.length > 0 ? `Not in this font: ${missing.join(" ")}` : "";
    const shown = [...text].flatMap((character) => glyphs.get(character) ?? []);
    const theirs = await Promise.all(shown.map(({ page }) => (pages[page] ??= readPage(guids[page], target))));
    if (text !== choice.text || canvas.clientWidth === 0) return;
    const [zoom, margin] = [size / info.size * devicePixelRatio, MARGIN * devicePixelRatio];
    canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
    const { placed, height } = layOut(shown, pairs, common.lineHeight, (canvas.width - 2 * margin) / zoom);
    canvas.height = Math.ceil(height * zoom + 2 * margin);
    const context = contextOf(canvas);
    context.setTransform(zoom, 0, 0, zoom, margin, margin);
    // Neighbours' fields overlap, and the nearer outline counts.
    if (distanceField) context.globalCompositeOperation = "lighten";
    placed.forEach(({ glyph, x, y }, i) => {
      const { canvas: page, scale } = theirs[i];
      context.drawImage(page, glyph.x * scale, glyph.y * scale, glyph.width * scale, glyph.height * scale, x, y, glyph.width, glyph.height);
    });
    if (distanceField) inkDistances(canvas, distanceField.distanceRange * zoom);
  };
  /** @param {Partial<typeof choice>} [change] */
  const choose = (change) => {
    Object.assign(choice, change);
    paint().catch(toast);
  };
  const box = el("input", {
    id: "preview-sample", value: choice.text, maxLength: LONGEST_SAMPLE, autocomplete: "off", spellcheck: false,
    oninput: () => choose({ text: box.value }),
  });
  const bar = el("div", "bar", labelled("Sample", box),
    slider("Size", { min: 4, max: LARGEST_SIZE, value: choice.size, unit: "px" }, (size) => choose({ size })));
  // Not the canvas, whose height changes as it is painted.
  new ResizeObserver(() => choose()).observe(bar);
  return [bar, canvas, lacked];
}

/** @param {Previewed} font */
export async function fontPreview(font) {
  /** @type {FontMetrics} */
  const metrics = await compiledJson(font);
  const pages = await pageViewer(font, metrics.guids);
  return [...sample(font, metrics), ...pages];
}
