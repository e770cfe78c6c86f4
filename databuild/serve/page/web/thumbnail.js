// Small pictures of compiled assets.
import { colour } from "./format.js";
import { modelThumbnail } from "./model.js";
import { canvasOf, contextOf, pixelsIn, readPixels } from "./pixels.js";
import { encode, known, request } from "./server.js";
import { el } from "./widgets.js";

// A browser has six connections, and the view needs some.
const MOST_LOADING = 3;
const MOST_KEPT = 400;
// A picture within this side is taken for pixel art.
const LONGEST_CRISP = 64;

/**
 * The compiled texture's first image, with straight alpha: its largest mip within `side` (2048 at most), or else its
 * smallest, scaled down. A two-channel normal map has its Z rebuilt, and HDR is clipped to sRGB.
 * @param {string} path Or a GUID. @param {{side: number, target?: string}} options
 */
export function texturePixels(path, options) {
  return readPixels({ path, ...options });
}

/** @param {string} path @param {string} [target] */
async function coverOf(path, target) {
  const reply = await request(`/api/thumbnail?${encode({ path, target })}`);
  return reply.status === 204 ? null : canvasOf(await pixelsIn(reply));
}

/** @type {Map<string, (path: string, target?: string) => Promise<HTMLCanvasElement | null>>} */
const PAINTERS = new Map([
  ["Texture", coverOf], ["Atlas", coverOf], ["Font", coverOf], ["Material", coverOf], ["Model", modelThumbnail],
]);

/** The least recently loaded is first. @type {Map<string, {version?: string, picture: HTMLCanvasElement | null}>} */
const kept = new Map();
/** @type {WeakMap<Element, () => Promise<void>>} */
const loaders = new WeakMap();
/** In view, and not yet loading. @type {Set<Element>} */
const waiting = new Set();
let loading = 0;

const watcher = new IntersectionObserver((changes) => {
  for (const { target, isIntersecting } of changes) {
    if (isIntersecting) waiting.add(target);
    else waiting.delete(target);
  }
  loadWaiting();
});

function loadWaiting() {
  for (const square of waiting) {
    if (loading === MOST_LOADING) return;
    waiting.delete(square);
    watcher.unobserve(square);
    if (!square.isConnected) continue;
    ++loading;
    // Its placeholder stays when the server does not answer.
    loaders.get(square)?.().catch(() => {}).then(() => {
      --loading;
      loadWaiting();
    });
  }
}

/** A copy, as one asset may be shown twice. @param {HTMLCanvasElement} picture */
function copyOf(picture) {
  const { width, height } = picture;
  const copy = el("canvas", { width, height, className: Math.max(width, height) <= LONGEST_CRISP ? "crisp" : "" });
  contextOf(copy).drawImage(picture, 0, 0);
  return copy;
}

/**
 * A square that fills its parent's width.
 * @param {{path: string, type: string, version?: string, target?: string}} asset
 */
export function thumbnail({ path, type, version, target }) {
  const square = el("span", { className: "thumbnail", ariaHidden: "true" });
  square.style.setProperty("--tint", colour(type));
  /** @param {HTMLCanvasElement | null} [picture] */
  const show = (picture) => square.replaceChildren(picture ? copyOf(picture) : el("span", "", type));
  const key = encode({ path, target });
  const last = kept.get(key);
  show(last?.picture);
  // Other types' pictures are of their textures, whose saves leave their own versions as they were.
  const now = (type === "Texture" && version) || known.status?.sources;
  const paint = PAINTERS.get(type);
  if (!paint || (now && last?.version === now)) return square;
  loaders.set(square, async () => {
    const picture = await paint(path, target);
    kept.delete(key);
    kept.set(key, { version: now, picture });
    if (kept.size > MOST_KEPT) kept.delete([...kept.keys()][0]);
    show(picture);
  });
  watcher.observe(square);
  return square;
}
