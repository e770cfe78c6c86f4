// Previews of compiled models. The modules that need three.js are fetched only when one is shown.
import { bytes } from "./format.js";
import { contextOf } from "./pixels.js";
import { get } from "./server.js";
import { el, note } from "./widgets.js";

const LARGEST_PREVIEW = 256 << 20;
const THUMBNAIL = { side: 160, textureSide: 128, mostBytes: 16 << 20, mostTextures: 64, mostTriangles: 1e6, kept: 300 };

/** @param {{path: string, compiled: Compiled, target?: string}} asset @returns {Promise<Child[]>} */
export async function modelPreview(asset) {
  if (asset.compiled.bytes > LARGEST_PREVIEW) return [note(`A model of over ${bytes(LARGEST_PREVIEW)} is not drawn.`)];
  return (await import("./model_viewer.js")).showModel(asset);
}

/** By what they were drawn from, oldest first. @type {Map<string, ImageData>} */
const thumbnails = new Map();
/** @type {Promise<unknown>} */
let queue = Promise.resolve();
/** Released after the next is drawn, which then shares its shaders. @type {import("./model_file.js").Model | undefined} */
let lastDrawn;

/** @param {string} path @param {string} [target] */
async function drawThumbnail(path, target) {
  /** @type {Previewed} */
  const { compiled, textures } = await get("/api/preview", { path, target });
  if (!compiled) throw new Error(`${path} has no compiled form`);
  const canvas = el("canvas", { width: THUMBNAIL.side, height: THUMBNAIL.side });
  const context = contextOf(canvas);
  const key = JSON.stringify([compiled, textures, target]);
  const kept = thumbnails.get(key);
  if (kept) {
    context.putImageData(kept, 0, 0);
    return canvas;
  }

  const tooLarge = new Error(`${path} is too large for a thumbnail`);
  if (compiled.bytes > THUMBNAIL.mostBytes || textures.length > THUMBNAIL.mostTextures) throw tooLarge;
  const [{ loadModel }, { cameraFor, draw }] = await Promise.all([import("./model_file.js"), import("./model_studio.js")]);
  const model = await loadModel(compiled, { side: THUMBNAIL.textureSide, target });
  if (model.levels[0].triangles > THUMBNAIL.mostTriangles) throw tooLarge;
  draw(model, cameraFor(model), canvas);
  lastDrawn?.release();
  lastDrawn = model;
  if (model.faults.length === 0) thumbnails.set(key, context.getImageData(0, 0, canvas.width, canvas.height));
  if (thumbnails.size > THUMBNAIL.kept) thumbnails.delete([...thumbnails.keys()][0]);
  return canvas;
}

/**
 * They are drawn one at a time. It fails for a model that is broken or huge, and without WebGL.
 * @param {string} path @param {string} [target]
 */
export function modelThumbnail(path, target) {
  const drawn = queue.then(() => drawThumbnail(path, target));
  queue = drawn.catch(() => {});
  return drawn;
}
